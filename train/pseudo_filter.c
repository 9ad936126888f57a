/* The filter of self-training. What the unlabelled videos should hold is taken from the labelled ones: how many
 * segments of each class, which classes go together, and how a curve's values are spread. */
#include "train/pseudo_labels.h"

#include "eval/metrics/segments.h"
#include "train/inference.h"
#include "train/items.h"

#include <math.h>
#include <stdlib.h>

/* Two segments are of one action if they share so much of the shorter. */
static const double SAME_ACTION = 0.3;
/* The predictions that overlap a segment by this IoU have a vote on its ends. */
static const double VOTING_IOU = 0.5;
static const double LEAST_USUAL_SCORE = 1e-3;
/* The spread of curves is taken from at most so many labelled examples. */
enum { SAMPLED_CURVES = 1024 };

typedef struct {
    const kino_setup *setup;
    const kino_pseudo_config *cfg;
    kino_arena *arena;
    kino_examples labelled, unlabelled; /* one example of each video, or video and query */
    int classes;                        /* 1 for a model that has none */
} filter;

static kino_examples one_of_each(const kino_examples *examples, kino_arena *arena)
{
    kino_examples firsts = {0};
    for (size_t e = 0; e < examples->count; e = kino_end_of_windows(examples, e))
        KINO_PUSH(arena, &firsts, examples->items[e]);
    return firsts;
}

/* Negative for a segment that is of no class, such as an ambiguous one. */
static int class_of(const filter *f, const kino_segment *segment)
{
    return f->setup->context.classifies ? segment->label : 0;
}

static double steps_in(const kino_examples *videos)
{
    double steps = 0;
    for (size_t i = 0; i < videos->count; i++)
        steps += videos->items[i].video->timeline.steps;
    return steps;
}

/* What the labelled videos say of one class of actions. */
typedef struct {
    double expected;    /* in all the unlabelled videos, by their length */
    int most_in_video;  /* that any labelled video has */
    double usual_score; /* the teacher's best in an unlabelled video, on average; for pseudo.context alone */
} class_prior;

static class_prior *count_actions(const filter *f)
{
    class_prior *priors = KINO_NEW(f->arena, class_prior, f->classes);
    const double unlabelled_per_labelled = steps_in(&f->unlabelled) / steps_in(&f->labelled);
    for (size_t v = 0; v < f->labelled.count; v++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_segments *actions = &kino_labels_of(&f->labelled.items[v])->segments;
        int *counts = KINO_NEW(&scratch, int, f->classes);
        for (size_t i = 0; i < actions->count; i++) {
            const int label = class_of(f, &actions->items[i]);
            if (label < 0)
                continue;
            counts[label]++;
            priors[label].expected += unlabelled_per_labelled;
            priors[label].most_in_video = KINO_MAX(priors[label].most_in_video, counts[label]);
        }
    }
    return priors;
}

/* [classes] */
static double *best_scores(const filter *f, kino_segments found, kino_arena *arena)
{
    double *best = KINO_NEW(arena, double, f->classes);
    for (const kino_segment *segment = found.items; segment < found.items + found.count; segment++)
        if (segment->label >= 0)
            best[segment->label] = fmax(best[segment->label], segment->score);
    return best;
}

static void find_usual_scores(const filter *f, const kino_labels *found, class_prior *priors)
{
    for (size_t v = 0; v < f->unlabelled.count; v++) {
        KINO_SCOPED_ARENA(scratch);
        const double *best = best_scores(f, found[v].segments, &scratch);
        for (int c = 0; c < f->classes; c++)
            priors[c].usual_score += best[c] / (double)f->unlabelled.count;
    }
}

/* Rates each labelled video by the mean, over its actions, of the best score that their class has in `found`. A class
 * is then doubted by (the best rating of a video that has it / the best rating of all) ^ pseudo.context. Scores count
 * against their class's usual one, or the classes that the teacher sees everywhere would win every video. */
static void weigh_by_context(const filter *f, const class_prior *priors, kino_segments found)
{
    KINO_SCOPED_ARENA(scratch);
    double *best = best_scores(f, found, &scratch), *support = KINO_NEW(&scratch, double, f->classes), top = 0;
    for (int c = 0; c < f->classes; c++)
        best[c] /= priors[c].usual_score + LEAST_USUAL_SCORE;
    for (size_t v = 0; v < f->labelled.count; v++) {
        const kino_segments *actions = &kino_labels_of(&f->labelled.items[v])->segments;
        const kino_segment *const end = actions->items + actions->count;
        double rating = 0;
        for (const kino_segment *action = actions->items; action < end; action++)
            rating += action->label < 0 ? 0 : best[action->label] / (double)actions->count;
        for (const kino_segment *action = actions->items; action < end; action++)
            if (action->label >= 0)
                support[action->label] = fmax(support[action->label], rating);
        top = fmax(top, rating);
    }
    for (kino_segment *segment = found.items; top > 0 && segment < found.items + found.count; segment++)
        segment->score *= pow(support[segment->label] / top, f->cfg->context);
}

