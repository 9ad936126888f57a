#include "data/actions/annotations.h"

#include "kino/base/files.h"
#include "kino/data/json.h"
#include "kino/data/table.h"
#include "kino/data/video_names.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

kino_annotated_video *kino_annotated_video_called(kino_annotations *file, const char *name, kino_arena *arena)
{
    const size_t number = (size_t)kino_names_add(arena, &file->names, name);
    if (number == file->videos.count)
        KINO_PUSH(arena, &file->videos, (kino_annotated_video){.video.name = file->names.list.items[number]});
    return &file->videos.items[number];
}

static void set_subset(kino_annotations *file, kino_annotated_video *entry, const char *subset, kino_arena *arena)
{
    entry->subset = kino_format(arena, "%s", subset);
    file->has_subsets = true;
}

static bool is_reversed(const kino_action *action)
{
    return action->end < action->start || action->end_frame < action->start_frame;
}
static const char reversed[] = "the action ends before it starts";

void kino_add_action(kino_annotations *file, kino_annotated_video *entry, kino_action action, int label_number,
                     kino_arena *arena)
{
    if (action.end > entry->last_second && action.end_frame > 0) {
        entry->last_second = action.end;
        entry->last_frame = action.end_frame;
    }
    if (strcasecmp(action.label, "Ambiguous") == 0) {
        action.label = "Ambiguous";
        KINO_PUSH(arena, &entry->video.ambiguous, action);
        return;
    }
    const size_t label = (size_t)kino_names_add(arena, &file->labels, action.label);
    if (label == file->label_numbers.count)
        KINO_PUSH(arena, &file->label_numbers, label_number);
    action.label = file->labels.list.items[label];
    KINO_PUSH(arena, &entry->video.actions, action);
}

/* A fact is a positive number about a video, or 0 while it is unknown. */
enum { DURATION, FPS, FRAMES, FEATURE_FRAMES, FACT_COUNT };

static double *fact_of(kino_action_video *video, int fact)
{
    return (double *[]){&video->duration, &video->fps, &video->frames, &video->feature_frames}[fact];
}

static bool read_json_facts(const kino_json *json, const cJSON *item, kino_action_video *video, kino_error *err)
{
    static const struct {
        const char *key;
        int fact;
    } keys[] = {{"duration", DURATION},
                {"duration_second", DURATION},
                {"fps", FPS},
                {"duration_frame", FRAMES},
                {"feature_frame", FEATURE_FRAMES}};
    for (size_t i = 0; i < KINO_COUNT(keys); i++) {
        const cJSON *value = kino_json_find(item, keys[i].key);
        double *fact = fact_of(video, keys[i].fact);
        if (value && !kino_json_number(json, value, NULL, fact, err))
            return false;
        if (*fact < 0)
            return kino_json_fail(json, value, err, "%g is negative", *fact);
    }
    return true;
}

static bool read_json_action(const kino_json *json, const cJSON *item, kino_annotations *file,
                             kino_annotated_video *entry, kino_arena *arena, kino_error *err)
{
    double seconds[2];
    const char *label;
    if (!kino_json_tuple(json, item, "segment", 2, seconds, err) ||
        !kino_json_id(json, item, "label", arena, &label, err))
        return false;
    const kino_action action = {label, seconds[0], seconds[1], NAN, NAN};
    if (is_reversed(&action))
        return kino_json_fail(json, item, err, reversed);
    kino_add_action(file, entry, action, 0, arena);
    return true;
}

