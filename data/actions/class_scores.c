/* An outside classifier's scores for whole videos, in three layouts:
 *   {"class": [names], "results": {"<video>": [a score per name]}}
 *   {"<video>": {"class": name, "score": number}}
 *   a .npy array whose row is the number in the video's name - 1, and whose column is the class's type_idx - 1. */
#include "data/actions/steps.h"

#include "base/files.h"
#include "data/formats/json.h"
#include "data/formats/npy.h"
#include "data/video_names.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Keeps the best `most` in order; of equal scores the earlier stays first. */
static void offer(kino_action_video *video, kino_class_score class, int most, kino_arena *arena)
{
    if (video->classes.count < (size_t)most)
        KINO_PUSH(arena, &video->classes, class);
    else if (class.score <= video->classes.items[most - 1].score)
        return;
    size_t at = video->classes.count - 1;
    for (; at && video->classes.items[at - 1].score < class.score; at--)
        video->classes.items[at] = video->classes.items[at - 1];
    video->classes.items[at] = class;
}

typedef struct {
    kino_json json;
    kino_strings labels; /* none in the layout with one class per video */
    kino_names videos;
    KINO_LIST(const cJSON *) entries; /* of each video */
} json_scores;

static bool open_json(const char *path, kino_arena *scratch, kino_arena *arena, json_scores *file, kino_error *err)
{
    if (!kino_json_read(path, scratch, &file->json, err))
        return false;
    const kino_json *json = &file->json;
    const bool all_classes = kino_json_find(json->root, "results");
    const cJSON *labels = NULL, *videos, *item;
    if ((all_classes && !kino_json_list(json, json->root, "class", &labels, err)) ||
        !kino_json_object(json, json->root, all_classes ? "results" : NULL, &videos, err))
        return false;
    cJSON_ArrayForEach(item, labels) {
        const char *label;
        if (!kino_json_string(json, item, NULL, &label, err))
            return false;
        KINO_PUSH(scratch, &file->labels, kino_format(arena, "%s", label));
    }
    cJSON_ArrayForEach(item, videos) {
        if ((size_t)kino_names_add(scratch, &file->videos, item->string) != file->entries.count)
            return kino_json_fail(json, item, err, "the video is given twice");
        KINO_PUSH(scratch, &file->entries, item);
    }
    return true;
}

static bool rank_from_json(const json_scores *file, kino_action_video *video, int most, kino_arena *arena,
                           kino_error *err)
{
    const int number = kino_find_id(&file->videos, video->name);
    if (number < 0 || !file->entries.items)
        return kino_fail(err, "%s: the test video %s has no class scores", file->json.path, video->name);
    const cJSON *entry = file->entries.items[number];
    if (!file->labels.count) {
        kino_class_score best;
        if (!kino_json_string(&file->json, entry, "class", &best.label, err) ||
            !kino_json_number(&file->json, entry, "score", &best.score, err))
            return false;
        offer(video, (kino_class_score){kino_format(arena, "%s", best.label), best.score}, most, arena);
        return true;
    }
    KINO_SCOPED_ARENA(scratch);
    double *scores = KINO_NEW(&scratch, double, file->labels.count);
    if (!kino_json_tuple(&file->json, entry, NULL, (int)file->labels.count, scores, err))
        return false;
    for (size_t i = 0; i < file->labels.count; i++)
        offer(video, (kino_class_score){file->labels.items[i], scores[i]}, most, arena);
    return true;
}

