#include "grounding.h"

#include <strings.h>

#define OPTION(field, ...) KINO_OPTION(grounding_choice, field, __VA_ARGS__)
const kino_option kino_grounding_choice_options[] = {
    OPTION(network, .preset = "univtg", .choices = "univtg|moment-detr", .fixes_weights = true, .help = "the model"),
    OPTION(intra_by_fold, .preset = "[]", .range = "[0, inf)",
           .help = "a weight for each of data.folds, in place of intra_weight"),
    {0},
};

static int univtg_padding(const grounding_task *task) { return kino_univtg_padding(&task->univtg); }

static kino_grounding_prediction univtg_predict(const grounding_task *task, kino_grounding_batch in)
{
    return kino_univtg(&task->univtg, in);
}

static kino_tensor *univtg_loss(const grounding_task *task, kino_grounding_batch in)
{
    kino_univtg_config cfg = task->univtg;
    for (size_t i = 0; i < task->choice.intra_by_fold.count; i++)
        if (strcasecmp(task->data.folds.items[i], task->data.fold) == 0)
            cfg.intra_weight = task->choice.intra_by_fold.items[i];
    return grounding_is_qfvs(task) ? kino_univtg_summary_loss(&cfg, in) : kino_univtg_loss(&cfg, in);
}

/* Natively, a point teaches the foreground, an interval the windows, and a curve the contrasts. */
static kino_univtg_target univtg_target(const grounding_task *task, grounding_origin origin, kino_random *random,
                                        kino_arena *arena)
{
    const kino_grounding_query *query = origin.query;
    const kino_clip_timeline timeline = kino_query_timeline(query);
    const kino_unified_labels labels = kino_unify_labels(&query->truth, &timeline, arena);
    const bool unified = task->batching.labels == GROUNDING_UNIFIED;
    kino_univtg_target target = {labels.foreground + origin.first,
                                 .no_foreground_loss = !unified && query->corpus->kind != KINO_POINT_LABELS};
    if (query->truth.window_count && (unified || query->corpus->kind == KINO_INTERVAL_LABELS))
        target.window = labels.window;
    if (labels.positives.count && !query->video->segments && (unified || query->corpus->kind == KINO_CURVE_LABELS)) {
        target.grade = labels.grade;
        target.positive = labels.positives.items[kino_random_below(random, labels.positives.count)];
    }
    return target;
}

static void univtg_fill_labels(const grounding_task *task, const kino_grounding_room *room,
                               const grounding_examples *examples, kino_random *random, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const int count = (int)examples->origins.count;
    kino_univtg_target *targets = KINO_NEW(&scratch, kino_univtg_target, count);
    for (int i = 0; i < count; i++)
        targets[i] = univtg_target(task, examples->origins.items[i], random, &scratch);
    kino_fill_univtg(room, targets, count, batch);
}

static kino_tensor *univtg_consistency(const grounding_task *task, kino_grounding_batch in)
{
    return kino_univtg_consistency(&task->univtg, in);
}

/* The trunk and the weights of the terms that both models have are options of UniVTG's tables. */
static bool detr_begin(grounding_task *task, kino_error *err)
{
    const kino_univtg_config *shared = &task->univtg;
    task->detr.trunk = shared->trunk;
    task->detr.boundary_weight = shared->boundary_weight;
    task->detr.giou_weight = shared->giou_weight;
    task->detr.foreground_weight = shared->foreground_weight;
    task->detr.background_weight = shared->background_weight;
    if (shared->encoder.network)
        return kino_fail(err, "model.network: the model %s is an encoder for UniVTG", shared->encoder.name);
    if (!grounding_has_moments(task))
        return kino_fail(err, "data.benchmark: Moment-DETR learns from windows, and this benchmark has none");
    if (task->decoding.highlight != GROUNDING_BY_SALIENCY)
        return kino_fail(err, "eval.highlight must be saliency: Moment-DETR gives a clip no foreground score");
    return task->batching.labels == GROUNDING_UNIFIED || kino_fail(err, "train.labels: native is for UniVTG alone");
}

static kino_grounding_prediction detr_predict(const grounding_task *task, kino_grounding_batch in)
{
    return kino_moment_detr(&task->detr, in);
}

static kino_tensor *detr_loss(const grounding_task *task, kino_grounding_batch in)
{
    return kino_moment_detr_loss(&task->detr, in);
}

static void detr_fill_labels(const grounding_task *task, const kino_grounding_room *room,
                             const grounding_examples *examples, kino_random *random, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    kino_moment_target *targets = KINO_NEW(&scratch, kino_moment_target, examples->origins.count);
    for (size_t i = 0; i < examples->origins.count; i++) {
        const kino_grounding_query *query = examples->origins.items[i].query;
        const kino_clip_timeline timeline = kino_query_timeline(query);
        const kino_drawn_moments drawn =
            kino_draw_moments(&query->truth, &timeline, task->detr.max_windows, random, &scratch);
        targets[i] = (kino_moment_target){drawn.windows, drawn.window_count, drawn.pairs};
    }
    kino_fill_moment_detr(&task->detr, room, targets, (int)examples->origins.count, batch);
}

const grounding_network kino_grounding_networks[] = {
    [GROUNDING_UNIVTG] = {"UniVTG", univtg_padding, univtg_predict, univtg_loss, univtg_fill_labels,
                          .consistency = univtg_consistency},
    [GROUNDING_MOMENT_DETR] = {"Moment-DETR", .predict = detr_predict, .loss = detr_loss,
                               .fill_labels = detr_fill_labels, .begin = detr_begin},
};