static bool is_same_action(const filter *f, const kino_segment *a, const kino_segment *b)
{
    return class_of(f, a) == class_of(f, b) &&
           kino_signed_overlap(a, b) > SAME_ACTION * fmin(kino_length(a), kino_length(b));
}

/* Appends one segment for each action that seems to be in the video, best first. */
static void add_actions(const filter *f, const class_prior *priors, int video, kino_segments predicted,
                        kino_segments *candidates)
{
    KINO_SCOPED_ARENA(scratch);
    const double duration = f->unlabelled.items[video].video->timeline.duration;
    kino_segments found = {0};
    for (size_t i = 0; i < predicted.count; i++) {
        const kino_segment *one = &predicted.items[i];
        const kino_segment inside = {fmax(one->start, 0), fmin(one->end, duration), one->score, video, one->label};
        if (kino_length(&inside) > 0 && class_of(f, one) >= 0)
            KINO_PUSH(&scratch, &found, inside);
    }
    if (f->cfg->context)
        weigh_by_context(f, priors, found);

    const size_t first = candidates->count;
    const int *order = kino_rank_segments(&found, KINO_EARLIER_FIRST, &scratch);
    int *taken = KINO_NEW(&scratch, int, f->classes);
    for (size_t i = 0; i < found.count; i++) {
        const kino_segment *next = &found.items[order[i]];
        const int label = class_of(f, next);
        bool is_new = next->score > 0 && taken[label] < priors[label].most_in_video;
        for (size_t c = first; is_new && c < candidates->count; c++)
            is_new = !is_same_action(f, next, &candidates->items[c]);
        if (is_new)
            KINO_PUSH(
                f->arena, candidates,
                kino_vote(*next, &found, (kino_voting){VOTING_IOU, .within_class = f->setup->context.classifies}));
        taken[label] += is_new;
    }
}

/* A query has its moment somewhere in the video, so its best window stands. */
static void add_moment(const filter *f, int query, kino_segments found, kino_segments *candidates)
{
    KINO_SCOPED_ARENA(scratch);
    if (!found.count)
        return;
    kino_segment best = found.items[*kino_rank_segments(&found, KINO_EARLIER_FIRST, &scratch)];
    best.video = query;
    if (kino_length(&best) > 0)
        KINO_PUSH(f->arena, candidates, best);
}

/* A teacher is the surer of a curve, the more its values differ. */
static void add_curve(const filter *f, int video, kino_curve found, kino_segments *candidates)
{
    double mean = 0, variance = 0;
    for (int t = 0; t < found.steps; t++)
        mean += found.values[t] / found.steps;
    for (int t = 0; t < found.steps; t++)
        variance += pow(found.values[t] - mean, 2) / found.steps;
    if (variance > 0)
        KINO_PUSH(f->arena, candidates, (kino_segment){.score = sqrt(variance), .video = video});
}

/* Without `priors`, each video or query should have one label. */
static kino_segments keep_best(const filter *f, const class_prior *priors, kino_segments candidates)
{
    const bool by_class = priors && f->cfg->filter == KINO_KEEP_BY_CLASS;
    const double share = f->cfg->share ? f->cfg->share : priors ? 1 : 0.5;
    double *places = KINO_NEW(f->arena, double, f->classes);
    for (int c = 0; priors && c < f->classes; c++)
        places[by_class ? c : 0] += share * priors[c].expected;
    if (!priors)
        places[0] = share * (double)f->unlabelled.count;

    kino_segments kept = {0};
    const int *order = kino_rank_segments(&candidates, KINO_EARLIER_FIRST, f->arena);
    for (size_t i = 0; i < candidates.count; i++) {
        const kino_segment *next = &candidates.items[order[i]];
        double *left = &places[by_class ? class_of(f, next) : 0];
        if (f->cfg->filter == KINO_KEEP_BY_THRESHOLD ? next->score >= f->cfg->threshold : *left >= 0.5)
            KINO_PUSH(f->arena, &kept, *next);
        *left -= 1;
    }
    return kept;
}

