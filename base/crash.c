/* The handler of signals that turns a library's crash on a damaged file into a message. */
#include "base/crash.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static _Thread_local const char *blamed, *written;
static struct sigaction usual[NSIG];
static bool explaining;

static void stop_blaming(void *before) { blamed = before; }

void kino_blame_crashes_on(const char *path, kino_arena *arena)
{
    kino_defer(arena, stop_blaming, (void *)blamed);
    blamed = path;
}

static void delete_timer(void *timer) { timer_delete(timer); }

void kino_limit_reading(int seconds, kino_arena *arena)
{
    struct sigevent event = {.sigev_signo = SIGVTALRM, .sigev_notify = SIGEV_THREAD_ID, ._sigev_un._tid = gettid()};
    timer_t timer;
    if (!explaining || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return;
    kino_defer(arena, delete_timer, timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL);
}

static void stop_expecting(void *unused __attribute__((unused))) { written = NULL; }

void kino_expect_crash_on_failed_write(const char *path, kino_arena *arena)
{
    kino_defer(arena, stop_expecting, NULL);
    written = path;
    errno = 0;
}

static _Noreturn void end_with(const char *path, const char *complaint, const char *cause)
{
    const char *const words[] = {"kino: ", path, complaint, cause, "\n"};
    for (size_t i = 0; i < KINO_COUNT(words); i++)
        (void)!write(STDERR_FILENO, words[i], strlen(words[i]));
    _exit(KINO_STATUS_FAILED);
}

static void on_crash(int number)
{
    if (written && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO))
        end_with(written, ": cannot write: ", strerror(errno));
    if (blamed)
        end_with(blamed, ": the file is damaged: it made the library that reads it ",
                 number == SIGVTALRM ? "go round in circles" : "crash");
    sigaction(number, &usual[number], NULL);
    raise(number);
}

bool kino_owns_process(void) { return explaining; }

void kino_explain_crashes(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGVTALRM};
    static char spare_stack[1 << 16]; /* for a crash that is an overflow of the real one */
    stack_t stack;
    explaining = true;
    /* HDF5 dates its errors. Without TZ that looks for the zone's file each time, and if there is none errno is lost.
     */
    setenv("TZ", ":/etc/localtime", 0);
    tzset();
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    for (size_t i = 0; i < KINO_COUNT(crashes); i++) {
        struct sigaction before;
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK}, &before);
        if (before.sa_handler != on_crash)
            usual[crashes[i]] = before;
    }
}