/* THUMOS'14 annotates 20 of UCF101's classes. Its JSON files do not carry their numbers; 0 for any other name. */
static int ucf101_number(const char *label)
{
    static const struct {
        const char *label;
        int number;
    } classes[] = {
        {"BaseballPitch", 7},  {"BasketballDunk", 9},  {"Billiards", 12},   {"CleanAndJerk", 21},
        {"CliffDiving", 22},   {"CricketBowling", 23}, {"CricketShot", 24}, {"Diving", 26},
        {"FrisbeeCatch", 31},  {"GolfSwing", 33},      {"HammerThrow", 36}, {"HighJump", 40},
        {"JavelinThrow", 45},  {"LongJump", 51},       {"PoleVault", 68},   {"Shotput", 79},
        {"SoccerPenalty", 85}, {"TennisSwing", 92},    {"ThrowDiscus", 93}, {"VolleyballSpiking", 97},
    };
    for (size_t i = 0; i < KINO_COUNT(classes); i++)
        if (strcmp(classes[i].label, label) == 0)
            return classes[i].number;
    return 0;
}

/* The class of each column, or NULL where it is not annotated and so not ranked. */
static bool name_columns(const kino_action_file *annotations, const char **labels, size_t columns, kino_error *err)
{
    for (size_t i = 0; i < annotations->labels.list.count; i++) {
        const char *label = annotations->labels.list.items[i];
        const int given = annotations->label_numbers.items[i], number = given ? given : ucf101_number(label);
        if (number < 1 || (size_t)number > columns || labels[number - 1])
            return kino_fail(err, "the class %s needs a type_idx of its own from 1 to %zu in %s", label, columns,
                             annotations->path);
        labels[number - 1] = label;
    }
    return true;
}

static bool rank_from_array(const kino_array *scores, const char *const *labels, kino_action_video *video, int most,
                            kino_arena *arena, kino_error *err)
{
    const char *digits = video->name + strlen(video->name);
    while (digits > video->name && isdigit((unsigned char)digits[-1]))
        digits--;
    const size_t number = strtoull(digits, NULL, 10), columns = scores->shape[1];
    if (number < 1 || number > scores->shape[0])
        return kino_fail(err,
                         "%s has no row: its name must end in a number from 1 to %zu, the length of the first axis",
                         video->name, scores->shape[0]);
    for (size_t column = 0; column < columns; column++) {
        const kino_class_score class = {labels[column], scores->doubles[(number - 1) * columns + column]};
        if (class.label && !isfinite(class.score))
            return kino_fail(err, "%s: the score of %s is not finite", video->name, class.label);
        if (class.label)
            offer(video, class, most, arena);
    }
    return true;
}

static bool read_npy(kino_action_set *set, const char *path, const kino_action_file *annotations, kino_arena *arena,
                     kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_array scores;
    if (!kino_npy_read(path, KINO_AS_DOUBLE, &scratch, &scores, err))
        return false;
    if (scores.rank != 2 || !kino_array_size(&scores))
        return kino_fail(err, "%s: the shape %s is not [videos, classes]", path,
                         kino_array_shape_text(&scores, &scratch));
    const char **labels = KINO_NEW(&scratch, const char *, scores.shape[1]);
    bool ok = name_columns(annotations, labels, scores.shape[1], err);
    for (size_t i = 0; ok && i < set->videos.count; i++)
        if (set->videos.items[i].role == KINO_TEST)
            ok = rank_from_array(&scores, labels, &set->videos.items[i], set->config.top_classes, arena, err);
    return ok || kino_fail_at(err, "%s", path);
}

bool kino_read_class_scores(kino_action_set *set, const kino_action_file *annotations, kino_arena *arena,
                            kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *path = kino_data_file(&set->config.common, set->config.class_scores, &scratch);
    if (!kino_exists(path))
        return kino_fail(err, "%s: no such file of class scores; data.class_scores= scores the proposals alone", path);
    if (kino_has_extension(path, ".npy"))
        return read_npy(set, path, annotations, arena, err);
    json_scores file = {0};
    bool ok = open_json(path, &scratch, arena, &file, err);
    for (size_t i = 0; ok && i < set->videos.count; i++)
        if (set->videos.items[i].role == KINO_TEST)
            ok = rank_from_json(&file, &set->videos.items[i], set->config.top_classes, arena, err);
    return ok;
}
