/* What a signal does to a command that has nothing to save. */
#include "app/cli/cli.h"
#include "base/interrupt.h"
#include "base/ranks.h"

#include <string.h>
#include <unistd.h>

static const char *farewell;

static void stop(int signal)
{
    (void)!write(STDERR_FILENO, farewell, strlen(farewell));
    _exit(KINO_STATUS_SIGNAL + signal);
}

void kino_stop_at_interrupts(const char *folder, kino_arena *arena)
{
    farewell = kino_own_rank() ? ""
                               : kino_format(arena, "%skino: %s: stopped by a signal; the same command resumes\n",
                                             isatty(STDERR_FILENO) ? "\n" : "", folder);
    kino_handle_interrupts(stop, arena);
}
