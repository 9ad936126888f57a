/* HDF5 and matio trust the offsets in a file, and some damage makes them crash or loop. The user is then told which
 * file. */
#pragma once

#include "kino/base.h"

/* For a program's main, which gives Kino the whole process. Such a crash then ends it with a message and status 1, and
 * any other takes its usual course. */
void kino_explain_crashes(void);
/* Whether that was called. If not, the process is a host's, such as Python's, which may use the same libraries: then
 * Kino leaves none of their process-wide settings changed. */
bool kino_owns_process(void);

/* Until the arena is freed, on this thread, a library is reading this file. */
void kino_blame_crashes_on(const char *path, kino_arena *arena);

/* Within that time, and until this arena is freed: so many seconds of the thread's work count as a crash too. */
void kino_limit_reading(int seconds, kino_arena *arena);
/* The same for a library that can crash once a write to `path` has failed. */
void kino_expect_crash_on_failed_write(const char *path, kino_arena *arena);
