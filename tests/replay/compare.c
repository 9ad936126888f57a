/* A tensor's error is its largest absolute difference from the peer's, over a scale that its group defines. */
#include "replay.h"

#include "autograd/plan.h"
#include "autograd/weights.h"
#include "base/text.h"
#include "kino/layers.h"
#include "kino/ops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double LIMIT = 1e-4;
/* Rounded factors are judged by norms, and without the trained weights, in which Adam amplifies their noise. */
static const double LIMIT_BY_NORM = 0.4;

static const kino_weight *find(kino_weight_list list, const char *name)
{
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.items[i].name, name) == 0)
            return &list.items[i];
    return NULL;
}

/* The largest magnitude of a - b, or of a if b is NULL. A NaN counts as infinite. */
static double largest_gap(const kino_weight *a, const kino_weight *b)
{
    if (b && memcmp(a->dims, b->dims, sizeof a->dims) != 0)
        return INFINITY;
    double largest = 0;
    for (size_t i = 0; i < kino_weight_size(a->dims); i++) {
        const double gap = fabs((double)a->values[i] - (b ? b->values[i] : 0));
        largest = isnan(gap) ? INFINITY : fmax(largest, gap);
    }
    return largest;
}

typedef struct {
    const char *prefix;
    double shared_scale;        /* no tensor's scale is below this share of the group's largest */
    kino_weight_list reference; /* sizes are measured from these, if there are any */
} group;

static double worst_error(const replay_case *given, group kind, kino_weight_list ours)
{
    const kino_weight_list theirs = kino_weights_in(&given->file, kind.prefix, given->arena);
    double *sizes = KINO_NEW(given->arena, double, theirs.count), floor = 0;
    for (size_t i = 0; i < theirs.count; i++) {
        sizes[i] = largest_gap(&theirs.items[i], find(kind.reference, theirs.items[i].name));
        if (!kino_starts_with(theirs.items[i].name, KINO_TEACHER))
            floor = fmax(floor, kind.shared_scale * sizes[i]);
    }
    double worst = theirs.count ? 0 : INFINITY;
    const char *worst_name = theirs.count ? theirs.items[0].name : "(the case has none)";
    for (size_t i = 0; i < theirs.count; i++) {
        const kino_weight *own = find(ours, theirs.items[i].name);
        const double gap = own ? largest_gap(&theirs.items[i], own) : INFINITY;
        const double error = gap == 0 || isinf(gap) ? gap : gap / fmax(sizes[i], floor);
        if (error > worst) {
            worst = error;
            worst_name = kino_format(given->arena, "%s%s", theirs.items[i].name, own ? "" : " (missing)");
        }
    }
    printf("%-9s %2zu tensors, worst %.2e at %s\n", kind.prefix, theirs.count, worst, worst_name);
    return worst;
}

/* Of a whole group as one vector: the norm of the difference over the peer's norm. Zeros give 1. */
static double error_by_norm(const replay_case *given, const char *prefix, kino_weight_list ours)
{
    const kino_weight_list theirs = kino_weights_in(&given->file, prefix, given->arena);
    double gap = 0, size = 0;
    for (const kino_weight *right = theirs.items; right < theirs.items + theirs.count; right++) {
        const kino_weight *own = find(ours, right->name);
        if (!own || isinf(largest_gap(right, own)))
            return INFINITY;
        for (size_t i = 0; i < kino_weight_size(right->dims); i++) {
            gap += pow((double)own->values[i] - right->values[i], 2);
            size += pow(right->values[i], 2);
        }
    }
    const double error = size > 0 ? sqrt(gap / size) : INFINITY;
    printf("%-9s %2zu tensors, off by %.2e\n", prefix, theirs.count, error);
    return error;
}

static bool infer(const replay_trainer *trainer, kino_weight_list *results, kino_error *err)
{
    kino_arena *arena = trainer->given->arena;
    kino_graph *graph = kino_graph_new(arena, trainer->weights, KINO_INFERENCE);
    trainer->peer->infer(trainer->model, graph);
    kino_plan *plan = kino_compile(graph, err);
    kino_batch *batch = kino_batch_new(graph, arena);
    if (!plan || !trainer->peer->fill(trainer->model, trainer->given, batch, err))
        return false;
    kino_run(plan, batch, 0);
    const kino_tensors outputs = kino_outputs(graph);
    for (size_t i = 0; i < outputs.count; i++)
        KINO_PUSH(
            arena, results,
            trainer->peer->as_peer(trainer->model, outputs.items[i], kino_read(plan, outputs.items[i], NULL), arena));
    return true;
}

/* The graph's outputs are the losses, then each parameter's gradient. */
static void read_step(const replay_trainer *trainer, kino_weight_list *losses, kino_weight_list *gradients)
{
    kino_arena *arena = trainer->given->arena;
    const kino_tensors outputs = kino_outputs(trainer->graph);
    const size_t terms = outputs.count - trainer->parameters.count;
    for (size_t i = 0; i < outputs.count; i++) {
        const float *values = kino_read(trainer->plan, outputs.items[i], NULL);
        if (i < terms)
            KINO_PUSH(
                arena, losses,
                (kino_weight){kino_name_of(outputs.items[i]), .values = kino_copy(arena, values, 1, sizeof *values)});
        else
            KINO_PUSH(arena, gradients, kino_as_weight(trainer->parameters.items[i - terms], values, arena));
    }
}

bool replay_compare(const replay_trainer *trainer, kino_error *err)
{
    const replay_case *given = trainer->given;
    const char *steps = kino_safetensors_metadata(&given->file, "steps");
    kino_weight_list outputs = {0}, losses = {0}, gradients = {0};
    if (!steps)
        return kino_fail(err, "%s: the metadata has no \"steps\"", given->path);
    if (!infer(trainer, &outputs, err))
        return false;
    for (int step = 0; step < strtol(steps, NULL, 10); step++) {
        replay_step(trainer, step, NULL);
        if (step == 0)
            read_step(trainer, &losses, &gradients);
    }

    if (given->by_norm) {
        double worst = error_by_norm(given, "outputs/", outputs);
        worst = fmax(worst, error_by_norm(given, "losses/", losses));
        worst = fmax(worst, error_by_norm(given, "grads/", gradients));
        printf("%.3e\n", worst);
        return worst <= LIMIT_BY_NORM || kino_fail(err, "%s: the worst error is above the limit", given->path);
    }
    double worst = worst_error(given, (group){.prefix = "outputs/"}, outputs);
    worst = fmax(worst, worst_error(given, (group){"losses/", .shared_scale = 0.01}, losses));
    worst = fmax(worst, worst_error(given, (group){"grads/", .shared_scale = 0.01}, gradients));
    const group trained = {"trained/", 1, kino_weights_in(&given->file, "weights/", given->arena)};
    worst = fmax(worst, worst_error(given, trained, kino_weights_export(trainer->weights, given->arena)));
    printf("%.3e\n", worst);
    return worst <= LIMIT || kino_fail(err, "%s: the worst error is above the limit", given->path);
}
