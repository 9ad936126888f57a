/* HDF5 and matio trust the offsets in a file, and some damage makes them crash or loop. The user is then told which
 * file. */
#pragma once

#include "kino/base.h"

/* For a program's main: such a crash ends it with a message and status 1. Any other crash takes its usual course. */
void kino_explain_crashes(void);

/* Until the arena is freed, on this thread, a library is reading this file. */
void kino_blame_crashes_on(const char *path, kino_arena *arena);

/* Within that time, and until this arena is freed: so many seconds of the thread's work count as a crash too. */
void kino_limit_reading(int seconds, kino_arena *arena);
/* The same for a library that can crash once a write to `path` has failed. */
void kino_expect_crash_on_failed_write(const char *path, kino_arena *arena);
