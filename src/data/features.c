#include "kino/data/features.h"

#include "data/extracted.h"
#include "data/feature_rows.h"
#include "data/feature_share.h"
#include "kino/base/progress.h"
#include "kino/base/threads.h"

#include <assert.h>
#include <math.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 1 << 24 };

typedef struct {
    const kino_feature_place **places; /* one per stream */
    int steps;
    float *cached; /* [steps, width] from malloc, or NULL */
    uint64_t fingerprint;
} stored_video;

struct kino_features {
    size_t stream_count, width, row_step;
    const char *keys;
    bool of_queries, unit_rows, timed;
    int white;
    const kino_named_stream *named; /* or NULL */
    kino_array step_shape;          /* of the first video, and so of all */
    const char *width_origin;
    stored_video *videos;
    size_t video_count;
    atomic_size_t cached_bytes;
    bool shared; /* what is cached then belongs to the share */
};

/* A video's streams, open and checked against each other. */
typedef struct {
    kino_feature_rows *streams;
    size_t steps;
    kino_array step_shape;
} open_video;

static const char *axis_hint(size_t rows, size_t wanted_width)
{
    return rows == wanted_width ? "; it looks transposed, and time must be the first axis"
                                : "; time is taken to be the first axis";
}

static bool fail_width(const kino_features *features, const open_video *video, size_t width, kino_error *err)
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

/* Streams differ by a few rows at the end. A greater difference means that their rates differ. */
static bool check_lengths(const kino_feature_rows *shortest, const kino_feature_rows *longest, kino_error *err)
{
    const size_t least = kino_array_rows(&shortest->array), most = kino_array_rows(&longest->array);
    if (most > least + least / 4 + 16)
        return kino_fail(err, "%s has %zu rows, but %s has %zu: streams must have one rate", shortest->label, least,
                         longest->label, most);
    return true;
}

static bool open_streams(const kino_features *features, const stored_video *stored, kino_arena *arena,
                         open_video *video, kino_error *err)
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
    return check_lengths(shortest, longest, err);
}

