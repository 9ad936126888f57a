/* `kino pack`: copies each video's arrays, in their stored types, from a folder into one HDF5 file. */
#include "app/convert/pack.h"

#include "base/progress.h"
#include "data/features/extracted.h"
#include "data/features/rows.h"
#include "data/formats/h5_stored.h"

#include <string.h>
#include <sys/stat.h>

static bool put_array(kino_h5_writer *writer, const char *name, const kino_feature_place *place, const char *key,
                      kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_rows rows;
    if (!kino_feature_rows_open(place, key, &scratch, &rows, err))
        return false;
    if (rows.file)
        return kino_h5_copy(writer, name, rows.file, rows.key, err);
    if (rows.array.floats)
        return kino_h5_put(writer, name, &rows.array, (kino_element){'f', sizeof(float), false}, rows.array.floats,
                           err);
    return kino_h5_put(writer, name, &rows.array, rows.view.type, kino_row_major_values(&rows.view, &scratch), err);
}

static bool put_video(kino_h5_writer *writer, const char *video, const kino_feature_place *place, const char *key,
                      kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_arrays arrays;
    if (!kino_feature_arrays_list(place, &scratch, &arrays, err))
        return false;
    if (key || arrays.keys.count < 2)
        return put_array(writer, video, place, key ? key : KINO_DEFAULT_KEY, err);
    if (arrays.file)
        return kino_h5_copy(writer, video, arrays.file, "/", err);
    for (size_t i = 0; i < arrays.keys.count; i++) {
        const char *name = kino_format(&scratch, "%s/%s", video, arrays.keys.items[i]);
        if (!put_array(writer, name, place, arrays.keys.items[i], err))
            return false;
    }
    return true;
}

static bool check_output(const kino_pack_job *job, const kino_feature_stream *stream, kino_error *err)
{
    struct stat output;
    if (stat(job->output, &output) != 0)
        return true;
    if (!job->replace || !S_ISREG(output.st_mode))
        return kino_fail(err, "%s: exists already; %s", job->output,
                         S_ISREG(output.st_mode) ? "--force replaces it" : "name a file");
    for (size_t i = 0; i < stream->places.count; i++)
        if (kino_same_file(stream->places.items[i].label, job->output))
            return kino_fail(err, "%s: is among the files to pack; write outside %s", job->output, job->folder);
    return true;
}

static bool list_videos(const kino_pack_job *job, kino_arena *arena, kino_feature_stream *stream, kino_error *err)
{
    if (!kino_is_folder(job->folder))
        return kino_fail(err, "%s: is not a folder", job->folder);
    if (!kino_feature_stream_open("", job->folder, job->key, arena, stream, err))
        return false;
    if (!stream->places.count)
        return kino_fail(err, "%s: has no .npy, .npz, .csv, .pt, .pkl or HDF5 files", job->folder);
    const int misnamed = kino_names_find(&stream->videos, KINO_DEFAULT_KEY);
    return misnamed < 0 || kino_fail(err, "%s: a video of this name would make the whole output look like one video",
                                     stream->places.items[misnamed].label);
}

bool kino_pack(const kino_pack_job *job, size_t *videos, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_stream stream;
    if (!list_videos(job, &scratch, &stream, err) || !kino_h5_lock(job->output, &scratch, err) ||
        !check_output(job, &stream, err))
        return false;
    kino_h5_writer *writer = kino_h5_create(job->output, &scratch, err);
    if (!writer || !kino_h5_put_attribute(writer, "/", KINO_FORMAT_ATTRIBUTE, KINO_EXTRACTED_FORMAT, err) ||
        !kino_h5_put_attribute(writer, "/", KINO_RECIPE_ATTRIBUTE, "", err))
        return false;
    *videos = stream.places.count;
    kino_progress_bar progress = kino_progress_start("packing", 0, (long)*videos);
    for (size_t i = 0; i < *videos; i++) {
        kino_progress_show(&progress, (long)i, "");
        if (!put_video(writer, stream.videos.list.items[i], &stream.places.items[i], job->key, err))
            return false;
    }
    kino_progress_clear();
    /* Packing can take hours, in which the output's name may have been taken. */
    return check_output(job, &stream, err) && kino_h5_commit(writer, err);
}
