/* What the ranks of one run exchange. */
#include "train/team.h"

#include "autograd/update.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/program.h"
#include "base/progress.h"
#include "base/ranks.h"
#include "base/text.h"
#include "kino/ops.h"
#include "tensor/queue.h"

#include <string.h>

int kino_team_size(const kino_setup *setup) { return setup->together ? kino_rank_count() : 1; }
int kino_team_place(const kino_setup *setup) { return setup->together ? kino_own_rank() : 0; }
bool kino_leads(const kino_setup *setup) { return kino_team_place(setup) == 0; }
static bool alone(const kino_setup *setup) { return kino_team_size(setup) == 1; }

long kino_team_steps(const kino_setup *setup, long batches) { return (batches - 1) / kino_team_size(setup) + 1; }

kino_progress kino_team_batch(const kino_setup *setup, long step, long batches)
{
    const long steps = kino_team_steps(setup, batches), epoch = step / steps;
    const long turn = step % steps * kino_team_size(setup) + kino_team_place(setup);
    return (kino_progress){epoch * batches + turn % batches, epoch};
}

static bool mean_over_ranks(const float *own, size_t count, float *mean, kino_error *err)
{
    const float share = 1 / (float)kino_rank_count();
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        mean[i] = own[i] * share;
    return kino_ranks_sum(mean, count, err);
}

static void average_gradient(void *context __attribute__((unused)), const kino_host_input *gradient, void *mean)
{
    kino_error lasting; /* the step's next exchange fails with it too */
    mean_over_ranks(gradient->values, (size_t)gradient->rows * gradient->width, mean, &lasting);
}

static kino_tensor *mean_gradient(kino_tensor *own)
{
    return kino_on_host(kino_shape_of(own), .compute = average_gradient, .inputs = {own});
}

/* Joining waits for all, so each rank first shows that it can, by making up a name. The leader's is used. */
static bool join_gpus(const kino_queue *queue, bool *joined, kino_error *err)
{
    kino_team_name name;
    kino_error cause = {.message = "another rank cannot join"};
    int unable = !queue || !queue->name_team(&name, &cause);
    if (!kino_ranks_largest(&unable, err))
        return false;
    if (queue && !unable) {
        if (!kino_ranks_broadcast(&name, sizeof name, err))
            return false;
        unable = !queue->join_team(&name, kino_own_rank(), kino_rank_count(), &cause);
        if (!kino_ranks_largest(&unable, err))
            return false;
    }
    if (queue && unable)
        kino_warn("gradients are averaged on the host, which is slow: %s", cause.message);
    *joined = !unable;
    return true;
}

bool kino_team_pool(const kino_run_folder *run, kino_gradient_pool **pool, kino_error *err)
{
    bool joined = false;
    *pool = NULL;
    if (alone(run->setup))
        return true;
    if (!join_gpus(run->device->queue, &joined, err))
        return false;
    *pool = joined ? kino_mean_over_ranks : mean_gradient;
    return true;
}

bool kino_team_meet(const kino_setup *setup, kino_error *err) { return alone(setup) || kino_ranks_barrier(err); }

static bool same_as_leader(uint64_t own, const char *complaint, kino_error *err)
{
    uint64_t leaders = own;
    return kino_ranks_broadcast(&leaders, sizeof leaders, err) && (own == leaders || kino_fail(err, "%s", complaint));
}

static bool same_text_as_leader(const char *own, const char *what, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *complaint =
        kino_format(&scratch, "has another %s than rank 0, %.300s, but the ranks of a job train one run", what, own);
    return same_as_leader(kino_hash(0, own, strlen(own)), complaint, err);
}

bool kino_team_agree(const kino_setup *setup, const char *folder, kino_error *err)
{
    if (alone(setup))
        return true;
    KINO_SCOPED_ARENA(scratch);
    /* The model comes first, since it decides how many options are compared. */
    const char *model = kino_format(&scratch, "%s for %s", setup->model->name, setup->task->name);
    if (!same_text_as_leader(model, "model", err) ||
        !same_text_as_leader(kino_absolute_path(&scratch, folder), "folder", err))
        return false;
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_bound_option *bound = &setup->options.items[i];
        const bool of_machine = kino_is_one_of(bound->key, "threads|device|weights|data.root|data.cache");
        if (!of_machine && !same_text_as_leader(kino_show_option(bound, &scratch), bound->key, err))
            return false;
    }
    return true;
}

bool kino_team_check(const kino_run_folder *run, long step, kino_error *err)
{
    const uint64_t code = kino_hash(0, kino_running_code(), strlen(kino_running_code()));
    return alone(run->setup) ||
           (same_as_leader(code, "runs another build of Kino than rank 0", err) &&
            same_as_leader(run->setup->info.fingerprint, "finds other data under data.root than rank 0", err) &&
            same_as_leader(step, "finds another checkpoint than rank 0; all ranks must share the run's folder", err) &&
            kino_ranks_barrier(err));
}

bool kino_team_average(const kino_setup *setup, double *values, size_t count, kino_error *err)
{
    if (alone(setup))
        return true;
    KINO_SCOPED_ARENA(scratch);
    float *floats = KINO_NEW(&scratch, float, count);
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)values[i];
    if (!mean_over_ranks(floats, count, floats, err))
        return false;
    for (size_t i = 0; i < count; i++)
        values[i] = floats[i];
    return true;
}

bool kino_team_align(const kino_setup *setup, kino_weights *weights, kino_error *err)
{
    if (alone(setup))
        return true;
    KINO_SCOPED_ARENA(scratch);
    const kino_weight_list copies = kino_weights_export(weights, &scratch);
    for (size_t i = 0; i < copies.count; i++) {
        const kino_weight copy = copies.items[i];
        if (!kino_ranks_broadcast((float *)copy.values, kino_weight_size(copy.dims) * sizeof(float), err))
            return false;
        kino_weights_set(weights, copy.name, copy.values);
    }
    return true;
}

bool kino_team_interruption(const kino_setup *setup, int *signal, kino_error *err)
{
    *signal = kino_interruption();
    return alone(setup) || kino_ranks_largest(signal, err);
}