void kino_unit_features(float *values, size_t rows, size_t width)
{
    for (size_t row = 0; row < rows; row++, values += width) {
        double squares = 0;
#pragma omp simd reduction(+ : squares)
        for (size_t i = 0; i < width; i++)
            squares += (double)values[i] * values[i];
        const float norm = (float)sqrt(squares) + 1e-5F;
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

static bool read_stream(const kino_features *features, const kino_feature_rows *stream, kino_row_range range,
                        float *out, kino_error *err)
{
    if (!kino_feature_rows_read(stream, range, out, err))
        return false;
    if (features->unit_rows)
        kino_unit_features(out, range.count, kino_array_width(&stream->array));
    return !features->white || scale_pixels(stream, range.count, (float)features->white, out, err);
}

static bool read_steps(const kino_features *features, const open_video *video, size_t first, size_t count, float *out,
                       kino_error *err)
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

/* NULL once the budget, or the memory, is spent. */
static float *take_from_cache(kino_features *features, size_t bytes, size_t budget)
{
    atomic_size_t *spent = features->shared ? kino_shared_bytes() : &features->cached_bytes;
    float *room = atomic_fetch_add(spent, bytes) + bytes <= budget ? malloc(bytes) : NULL;
    if (!room)
        *spent -= bytes;
    return room;
}

static size_t steps_to_scan(const kino_features *features, const kino_feature_config *config, size_t steps)
{
    return KINO_MIN(steps, config->scan_bytes / features->video_count / (features->width * sizeof(float)) + 1);
}

static bool scan_video(kino_features *features, const kino_feature_config *config, stored_video *stored,
                       kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    open_video video;
    if (!open_streams(features, stored, &scratch, &video, err))
        return false;
    const size_t step_bytes = features->width * sizeof(float), scanned = steps_to_scan(features, config, video.steps);
    stored->steps = (int)video.steps;
    stored->cached = take_from_cache(features, video.steps * step_bytes, config->cache_bytes);
    float *values = stored->cached ? stored->cached : kino_alloc(&scratch, scanned, step_bytes);
    if (!read_steps(features, &video, 0, stored->cached ? video.steps : scanned, values, err))
        return false;
    stored->fingerprint = kino_hash(video.steps, values, scanned * step_bytes);
    return true;
}

static const char *share_key(const kino_features *features, const stored_video *stored, kino_arena *arena)
{
    const char *key = kino_format(arena, "%s %zu %zu %d %d", features->keys, features->width, features->row_step,
                                  features->unit_rows, features->white);
    for (size_t i = 0; i < features->stream_count; i++)
        key = kino_format(arena, "%s\n%s", key, stored->places[i]->label);
    return key;
}

/* Another store may have had a longer or a shorter list of videos, and so have scanned less or more of each. */
static bool scan_or_recall(kino_features *features, const kino_feature_config *config, stored_video *stored,
                           kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *key = share_key(features, stored, &scratch);
    kino_scanned_video known = {0};
    kino_recall_video(key, &known);
    const size_t scanned = steps_to_scan(features, config, (size_t)known.steps);
    if (known.steps && (known.cached || known.scanned == scanned)) {
        *stored = (stored_video){stored->places, known.steps, known.cached, known.fingerprint};
        if (known.scanned != scanned)
            stored->fingerprint = kino_hash(known.steps, known.cached, scanned * features->width * sizeof(float));
        return true;
    }
    if (!scan_video(features, config, stored, err)) {
        free(stored->cached);
        return false;
    }
    kino_share_video(key,
                     (kino_scanned_video){stored->steps, stored->cached,
                                          steps_to_scan(features, config, (size_t)stored->steps), stored->fingerprint});
    return true;
}

/* Of several faults, the first video's is reported, whichever thread meets it. */
static bool scan_videos(kino_features *features, const kino_feature_config *config, kino_error *err)
{
    const size_t count = features->video_count;
    atomic_size_t first_fault = count;
    kino_progress progress = kino_progress_start("reading features", 0, (long)count);
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (size_t i = 0; i < count; i++) {
        kino_error fault;
        if (i < first_fault &&
            !(features->shared ? scan_or_recall : scan_video)(features, config, &features->videos[i], &fault)) {
#pragma omp critical(kino_feature_fault)
            if (i < first_fault) {
                first_fault = i;
                *err = fault;
            }
        }
        if (omp_get_thread_num() == 0)
            kino_progress_show(&progress, (long)i, "");
    }
    kino_progress_clear();
    return first_fault == count;
}

static bool find_videos(kino_features *features, size_t stream_number, const kino_feature_stream *stream,
                        kino_strings videos, kino_error *err)
{
    const char *first_missing = NULL;
    size_t missing = 0;
    const bool partner = stream_number && videos.count == 1 && !kino_is_folder(stream->pattern) &&
                         stream->places.count == 1 && !stream->places.items->file; /* a file, whatever its name */
    for (size_t i = 0; i < videos.count; i++) {
        features->videos[i].places[stream_number] =
            partner ? stream->places.items : kino_feature_stream_find(stream, videos.items[i]);
        if (!features->videos[i].places[stream_number] && !missing++)
            first_missing = videos.items[i];
    }
    return !missing ||
           kino_fail(err,
                     "%s: the %s %s is missing (%zu of %zu are); it has %zu, such as %s; data.skip leaves videos out",
                     stream->pattern, features->of_queries ? "query" : "video", first_missing, missing, videos.count,
                     stream->places.count, stream->places.count ? stream->videos.list.items[0] : "none");
}

/* As "clip" and "clip.mp4", one video could stand in two splits. */
static bool check_named_once(const kino_features *features, size_t stream_number, const kino_feature_stream *stream,
                             kino_strings videos, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char **names = KINO_NEW(&scratch, const char *, stream->places.count);
    for (size_t i = 0; i < videos.count; i++) {
        const kino_feature_place *place = features->videos[i].places[stream_number];
        const char *name = videos.items[i], **earlier = &names[place - stream->places.items];
        if (*earlier && strcmp(*earlier, name) != 0 && (kino_names_video_file(*earlier) || kino_names_video_file(name)))
            return kino_fail(err, "%s: %s and %s are both this video; give it one name", place->label, *earlier, name);
        *earlier = name;
    }
    return true;
}

static void free_cache(void *handle)
{
    const kino_features *features = handle;
    for (size_t i = 0; i < features->video_count; i++)
        free(features->videos[i].cached);
}

static bool open_stream(const kino_feature_config *config, size_t number, kino_arena *arena,
                        kino_feature_stream *stream, kino_error *err)
{
    if (!config->streams.count)
        return kino_fail(err, "data.features names no file or folder");
    if (config->named.count && config->named.count != config->streams.count)
        return kino_fail(err, "%s: the model takes %zu streams, of which %s is the first; join their paths with commas",
                         config->streams.items[0], config->named.count, config->named.items[0].name);
    return kino_feature_stream_open(config->root, config->streams.items[number], config->key, arena, stream, err);
}

bool kino_features_list(const kino_feature_config *config, kino_arena *arena, kino_strings *videos, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_stream stream;
    if (!open_stream(config, 0, &scratch, &stream, err))
        return false;
    *videos = (kino_strings){0};
    for (size_t i = 0; i < stream.videos.list.count; i++)
        KINO_PUSH(arena, videos, kino_format(arena, "%s", stream.videos.list.items[i]));
    return videos->count || kino_fail(err, "%s: it holds no features", stream.pattern);
}

bool kino_features_missing(const kino_feature_config *config, kino_strings videos, kino_arena *arena,
                           kino_strings *missing, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_stream stream;
    if (!open_stream(config, 0, &scratch, &stream, err))
        return false;
    for (size_t i = 0; i < videos.count; i++)
        if (!kino_feature_stream_find(&stream, videos.items[i]))
            KINO_PUSH(arena, missing, videos.items[i]);
    return true;
}

static bool learn_step_shape(kino_features *features, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    open_video first;
    if (!open_streams(features, features->videos, &scratch, &first, err))
        return false;
    if (!features->width)
        features->width_origin = kino_format(arena, "%s has", first.streams->label);
    features->step_shape = first.step_shape;
    features->width = kino_array_size(&first.step_shape);
    return true;
}

/* Joined streams have their recipes joined too, unless none has one. */
static kino_recipe join_recipes(kino_recipe so_far, kino_recipe next, kino_arena *arena)
{
    if (!so_far.text || (!*so_far.text && !*next.text))
        return next;
    return (kino_recipe){.text = kino_format(arena, "%s + %s", *so_far.text ? so_far.text : "unrecorded",
                                             *next.text ? next.text : "unrecorded")};
}

static bool find_streams(kino_features *features, const kino_feature_config *config, kino_strings videos,
                         kino_arena *arena, kino_error *err)
{
    kino_recipe recipe = {0};
    kino_feature_stream stream;
    for (size_t i = 0; i < KINO_MAX(features->stream_count, 1); i++) {
        if (!open_stream(config, i, arena, &stream, err) || !find_videos(features, i, &stream, videos, err) ||
            !check_named_once(features, i, &stream, videos, err))
            return false;
        features->keys = stream.keys;
        features->timed |= i == 0 && *stream.recipe.text;
        recipe = join_recipes(recipe, stream.recipe, arena);
    }
    return !config->recipes || kino_admit_recipe(config->recipes, config->of_queries, recipe, stream.pattern, err);
}

kino_features *kino_features_open(const kino_feature_config *config, kino_strings videos, kino_arena *arena,
                                  kino_error *err)
{
    kino_features *features = KINO_NEW(arena, kino_features, 1);
    *features = (kino_features){.stream_count = config->streams.count,
                                .width = (size_t)config->width,
                                .row_step = (size_t)KINO_MAX(config->row_step, 1),
                                .of_queries = config->of_queries,
                                .unit_rows = config->unit_rows,
                                .white = config->white,
                                .named = config->named.items,
                                .width_origin = "data.width is",
                                .videos = KINO_NEW(arena, stored_video, videos.count),
                                .video_count = videos.count,
                                .shared = kino_shared_bytes() != NULL};
    if (!features->shared)
        kino_defer(arena, free_cache, features);
    for (size_t i = 0; i < videos.count; i++)
        features->videos[i].places = KINO_NEW(arena, const kino_feature_place *, features->stream_count);
    if (!find_streams(features, config, videos, arena, err) ||
        (videos.count && !learn_step_shape(features, arena, err)))
        return NULL;
    return config->lazy || scan_videos(features, config, err) ? features : NULL;
}

kino_features *kino_features_of(const kino_array *video, kino_arena *arena)
{
    const stored_video stored = {.steps = (int)kino_array_rows(video), .cached = video->floats};
    const size_t width = kino_array_width(video);
    kino_features *features = KINO_NEW(arena, kino_features, 1);
    *features = (kino_features){.width = width,
                                .step_shape = {.rank = video->rank - 1},
                                .videos = kino_copy(arena, &stored, 1, sizeof stored),
                                .video_count = 1};
    memcpy(features->step_shape.shape, video->shape + 1, (size_t)(video->rank - 1) * sizeof *video->shape);
    return features;
}

int kino_features_width(const kino_features *features) { return (int)features->width; }

kino_array kino_features_step_shape(const kino_features *features) { return features->step_shape; }

int kino_features_steps(const kino_features *features, int video) { return features->videos[video].steps; }

bool kino_features_measure(const kino_features *features, int video, int *steps, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    open_video opened = {.steps = (size_t)features->videos[video].steps};
    if (!opened.steps && !open_streams(features, &features->videos[video], &scratch, &opened, err))
        return false;
    *steps = (int)opened.steps;
    return true;
}

const float *kino_features_cached(const kino_features *features, int video) { return features->videos[video].cached; }

bool kino_features_read(const kino_features *features, int video, int first, int count, float *out, kino_error *err)
{
    const stored_video *stored = &features->videos[video];
    assert(first >= 0 && count >= 0 && (!stored->steps || first + count <= stored->steps));
    if (stored->cached) {
        memcpy(out, stored->cached + (size_t)first * features->width, (size_t)count * features->width * sizeof *out);
        return true;
    }
    KINO_SCOPED_ARENA(scratch);
    open_video opened;
    return open_streams(features, stored, &scratch, &opened, err) &&
           read_steps(features, &opened, (size_t)first, (size_t)count, out, err);
}

bool kino_features_load(const kino_features *features, int video, kino_arena *arena, kino_array *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const stored_video *stored = &features->videos[video];
    open_video opened = {.steps = (size_t)stored->steps};
    if (!stored->cached && !open_streams(features, stored, &scratch, &opened, err))
        return false;
    *out = (kino_array){features->step_shape.rank + 1, {opened.steps}, NULL, NULL};
    memcpy(out->shape + 1, features->step_shape.shape, (size_t)features->step_shape.rank * sizeof *out->shape);
    out->floats = kino_alloc(arena, opened.steps * features->width, sizeof(float));
    return stored->cached ? kino_features_read(features, video, 0, stored->steps, out->floats, err)
                          : read_steps(features, &opened, 0, opened.steps, out->floats, err);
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
