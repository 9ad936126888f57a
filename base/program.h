/* The running program: where Kino's own files are, and what code it runs. */
#pragma once

#include "kino/base.h"

/* The path of a file that comes with Kino, or NULL. In a build or a bundle it is `beside` the program. Once installed
 * it is `installed` under the prefix, which is found from where the program or libkino.so lies; or, for a program with
 * the static library, from its library search path. So a prefix may be moved. */
const char *kino_own_file(const char *beside, const char *installed, kino_arena *arena);

/* A fingerprint of the code: of Kino's sources, or of those and the program, once that is counted. */
const char *kino_running_code(void);
/* For a program with tasks of its own, so that a sweep never takes an earlier build's results for this one's. */
bool kino_count_program_as_code(kino_error *err);
