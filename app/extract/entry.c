/* Writes the HDF5 group of one video or one query. A video's rows wait in temporary files until it ends. */
#include "app/extract/entry.h"

#include "data/features/extracted.h"
#include "data/features/stream.h"
#include "eval/benchmarks/summarization/summarization.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const kino_element floats = {'f', sizeof(float), false}, doubles = {'f', sizeof(double), false},
                          bytes = {'u', 1, false};

static bool cannot_spool(kino_spooled_video *video, kino_error *err)
{
    video->unwritable = true;
    return kino_fail(err, "%s: cannot write: %s", video->folder, strerror(errno));
}

static void close_spool(void *file) { fclose(file); }

static bool open_spool(kino_spooled_video *video, kino_arena *arena, FILE **file, kino_error *err)
{
    const char *path = kino_join_path(arena, video->folder, "rows");
    unlink(path);
    *file = fopen(path, "w+bxe");
    if (!*file)
        return cannot_spool(video, err);
    unlink(path);
    kino_defer(arena, close_spool, *file);
    return true;
}

static void spool_keyframes(const kino_spooled_video *video, const float *values, int count)
{
    KINO_SCOPED_ARENA(scratch);
    const int size = video->extractor->config.size, low = size / 2;
    const size_t high_bytes = (size_t)size * size * 3, low_bytes = (size_t)low * low * 3;
    uint8_t *pixels = kino_alloc(&scratch, high_bytes + 1, 1), *shrunk = kino_alloc(&scratch, low_bytes, 1);
    for (int frame = 0; frame < count; frame++) {
        for (size_t i = 0; i < high_bytes; i++)
            pixels[i] = (uint8_t)*values++;
        kino_view_image((kino_image){pixels, size, size, 3, (ptrdiff_t)size * 3},
                        (kino_view){KINO_AREA, low, .height = low}, shrunk);
        fwrite(pixels, 1, high_bytes, video->rows);
        fwrite(shrunk, 1, low_bytes, video->low_rows);
    }
}

static bool spool_rows(void *context, const float *rows, int count, kino_error *err)
{
    kino_spooled_video *video = context;
    const kino_array row = kino_extractor_row_shape(video->extractor);
    if (video->low_rows)
        spool_keyframes(video, rows, count * KINO_FRAMES_OF_A_SHOT);
    else
        fwrite(rows, kino_array_size(&row) * sizeof *rows, count, video->rows);
    FILE *const files[] = {video->rows, video->low_rows};
    for (size_t i = 0; i < KINO_COUNT(files); i++)
        if (files[i] && (fflush(files[i]) != 0 || ferror(files[i])))
            return cannot_spool(video, err);
    return true;
}

bool kino_spool_video(kino_extractor *extractor, const char *path, const char *folder, kino_arena *arena,
                      kino_spooled_video *out, kino_error *err)
{
    *out = (kino_spooled_video){extractor, .folder = folder};
    return open_spool(out, arena, &out->rows, err) &&
           (extractor->pictures || open_spool(out, arena, &out->low_rows, err)) &&
           kino_extract_rows(extractor, path, spool_rows, out, arena, &out->times, err);
}

bool kino_put_recipe(kino_h5_writer *writer, kino_recipe recipe, kino_error *err)
{
    return kino_h5_put_attribute(writer, "/", KINO_FORMAT_ATTRIBUTE, KINO_EXTRACTED_FORMAT, err) &&
           kino_h5_put_attribute(writer, "/", KINO_RECIPE_ATTRIBUTE, recipe.text, err) &&
           (!recipe.weights || kino_h5_put_attribute(writer, "/", KINO_WEIGHTS_ATTRIBUTE, recipe.weights, err));
}

static bool put_rows(kino_h5_writer *writer, const char *id, const kino_spooled_video *video, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_array row = kino_extractor_row_shape(video->extractor);
    kino_array all = {row.rank + 1, .shape = {video->times.rows}};
    memcpy(all.shape + 1, row.shape, row.rank * sizeof *row.shape);
    if (!video->low_rows)
        return kino_h5_put_file(writer, kino_join_path(&scratch, id, KINO_DEFAULT_KEY), &all, floats, video->rows, err);
    kino_array low = all;
    low.shape[2] = low.shape[3] = all.shape[2] / 2;
    return kino_h5_put_file(writer, kino_join_path(&scratch, id, "keyframes"), &all, bytes, video->rows, err) &&
           kino_h5_put_file(writer, kino_join_path(&scratch, id, "keyframes_low"), &low, bytes, video->low_rows, err);
}

bool kino_put_video(kino_h5_writer *writer, const char *id, const char *source, const kino_spooled_video *video,
                    const kino_summary_truth *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_row_times *times = &video->times;
    const kino_array each = {1, .shape = {times->rows}}, one = {0};
    const kino_summary_truth unlabelled = {.timeline = {times->frames, times->rows, .picks = times->picks}};
    return put_rows(writer, id, video, err) && kino_put_summary_truth(writer, id, truth ? truth : &unlabelled, err) &&
           kino_h5_put(writer, kino_join_path(&scratch, id, KINO_TIMES_KEY), &each, doubles, times->times, err) &&
           kino_h5_put(writer, kino_join_path(&scratch, id, KINO_DURATION_KEY), &one, doubles, &times->duration, err) &&
           kino_h5_put_attribute(writer, id, KINO_SOURCE_ATTRIBUTE, source, err);
}

bool kino_put_query(kino_h5_writer *writer, const char *id, const char *source, const kino_text_encoder *encoder,
                    const kino_encoded_text *text, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_array tokens = {2, .shape = {text->count, encoder->token_width}},
                     sentence = {1, .shape = {encoder->sentence_width}};
    return kino_h5_put(writer, kino_join_path(&scratch, id, "last_hidden_state"), &tokens, floats, text->tokens, err) &&
           kino_h5_put(writer, kino_join_path(&scratch, id, "pooler_output"), &sentence, floats, text->sentence, err) &&
           kino_h5_put_attribute(writer, id, KINO_SOURCE_ATTRIBUTE, source, err);
}

static bool write_alone(kino_extractor *extractor, const char *path, const char *file, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_spooled_video video;
    if (!kino_spool_video(extractor, path, kino_folder_of(&scratch, file), &scratch, &video, err))
        return false;
    kino_h5_writer *writer = kino_h5_create(file, &scratch, err);
    return writer && kino_put_recipe(writer, extractor->recipe, err) &&
           kino_put_video(writer, "video", "", &video, NULL, err) && kino_h5_commit(writer, err);
}

const kino_features *kino_extract_features(kino_extractor *extractor, const char *path, kino_feature_config format,
                                           kino_arena *arena, kino_row_times *times, kino_error *err)
{
    const char *folder;
    if (!kino_temporary_folder(arena, &folder, err))
        return NULL;
    const char *file = kino_join_path(arena, folder, "features.h5");
    kino_strings videos = {0};
    KINO_PUSH(arena, &videos, "video");
    format.root = "";
    format.streams = (kino_strings){0};
    KINO_PUSH(arena, &format.streams, file);
    format.lazy = true;
    if (!write_alone(extractor, path, file, err))
        return NULL;
    const kino_features *features = kino_features_open(&format, videos, arena, err);
    if (features && kino_features_times(features, 0, arena, times, err))
        return features;
    kino_prefix_error(err, "%s, by the recipe %s", path, extractor->config.kind->name);
    return NULL;
}
