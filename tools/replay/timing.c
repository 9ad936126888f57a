#include "replay.h"

#include "kino/base/names.h"
#include "kino/base/progress.h"
#include "kino/base/threads.h"

#include <stdlib.h>

typedef struct {
    kino_arena *arena;
    kino_names ops;
    kino_numbers seconds; /* for each of them */
} op_times;

static bool add_event(const kino_event *event, void *context)
{
    op_times *times = context;
    KINO_SCOPED_ARENA(scratch);
    const char *name = kino_format(&scratch, "%-8s %-22s %-22s %s", event->backward ? "backward" : "forward", event->op,
                                   kino_describe(event->tensor), event->place);
    const size_t op = kino_names_add(times->arena, &times->ops, name);
    if (op == times->seconds.count)
        KINO_PUSH(times->arena, &times->seconds, 0);
    times->seconds.items[op] += event->seconds;
    return true;
}

static void print_profile(const replay_trainer *trainer, int first_step, int steps)
{
    op_times times = {.arena = trainer->given->arena};
    for (int step = first_step; step < first_step + steps; step++)
        kino_run_watched(trainer->plan, trainer->batch, step, add_event, &times);
    double total = 0, small = 0;
    for (size_t op = 0; op < times.seconds.count; op++)
        total += times.seconds.items[op];
    for (size_t op = 0; op < times.seconds.count; op++)
        if (times.seconds.items[op] >= total / 200)
            printf("%9.3f ms  %s\n", 1e3 * times.seconds.items[op] / steps, times.ops.list.items[op]);
        else
            small += times.seconds.items[op];
    printf("%9.3f ms  ops of under 0.5%% each\n", 1e3 * small / steps);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void replay_time(const replay_trainer *trainer, double seconds, bool profile)
{
    kino_numbers times = {0};
    replay_step(trainer, 0);
    const double end = kino_now() + seconds;
    do {
        const double started = kino_now();
        replay_step(trainer, (int)times.count + 1);
        KINO_PUSH(trainer->given->arena, &times, kino_now() - started);
    } while (times.count < 3 || kino_now() < end);
    if (profile)
        print_profile(trainer, (int)times.count + 1, (int)times.count);

    qsort(times.items, times.count, sizeof *times.items, ascending);
    printf("%zu steps on %d threads, in a plan of %.0f MB; the median, in ms:\n", times.count, kino_threads(),
           1e-6 * kino_plan_bytes(trainer->plan));
    printf("%.3f\n", 1e3 * (times.items[(times.count - 1) / 2] + times.items[times.count / 2]) / 2);
}
