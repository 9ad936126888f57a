/* What an open store gives. */
#include "data/features/extracted.h"
#include "data/features/store.h"

#include <assert.h>
#include <string.h>

int kino_features_width(const kino_features *features) { return (int)features->width; }

kino_array kino_features_step_shape(const kino_features *features) { return features->step_shape; }

int kino_features_steps(const kino_features *features, int video) { return features->videos[video].steps; }

bool kino_features_measure(const kino_features *features, int video, int *steps, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video_streams opened = {.steps = (size_t)features->videos[video].steps};
    if (!opened.steps && !kino_open_streams(features, &features->videos[video], &scratch, &opened, err))
        return false;
    *steps = (int)opened.steps;
    return true;
}

int kino_features_axis(const kino_features *features, int axis)
{
    const kino_array step = kino_features_step_shape(features);
    return axis >= 0 && axis < step.rank ? (int)step.shape[axis] : 0;
}

bool kino_features_read(const kino_features *features, int video, int first, int count, float *out, kino_error *err)
{
    const kino_stored_video *stored = &features->videos[video];
    assert(first >= 0 && count >= 0 && (!stored->steps || first + count <= stored->steps));
    if (stored->cached) {
        memcpy(out, stored->cached + (size_t)first * features->width, (size_t)count * features->width * sizeof *out);
        return true;
    }
    KINO_SCOPED_ARENA(scratch);
    kino_video_streams opened;
    return kino_open_streams(features, stored, &scratch, &opened, err) &&
           kino_read_steps(features, &opened, (size_t)first, (size_t)count, out, err);
}

bool kino_features_load(const kino_features *features, int video, kino_arena *arena, kino_array *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_stored_video *stored = &features->videos[video];
    kino_video_streams opened = {.steps = (size_t)stored->steps};
    if (!stored->cached && !kino_open_streams(features, stored, &scratch, &opened, err))
        return false;
    *out = (kino_array){features->step_shape.rank + 1, {opened.steps}, NULL, NULL};
    memcpy(out->shape + 1, features->step_shape.shape, (size_t)features->step_shape.rank * sizeof *out->shape);
    out->floats = kino_alloc(arena, opened.steps * features->width, sizeof(float));
    return stored->cached ? kino_features_read(features, video, 0, stored->steps, out->floats, err)
                          : kino_read_steps(features, &opened, 0, opened.steps, out->floats, err);
}

bool kino_features_times(const kino_features *features, int video, kino_arena *arena, kino_row_times *times,
                         kino_error *err)
{
    const kino_feature_place *place = features->timed ? features->videos[video].places[0] : NULL;
    *times = (kino_row_times){0};
    if (!place || !place->file)
        return true;
    int steps;
    if (!kino_features_measure(features, video, &steps, err) ||
        !kino_read_row_times(place->file, place->entry, arena, times, err))
        return false;
    if ((size_t)times->rows <= (steps - 1) * features->row_step)
        return kino_fail(err, "%s: has fewer times than rows", place->label);
    int *picks = KINO_NEW(arena, int, steps);
    double *seconds = KINO_NEW(arena, double, steps);
    for (int step = 0; step < steps; step++) {
        picks[step] = times->picks[step * features->row_step];
        seconds[step] = times->times[step * features->row_step];
    }
    *times = (kino_row_times){steps, picks, seconds, times->frames, times->duration};
    return true;
}

uint64_t kino_features_fingerprint(const kino_features *features)
{
    uint64_t fingerprint = features->width;
    for (size_t i = 0; i < features->video_count; i++)
        fingerprint = kino_hash(fingerprint, &features->videos[i].fingerprint, sizeof(uint64_t));
    return fingerprint;
}

size_t kino_features_cached_bytes(const kino_features *features) { return features->cached_bytes; }

kino_rows kino_rows_of(const kino_features *features, int video)
{
    const kino_stored_video *stored = &features->videos[video];
    return (kino_rows){stored->cached, features, video, stored->steps, .width = (int)features->width};
}

bool kino_measured_rows(const kino_features *features, int video, kino_rows *rows, kino_error *err)
{
    *rows = kino_rows_of(features, video);
    return kino_features_measure(features, video, &rows->count, err);
}

bool kino_holds_pixels(const kino_features *features) { return features && features->white; }

bool kino_copy_rows(const kino_rows *rows, int first, int count, float *out, kino_error *err)
{
    const size_t width = (size_t)rows->width;
    if (rows->values)
        memcpy(out, rows->values + first * width, count * width * sizeof *out);
    else if (!kino_features_read(rows->store, rows->number, first, count, out, err))
        return false;
    for (int t = 0; rows->standard && t < count; t++, out += width) {
#pragma omp simd
        for (size_t c = 0; c < width; c++)
            out[c] = (out[c] - rows->standard[c]) * rows->standard[width + c];
    }
    return true;
}

const float *kino_read_rows(const kino_rows *rows, int first, int count, kino_arena *arena, kino_error *err)
{
    if (rows->values && !rows->standard)
        return rows->values + (size_t)first * rows->width;
    float *values = kino_alloc(arena, (size_t)count * rows->width, sizeof *values);
    return kino_copy_rows(rows, first, count, values, err) ? values : NULL;
}

uint64_t kino_rows_head(const kino_rows *rows)
{
    if (!rows->values)
        return rows->store->videos[rows->number].head;
    return kino_hash((uint64_t)rows->count, rows->values, (size_t)rows->width * sizeof(float));
}

uint64_t kino_digest_values(size_t steps, const float *values, size_t size)
{
    size_t same = 1;
    while (same < size && values[same] == values[0])
        same++;
    return same < size ? kino_hash(steps, values, size * sizeof *values) : 0;
}

uint64_t kino_rows_sketch(const kino_rows *rows)
{
    return rows->store ? rows->store->videos[rows->number].sketch
                       : kino_digest_values((size_t)rows->count, rows->values, (size_t)rows->count * rows->width);
}

bool kino_rows_digest(const kino_rows *rows, uint64_t *digest, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const float *values = kino_read_rows(rows, 0, rows->count, &scratch, err);
    if (!values)
        return false;
    *digest = kino_digest_values((size_t)rows->count, values, (size_t)rows->count * rows->width);
    return true;
}

size_t kino_count_unnamed_features(const kino_features *features, const kino_names *const *named, const char **first)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_feature_stream *stream = &features->first_stream;
    bool *is_named = KINO_NEW(&scratch, bool, stream->places.count);
    for (; *named; named++)
        for (size_t i = 0; i < (*named)->list.count; i++) {
            const kino_feature_place *place = kino_feature_stream_find(stream, (*named)->list.items[i]);
            if (place)
                is_named[place - stream->places.items] = true;
        }
    size_t unnamed = 0;
    for (size_t i = 0; i < stream->places.count; i++)
        if (!is_named[i] && !unnamed++)
            *first = stream->videos.list.items[i];
    return unnamed;
}
