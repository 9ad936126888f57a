/* Chooses the videos or queries that a report draws, and collects their segments and curves. */
#include "eval/showcase.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CURVE_POINTS = 300 };

static int by_falling_value(const void *a, const void *b, void *values)
{
    const int i = *(const int *)a, j = *(const int *)b;
    const double *of_unit = values;
    return of_unit[i] == of_unit[j] ? i - j : of_unit[i] < of_unit[j] ? 1 : -1;
}

void kino_add_showcases(kino_result *result, const char *metric,
                        void (*draw)(const void *data, int unit, kino_showcase *showcase), const void *data)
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
        if (i >= KINO_SHOWCASES && i < count - KINO_SHOWCASES)
            continue;
        kino_showcase *showcase = KINO_NEW(result->arena, kino_showcase, 1);
        *showcase = (kino_showcase){result->arena, kino_unit_label(&result->units.items[order[i]], result->arena),
                                    by->name, .value = by->of_unit[order[i]]};
        draw(data, order[i], showcase);
        KINO_PUSH(result->arena, &result->showcases, showcase);
    }
}

void kino_show_segments(kino_showcase *showcase, const char *name, kino_track_kind kind, const kino_segments *segments)
{
    kino_track track = {name, .kind = kind};
    for (size_t i = 0; i < segments->count; i++) {
        KINO_PUSH(showcase->arena, &track.segments, segments->items[i]);
        showcase->length = fmax(showcase->length, segments->items[i].end);
    }
    KINO_PUSH(showcase->arena, &showcase->tracks, track);
}

void kino_show_top_segments(kino_showcase *showcase, const kino_segments *segments, size_t most)
{
    KINO_SCOPED_ARENA(scratch);
    const int *order = kino_rank_segments(segments, KINO_EARLIER_FIRST, &scratch);
    kino_segments top = {0};
    for (size_t i = 0; i < KINO_MIN(most, segments->count); i++)
        KINO_PUSH(&scratch, &top, segments->items[order[i]]);
    kino_show_segments(showcase, kino_format(showcase->arena, "top %zu", top.count), KINO_PREDICTED_TRACK, &top);
}

void kino_show_curve(kino_showcase *showcase, const char *name, kino_track_kind kind, const double *values,
                     size_t count, double step)
{
    const size_t stride = (count + MOST_CURVE_POINTS - 1) / MOST_CURVE_POINTS;
    kino_track track = {name, kind, .step = step * (double)stride};
    for (size_t first = 0; first < count; first += stride) {
        const size_t end = KINO_MIN(first + stride, count);
        double sum = 0;
        for (size_t i = first; i < end; i++)
            sum += values[i];
        KINO_PUSH(showcase->arena, &track.curve, sum / (double)(end - first));
    }
    showcase->length = fmax(showcase->length, step * (double)count);
    KINO_PUSH(showcase->arena, &showcase->tracks, track);
}

void kino_show_marks(kino_showcase *showcase, const kino_curve *marks, double step)
{
    KINO_SCOPED_ARENA(scratch);
    double *means = KINO_NEW(&scratch, double, marks->steps);
    for (int i = 0; i < marks->steps * marks->annotators; i++)
        means[i / marks->annotators] += marks->values[i] / marks->annotators;
    kino_show_curve(showcase, "true marks", KINO_TRUE_TRACK, means, marks->steps, step);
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
        cJSON_AddItemToArray(segments, cJSON_CreateDoubleArray((double[]){segment->start, segment->end}, 2));
    }
}

void kino_showcases_to_json(const kino_result *result, cJSON *object)
{
    cJSON *list = cJSON_AddArrayToObject(object, "timelines");
    for (size_t i = 0; i < result->showcases.count; i++) {
        const kino_showcase *showcase = result->showcases.items[i];
        cJSON *item = kino_json_append(list);
        cJSON_AddStringToObject(item, "id", showcase->unit);
        cJSON_AddStringToObject(item, "metric", showcase->metric);
        cJSON_AddNumberToObject(item, "value", showcase->value);
        if (showcase->caption)
            cJSON_AddStringToObject(item, "caption", showcase->caption);
        cJSON_AddStringToObject(item, "axis", showcase->axis);
        cJSON_AddNumberToObject(item, "length", showcase->length);
        cJSON *tracks = cJSON_AddArrayToObject(item, "tracks");
        for (size_t t = 0; t < showcase->tracks.count; t++)
            put_track(&showcase->tracks.items[t], kino_json_append(tracks));
    }
}
