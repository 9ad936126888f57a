/* SIGINT, SIGTERM, SIGUSR1 (Slurm's warning) and SIGHUP ask the loop to save and stop. */
#pragma once

#include "base/progress.h"
#include "kino/base.h"

/* Each of these three holds until the arena is freed. */
void kino_catch_interrupts(kino_arena *arena);
/* While they are being caught: they act as before, for work with nothing to save. So does one that has arrived. */
void kino_let_interrupts_through(kino_arena *arena);
void kino_handle_interrupts(void (*handler)(int), kino_arena *arena);

/* The signal that has arrived, or 0. */
int kino_interruption(void);
/* Once one has, this fails with its status. */
bool kino_not_interrupted(kino_error *err);
/* The same inside a long pass that has nothing to save, whose progress it shows. */
bool kino_may_go_on(kino_progress_bar *progress, long done, kino_error *err);
/* Fails after kino_fail_call, and for a guest wherever a signal would have ended the command at once. */
bool kino_guest_goes_on(kino_error *err);
