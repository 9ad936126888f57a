/* Instances and predictions of ActivityNet and THUMOS'14, as JSON or as tables. */
#include "score/segment_files.h"

#include "kino/base/files.h"
#include "kino/data/table.h"

#include <string.h>
#include <strings.h>

#define EXTENSIONS ".json .csv .tsv"

/* THUMOS'14's classes in the order of the column label-idx, which has -1 for an ambiguous row. */
static const char ambiguous[] = "Ambiguous";
static const char *const thumos_classes[] = {"BaseballPitch", "BasketballDunk", "Billiards",   "CleanAndJerk",
                                             "CliffDiving",   "CricketBowling", "CricketShot", "Diving",
                                             "FrisbeeCatch",  "GolfSwing",      "HammerThrow", "HighJump",
                                             "JavelinThrow",  "LongJump",       "PoleVault",   "Shotput",
                                             "SoccerPenalty", "TennisSwing",    "ThrowDiscus", "VolleyballSpiking"};

typedef struct {
    const char *video;
    int subset;
} placement;

typedef struct {
    const kino_segment_task *task;
    bool truth;
    kino_arena *arena;
    kino_segment_set *set;
    kino_names subsets;
    KINO_LIST(placement) placements;
} reader;

static bool is_table(const reader *in, const char *path)
{
    return kino_has_extension(path, ".csv") || kino_has_extension(path, ".tsv") || kino_has_extension(path, ".txt") ||
           (kino_counts_frames(in->task) && !kino_has_extension(path, ".json"));
}

static void place_video(reader *in, const char *video, const char *subset)
{
    KINO_PUSH(in->arena, &in->placements,
              (placement){kino_format(in->arena, "%s", video), kino_names_add(in->arena, &in->subsets, subset)});
}

/* `label` may be NULL. Ambiguous instances count for recall, but are no class to detect. */
static void add_row(reader *in, kino_segment row, const char *label)
{
    if (label && in->truth && in->task->detection && strcasecmp(label, ambiguous) == 0)
        return;
    if (label || in->truth)
        row.label = kino_names_add(in->arena, &in->set->labels, label ? label : "");
    KINO_PUSH(in->arena, &in->set->rows, row);
}

/* Tables. */

enum { VIDEO, START, END, SCORE, LABEL, LABEL_INDEX };

static bool read_table_label(const reader *in, const kino_table *table, size_t row, const char **label, kino_error *err)
{
    int index;
    *label = NULL;
    if (!in->truth && !in->task->detection)
        return true;
    if (kino_table_has(table, LABEL))
        return kino_table_name(table, row, LABEL, label, err);
    if (!in->task->thumos || !kino_table_has(table, LABEL_INDEX))
        return !in->task->detection || kino_fail(err, "%s: has no column label, type or label-idx", table->path);
    if (!kino_table_int(table, row, LABEL_INDEX, &index, err))
        return false;
    if (index < -1 || index >= (int)KINO_COUNT(thumos_classes))
        return kino_table_fail(table, row, err, "label-idx is %d, but must be from -1 to 19", index);
    *label = index < 0 ? ambiguous : thumos_classes[index];
    return true;
}

