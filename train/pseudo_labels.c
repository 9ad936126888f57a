/* Makes examples of pseudo-labels, and measures those against the hidden labels, which nothing else reads. */
#include "train/pseudo_labels.h"

#include "eval/metrics/segments.h"
#include "train/inference.h"

#include <math.h>

static const double RIGHT_IOU = 0.5;

/* A curve covers its whole video. A window must have most of some segment, as a labelled one has. */
static bool holds_label(const kino_example *example, const kino_labels *labels)
{
    const kino_timeline *line = &example->video->timeline;
    const kino_segment window = {kino_seconds_at(line, example->first),
                                 .end = kino_seconds_at(line, example->first + example->steps)};
    for (size_t i = 0; i < labels->segments.count; i++)
        if (kino_signed_overlap(&labels->segments.items[i], &window) > 0.5 * kino_length(&labels->segments.items[i]))
            return true;
    return labels->curve.values;
}

static kino_example with_labels(kino_example example, kino_labels labels, kino_arena *arena)
{
    if (example.query) {
        kino_query *query = kino_copy(arena, example.query, 1, sizeof *query);
        query->annotated = true;
        query->labels = labels;
        example.query = query;
    } else {
        kino_video *video = kino_copy(arena, example.video, 1, sizeof *video);
        video->annotated = true;
        video->labels = labels;
        example.video = video;
    }
    return example;
}

kino_examples kino_pseudo_labelled_examples(const kino_setup *setup, const kino_labels *kept, kino_arena *arena)
{
    const kino_examples *unlabelled = &setup->dataset.examples[KINO_UNLABELLED];
    kino_examples labelled = {0};
    for (size_t first = 0, end; first < unlabelled->count; first = end, kept++) {
        end = kino_end_of_windows(unlabelled, first);
        if (!kept->segments.count && !kept->curve.values)
            continue;
        const kino_example owner = with_labels(unlabelled->items[first], kino_copy_labels(*kept, arena), arena);
        for (const kino_example *window = unlabelled->items + first; window < unlabelled->items + end; window++)
            if (holds_label(window, kept))
                KINO_PUSH(arena, &labelled, (kino_example){owner.video, owner.query, window->first, window->steps});
    }
    return labelled;
}

/* Of segments, or of steps. */
typedef struct {
    double right, kept, hidden;
} tally;

/* `kept` are in the order of their scores. */
static void count_segments(const kino_segments *kept, const kino_segments *hidden, bool by_class, tally *sum)
{
    KINO_SCOPED_ARENA(scratch);
    bool *taken = KINO_NEW(&scratch, bool, hidden->count);
    double *ious = KINO_NEW(&scratch, double, hidden->count);
    for (const kino_segment *own = kept->items; own < kept->items + kept->count; own++) {
        for (size_t i = 0; i < hidden->count; i++)
            ious[i] = by_class && hidden->items[i].label != own->label ? 0 : kino_iou(own, &hidden->items[i]);
        sum->right += kino_claim_instance(ious, (int)hidden->count, RIGHT_IOU, taken);
    }
    sum->kept += (double)kept->count;
    sum->hidden += (double)hidden->count;
}

/* [curve.steps] Whether the annotators' sum is above its mean over the steps. */
static const bool *above_mean(kino_curve curve, kino_arena *arena)
{
    double *sums = KINO_NEW(arena, double, curve.steps), total = 0;
    for (size_t i = 0; curve.values && i < (size_t)curve.steps * curve.annotators; i++)
        if (!isnan(curve.values[i])) {
            sums[i / curve.annotators] += curve.values[i];
            total += curve.values[i];
        }
    bool *above = KINO_NEW(arena, bool, curve.steps);
    for (int t = 0; t < curve.steps; t++)
        above[t] = sums[t] > total / curve.steps;
    return above;
}

static void count_steps(kino_curve kept, kino_curve hidden, tally *sum)
{
    KINO_SCOPED_ARENA(scratch);
    const bool *ours = above_mean(kept, &scratch), *theirs = above_mean(hidden, &scratch);
    for (int t = 0; t < hidden.steps; t++) {
        const bool is_kept = t < kept.steps && ours[t];
        sum->right += is_kept && theirs[t];
        sum->kept += is_kept;
        sum->hidden += theirs[t];
    }
}

kino_pseudo_summary kino_measure_pseudo_labels(const kino_setup *setup, const kino_labels *kept)
{
    const kino_dataset *dataset = &setup->dataset;
    const kino_examples *unlabelled = &dataset->examples[KINO_UNLABELLED];
    tally segments = {0}, steps = {0};
    double curves = 0, count = 0;
    for (size_t e = 0; e < unlabelled->count; e = kino_end_of_windows(unlabelled, e), kept++) {
        const kino_labels *hidden =
            dataset->hidden_labels.count ? &dataset->hidden_labels.items[e] : kino_labels_of(&unlabelled->items[e]);
        curves += kept->curve.values != NULL;
        count += (double)kept->segments.count;
        if (hidden->segments.count)
            count_segments(&kept->segments, &hidden->segments, setup->context.classifies, &segments);
        count_steps(kept->curve, hidden->curve, &steps);
    }
    const tally sum = curves ? steps : segments;
    if (!sum.hidden)
        return (kino_pseudo_summary){count + curves, NAN, NAN};
    return (kino_pseudo_summary){count + curves, sum.right / fmax(sum.kept, 1), sum.right / sum.hidden};
}
