#include "grounding.h"

#include <strings.h>

#define OPTION(field, ...) KINO_OPTION(grounding_choice, field, __VA_ARGS__)
const kino_option kino_grounding_choice_options[] = {
    OPTION(network, .preset = "univtg", .choices = "univtg", .fixes_weights = true, .help = "the model"),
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
    const kino_timeline timeline = kino_query_timeline(query);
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

const grounding_network kino_grounding_networks[] = {
    [GROUNDING_UNIVTG] = {"UniVTG", univtg_padding, univtg_predict, univtg_loss, univtg_fill_labels,
                          univtg_consistency},
};