static bool read_table(reader *in, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const bool frames = kino_counts_frames(in->task);
    const kino_column columns[] = {[VIDEO] = {.names = "video-name|video|video-id"},
                                   [START] = {.names = frames ? "f-init|startFrame" : "t-init|t-start|start"},
                                   [END] = {.names = frames ? "f-end|endFrame" : "t-end|end"},
                                   [SCORE] = {"score", .optional = in->truth},
                                   [LABEL] = {"label|type", .optional = true},
                                   [LABEL_INDEX] = {"label-idx", .optional = true},
                                   {0}};
    kino_table table;
    if (!kino_table_read(path, columns, KINO_HEADER_REQUIRED, &scratch, &table, err))
        return false;
    if (in->truth && kino_table_has(&table, SCORE))
        return kino_fail(err, "%s: has a column of scores, so it holds predictions, not the truth", path);
    const int earlier = (int)in->set->videos.list.count;
    for (size_t i = 0; i < table.rows; i++) {
        kino_segment row = {0};
        const char *video, *label;
        if (!kino_table_name(&table, i, VIDEO, &video, err) || !kino_table_number(&table, i, START, &row.start, err) ||
            !kino_table_number(&table, i, END, &row.end, err) ||
            (!in->truth && !kino_table_number(&table, i, SCORE, &row.score, err)) ||
            !read_table_label(in, &table, i, &label, err))
            return false;
        row.video = kino_names_add(in->arena, &in->set->videos, video);
        if (row.video < earlier)
            return kino_table_fail(&table, i, err, "%s is in an earlier file too", video);
        const char *subset = strstr(video, "_test_") ? "test" : strstr(video, "_validation_") ? "validation" : NULL;
        if (in->truth && subset)
            place_video(in, video, subset);
        add_row(in, row, label);
    }
    return true;
}

/* BMN's video_info_new.csv, which gives the subsets of its anet_anno_action.json. */
static bool read_subsets(reader *in, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_table table;
    if (!kino_table_read(path, (kino_column[]){{.names = "video"}, {.names = "subset"}, {0}}, KINO_HEADER_REQUIRED,
                         &scratch, &table, err))
        return false;
    for (size_t i = 0; i < table.rows; i++) {
        const char *video, *subset;
        if (!kino_table_name(&table, i, 0, &video, err) || !kino_table_name(&table, i, 1, &subset, err))
            return false;
        place_video(in, kino_without_video_prefix(video), subset);
    }
    return true;
}

/* JSON. */

/* `video` is the object that holds an instance, for its frame rate. */
static bool read_times(const reader *in, const kino_json *json, const cJSON *video, const cJSON *item, double times[2],
                       kino_error *err)
{
    double fps;
    if (!kino_counts_frames(in->task))
        return kino_json_tuple(json, item, "segment", 2, times, err);
    if (kino_json_find(item, "segment(frames)"))
        return kino_json_tuple(json, item, "segment(frames)", 2, times, err);
    if (!kino_json_find(video, "fps"))
        return kino_json_fail(json, item, err,
                              "is in seconds, but THUMOS'14 proposals are scored in frames: give a table "
                              "with the columns video-name, f-init and f-end");
    if (!kino_json_tuple(json, item, "segment", 2, times, err) || !kino_json_number(json, video, "fps", &fps, err))
        return false;
    times[0] *= fps;
    times[1] *= fps;
    return true;
}

static bool read_video(reader *in, const kino_json *json, const cJSON *video, const char *name, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const cJSON *list;
    if (!kino_json_list(json, video, in->truth ? "annotations" : NULL, &list, err))
        return false;
    if (kino_names_find(&in->set->videos, name) >= 0)
        return kino_json_fail(json, video, err, "the video comes twice");
    const int number = kino_names_add(in->arena, &in->set->videos, name);
    for (const cJSON *item = list->child; item; item = item->next) {
        double times[2], score = 0;
        const char *label = NULL;
        const bool labelled = in->task->detection || (in->truth && kino_json_find(item, "label"));
        if (!read_times(in, json, video, item, times, err) ||
            (!in->truth && !kino_json_number(json, item, "score", &score, err)) ||
            (labelled && !kino_json_id(json, item, "label", &scratch, &label, err)))
            return false;
        add_row(in, (kino_segment){times[0], times[1], score, .video = number}, label);
    }
    return true;
}

static bool read_predicted_video(const kino_json *member, void *in, kino_error *err)
{
    return read_video(in, member, member->root, member->root->string, err);
}

