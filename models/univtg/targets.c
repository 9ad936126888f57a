/* UniVTG's unified labels, and how a batch's are packed into the inputs of its losses. Anchors and windows are computed
 * and compared as floats, since a window's end often falls on an anchor. */
#include "models/inputs.h"
#include "models/univtg/univtg.h"

#include <math.h>
#include <string.h>

float kino_clip_anchor(const kino_univtg_config *cfg, const kino_item *item, int clip)
{
    const float offset = cfg->shifted_anchor ? (float)(item->timeline.frames_per_step / 2) : 0.5F;
    return ((float)clip + offset) / (float)item->timeline.steps;
}

static void assign(kino_univtg_target *target, size_t clip, const kino_item *item, kino_segment window)
{
    target->foreground[clip] = 1;
    target->window[2 * clip] = kino_as_fraction(item, window.start);
    target->window[2 * clip + 1] = kino_as_fraction(item, window.end);
}

/* A clip belongs to the last window that holds its anchor. If none does, the first window gets its first clip. */
static void label_windows(const kino_univtg_config *cfg, const kino_item *item, kino_univtg_target *target)
{
    const kino_timeline *line = &item->timeline;
    bool any = false;
    for (size_t i = 0; i < item->labels->segments.count; i++) {
        const kino_segment window = kino_true_window(item, i);
        const float start = kino_as_fraction(item, window.start), end = kino_as_fraction(item, window.end);
        for (int clip = 0; clip < line->steps; clip++) {
            const float anchor = kino_clip_anchor(cfg, item, clip);
            if (start <= anchor && anchor <= end) {
                assign(target, clip, item, window);
                any = true;
            }
        }
    }
    const kino_segment first = kino_true_window(item, 0);
    if (!any)
        assign(target, (size_t)fmax(0, fmin(kino_position_at(line, first.start), line->steps - 1)), item, first);
}

/* The relevant clips, or if every clip is relevant, those of the highest grade. */
static kino_ints curve_positives(const kino_item *item, int clips, kino_arena *arena)
{
    const double *grade = item->labels->curve.values;
    kino_ints relevant = {0}, highest = {0};
    for (int clip = 0; clip < clips; clip++) {
        if (!kino_is_relevant(item, clip))
            continue;
        KINO_PUSH(arena, &relevant, clip);
        if (highest.count && grade[clip] > grade[highest.items[0]])
            highest.count = 0;
        if (!highest.count || grade[clip] == grade[highest.items[0]])
            KINO_PUSH(arena, &highest, clip);
    }
    return (int)relevant.count == clips ? highest : relevant;
}

kino_univtg_target kino_unify_labels(const kino_univtg_config *cfg, const kino_item *item, kino_arena *arena)
{
    const int clips = item->timeline.steps;
    const kino_curve *curve = &item->labels->curve;
    kino_univtg_target target = {KINO_NEW(arena, float, clips), .grade = KINO_NEW(arena, float, clips)};
    if (item->labels->segments.count) {
        target.window = KINO_NEW(arena, float, 2 * (size_t)clips);
        label_windows(cfg, item, &target);
    }
    for (int clip = 0; clip < clips; clip++) {
        target.grade[clip] = curve->steps ? 0 : target.foreground[clip];
        if (kino_is_relevant(item, clip))
            target.grade[clip] = (float)curve->values[clip];
        if (!target.window)
            target.foreground[clip] = target.grade[clip] > 0;
        if (target.foreground[clip])
            KINO_PUSH(arena, &target.positives, clip);
    }
    if (target.window && curve->steps)
        target.positives = curve_positives(item, clips, arena);
    return target;
}

/* Natively, a point teaches the foreground, an interval the windows, and a curve the contrasts. */
void kino_draw_univtg_targets(const kino_model_context *model, const kino_item *items, int count,
                              kino_progress progress, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_univtg_config *cfg = model->self;
    const bool native = cfg->labels == KINO_NATIVE_LABELS;
    kino_random random = kino_random_stream(model->seed, "labels", progress.step);
    kino_univtg_target *targets = KINO_NEW(&scratch, kino_univtg_target, count);
    for (int i = 0; i < count; i++) {
        const kino_query_detail *detail = items[i].detail;
        kino_univtg_target *target = &targets[i];
        *target = kino_unify_labels(cfg, &items[i], &scratch);
        target->no_foreground_loss = native && detail->corpus->kind != KINO_POINT_LABELS;
        if (native && detail->corpus->kind != KINO_INTERVAL_LABELS)
            target->window = NULL;
        if (!target->positives.count || (native && detail->corpus->kind != KINO_CURVE_LABELS))
            target->grade = NULL;
        else
            target->positive = target->positives.items[kino_random_below(&random, target->positives.count)];
    }
    kino_fill_univtg(model, targets, count, batch);
}

