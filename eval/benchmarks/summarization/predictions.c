/* Predictions for SumMe and TVSum: JSON of scores or of summaries, and the result.h5 of published code. */
#include "base/files.h"
#include "eval/benchmarks/summarization/files.h"
#include "eval/coverage.h"

#include <math.h>

typedef struct {
    const kino_annotations *truth;
    kino_annotations *out;
} reader;

static const struct {
    const char *name;
    bool is_summary;
} fields[] = {{"score", false}, {"scores", false}, {"machine_summary", true}, {"summary", true}};

/* A video's scores, or its ready summary. Gives the cause of a failure alone. */
static bool take(kino_video *video, bool is_summary, const double *values, size_t count, kino_arena *arena,
                 kino_error *err)
{
    if (!is_summary) {
        video->labels.curve = (kino_curve){kino_copy(arena, values, count, sizeof *values), (int)count, 1};
        return kino_check_scores(values, count, err);
    }
    for (size_t frame = 0; frame < count; frame++)
        if (!(values[frame] >= 0) || values[frame] != floor(values[frame]))
            return kino_fail(err, "frame %zu has %g, but a summary has 0 or 1", frame, values[frame]);
    const kino_ready_summary ready = {kino_summary_of_marks(values, (int)count, arena), (int)count};
    video->detail = kino_copy(arena, &ready, 1, sizeof ready);
    return count || kino_fail(err, "is empty, but a summary has 0 or 1 for each frame");
}

/* The video for the prediction under `key`. It has the truth's id, if the truth knows it. */
static kino_video *claim(const reader *in, const char *key, kino_error *err)
{
    const kino_video *known = kino_find_summary_video(in->truth, key);
    const size_t before = in->out->videos.count;
    kino_video *video = kino_add_video(in->out, known ? known->id : key);
    if (in->out->videos.count > before)
        return video;
    kino_set_error(err, KINO_STATUS_FAILED, "%s: %s: a second prediction for %s", in->out->path, key, video->id);
    return NULL;
}

static bool read_list(const reader *in, const kino_json *member, const cJSON *list, bool is_summary, kino_video *video,
                      kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_numbers values;
    if (!kino_json_numbers(member, list, NULL, &scratch, &values, err))
        return false;
    return take(video, is_summary, values.items, values.count, in->out->arena, err) ||
           kino_fail_at(err, "%s: %s", in->out->path, member->root->string);
}

static bool read_member(const kino_json *member, void *in, kino_error *err)
{
    kino_video *video = claim(in, member->root->string, err);
    if (!video)
        return false;
    if (!cJSON_IsObject(member->root))
        return read_list(in, member, member->root, false, video, err);
    for (size_t i = 0; i < KINO_COUNT(fields); i++) {
        const cJSON *list = kino_json_find(member->root, fields[i].name);
        if (list && !read_list(in, member, list, fields[i].is_summary, video, err))
            return false;
    }
    return true;
}

/* Nothing, unless the key is a dataset. */
static bool read_dataset(const reader *in, kino_h5 *file, const char *key, bool is_summary, kino_video *video,
                         kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_array values;
    if (kino_h5_kind_of(file, key) != KINO_H5_DATASET)
        return true;
    if (!kino_h5_read(file, key, KINO_AS_DOUBLE, &scratch, &values, err))
        return false;
    return take(video, is_summary, values.doubles, kino_array_size(&values), in->out->arena, err) ||
           kino_fail_at(err, "%s: %s", in->out->path, key);
}

/* A video is a group, or a bare dataset of scores. One that is `alone` may go by the name of its file. */
static bool read_h5_video(const reader *in, kino_h5 *file, const char *key, bool alone, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *stem = kino_file_stem(in->out->path, &scratch);
    kino_video *video = claim(in, alone && kino_find_summary_video(in->truth, stem) ? stem : key, err);
    if (!video || !read_dataset(in, file, key, false, video, err))
        return false;
    for (size_t i = 0; i < KINO_COUNT(fields); i++)
        if (!read_dataset(in, file, kino_join_path(&scratch, key, fields[i].name), fields[i].is_summary, video, err))
            return false;
    return true;
}

/* Some code nests the videos' groups in one that is named after the dataset. */
static bool read_h5_entry(const reader *in, kino_h5 *file, const char *key, bool alone, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings names = {0};
    if (kino_h5_kind_of(file, key) == KINO_H5_GROUP && !kino_h5_list(file, key, &scratch, &names, err))
        return false;
    if (!names.count || kino_h5_kind_of(file, kino_join_path(&scratch, key, names.items[0])) != KINO_H5_GROUP)
        return read_h5_video(in, file, key, alone, err);
    for (size_t i = 0; i < names.count; i++)
        if (!read_h5_video(in, file, kino_join_path(&scratch, key, names.items[i]), false, err))
            return false;
    return true;
}

static bool read_file(reader *in, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (!kino_has_any_extension(in->out->path, KINO_H5_EXTENSIONS))
        return kino_json_walk(in->out->path, NULL, read_member, in, err);
    kino_h5 *file = kino_h5_open(in->out->path, &scratch, err);
    kino_strings keys;
    if (!file || !kino_h5_list(file, "/", &scratch, &keys, err))
        return false;
    for (size_t i = 0; i < keys.count; i++)
        if (!read_h5_entry(in, file, keys.items[i], keys.count == 1, err))
            return false;
    return true;
}

bool kino_read_summary_predictions(const kino_scoring *job, const kino_annotations *truth,
                                   kino_annotations *predictions, kino_error *err)
{
    kino_arena *arena = predictions->arena;
    kino_strings paths = {0};
    if (!kino_gather_files(job->pred, ".json " KINO_H5_EXTENSIONS, arena, &paths, err))
        return false;
    kino_sort_naturally(&paths);
    kino_prediction_files *files = predictions->detail = KINO_NEW(arena, kino_prediction_files, 1);
    for (size_t f = 0; f < paths.count; f++) {
        KINO_PUSH(arena, files, (kino_annotations){arena, .path = paths.items[f]});
        if (!read_file(&(reader){truth, &files->items[f]}, err))
            return false;
    }
    return true;
}

/* A manifest's truth goes beside them in the eccv16 layout, so that anyone's can be scored on the same shots. */
bool kino_write_summary_predictions(const kino_scoring *job __attribute__((unused)), const kino_annotations *truth,
                                    const kino_annotations *predictions, const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *all = kino_json_new(&scratch);
    for (size_t v = 0; v < predictions->videos.count; v++) {
        const kino_video *video = &predictions->videos.items[v];
        kino_json_add_numbers(all, video->id, video->labels.curve.values, video->labels.curve.steps);
    }
    if (!kino_write_text(kino_join_path(&scratch, folder, "predictions.json"), kino_json_text(all, false, &scratch),
                         err))
        return false;
    return truth->official ||
           kino_write_summary_h5(kino_join_path(&scratch, folder, "predictions.truth.h5"), truth, false, err);
}
