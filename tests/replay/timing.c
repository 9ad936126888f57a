/* Times a case's steps, and prints their median or their profile. */
#include "replay.h"

#include "autograd/plan.h"
#include "base/progress.h"
#include "eval/metrics/ranking.h"
#include "kino/base.h"

#include <stdlib.h>

enum { FEWEST_STEPS = 3 };

/* As in training, a GPU has the next step queued when one ends. */
static void advance(const replay_trainer *trainer, kino_batch *const batches[2], int step)
{
    if (!trainer->inferring)
        kino_feed_update(&trainer->optimizer, step, trainer->optimizer.lr, batches[step % 2]);
    kino_start(trainer->plan, batches[step % 2], step);
    kino_finish(batches[(step + 1) % 2]);
}

/* The first step sizes the workspaces, and a GPU records the second, so those are not timed. */
static kino_numbers time_steps(const replay_trainer *trainer, kino_batch *const batches[2], double seconds)
{
    kino_numbers times = {0};
    int step = 0;
    while (step < (trainer->queued ? 3 : 1))
        advance(trainer, batches, step++);
    const double end = kino_now() + seconds;
    do {
        const double started = kino_now();
        advance(trainer, batches, step++);
        KINO_PUSH(trainer->given->arena, &times, kino_now() - started);
    } while (times.count < FEWEST_STEPS || kino_now() < end);
    kino_finish(batches[(step + 1) % 2]);
    return times;
}

static void print_json(const replay_trainer *trainer, double median, int steps, kino_profile *profile)
{
    cJSON *object = kino_json_new(trainer->given->arena);
    cJSON_AddNumberToObject(object, "ms", 1e3 * median);
    cJSON_AddNumberToObject(object, "steps", steps);
    cJSON_AddNumberToObject(object, "threads", kino_threads());
    cJSON_AddStringToObject(object, "precision", kino_precision_name(trainer->precision));
    cJSON_AddNumberToObject(object, "plan_bytes", (double)kino_plan_bytes(trainer->plan));
    if (profile)
        kino_profile_to_json(profile, cJSON_AddObjectToObject(object, "profile"));
    puts(kino_json_text(object, false, trainer->given->arena));
}

/* A GPU has the batch in its own memory, as PyTorch has when it is timed. */
bool replay_time(const replay_trainer *trainer, const replay_timing *asked, kino_error *err)
{
    kino_batch *batches[] = {trainer->batch, trainer->batch};
    if (trainer->queued) {
        batches[1] = kino_batch_new(trainer->graph, trainer->given->arena);
        if (!trainer->peer->fill(trainer->model, trainer->given, batches[1], err))
            return false;
        kino_batch_freeze(batches[0]);
        kino_batch_freeze(batches[1]);
    }
    const kino_numbers times = time_steps(trainer, batches, asked->seconds);
    const int steps = (int)times.count;
    qsort(times.items, times.count, sizeof *times.items, kino_ascending);
    const double median = (times.items[(steps - 1) / 2] + times.items[steps / 2]) / 2;

    kino_profile *profile = asked->profile ? kino_profile_new(trainer->given->arena) : NULL;
    for (int step = 1; profile && step <= steps; step++)
        replay_step(trainer, steps + step, profile);
    if (asked->json) {
        print_json(trainer, median, steps, profile);
        return true;
    }
    if (profile)
        kino_print_ops(profile, stdout);
    printf("%d steps on %d threads in %s, in a plan of %.0f MB; the median, in ms:\n%.3f\n", steps, kino_threads(),
           kino_precision_name(trainer->precision), 1e-6 * kino_plan_bytes(trainer->plan), 1e3 * median);
    return true;
}
