#include "replay.h"

#include "kino/base/progress.h"
#include "kino/base/threads.h"

#include <stdlib.h>

enum { FEWEST_STEPS = 3 };

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The first step sizes the workspaces, so it is not timed. */
static kino_numbers time_steps(const replay_trainer *trainer, double seconds)
{
    kino_numbers times = {0};
    replay_step(trainer, 0, NULL);
    const double end = kino_now() + seconds;
    do {
        const double started = kino_now();
        replay_step(trainer, (int)times.count + 1, NULL);
        KINO_PUSH(trainer->given->arena, &times, kino_now() - started);
    } while (times.count < FEWEST_STEPS || kino_now() < end);
    return times;
}

static void print_json(const replay_trainer *trainer, double median, int steps, kino_profile *profile)
{
    cJSON *object = kino_json_new(trainer->given->arena);
    cJSON_AddNumberToObject(object, "ms", 1e3 * median);
    cJSON_AddNumberToObject(object, "steps", steps);
    cJSON_AddNumberToObject(object, "threads", kino_threads());
    cJSON_AddNumberToObject(object, "plan_bytes", (double)kino_plan_bytes(trainer->plan));
    if (profile)
        kino_profile_to_json(profile, cJSON_AddObjectToObject(object, "profile"));
    puts(kino_json_text(object, false, trainer->given->arena));
}

void replay_time(const replay_trainer *trainer, const replay_timing *asked)
{
    const kino_numbers times = time_steps(trainer, asked->seconds);
    const int steps = (int)times.count;
    qsort(times.items, times.count, sizeof *times.items, ascending);
    const double median = (times.items[(steps - 1) / 2] + times.items[steps / 2]) / 2;

    kino_profile *profile = asked->profile ? kino_profile_new(trainer->given->arena) : NULL;
    for (int step = 1; profile && step <= steps; step++)
        replay_step(trainer, steps + step, profile);
    if (asked->json) {
        print_json(trainer, median, steps, profile);
        return;
    }
    if (profile)
        kino_print_ops(profile, stdout);
    printf("%d steps on %d threads, in a plan of %.0f MB; the median, in ms:\n%.3f\n", steps, kino_threads(),
           1e-6 * kino_plan_bytes(trainer->plan), 1e3 * median);
}