/* The values of the labelled curves as the model gets them, each the mean over its annotators, in rising order. */
static kino_numbers labelled_values(const filter *f)
{
    kino_numbers values = {0};
    const size_t sampled = KINO_MIN(f->labelled.count, (size_t)SAMPLED_CURVES);
    for (size_t i = 0; i < sampled; i++) {
        KINO_SCOPED_ARENA(scratch);
        kino_item_list items = {0};
        kino_add_items(f->setup, &f->labelled.items[i * f->labelled.count / sampled], true, &scratch, &items);
        const kino_curve curve = items.items->labels->curve;
        for (size_t t = 0; curve.values && t < (size_t)curve.steps; t++) {
            double mean = 0;
            for (int a = 0; a < curve.annotators; a++)
                mean += curve.values[t * curve.annotators + a] / curve.annotators;
            if (!isnan(mean))
                KINO_PUSH(f->arena, &values, mean);
        }
    }
    if (values.count)
        qsort(values.items, values.count, sizeof *values.items, kino_ascending);
    return values;
}

/* A model's scores have any scale. So the teacher only ranks the steps, and each gets the labelled value of its rank.
 */
static kino_curve spread_like(kino_numbers values, kino_curve found, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const int *falling = kino_rank(found.values, sizeof *found.values, found.steps, KINO_EARLIER_FIRST, &scratch);
    double *spread = KINO_NEW(arena, double, found.steps);
    for (int rank = 0; rank < found.steps; rank++)
        spread[falling[rank]] = values.items[(size_t)((1 - (rank + 0.5) / found.steps) * (double)values.count)];
    return (kino_curve){spread, found.steps, .annotators = 1};
}

static void keep_curves(const filter *f, const kino_labels *found, kino_labels *labels)
{
    const kino_numbers values = labelled_values(f);
    kino_segments candidates = {0};
    for (int i = 0; values.count && i < (int)f->unlabelled.count; i++)
        add_curve(f, i, found[i].curve, &candidates);
    const kino_segments kept = keep_best(f, NULL, candidates);
    for (const kino_segment *one = kept.items; one < kept.items + kept.count; one++)
        labels[one->video].curve = spread_like(values, found[one->video].curve, f->arena);
}

/* Scores are weights here, so a model whose scores go below 0 is taken to give logits. */
static const kino_labels *with_positive_scores(const filter *f, const kino_labels *found)
{
    bool are_logits = false;
    for (const kino_labels *one = found; one < found + f->unlabelled.count; one++)
        for (size_t i = 0; i < one->segments.count; i++)
            are_logits |= one->segments.items[i].score < 0;
    if (!are_logits)
        return found;
    kino_labels *copies = KINO_NEW(f->arena, kino_labels, f->unlabelled.count);
    for (size_t v = 0; v < f->unlabelled.count; v++) {
        copies[v] = kino_copy_labels(found[v], f->arena);
        for (size_t i = 0; i < copies[v].segments.count; i++)
            copies[v].segments.items[i].score = 1 / (1 + exp(-found[v].segments.items[i].score));
    }
    return copies;
}

static void keep_segments(const filter *f, const kino_labels *found, kino_labels *labels)
{
    class_prior *priors = f->unlabelled.items->query ? NULL : count_actions(f);
    found = with_positive_scores(f, found);
    if (priors && f->cfg->context)
        find_usual_scores(f, found, priors);
    kino_segments candidates = {0};
    for (int i = 0; i < (int)f->unlabelled.count; i++)
        if (priors)
            add_actions(f, priors, i, found[i].segments, &candidates);
        else
            add_moment(f, i, found[i].segments, &candidates);

    const kino_segments kept = keep_best(f, priors, candidates);
    double mean_score = 0;
    for (size_t i = 0; i < kept.count; i++)
        mean_score += kept.items[i].score / (double)kept.count;
    for (const kino_segment *one = kept.items; one < kept.items + kept.count; one++) {
        const double weight = mean_score > 0 ? one->score / mean_score : 1;
        KINO_PUSH(f->arena, &labels[one->video].segments,
                  (kino_segment){one->start, one->end, weight, .label = one->label});
    }
}

const kino_labels *kino_filter_predictions(const kino_setup *setup, const kino_labels *found, kino_arena *arena)
{
    const kino_examples *examples = setup->dataset.examples;
    const filter f = {setup,
                      &setup->pseudo,
                      arena,
                      one_of_each(&examples[KINO_LABELLED], arena),
                      one_of_each(&examples[KINO_UNLABELLED], arena),
                      .classes = setup->context.classifies ? setup->context.classes : 1};
    bool labels_have_segments = false, predictions_have_segments = false;
    for (size_t i = 0; i < f.labelled.count; i++)
        labels_have_segments |= kino_labels_of(&f.labelled.items[i])->segments.count > 0;
    for (size_t i = 0; i < f.unlabelled.count; i++)
        predictions_have_segments |= found[i].segments.count > 0;

    kino_labels *labels = KINO_NEW(arena, kino_labels, f.unlabelled.count);
    (labels_have_segments && predictions_have_segments ? keep_segments : keep_curves)(&f, found, labels);
    return labels;
}
