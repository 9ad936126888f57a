/* One video: its streams checked against each other, and read side by side. */
#include "base/blas.h"
#include "data/features/store.h"

#include <math.h>
#include <string.h>

enum { MAX_STEPS = 1 << 24 };

static const char *axis_hint(size_t rows, size_t wanted_width)
{
    return rows == wanted_width
               ? "; it looks transposed, and time must be the first axis; data.transposed=true reads [width, time]"
               : "; time is taken to be the first axis, unless data.transposed=true";
}

static bool fail_width(const kino_features *features, const kino_video_streams *video, size_t width, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *shapes = "";
    size_t rows = 0;
    for (size_t i = 0; i < features->stream_count; i++) {
        const kino_feature_rows *stream = &video->streams[i];
        shapes = kino_format(&scratch, "%s%s%s has the shape %s", shapes, i ? " and " : "", stream->label,
                             kino_array_shape_text(&stream->array, &scratch));
        rows += kino_array_rows(&stream->array);
    }
    return kino_fail(err, "%s: a step has %zu values, but %s %zu%s", shapes, width, features->width_origin,
                     features->width, axis_hint(rows, features->width));
}

bool kino_fail_uneven_streams(const kino_video_streams *video, kino_error *err)
{
    return kino_fail(err, "%s has %zu rows, but %s has %zu: streams must have one rate", video->shortest->label,
                     kino_array_rows(&video->shortest->array), video->longest->label,
                     kino_array_rows(&video->longest->array));
}

bool kino_open_streams(const kino_features *features, const kino_stored_video *stored, kino_arena *arena,
                       kino_video_streams *video, kino_error *err)
{
    video->streams = KINO_NEW(arena, kino_feature_rows, features->stream_count);
    const kino_feature_rows *shortest = video->streams, *longest = video->streams;
    size_t width = 0;
    for (size_t i = 0; i < features->stream_count; i++) {
        kino_feature_rows *stream = &video->streams[i];
        if (!kino_feature_rows_open(stored->places[i], features->keys, arena, stream, err) ||
            (stream->array.rank == 1 && features->width != 1 && !kino_feature_rows_unsqueeze(stream, arena, err)))
            return false;
        const size_t rows = kino_array_rows(&stream->array);
        if (!kino_array_size(&stream->array))
            return kino_fail(err, "%s: it has no values", stream->label);
        if (features->named && kino_array_width(&stream->array) != (size_t)features->named[i].width)
            return kino_fail(err, "%s: a row has %zu values, but the stream %s has %d in data.%s%s", stream->label,
                             kino_array_width(&stream->array), features->named[i].name, features->named[i].width,
                             features->of_queries ? "text_width" : "streams",
                             axis_hint(rows, (size_t)features->named[i].width));
        shortest = rows < kino_array_rows(&shortest->array) ? stream : shortest;
        longest = rows > kino_array_rows(&longest->array) ? stream : longest;
        width += kino_array_width(&stream->array);
    }
    video->step_shape =
        features->stream_count == 1 ? kino_feature_row_shape(video->streams) : (kino_array){1, {width}, NULL, NULL};
    if (features->width && width != features->width)
        return fail_width(features, video, width, err);
    video->steps = (kino_array_rows(&shortest->array) - 1) / features->row_step + 1;
    if (video->steps > MAX_STEPS || video->steps * width > KINO_MAX_ARRAY_VALUES)
        return kino_fail(err, "%s: more than the limit of %d steps or %zu values in one video",
                         stored->places[0]->label, MAX_STEPS, KINO_MAX_ARRAY_VALUES);

    /* One video's streams may end somewhat apart. The scan is stricter with a difference that most videos have. */
    video->shortest = shortest;
    video->longest = longest;
    const size_t least = kino_array_rows(&shortest->array), most = kino_array_rows(&longest->array);
    return most <= least + least / 4 + KINO_MIN(least / 2 + 2, 16) || kino_fail_uneven_streams(video, err);
}

void kino_unit_features(float *values, size_t rows, size_t width)
{
    for (size_t row = 0; row < rows; row++, values += width) {
        const float norm = (float)sqrt(kino_precise_dot(values, values, (int)width)) + 1e-5F;
#pragma omp simd
        for (size_t i = 0; i < width; i++)
            values[i] /= norm;
    }
}

/* Values from 0 to 1 are no whole numbers, so they cannot pass for nearly black bytes. */
static bool scale_pixels(const kino_feature_rows *stream, size_t rows, float white, float *values, kino_error *err)
{
    for (size_t i = 0, count = rows * kino_array_width(&stream->array); i < count; i++) {
        const float value = values[i];
        if (value < 0 || value > white || (white > 1 && value != (float)(int)value))
            return kino_fail(err, "%s: has the pixel value %g, but data.white=%g is for %s from 0 to %g", stream->label,
                             value, white, white > 1 ? "whole numbers" : "values", white);
        values[i] = value / white;
    }
    return true;
}

/* Each row of the range becomes the mean of those from it up to the next, or to the stream's end. */
static bool read_means(const kino_feature_rows *stream, kino_row_range range, float *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t width = kino_array_width(&stream->array);
    const size_t rows = KINO_MIN(range.count * range.step, kino_array_rows(&stream->array) - range.first);
    float *all = kino_alloc(&scratch, rows * width, sizeof *all);
    if (!kino_feature_rows_read(stream, (kino_row_range){range.first, rows, 1}, all, err))
        return false;
    memset(out, 0, range.count * width * sizeof *out);
    for (size_t row = 0; row < rows; row++) {
        const size_t step = row / range.step;
        const float share = 1.0F / (float)KINO_MIN(range.step, rows - step * range.step);
#pragma omp simd
        for (size_t c = 0; c < width; c++)
            out[step * width + c] += share * all[row * width + c];
    }
    return true;
}

static bool read_stream(const kino_features *features, const kino_feature_rows *stream, kino_row_range range,
                        float *out, kino_error *err)
{
    if (!(features->average_rows ? read_means : kino_feature_rows_read)(stream, range, out, err))
        return false;
    if (features->unit_rows)
        kino_unit_features(out, range.count, kino_array_width(&stream->array));
    return !features->white || scale_pixels(stream, range.count, (float)features->white, out, err);
}

bool kino_read_steps(const kino_features *features, const kino_video_streams *video, size_t first, size_t count,
                     float *out, kino_error *err)
{
    const kino_row_range range = {first * features->row_step, count, features->row_step};
    if (features->stream_count == 1)
        return read_stream(features, video->streams, range, out, err);
    for (size_t i = 0; i < features->stream_count; i++) {
        KINO_SCOPED_ARENA(scratch);
        const size_t width = kino_array_width(&video->streams[i].array);
        float *part = KINO_NEW(&scratch, float, count *width);
        if (!read_stream(features, &video->streams[i], range, part, err))
            return false;
        for (size_t step = 0; step < count; step++)
            memcpy(out + step * features->width, part + step * width, width * sizeof *out);
        out += width;
    }
    return true;
}
