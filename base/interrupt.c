/* Catches the signals that ask a command to stop. */
#include "base/interrupt.h"

#include <signal.h>
#include <string.h>

static const int signals[] = {SIGINT, SIGTERM, SIGUSR1, SIGHUP};
static _Atomic int arrived;
static const struct sigaction *uncaught; /* the actions from before kino_catch_interrupts */

static void note_signal(int signal) { arrived = signal; }

static void restore(void *former)
{
    for (size_t i = 0; i < KINO_COUNT(signals); i++)
        sigaction(signals[i], (struct sigaction *)former + i, NULL);
}

/* The arena puts them back. */
static struct sigaction *present_actions(kino_arena *arena)
{
    struct sigaction *actions = KINO_NEW(arena, struct sigaction, KINO_COUNT(signals));
    for (size_t i = 0; i < KINO_COUNT(signals); i++)
        sigaction(signals[i], NULL, &actions[i]);
    kino_defer(arena, restore, actions);
    return actions;
}

static const struct sigaction *install(void (*handler)(int), kino_arena *arena)
{
    const struct sigaction *former = present_actions(arena);
    for (size_t i = 0; i < KINO_COUNT(signals); i++)
        if (signals[i] != SIGHUP || former[i].sa_handler != SIG_IGN) /* as under nohup */
            sigaction(signals[i], &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    return former;
}

void kino_handle_interrupts(void (*handler)(int), kino_arena *arena) { install(handler, arena); }

void kino_catch_interrupts(kino_arena *arena)
{
    arrived = 0;
    uncaught = install(note_signal, arena);
}

void kino_let_interrupts_through(kino_arena *arena)
{
    present_actions(arena);
    restore((void *)uncaught);
    if (arrived)
        raise(arrived);
}

int kino_interruption(void) { return arrived; }

bool kino_not_interrupted(kino_error *err)
{
    const int signal = arrived;
    if (signal)
        kino_set_error(err, KINO_STATUS_SIGNAL + signal, "stopped (%s)", strsignal(signal));
    return !signal;
}

bool kino_may_go_on(kino_progress_bar *progress, long done, kino_error *err)
{
    kino_progress_show(progress, done, "");
    const int signal = arrived;
    if (signal)
        kino_set_error(err, KINO_STATUS_SIGNAL + signal, "stopped while %s; the same command resumes", progress->label);
    return !signal;
}
