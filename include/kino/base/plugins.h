/* Plug-ins keep heavy or optional libraries (MPI, FFmpeg, CUDA) out of the commands that do not need them.
 * libkino-NAME.so lies beside the program, and exports one table of functions, kino_NAME. */
#pragma once

#include "kino/base/error.h"

/* The plug-in's table. It stays loaded. */
const void *kino_load_plugin(const char *name, kino_error *err);
