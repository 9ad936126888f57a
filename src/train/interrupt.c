#include "kino/train/interrupt.h"

#include <signal.h>
#include <string.h>

static const int signals[] = {SIGINT, SIGTERM, SIGUSR1};
static _Atomic int arrived;

static void note_signal(int signal) { arrived = signal; }

static void restore(void *former)
{
    for (size_t i = 0; i < KINO_COUNT(signals); i++)
        sigaction(signals[i], (struct sigaction *)former + i, NULL);
}

void kino_catch_interrupts(kino_arena *arena)
{
    struct sigaction *former = KINO_NEW(arena, struct sigaction, KINO_COUNT(signals));
    arrived = 0;
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < KINO_COUNT(signals); i++)
        sigaction(signals[i], &action, &former[i]);
    kino_defer(arena, restore, former);
}

int kino_interruption(void) { return arrived; }

bool kino_not_interrupted(kino_error *err)
{
    const int signal = arrived;
    if (signal)
        kino_set_error(err, KINO_STATUS_SIGNAL + signal, "stopped (%s)", strsignal(signal));
    return !signal;
}
