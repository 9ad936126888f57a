/* Catches the signals that ask a command to stop. */
#include "base/interrupt.h"
#include "base/guest.h"

#include <signal.h>
#include <string.h>

static const int signals[] = {SIGINT, SIGTERM, SIGUSR1, SIGHUP};
static _Atomic int arrived;
static const struct sigaction *uncaught; /* the actions from before kino_catch_interrupts */

/* A guest has no handlers. Its host sets `arrived`, and these say what that does. */
static _Atomic bool guest_catches, call_failed;

void kino_interrupt(int signal) { arrived = signal; }

void kino_fail_call(void)
{
    call_failed = true;
    arrived = SIGINT;
}

void kino_reset_call(void)
{
    call_failed = false;
    arrived = 0;
}

static void catch_as_before(void *before) { guest_catches = *(bool *)before; }

static void catch_as_guest(bool catches, kino_arena *arena)
{
    const bool before = guest_catches;
    kino_defer(arena, catch_as_before, kino_copy(arena, &before, 1, sizeof before));
    guest_catches = catches;
}

bool kino_guest_goes_on(kino_error *err)
{
    if (call_failed)
        return kino_fail(err, "a function of the model has failed");
    return !kino_is_guest() || guest_catches || kino_not_interrupted(err);
}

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

void kino_handle_interrupts(void (*handler)(int), kino_arena *arena)
{
    if (!kino_is_guest())
        install(handler, arena);
}

void kino_catch_interrupts(kino_arena *arena)
{
    if (kino_is_guest()) {
        catch_as_guest(true, arena);
        return;
    }
    arrived = 0;
    uncaught = install(kino_interrupt, arena);
}

void kino_let_interrupts_through(kino_arena *arena)
{
    if (kino_is_guest()) {
        catch_as_guest(false, arena);
        return;
    }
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
