/* Predictions for ActivityNet and THUMOS'14, as JSON or as tables. */
#include "eval/benchmarks/proposals/files.h"

#include "base/files.h"
#include "data/actions/annotations.h"
#include "data/formats/json.h"
#include "eval/coverage.h"

typedef struct {
    const kino_segment_task *task;
    kino_arena *arena;
    kino_segment_set *set;
} reader;

bool kino_is_segment_table(const kino_segment_task *task, const char *path)
{
    return kino_has_any_extension(path, ".csv .tsv .txt") ||
           (kino_counts_frames(task) && !kino_has_extension(path, ".json"));
}

/* Only detections have a label. */
static void add_row(const reader *in, kino_segment row, const char *label)
{
    if (label)
        row.label = kino_names_add(in->arena, &in->set->labels, label);
    KINO_PUSH(in->arena, &in->set->rows, row);
}

static bool read_table(const reader *in, const char *path, kino_error *err)
{
    enum { VIDEO, START, END, SCORE, LABEL, LABEL_INDEX };
    KINO_SCOPED_ARENA(scratch);
    const bool frames = kino_counts_frames(in->task);
    const kino_column columns[] = {[VIDEO] = {.names = "video-name|video|video-id"},
                                   [START] = {.names = frames ? "f-init|startFrame" : "t-init|t-start|start"},
                                   [END] = {.names = frames ? "f-end|endFrame" : "t-end|end"},
                                   [SCORE] = {.names = "score"},
                                   [LABEL] = {"label|type", .optional = true},
                                   [LABEL_INDEX] = {"label-idx", .optional = true},
                                   {0}};
    kino_table table;
    if (!kino_table_read(path, columns, KINO_HEADER_REQUIRED, &scratch, &table, err))
        return false;
    const int earlier = (int)in->set->videos.list.count;
    for (size_t i = 0; i < table.rows; i++) {
        kino_segment row = {0};
        const char *video, *label = NULL;
        if (!kino_table_name(&table, i, VIDEO, &video, err) || !kino_table_number(&table, i, START, &row.start, err) ||
            !kino_table_number(&table, i, END, &row.end, err) ||
            !kino_table_number(&table, i, SCORE, &row.score, err) ||
            (in->task->detection && !kino_table_action_label(&table, i, LABEL, LABEL_INDEX, true, &label, err)))
            return false;
        row.video = kino_names_add(in->arena, &in->set->videos, video);
        if (row.video < earlier)
            return kino_table_fail(&table, i, err, "%s is in an earlier file too", video);
        add_row(in, row, label);
    }
    return true;
}

static bool read_times(const reader *in, const kino_json *json, const cJSON *item, double times[2], kino_error *err)
{
    const char *key = kino_counts_frames(in->task) ? "segment(frames)" : "segment";
    if (kino_counts_frames(in->task) && !kino_json_find(item, key))
        return kino_json_fail(json, item, err, KINO_FRAMES_WANTED);
    return kino_json_tuple(json, item, key, 2, times, err);
}

static bool read_video(const kino_json *member, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const reader *in = context;
    const cJSON *list;
    if (!kino_json_list(member, member->root, NULL, &list, err))
        return false;
    if (kino_names_find(&in->set->videos, list->string) >= 0)
        return kino_json_fail(member, list, err, "the video comes twice");
    const int video = kino_names_add(in->arena, &in->set->videos, list->string);
    for (const cJSON *item = list->child; item; item = item->next) {
        double times[2], score;
        const char *label = NULL;
        if (!read_times(in, member, item, times, err) || !kino_json_number(member, item, "score", &score, err) ||
            (in->task->detection && !kino_json_id(member, item, "label", &scratch, &label, err)))
            return false;
        add_row(in, (kino_segment){times[0], times[1], score, .video = video}, label);
    }
    return true;
}

bool kino_read_segment_predictions(const kino_scoring *job, kino_arena *arena, kino_segment_set *predictions,
                                   kino_error *err)
{
    reader in = {job->benchmark->variant, arena, predictions};
    kino_strings files = {0};
    *predictions = (kino_segment_set){0};
    if (!kino_gather_files(job->pred, KINO_SEGMENT_EXTENSIONS, arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (kino_is_segment_table(in.task, files.items[i])
                ? !read_table(&in, files.items[i], err)
                : !kino_json_walk(files.items[i], "results", read_video, &in, err))
            return false;
    return true;
}