static bool read_json_video(const kino_json *json, const cJSON *item, kino_annotations *file, kino_arena *arena,
                            kino_error *err)
{
    if (kino_names_find(&file->names, item->string) >= 0)
        return kino_json_fail(json, item, err, "the video is given twice");
    kino_annotated_video *entry = kino_annotated_video_called(file, item->string, arena);
    if (!kino_json_object(json, item, NULL, &item, err) || !read_json_facts(json, item, &entry->video, err))
        return false;
    const char *subset = NULL;
    if (kino_json_find(item, "subset") && !kino_json_string(json, item, "subset", &subset, err))
        return false;
    if (subset)
        set_subset(file, entry, subset, arena);
    const cJSON *actions = kino_json_find(item, "annotations"), *action;
    entry->annotated = actions;
    if (actions && !kino_json_list(json, actions, NULL, &actions, err))
        return false;
    cJSON_ArrayForEach(action, actions)
        if (!read_json_action(json, action, file, entry, arena, err))
            return false;
    return true;
}

static bool read_json(kino_annotations *file, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    if (!kino_json_read(file->path, &scratch, &json, err))
        return false;
    file->official = kino_json_find(json.root, "database");
    const cJSON *videos, *item;
    if (!kino_json_object(&json, json.root, file->official ? "database" : NULL, &videos, err))
        return false;
    cJSON_ArrayForEach(item, videos)
        if (!read_json_video(&json, item, file, arena, err))
            return false;
    return true;
}

enum { VIDEO = FACT_COUNT, SUBSET, LABEL, LABEL_NUMBER, START, END, START_FRAME, END_FRAME, COLUMN_COUNT };

static bool read_table_facts(const kino_table *table, size_t row, kino_action_video *video, kino_error *err)
{
    for (int column = 0; column < FACT_COUNT; column++) {
        double *fact = fact_of(video, column);
        if (*kino_table_text(table, row, column) && !kino_table_number(table, row, column, fact, err))
            return false;
        if (*fact < 0)
            return kino_table_fail(table, row, err, "%s is negative", kino_table_heading(table, column));
    }
    return true;
}

static bool read_table_action(const kino_table *table, size_t row, kino_annotations *file, kino_annotated_video *entry,
                              kino_arena *arena, kino_error *err)
{
    kino_action action = {.start_frame = NAN, .end_frame = NAN};
    int label_number = 0;
    const bool has_frames = kino_table_has(table, START_FRAME) && kino_table_has(table, END_FRAME);
    if (!kino_table_name(table, row, LABEL, &action.label, err) ||
        !kino_table_number(table, row, START, &action.start, err) ||
        !kino_table_number(table, row, END, &action.end, err) ||
        (has_frames && !(kino_table_number(table, row, START_FRAME, &action.start_frame, err) &&
                         kino_table_number(table, row, END_FRAME, &action.end_frame, err))) ||
        (kino_table_has(table, LABEL_NUMBER) && !kino_table_int(table, row, LABEL_NUMBER, &label_number, err)))
        return false;
    if (is_reversed(&action))
        return kino_table_fail(table, row, err, reversed);
    entry->annotated = true;
    kino_add_action(file, entry, action, label_number, arena);
    return true;
}

static bool read_table(kino_annotations *file, bool with_actions, kino_arena *arena, kino_error *err)
{
    const kino_column columns[COLUMN_COUNT + 1] = {
        [DURATION] = {"video-duration|duration|seconds", true},
        [FPS] = {"frame-rate|fps", true},
        [FRAMES] = {"video-frames|numFrame", true},
        [FEATURE_FRAMES] = {"featureFrame", true},
        [VIDEO] = {"video|video-name|video-id", false},
        [SUBSET] = {"subset", true},
        [LABEL] = {"type|label|class", !with_actions},
        [LABEL_NUMBER] = {"type_idx", true},
        [START] = {"start|t-init", !with_actions},
        [END] = {"end|t-end", !with_actions},
        [START_FRAME] = {"startFrame|f-init", true},
        [END_FRAME] = {"endFrame|f-end", true},
    };
    KINO_SCOPED_ARENA(scratch);
    kino_table table;
    if (!kino_table_read(file->path, columns, KINO_HEADER_REQUIRED, &scratch, &table, err))
        return false;
    for (size_t row = 0; row < table.rows; row++) {
        const char *name, *subset = kino_table_text(&table, row, SUBSET);
        if (!kino_table_name(&table, row, VIDEO, &name, err))
            return false;
        kino_annotated_video *entry = kino_annotated_video_called(file, name, arena);
        if (*subset && entry->subset && strcasecmp(entry->subset, subset) != 0)
            return kino_table_fail(&table, row, err, "%s is in the subsets %s and %s", name, entry->subset, subset);
        if (*subset)
            set_subset(file, entry, subset, arena);
        if (!read_table_facts(&table, row, &entry->video, err) ||
            (with_actions && !read_table_action(&table, row, file, entry, arena, err)))
            return false;
    }
    return true;
}

