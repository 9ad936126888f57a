/* Predictions for SumMe and TVSum: JSON of scores or of summaries, and the result.h5 of DR-DSN and VASNet. */
#include "base/files.h"
#include "data/formats/json.h"
#include "eval/benchmarks/summarization/files.h"

#include <math.h>
#include <string.h>

typedef struct {
    const kino_summary_set *set;
    const char *path;
    kino_summary_predictions *all;
} reader;

/* These give the cause alone. */
typedef bool taker(kino_summary_prediction *prediction, const double *values, size_t count, kino_arena *arena,
                   kino_error *err);

static bool take_scores(kino_summary_prediction *prediction, const double *values, size_t count, kino_arena *arena,
                        kino_error *err)
{
    prediction->steps = (int)count;
    prediction->scores = kino_narrow_scores(values, count, arena, err);
    return prediction->scores != NULL;
}

static bool take_summary(kino_summary_prediction *prediction, const double *values, size_t count, kino_arena *arena,
                         kino_error *err)
{
    for (size_t frame = 0; frame < count; frame++)
        if (!(values[frame] >= 0) || values[frame] != floor(values[frame]))
            return kino_fail(err, "frame %zu has %g, but a summary has 0 or 1", frame, values[frame]);
    prediction->frames = (int)count;
    prediction->summary = kino_summary_of_marks(values, (int)count, arena);
    return count || kino_fail(err, "is empty, but a summary has 0 or 1 for each frame");
}

static const struct {
    const char *name;
    taker *take;
} fields[] = {
    {"score", take_scores}, {"scores", take_scores}, {"machine_summary", take_summary}, {"summary", take_summary}};

/* Where the prediction under `key` goes. That of an unknown video is checked and dropped. */
static kino_summary_prediction *claim(const reader *r, int video, const char *key, kino_error *err)
{
    kino_arena *arena = r->set->arena;
    kino_summary_prediction *prediction =
        video < 0 ? KINO_NEW(arena, kino_summary_prediction, 1) : &r->all->of_video[video];
    if (video < 0)
        KINO_PUSH(arena, &r->all->unknown, kino_format(arena, "%s", key));
    if (prediction->place) {
        kino_set_error(err, KINO_STATUS_FAILED, "%s: %s: a second prediction for %s", r->path, key,
                       r->set->videos.items[video].id);
        return NULL;
    }
    prediction->place = kino_format(arena, "%s: %s", r->path, key);
    return prediction;
}

static bool has_content(const kino_summary_prediction *prediction, kino_error *err)
{
    return prediction->scores || prediction->frames ||
           kino_fail(err, "%s: has none of score, scores, machine_summary and summary", prediction->place);
}

static bool read_list(const reader *r, const kino_json *member, const cJSON *list, taker *take,
                      kino_summary_prediction *prediction, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_numbers values;
    return kino_json_numbers(member, list, NULL, &scratch, &values, err) &&
           (take(prediction, values.items, values.count, r->set->arena, err) ||
            kino_fail_at(err, "%s", prediction->place));
}

static bool read_member(const kino_json *member, void *context, kino_error *err)
{
    const reader *r = context;
    const char *key = member->root->string;
    kino_summary_prediction *prediction = claim(r, kino_find_summary_video(r->set, kino_base_name(key)), key, err);
    if (!prediction)
        return false;
    if (!cJSON_IsObject(member->root))
        return read_list(r, member, member->root, take_scores, prediction, err);
    for (size_t i = 0; i < KINO_COUNT(fields); i++) {
        const cJSON *list = kino_json_find(member->root, fields[i].name);
        if (list && !read_list(r, member, list, fields[i].take, prediction, err))
            return false;
    }
    return has_content(prediction, err);
}

static bool read_dataset(const reader *r, kino_h5 *file, const char *key, taker *take,
                         kino_summary_prediction *prediction, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_array values;
    return kino_h5_read(file, key, KINO_AS_DOUBLE, &scratch, &values, err) &&
           (take(prediction, values.doubles, kino_array_size(&values), r->set->arena, err) ||
            kino_fail_at(err, "%s: %s", r->path, key));
}

/* A video is a group, or a bare dataset of scores. */
static bool read_h5_video(const reader *r, kino_h5 *file, const char *key, bool alone, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_summary_prediction *prediction = claim(r, kino_find_summary_group(r->set, file, key, alone), key, err);
    if (!prediction)
        return false;
    if (kino_h5_kind_of(file, key) == KINO_H5_DATASET)
        return read_dataset(r, file, key, take_scores, prediction, err);
    for (size_t i = 0; i < KINO_COUNT(fields); i++) {
        const char *field = kino_format(&scratch, "%s/%s", key, fields[i].name);
        if (kino_h5_kind_of(file, field) == KINO_H5_DATASET &&
            !read_dataset(r, file, field, fields[i].take, prediction, err))
            return false;
    }
    return has_content(prediction, err);
}

/* VASNet nests the videos' groups in one that is named after the dataset. */
static bool read_h5_entry(const reader *r, kino_h5 *file, const char *key, bool alone, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings names = {0};
    if (kino_h5_kind_of(file, key) == KINO_H5_GROUP && !kino_h5_list(file, key, &scratch, &names, err))
        return false;
    if (!names.count || kino_h5_kind_of(file, kino_join_path(&scratch, key, names.items[0])) != KINO_H5_GROUP)
        return read_h5_video(r, file, key, alone, err);
    for (size_t i = 0; i < names.count; i++)
        if (!read_h5_video(r, file, kino_join_path(&scratch, key, names.items[i]), false, err))
            return false;
    return true;
}

bool kino_read_summary_predictions(const kino_summary_set *set, const char *path, kino_summary_predictions *out,
                                   kino_error *err)
{
    *out = (kino_summary_predictions){.of_video = KINO_NEW(set->arena, kino_summary_prediction, set->videos.count)};
    reader r = {set, path, out};
    if (!kino_has_any_extension(path, KINO_H5_EXTENSIONS))
        return kino_json_walk(path, NULL, read_member, &r, err);
    KINO_SCOPED_ARENA(scratch);
    kino_h5 *file = kino_h5_open(path, &scratch, err);
    kino_strings keys;
    if (!file || !kino_h5_list(file, "/", &scratch, &keys, err))
        return false;
    for (size_t i = 0; i < keys.count; i++)
        if (!read_h5_entry(&r, file, keys.items[i], keys.count == 1, err))
            return false;
    return true;
}
