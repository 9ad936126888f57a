/* Kino as the guest of another program, such as Python. A guest installs no signal handlers, never forks, joins no MPI
 * job, and tells its host what the command would print on standard error. */
#pragma once

#include "kino/base.h"

/* Any of Kino's threads may call these functions. Where one is NULL, Kino does as the command does. */
typedef struct {
    void (*note)(const char *text);
    /* At most ten times a second, and with a NULL label when a bar is to go. */
    void (*progress)(const char *label, long done, long total, const char *detail);
    /* The thread that has run out of memory then waits for ever, so the host must give up its call. */
    void (*out_of_memory)(const char *message);
} kino_host_program;

/* `host` must last. A later kino_main takes the process over again. */
void kino_become_guest(const kino_host_program *host);

/* Asks the call that is under way to save and stop, as this signal would ask the command. Any thread may call it. */
void kino_interrupt(int signal);
/* For a model's function that cannot return an error, such as `targets`: the call fails before it uses the result. */
void kino_fail_call(void);
/* Forgets both, before the next call. */
void kino_reset_call(void);

/* Until the arena is freed, whatever reads a file at `path` reads these bytes, which are not copied. The path's
 * extension says their format, as a file's does. */
void kino_lend_file(const char *path, const void *bytes, size_t size, kino_arena *arena);
