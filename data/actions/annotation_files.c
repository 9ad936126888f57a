/* The JSON files and the tables in which ActivityNet and THUMOS'14 are annotated, for training and for scoring. */
#include "data/actions/annotations.h"
#include "data/formats/json.h"

#include <math.h>
#include <strings.h>

static const char ambiguous[] = "Ambiguous";

typedef struct {
    kino_action_needs needs;
    kino_action_file *file;
    kino_arena *arena;
} reader;

kino_annotated_video *kino_annotated_video_called(kino_action_file *file, const char *name, kino_arena *arena)
{
    const size_t number = (size_t)kino_names_add(arena, &file->names, name);
    if (number == file->videos.count)
        KINO_PUSH(arena, &file->videos, (kino_annotated_video){.video.name = file->names.list.items[number]});
    return &file->videos.items[number];
}

static void set_subset(const reader *in, kino_annotated_video *entry, const char *subset)
{
    entry->subset = kino_format(in->arena, "%s", subset);
    in->file->has_subsets = true;
}

static bool is_reversed(const kino_action *action)
{
    return action->end < action->start || action->end_frame < action->start_frame;
}
static const char reversed[] = "the action ends before it starts";

void kino_add_action(kino_action_file *file, kino_annotated_video *entry, kino_action action, int label_number,
                     kino_arena *arena)
{
    if (action.end > entry->last_second && action.end_frame > 0) {
        entry->last_second = action.end;
        entry->last_frame = action.end_frame;
    }
    if (strcasecmp(action.label, ambiguous) == 0) {
        action.label = ambiguous;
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

void kino_fill_video_facts(kino_action_video *video, kino_action_video known)
{
    for (int fact = 0; fact < FACT_COUNT; fact++)
        if (*fact_of(video, fact) == 0)
            *fact_of(video, fact) = *fact_of(&known, fact);
}

/* JSON. */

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

static bool read_json_frames(const kino_json *json, const cJSON *item, double fps, kino_action *action, kino_error *err)
{
    const char *key = "segment(frames)";
    double frames[2] = {action->start * fps, action->end * fps};
    if (!kino_json_find(item, key) && fps == 0)
        return kino_json_fail(json, item, err, KINO_FRAMES_WANTED);
    if (kino_json_find(item, key) && !kino_json_tuple(json, item, key, 2, frames, err))
        return false;
    action->start_frame = frames[0];
    action->end_frame = frames[1];
    return true;
}

static bool read_json_action(const reader *in, const kino_json *json, const cJSON *item, kino_annotated_video *entry,
                             kino_error *err)
{
    double seconds[2];
    if (!kino_json_tuple(json, item, "segment", 2, seconds, err))
        return false;
    kino_action action = {"", seconds[0], seconds[1], NAN, NAN};
    const bool labelled = (in->needs & KINO_NEEDS_LABELS) || kino_json_find(item, "label");
    if ((labelled && !kino_json_id(json, item, "label", in->arena, &action.label, err)) ||
        ((in->needs & KINO_NEEDS_FRAMES) && !read_json_frames(json, item, entry->video.fps, &action, err)))
        return false;
    if (is_reversed(&action))
        return kino_json_fail(json, item, err, reversed);
    kino_add_action(in->file, entry, action, 0, in->arena);
    return true;
}

static bool read_json_video(const reader *in, const kino_json *json, const cJSON *item, kino_error *err)
{
    if (kino_names_find(&in->file->names, item->string) >= 0)
        return kino_json_fail(json, item, err, "the video is given twice");
    kino_annotated_video *entry = kino_annotated_video_called(in->file, item->string, in->arena);
    if (!kino_json_object(json, item, NULL, &item, err) || !read_json_facts(json, item, &entry->video, err))
        return false;
    const char *subset = NULL;
    if (kino_json_find(item, "subset") && !kino_json_string(json, item, "subset", &subset, err))
        return false;
    if (subset)
        set_subset(in, entry, subset);
    const cJSON *actions = kino_json_find(item, "annotations"), *action;
    entry->annotated = actions;
    if (actions && !kino_json_list(json, actions, NULL, &actions, err))
        return false;
    cJSON_ArrayForEach(action, actions)
        if (!read_json_action(in, json, action, entry, err))
            return false;
    return true;
}

/* The official layout has the videos under "database"; BMN's has them at the top, under "v_" and the id. */
bool kino_read_json_annotations(const char *path, kino_action_needs needs, kino_arena *arena, kino_action_file *out,
                                kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    if (!kino_json_read(path, &scratch, &json, err))
        return false;
    *out = (kino_action_file){.path = path, .official = kino_json_find(json.root, "database")};
    if (!out->official && kino_json_find(json.root, "results"))
        return kino_fail(err, "%s: has no key \"database\" but \"results\", so it holds predictions, not the truth",
                         path);
    const cJSON *videos, *item;
    if (!kino_json_object(&json, json.root, out->official ? "database" : NULL, &videos, err))
        return false;
    cJSON_ArrayForEach(item, videos)
        if (!read_json_video(&(reader){needs, out, arena}, &json, item, err))
            return false;
    return true;
}

/* Tables. */

enum { VIDEO = FACT_COUNT, SUBSET, LABEL, LABEL_INDEX, LABEL_NUMBER, START, END, START_FRAME, END_FRAME, SCORE };

bool kino_table_action_label(const kino_table *table, size_t row, int name_column, int index_column, bool needed,
                             const char **label, kino_error *err)
{
    static const char *const thumos_classes[] = {"BaseballPitch", "BasketballDunk", "Billiards",   "CleanAndJerk",
                                                 "CliffDiving",   "CricketBowling", "CricketShot", "Diving",
                                                 "FrisbeeCatch",  "GolfSwing",      "HammerThrow", "HighJump",
                                                 "JavelinThrow",  "LongJump",       "PoleVault",   "Shotput",
                                                 "SoccerPenalty", "TennisSwing",    "ThrowDiscus", "VolleyballSpiking"};
    *label = "";
    if (kino_table_has(table, name_column))
        return kino_table_name(table, row, name_column, label, err);
    if (!kino_table_has(table, index_column))
        return !needed || kino_fail(err, "%s: has no column label, type or label-idx", table->path);
    int index;
    if (!kino_table_int(table, row, index_column, &index, err))
        return false;
    if (index < -1 || index >= (int)KINO_COUNT(thumos_classes))
        return kino_table_fail(table, row, err, "label-idx is %d, but must be from -1 to 19", index);
    *label = index < 0 ? ambiguous : thumos_classes[index];
    return true;
}

static bool read_table_facts(const kino_table *table, size_t row, kino_action_video *video, kino_error *err)
{
    for (int column = 0; column < FACT_COUNT; column++) {
        double *fact = fact_of(video, column);
        if (!kino_table_is_blank(table, row, column) && !kino_table_number(table, row, column, fact, err))
            return false;
        if (*fact < 0)
            return kino_table_fail(table, row, err, "%s is negative", kino_table_heading(table, column));
    }
    return true;
}

/* The column `first` and the next, if the table has both. */
static bool read_ends(const kino_table *table, size_t row, int first, double *start, double *end, kino_error *err)
{
    *start = *end = NAN;
    return !kino_table_has(table, first) || !kino_table_has(table, first + 1) ||
           (kino_table_number(table, row, first, start, err) && kino_table_number(table, row, first + 1, end, err));
}

static bool read_table_action(const reader *in, const kino_table *table, size_t row, kino_annotated_video *entry,
                              kino_error *err)
{
    kino_action action;
    int label_number = 0;
    if (!kino_table_action_label(table, row, LABEL, LABEL_INDEX, in->needs & KINO_NEEDS_LABELS, &action.label, err) ||
        !read_ends(table, row, START, &action.start, &action.end, err) ||
        !read_ends(table, row, START_FRAME, &action.start_frame, &action.end_frame, err) ||
        (kino_table_has(table, LABEL_NUMBER) && !kino_table_int(table, row, LABEL_NUMBER, &label_number, err)))
        return false;
    if (is_reversed(&action))
        return kino_table_fail(table, row, err, reversed);
    entry->annotated = true;
    kino_add_action(in->file, entry, action, label_number, in->arena);
    return true;
}

static bool read_table_row(const reader *in, const kino_table *table, size_t row, kino_error *err)
{
    const char *name, *subset = kino_table_text(table, row, SUBSET);
    if (!kino_table_name(table, row, VIDEO, &name, err))
        return false;
    kino_annotated_video *entry = kino_annotated_video_called(in->file, name, in->arena);
    if (*subset && entry->subset && strcasecmp(entry->subset, subset) != 0)
        return kino_table_fail(table, row, err, "%s is in the subsets %s and %s", name, entry->subset, subset);
    if (*subset)
        set_subset(in, entry, subset);
    return read_table_facts(table, row, &entry->video, err) &&
           (!in->needs || read_table_action(in, table, row, entry, err));
}

bool kino_read_table_annotations(const char *path, kino_action_needs needs, kino_arena *arena, kino_action_file *out,
                                 kino_error *err)
{
    const kino_column columns[] = {
        [DURATION] = {"video-duration|duration|seconds", true},
        [FPS] = {"frame-rate|fps", true},
        [FRAMES] = {"video-frames|numFrame", true},
        [FEATURE_FRAMES] = {"featureFrame", true},
        [VIDEO] = {"video|video-name|video-id", false},
        [SUBSET] = {"subset", true},
        [LABEL] = {"type|label|class", true},
        [LABEL_INDEX] = {"label-idx", true},
        [LABEL_NUMBER] = {"type_idx", true},
        [START] = {"start|t-init|t-start", !(needs & KINO_NEEDS_SECONDS)},
        [END] = {"end|t-end", !(needs & KINO_NEEDS_SECONDS)},
        [START_FRAME] = {"startFrame|f-init", !(needs & KINO_NEEDS_FRAMES)},
        [END_FRAME] = {"endFrame|f-end", !(needs & KINO_NEEDS_FRAMES)},
        [SCORE] = {"score", true},
        {0},
    };
    KINO_SCOPED_ARENA(scratch);
    kino_table table;
    *out = (kino_action_file){.path = path};
    if (!kino_table_read(path, columns, KINO_HEADER_REQUIRED, &scratch, &table, err))
        return false;
    out->has_scores = kino_table_has(&table, SCORE);
    for (size_t row = 0; row < table.rows; row++)
        if (!read_table_row(&(reader){needs, out, arena}, &table, row, err))
            return false;
    return true;
}
