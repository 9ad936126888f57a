/* From a batch's segments to the targets of its points, and to the stretches of points that the regression needs. */
#include "models/actionformer/actionformer.h"
#include "models/inputs.h"

#include <math.h>

/* Segments whose lengths differ by less than this many steps all give a point their class. */
static const double SAME_LENGTH = 1e-3;

/* The targets of the points of one level of one video. */
typedef struct {
    int level, points;
    float *classes;   /* [points, classes] */
    float *distances; /* [points, 2], in strides */
    float *weights;   /* [points]: 0 unless the point is positive */
} level_targets;

/* The point at step t must lie inside the segment and near its centre, and the farther end in its level's range. */
static bool fits(const kino_actionformer *cfg, const kino_segment *segment, int level, double t)
{
    const double left = t - segment->start, right = segment->end - t, farther = fmax(left, right);
    const bool is_central = cfg->radius == 0 || fabs(left - right) / 2 < ldexp(cfg->radius, level);
    const double *range = &cfg->ranges.items[2 * (size_t)level];
    return left > 0 && right > 0 && is_central && range[0] <= farther && farther <= range[1];
}

/* The shortest segment that fits a point gives its distances. `segments` are in steps. */
static void assign(const kino_model_context *model, kino_segments segments, level_targets out)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_actionformer *cfg = model->self;
    const float absent = (float)(cfg->smoothing / (model->classes + 1)), present = absent + 1 - (float)cfg->smoothing;
    const double stride = ldexp(1, out.level);
    double *shortest = KINO_NEW(&scratch, double, out.points);
    for (size_t i = 0; i < (size_t)out.points * model->classes; i++)
        out.classes[i] = absent;
    for (size_t p = 0; p < (size_t)out.points; p++) {
        shortest[p] = INFINITY;
        out.distances[2 * p] = out.distances[2 * p + 1] = 1; /* keeps the weightless terms of the loss finite */
        out.weights[p] = 0;
    }

    typedef struct {
        const kino_segment *segment;
        size_t point;
    } match;
    KINO_LIST(match) matches = {0};
    for (const kino_segment *segment = segments.items; segment < segments.items + segments.count; segment++) {
        const double end = fmin(segment->end / stride, out.points);
        for (size_t p = (size_t)fmax(segment->start / stride, 0); (double)p < end; p++)
            if (fits(cfg, segment, out.level, (double)p * stride)) {
                KINO_PUSH(&scratch, &matches, (match){segment, p});
                shortest[p] = fmin(shortest[p], segment->end - segment->start);
            }
    }
    for (size_t i = 0; i < matches.count; i++) {
        const kino_segment *segment = matches.items[i].segment;
        const size_t p = matches.items[i].point;
        const double length = segment->end - segment->start;
        if (length <= shortest[p] + SAME_LENGTH)
            out.classes[p * model->classes + (model->classifies ? segment->label : 0)] = present;
        if (length > shortest[p] || out.weights[p] > 0)
            continue;
        out.distances[2 * p] = (float)((double)p - segment->start / stride);
        out.distances[2 * p + 1] = (float)(segment->end / stride - (double)p);
        out.weights[p] = segment->score > 0 ? (float)segment->score : 1; /* only a pseudo-label has a score */
    }
}

/* The inputs that list the stretches, and how far the pyramid has been read. */
typedef struct {
    int *count, *offsets, *padded_offsets; /* the last is `offsets` itself with model.mask_padding */
    int *rows;                             /* for each padded row of the stretches, that of the pyramid */
    int *places;                           /* for each point, its row among the stretches' points, or -1 */
    int row;                               /* the first of the next item */
} stretch_list;

static void add_stretch(stretch_list *list, int first, int end, bool padded)
{
    const int n = (*list->count)++, start = list->offsets[n], padded_start = list->padded_offsets[n];
    for (int p = first; p < end; p++)
        list->places[p] = start + p - first;
    for (int p = first; p < end + padded; p++)
        list->rows[padded_start + p - first] = list->row + p;
    list->offsets[n + 1] = start + end - first;
    list->padded_offsets[n + 1] = padded_start + end - first + padded;
}

/* A stretch reaches so far past its positive points that the zeros beyond its ends do not change their results. */
static void add_stretches(stretch_list *list, level_targets targets, bool padded)
{
    for (int p = 0; p < targets.points; p++)
        list->places[p] = -1;
    for (int p = 0; p < targets.points; p++) {
        if (targets.weights[p] == 0)
            continue;
        const int first = KINO_MAX(p - KINO_HEAD_REACH, 0);
        int last = p; /* of the positive points whose surroundings touch */
        for (; p < targets.points && p <= last + 2 * KINO_HEAD_REACH; p++)
            last = targets.weights[p] > 0 ? p : last;
        const int end = KINO_MIN(last + KINO_HEAD_REACH + 1, targets.points);
        add_stretch(list, first, end, padded && end == targets.points);
        p = last;
    }
    list->places += targets.points;
    list->row += targets.points + padded;
}

static kino_segments in_steps(const kino_item *item, kino_arena *arena)
{
    kino_segments segments = {0};
    for (size_t i = 0; i < item->labels->segments.count; i++) {
        kino_segment segment = item->labels->segments.items[i];
        segment.start = kino_position_at(&item->timeline, segment.start);
        segment.end = kino_position_at(&item->timeline, segment.end);
        KINO_PUSH(arena, &segments, segment);
    }
    return segments;
}

void kino_actionformer_targets(const kino_model_context *model, const kino_item *items, int count,
                               kino_progress progress __attribute__((unused)), kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_actionformer *cfg = model->self;
    level_targets next = {.classes = kino_model_floats(model, batch, "target_classes"),
                          .distances = kino_model_floats(model, batch, "target_distances"),
                          .weights = kino_model_floats(model, batch, "target_weights")};
    stretch_list stretches = {
        kino_model_integers(model, batch, "stretches"), kino_model_integers(model, batch, "stretch_offsets"),
        kino_model_integers(model, batch, cfg->mask_padding ? "stretch_offsets" : "stretch_padded_offsets"),
        kino_model_integers(model, batch, "stretch_rows"),
        .places = kino_model_integers(model, batch, "place_in_stretches")};
    if (stretches.count)
        *stretches.count = 0;
    for (next.level = 0; next.level < kino_pyramid_levels(cfg); next.level++)
        for (const kino_item *item = items; item < items + count; item++) {
            next.points = kino_level_points(item->timeline.steps, next.level);
            assign(model, in_steps(item, &scratch), next);
            if (stretches.count)
                add_stretches(&stretches, next, kino_is_padded(cfg, item->timeline.steps, next.level));
            next.classes += (size_t)next.points * model->classes;
            next.distances += (size_t)next.points * 2;
            next.weights += next.points;
        }
}