/* The official layout has the videos under "database"; BMN's has them at the top, under "v_" and the id. */
static bool read_json_truth(reader *in, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    const cJSON *videos;
    if (!kino_json_read(path, &scratch, &json, err))
        return false;
    const bool official = !kino_json_find(json.root->child, "annotations");
    if (!kino_json_object(&json, json.root, official ? "database" : NULL, &videos, err))
        return false;
    for (const cJSON *video = videos->child; video; video = video->next) {
        const char *name = official ? video->string : kino_without_video_prefix(video->string), *subset;
        if (!read_video(in, &json, video, name, err))
            return false;
        if (!kino_json_find(video, "subset"))
            continue;
        if (!kino_json_string(&json, video, "subset", &subset, err))
            return false;
        place_video(in, name, subset);
    }
    return true;
}

bool kino_read_segment_predictions(const kino_scoring *job, kino_arena *arena, kino_segment_set *predictions,
                                   kino_error *err)
{
    reader in = {job->benchmark->variant, .arena = arena, .set = predictions};
    kino_strings files = {0};
    *predictions = (kino_segment_set){0};
    if (!kino_gather_files(job->pred, EXTENSIONS, arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (is_table(&in, files.items[i]) ? !read_table(&in, files.items[i], err)
                                          : !kino_json_walk(files.items[i], "results", read_predicted_video, &in, err))
            return false;
    return true;
}

/* Subsets. */

/* The one asked for; else the usual one or the only one; NULL if the truth names none. */
static bool choose_subset(const reader *in, const kino_scoring *job, const char **subset, kino_error *err)
{
    const kino_strings *known = &in->subsets.list;
    const char *usual = in->task->thumos ? "test" : "validation", *names = "";
    *subset = job->subset ? job->subset : known->count > 1 ? usual : known->count ? known->items[0] : NULL;
    if (!*subset)
        return true;
    for (size_t i = 0; i < known->count; i++) {
        if (strcasecmp(known->items[i], *subset) == 0)
            return true;
        if (i < 8)
            names = kino_format(in->arena, "%s%s%s", names, i ? ", " : "", known->items[i]);
    }
    if (known->count)
        return kino_fail(err, "%s: has no subset \"%s\"; --subset may be %s", job->truth.items[0], *subset, names);
    return kino_fail(err, "%s: names no subsets%s", job->truth.items[0],
                     in->task->thumos ? "" : "; add video_info_new.csv as a second --truth");
}

static kino_names videos_of(const reader *in, const char *subset)
{
    kino_names videos = {0};
    for (size_t i = 0; i < in->placements.count; i++)
        if (strcasecmp(in->subsets.list.items[in->placements.items[i].subset], subset) == 0)
            kino_names_add(in->arena, &videos, in->placements.items[i].video);
    return videos;
}

bool kino_read_segment_truth(const kino_scoring *job, kino_segment_set *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_segment_set all = {0};
    reader in = {job->benchmark->variant, .truth = true, .arena = &scratch, .set = &all};
    kino_strings files;
    const char *subset;
    if (!kino_gather_truth(job, EXTENSIONS, &files, err))
        return false;
    if (!files.count)
        return kino_fail_usage(err, "%s needs a truth file", job->benchmark->name);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (!(!is_table(&in, path) ? read_json_truth : in.task->thumos ? read_table : read_subsets)(&in, path, err))
            return false;
    }
    if (!choose_subset(&in, job, &subset, err))
        return false;
    *truth = (kino_segment_set){.subset = subset ? kino_format(job->arena, "%s", subset) : NULL};
    const kino_names chosen = subset ? videos_of(&in, subset) : all.videos;
    for (size_t i = 0; i < all.rows.count; i++) {
        kino_segment row = all.rows.items[i];
        if (kino_names_find(&chosen, all.videos.list.items[row.video]) < 0)
            continue;
        row.video = kino_names_add(job->arena, &truth->videos, all.videos.list.items[row.video]);
        row.label = kino_names_add(job->arena, &truth->labels, all.labels.list.items[row.label]);
        KINO_PUSH(job->arena, &truth->rows, row);
    }
    return truth->rows.count || kino_fail(err, "%s: has no instances%s%s", job->truth.items[0],
                                          subset ? " in the subset " : "", subset ? subset : "");
}
