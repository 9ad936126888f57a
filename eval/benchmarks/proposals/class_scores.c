/* Reads an outside classifier's scores for whole videos, which turn proposals into detections. */
#include "base/files.h"
#include "data/formats/json.h"
#include "data/formats/npy.h"
#include "eval/benchmarks/proposals/actions.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The scores come in three layouts:
 *   {"class": [names], "results": {"<video>": [a score per name]}}
 *   {"<video>": {"class": name, "score": number}}
 *   a .npy array whose row is the number in the video's name - 1, and whose column is the class's type_idx - 1. */

/* Keeps the video's best `most` in order; of equal scores the earlier stays first. */
static void offer(kino_annotations *scores, kino_video *video, const char *name, double score, size_t most)
{
    kino_segments *best = &video->labels.segments;
    if (best->count == most && score <= best->items[most - 1].score)
        return;
    best->count = KINO_MIN(best->count, most - 1);
    kino_add_segment(scores, &video->labels, (kino_segment){.score = score}, name);
    const kino_segment added = best->items[best->count - 1];
    size_t at = best->count - 1;
    for (; at && best->items[at - 1].score < score; at--)
        best->items[at] = best->items[at - 1];
    best->items[at] = added;
}

/* `names` is NULL in the layout with one class for each video. */
static bool read_entry(const kino_json *json, const cJSON *entry, const cJSON *names, int most,
                       kino_annotations *scores, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video *video = kino_find_video(scores, entry->string);
    if (!video)
        return true;
    if (video->labels.segments.count)
        return kino_json_fail(json, entry, err, "the video is given twice");
    const int count = names ? cJSON_GetArraySize(names) : 1;
    double *values = KINO_NEW(&scratch, double, count);
    if (names ? !kino_json_tuple(json, entry, NULL, count, values, err)
              : !kino_json_number(json, entry, "score", values, err))
        return false;
    const cJSON *named = names ? names->child : entry;
    for (int i = 0; i < count; i++, named = named->next) {
        const char *name;
        if (!kino_json_string(json, named, names ? NULL : "class", &name, err))
            return false;
        offer(scores, video, name, values[i], most);
    }
    return true;
}

static bool read_json(const char *path, int most, kino_annotations *scores, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    if (!kino_json_read(path, &scratch, &json, err))
        return false;
    const cJSON *names = NULL, *videos, *entry;
    if ((kino_json_find(json.root, "results") && !kino_json_list(&json, json.root, "class", &names, err)) ||
        !kino_json_object(&json, json.root, names ? "results" : NULL, &videos, err))
        return false;
    cJSON_ArrayForEach(entry, videos)
        if (!read_entry(&json, entry, names, most, scores, err))
            return false;
    for (size_t v = 0; v < scores->videos.count; v++)
        if (!scores->videos.items[v].labels.segments.count)
            return kino_fail(err, "%s: the test video %s has no class scores", path, scores->videos.items[v].id);
    return true;
}

/* A segment's type_idx, which THUMOS'14's JSON files do not carry; 0 if it has none. */
static int class_number(const kino_video *video, size_t segment, const char *name)
{
    const kino_segments *frames = &kino_action_detail_of(video)->frames;
    if (segment < frames->count && frames->items[segment].label)
        return frames->items[segment].label;
    for (int i = 0; i < KINO_THUMOS_CLASSES; i++)
        if (strcmp(kino_thumos_classes[i].name, name) == 0)
            return kino_thumos_classes[i].number;
    return 0;
}

/* The class of each column, or NULL where it is not annotated and so not ranked. */
static bool name_columns(const kino_annotations *annotated, const char **names, size_t columns, kino_error *err)
{
    const kino_video *videos = annotated->videos.items;
    for (const kino_video *video = videos; video < videos + annotated->videos.count; video++)
        for (size_t i = 0; i < video->labels.segments.count; i++) {
            const char *name = annotated->classes.list.items[video->labels.segments.items[i].label];
            if (kino_is_ambiguous(name))
                continue;
            const int number = class_number(video, i, name);
            if (number < 1 || (size_t)number > columns || (names[number - 1] && names[number - 1] != name))
                return kino_fail(err, "the class %s needs a type_idx of its own from 1 to %zu in %s", name, columns,
                                 annotated->path);
            names[number - 1] = name;
        }
    return true;
}

static bool read_row(const kino_array *array, const char *const *names, int most, kino_annotations *scores,
                     kino_video *video, kino_error *err)
{
    const char *digits = video->id + strlen(video->id);
    while (digits > video->id && isdigit((unsigned char)digits[-1]))
        digits--;
    const size_t number = strtoull(digits, NULL, 10), columns = array->shape[1];
    if (number < 1 || number > array->shape[0])
        return kino_fail(err,
                         "%s has no row: its name must end in a number from 1 to %zu, the length of the first axis",
                         video->id, array->shape[0]);
    for (size_t column = 0; column < columns; column++) {
        const double score = array->doubles[(number - 1) * columns + column];
        if (names[column] && !isfinite(score))
            return kino_fail(err, "%s: the score of %s is not finite", video->id, names[column]);
        if (names[column])
            offer(scores, video, names[column], score, most);
    }
    return true;
}

bool kino_read_class_scores(const char *path, const kino_annotations *annotated, int most, kino_annotations *scores,
                            kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (!kino_has_extension(path, ".npy"))
        return read_json(path, most, scores, err);
    kino_array array;
    if (!kino_npy_read(path, KINO_AS_DOUBLE, &scratch, &array, err))
        return false;
    if (array.rank != 2 || !kino_array_size(&array))
        return kino_fail(err, "%s: the shape %s is not [videos, classes]", path,
                         kino_array_shape_text(&array, &scratch));
    const char **names = KINO_NEW(&scratch, const char *, array.shape[1]);
    bool ok = name_columns(annotated, names, array.shape[1], err);
    for (size_t v = 0; ok && v < scores->videos.count; v++)
        ok = read_row(&array, names, most, scores, &scores->videos.items[v], err);
    return ok || kino_fail_at(err, "%s", path);
}
