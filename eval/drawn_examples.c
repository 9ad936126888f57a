/* Chooses the videos or queries that a report draws, and collects their segments and curves. */
#include "eval/drawn_examples.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CURVE_POINTS = 300 };

static int by_falling_value(const void *a, const void *b, void *values)
{
    const int i = *(const int *)a, j = *(const int *)b;
    const double *of_unit = values;
    return of_unit[i] == of_unit[j] ? i - j : of_unit[i] < of_unit[j] ? 1 : -1;
}

void kino_draw_examples(kino_result *result, const char *metric,
                        void (*draw)(const void *data, int unit, kino_drawn_example *example), const void *data)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_metric *by = kino_find_metric(result, metric);
    if (!by || !by->of_unit)
        return;
    int *order = KINO_NEW(&scratch, int, result->units.count), count = 0;
    for (int unit = 0; unit < (int)result->units.count; unit++)
        if (!isnan(by->of_unit[unit]))
            order[count++] = unit;
    qsort_r(order, count, sizeof *order, by_falling_value, (void *)by->of_unit);
    for (int i = 0; i < count; i++) {
        if (i >= KINO_DRAWN_EXAMPLES && i < count - KINO_DRAWN_EXAMPLES)
            continue;
        kino_drawn_example *example = KINO_NEW(result->arena, kino_drawn_example, 1);
        *example = (kino_drawn_example){result->arena, kino_unit_label(&result->units.items[order[i]], result->arena),
                                        by->name, .value = by->of_unit[order[i]]};
        draw(data, order[i], example);
        KINO_PUSH(result->arena, &result->examples, example);
    }
}

void kino_show_segments(kino_drawn_example *example, const char *name, kino_track_kind kind,
                        const kino_segments *segments)
{
    kino_track track = {name, .kind = kind};
    for (size_t i = 0; i < segments->count; i++) {
        KINO_PUSH(example->arena, &track.segments, segments->items[i]);
        example->length = fmax(example->length, segments->items[i].end);
    }
    KINO_PUSH(example->arena, &example->tracks, track);
}

void kino_show_top_segments(kino_drawn_example *example, const kino_segments *segments, size_t most)
{
    KINO_SCOPED_ARENA(scratch);
    const int *order = kino_rank_segments(segments, KINO_EARLIER_FIRST, &scratch);
    kino_segments top = {0};
    for (size_t i = 0; i < KINO_MIN(most, segments->count); i++)
        KINO_PUSH(&scratch, &top, segments->items[order[i]]);
    kino_show_segments(example, kino_format(example->arena, "top %zu", top.count), KINO_PREDICTED_TRACK, &top);
}

void kino_name_segments(kino_drawn_example *example, const kino_strings *classes)
{
    kino_arena *arena = example->arena;
    kino_track *track = &example->tracks.items[example->tracks.count - 1];
    for (size_t i = 0; i < track->segments.count; i++) {
        const kino_segment *segment = &track->segments.items[i];
        const char *name = (size_t)segment->label < classes->count ? classes->items[segment->label] : "";
        const char *score = track->kind == KINO_PREDICTED_TRACK ? kino_format(arena, " %.2f", segment->score) : "";
        KINO_PUSH(arena, &track->texts, kino_format(arena, "%s%s", name, score));
    }
}

void kino_show_curve(kino_drawn_example *example, const char *name, kino_track_kind kind, const double *values,
                     size_t count, double step)
{
    const size_t stride = (count + MOST_CURVE_POINTS - 1) / MOST_CURVE_POINTS;
    kino_track track = {name, kind, .step = step * (double)stride};
    for (size_t first = 0; first < count; first += stride) {
        const size_t end = KINO_MIN(first + stride, count);
        double sum = 0;
        for (size_t i = first; i < end; i++)
            sum += values[i];
        KINO_PUSH(example->arena, &track.curve, sum / (double)(end - first));
    }
    example->length = fmax(example->length, step * (double)count);
    KINO_PUSH(example->arena, &example->tracks, track);
}

void kino_show_marks(kino_drawn_example *example, const kino_curve *marks, double step)
{
    KINO_SCOPED_ARENA(scratch);
    double *means = KINO_NEW(&scratch, double, marks->steps);
    for (int i = 0; i < marks->steps * marks->annotators; i++)
        means[i / marks->annotators] += marks->values[i] / marks->annotators;
    kino_show_curve(example, "true marks", KINO_TRUE_TRACK, means, marks->steps, step);
}

static void put_track(const kino_track *track, cJSON *object)
{
    cJSON_AddStringToObject(object, "name", track->name);
    cJSON_AddBoolToObject(object, "truth", track->kind == KINO_TRUE_TRACK);
    if (track->curve.count) {
        cJSON_AddNumberToObject(object, "step", track->step);
        kino_json_add_numbers(object, "curve", track->curve.items, track->curve.count);
        return;
    }
    cJSON *segments = cJSON_AddArrayToObject(object, "segments");
    for (size_t i = 0; i < track->segments.count; i++) {
        const kino_segment *segment = &track->segments.items[i];
        cJSON *item = cJSON_CreateDoubleArray((double[]){segment->start, segment->end}, 2);
        if (track->texts.count)
            cJSON_AddItemToArray(item, cJSON_CreateString(track->texts.items[i]));
        cJSON_AddItemToArray(segments, item);
    }
}

void kino_drawn_examples_to_json(const kino_result *result, cJSON *object)
{
    cJSON *list = cJSON_AddArrayToObject(object, "timelines");
    for (size_t i = 0; i < result->examples.count; i++) {
        const kino_drawn_example *example = result->examples.items[i];
        cJSON *item = kino_json_append(list);
        cJSON_AddStringToObject(item, "id", example->unit);
        cJSON_AddStringToObject(item, "metric", example->metric);
        cJSON_AddNumberToObject(item, "value", example->value);
        if (example->caption)
            cJSON_AddStringToObject(item, "caption", example->caption);
        cJSON_AddStringToObject(item, "axis", example->axis);
        cJSON_AddNumberToObject(item, "length", example->length);
        cJSON *tracks = cJSON_AddArrayToObject(item, "tracks");
        for (size_t t = 0; t < example->tracks.count; t++)
            put_track(&example->tracks.items[t], kino_json_append(tracks));
    }
}
