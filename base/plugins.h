/* Plug-ins keep heavy or optional libraries (MPI, FFmpeg, CUDA) out of the commands that do not need them.
 * libkino-NAME.so is one of Kino's own files (program.h), and exports one table of functions, kino_NAME. */
#pragma once

#include "kino/base.h"

/* The plug-in's table. It stays loaded. */
const void *kino_load_plugin(const char *name, kino_error *err);