static bool check_spelling(const kino_annotations *file, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings labels = file->labels.list;
    kino_names lowered = {0};
    for (size_t i = 0; i < labels.count; i++) {
        char *lower = kino_format(&scratch, "%s", labels.items[i]);
        for (char *letter = lower; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        const size_t twin = (size_t)kino_names_add(&scratch, &lowered, lower);
        if (twin != i)
            return kino_fail(err, "%s: the classes '%s' and '%s' differ only in letter case", file->path,
                             labels.items[twin], labels.items[i]);
    }
    return true;
}

static bool read_file(const char *path, bool with_actions, kino_arena *arena, kino_annotations *out, kino_error *err)
{
    *out = (kino_annotations){.path = path};
    return kino_has_extension(path, ".json") ? read_json(out, arena, err) : read_table(out, with_actions, arena, err);
}

/* Facts fill gaps. A table's subsets replace the file's own, since such a table lists the videos that have features. */
static void add_video_info(kino_annotations *file, const kino_annotations *info, kino_arena *arena)
{
    const bool sets_subsets = info->has_subsets && !info->official;
    file->has_subsets |= sets_subsets;
    for (size_t i = 0; sets_subsets && i < file->videos.count; i++)
        file->videos.items[i].subset = NULL;
    for (size_t i = 0; i < info->videos.count; i++) {
        kino_annotated_video *known = &info->videos.items[i];
        const int number = kino_find_video(&file->names, known->video.name);
        if (number < 0 && !sets_subsets)
            continue;
        kino_annotated_video *entry =
            number < 0 ? kino_annotated_video_called(file, known->video.name, arena) : &file->videos.items[number];
        entry->subset = sets_subsets ? known->subset : entry->subset;
        for (int fact = 0; fact < FACT_COUNT; fact++)
            if (*fact_of(&entry->video, fact) == 0)
                *fact_of(&entry->video, fact) = *fact_of(&known->video, fact);
    }
}

static int compare(double a, double b) { return (a > b) - (a < b); }

static int by_time(const void *left, const void *right)
{
    const kino_action *a = left, *b = right;
    if (a->start != b->start)
        return compare(a->start, b->start);
    return a->end != b->end ? compare(a->end, b->end) : strcmp(a->label, b->label);
}

bool kino_annotations_read(const kino_action_config *config, const char *name, kino_arena *arena, kino_annotations *out,
                           kino_error *err)
{
    const char *path = kino_data_file(&config->common, name, arena);
    if (!(*config->manifest ? kino_read_action_manifest(path, arena, out, err)
                            : read_file(path, true, arena, out, err)) ||
        !check_spelling(out, err))
        return false;
    for (size_t i = 0; i < config->video_info.count; i++) {
        kino_annotations info;
        if (!read_file(kino_data_file(&config->common, config->video_info.items[i], arena), false, arena, &info, err))
            return false;
        add_video_info(out, &info, arena);
    }
    const bool drop_prefix = config->layout == KINO_LAYOUT_ACTIVITYNET && !out->official;
    for (size_t i = 0; i < out->videos.count; i++) {
        kino_action_video *video = &out->videos.items[i].video;
        video->result_name = drop_prefix ? kino_without_video_prefix(video->name) : video->name;
        if (video->actions.count)
            qsort(video->actions.items, video->actions.count, sizeof *video->actions.items, by_time);
    }
    return true;
}
