/* SIGINT, SIGTERM and SIGUSR1 (Slurm's warning) ask the loop to save and stop. */
#pragma once

#include "kino/base/arena.h"

/* Until the arena is freed. */
void kino_catch_interrupts(kino_arena *arena);

/* The signal that has arrived, or 0. */
int kino_interruption(void);
/* Once one has, this fails with its status. */
bool kino_not_interrupted(kino_error *err);