kino_univtg_labels kino_univtg_label_inputs(const kino_model_context *model, kino_grounding_batch in)
{
    kino_graph *graph = kino_graph_of(in.text);
    const kino_shape near = kino_packed_items(model, graph, "near_starts", kino_shape_of(in.position).longest, 1);
    kino_univtg_labels labels;
    labels.foreground = kino_model_input(model, graph, "foreground", in.clips);
    labels.window = kino_model_input(model, graph, "window", kino_with_width(in.clips, 2));
    labels.classified = kino_model_input(model, graph, "classified", in.clips);
    labels.regressed = kino_model_input(model, graph, "regressed", in.clips);
    labels.positive = kino_model_input(model, graph, "positive", in.clips);
    labels.rival = kino_model_input(model, graph, "rival", in.clips);
    labels.same_place = kino_model_input(model, graph, "same_place", kino_with_width(in.clips, model->batch.items));
    labels.near_rows = kino_model_integer_input(model, graph, "near_rows", near);
    labels.place_near = kino_model_integer_input(model, graph, "place_near", in.clips);
    return labels;
}

typedef struct {
    const kino_model_context *model;
    const kino_univtg_target *targets;
    int count;
    const int *starts; /* of each item's clips */
    kino_batch *batch;
} packing;

static float *cleared(const packing *p, const char *name, int width)
{
    float *values = kino_model_floats(p->model, p->batch, name);
    return memset(values, 0, sizeof *values * p->starts[p->count] * width);
}

static int clips_of(const packing *p, int item) { return p->starts[item + 1] - p->starts[item]; }

static bool is_regressed(const kino_univtg_target *target, int clip)
{
    return target->window && target->foreground[clip];
}

static void fill_clips(const packing *p)
{
    float *foreground = cleared(p, "foreground", 1), *window = cleared(p, "window", 2);
    float *classified = cleared(p, "classified", 1), *regressed = cleared(p, "regressed", 1);
    for (int i = 0; i < p->count; i++) {
        const kino_univtg_target *target = &p->targets[i];
        for (int clip = 0; clip < clips_of(p, i); clip++) {
            *foreground++ = target->foreground[clip];
            *classified++ = !target->no_foreground_loss;
            *regressed++ = is_regressed(target, clip);
        }
        if (target->window)
            memcpy(window + 2 * (size_t)p->starts[i], target->window, sizeof *window * 2 * clips_of(p, i));
    }
}

/* A batch whose grades are all 0 has nothing to contrast. */
static bool has_grades(const packing *p)
{
    for (int i = 0; i < p->count; i++)
        for (int clip = 0; p->targets[i].grade && clip < clips_of(p, i); clip++)
            if (p->targets[i].grade[clip])
                return true;
    return false;
}

static void fill_contrasts(const packing *p)
{
    float *positive = cleared(p, "positive", 1), *rival = cleared(p, "rival", 1);
    float *same_place = cleared(p, "same_place", p->model->batch.items);
    if (!has_grades(p))
        return;
    for (int i = 0; i < p->count; i++) {
        const float *grade = p->targets[i].grade;
        const int chosen = p->targets[i].positive;
        if (!grade)
            continue;
        positive[p->starts[i] + chosen] = 1;
        for (int clip = 0; clip < clips_of(p, i); clip++)
            rival[p->starts[i] + clip] = clip == chosen || grade[clip] < grade[chosen];
        for (int other = 0; other < p->count; other++)
            if (chosen < clips_of(p, other))
                same_place[(size_t)(p->starts[other] + chosen) * p->model->batch.items + i] = 1;
    }
}

static bool is_near(const kino_univtg_target *target, int clips, int row)
{
    for (int clip = KINO_MAX(row - KINO_UNIVTG_REACH, 0); clip <= KINO_MIN(row + KINO_UNIVTG_REACH, clips - 1); clip++)
        if (is_regressed(target, clip))
            return true;
    return false;
}

/* An item's runs of near rows follow each other without a gap: what a seam spoils is out of every clip's reach. */
static void fill_near(const packing *p)
{
    const int *row_starts = kino_grounding_starts(p->model, true, p->batch);
    int *starts = kino_model_integers(p->model, p->batch, "near_starts"),
        *rows = kino_model_integers(p->model, p->batch, "near_rows"),
        *place = kino_model_integers(p->model, p->batch, "place_near");
    int taken = 0;
    for (int i = 0; i < p->model->batch.items; i++) {
        for (int row = 0; row < row_starts[i + 1] - row_starts[i]; row++) {
            const bool near = is_near(&p->targets[i], clips_of(p, i), row);
            if (row < clips_of(p, i))
                place[p->starts[i] + row] = near ? taken : -1;
            if (near)
                rows[taken++] = row_starts[i] + row;
        }
        starts[i + 1] = taken;
    }
}

void kino_fill_univtg(const kino_model_context *model, const kino_univtg_target *targets, int count, kino_batch *batch)
{
    const packing p = {model, targets, count, kino_grounding_starts(model, false, batch), batch};
    fill_clips(&p);
    fill_contrasts(&p);
    fill_near(&p);
}
