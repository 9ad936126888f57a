/* Finds each video in each stream. */
#include "data/features/share.h"
#include "data/features/store.h"

#include <stdlib.h>
#include <string.h>

static bool find_videos(kino_features *features, size_t stream_number, const kino_feature_stream *stream,
                        kino_strings videos, kino_error *err)
{
    if (videos.count && !stream->places.count)
        return kino_fail(err, "%s: holds no features: no .npy, .npz, .csv, .pt, .pkl or HDF5 file, and no dataset",
                         stream->pattern);
    const char *first_missing = NULL;
    size_t missing = 0;
    const bool partner = stream_number && videos.count == 1 && !kino_is_folder(stream->pattern) &&
                         stream->places.count == 1 && !stream->places.items->file &&
                         !stream->places.items->loaded; /* a file, whatever its name */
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
                     stream->places.count, stream->videos.list.items[0]);
}

/* As "clip" and "clip.mp4", "7" and "7.0", or "train/000" and "test/000" where there is only "000", one video could
 * stand in two splits. */
static bool check_named_once(const kino_features *features, size_t stream_number, const kino_feature_stream *stream,
                             kino_strings videos, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char **names = KINO_NEW(&scratch, const char *, stream->places.count);
    for (size_t i = 0; i < videos.count; i++) {
        const kino_feature_place *place = features->videos[i].places[stream_number];
        const char *name = videos.items[i], **earlier = &names[place - stream->places.items];
        if (*earlier && strcmp(*earlier, name) != 0)
            return kino_fail(err, "%s: %s and %s are both this %s; give it one name, or each its own features",
                             place->label, *earlier, name, features->of_queries ? "query" : "video");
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
    if (!kino_feature_stream_open(config->root, config->streams.items[number], config->key, arena, stream, err) ||
        !kino_check_packed_is_current(stream, err))
        return false;
    for (size_t i = 0; i < stream->places.count; i++)
        stream->places.items[i].transposed = config->transposed;
    return true;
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
    kino_video_streams first;
    if (!kino_open_streams(features, features->videos, &scratch, &first, err))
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
        if (i == 0)
            features->first_stream = stream;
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
                                .average_rows = config->average_rows && config->row_step > 1,
                                .white = config->white,
                                .named = config->named.items,
                                .width_origin = "data.width is",
                                .videos = KINO_NEW(arena, kino_stored_video, videos.count),
                                .video_count = videos.count,
                                .shared = kino_shared_bytes() != NULL};
    if (!features->shared)
        kino_defer(arena, free_cache, features);
    for (size_t i = 0; i < videos.count; i++)
        features->videos[i].places = KINO_NEW(arena, const kino_feature_place *, features->stream_count);
    if (!find_streams(features, config, videos, arena, err) ||
        (videos.count && !learn_step_shape(features, arena, err)))
        return NULL;
    return config->lazy || kino_scan_features(features, config, err) ? features : NULL;
}
