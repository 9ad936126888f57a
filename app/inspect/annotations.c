/* Files about videos and their segments: manifests, and the benchmarks' annotations and predictions. */
#include "app/inspect/inspection.h"

#include "base/files.h"
#include "data/formats/pickle.h"
#include "data/formats/records.h"
#include "eval/benchmarks/retrieval/copies.h"

#include <strings.h>

/* Annotators and decoders disagree about a video's end by a little. */
static const double slack_seconds = 0.5;

typedef struct {
    kino_inspection *report;
    kino_arena *arena;
    kino_names videos, rows;
    kino_strings video_splits; /* the first of each video */
    kino_name_counts splits, labels;
    kino_numbers durations, lengths;
} census;

typedef struct {
    const char *place; /* "line 3", or the video's key */
    const char *video, *split;
    double duration; /* 0 if unknown */
} record;

static void count_video(census *all, const record *at)
{
    const size_t number = (size_t)kino_names_add(all->arena, &all->videos, at->video);
    if (number < all->video_splits.count) {
        if (strcasecmp(all->video_splits.items[number], at->split) != 0)
            kino_add_problem(all->report, KINO_ERROR, "videos in two splits", "%s: %s is in both '%s' and '%s'",
                             at->place, at->video, all->video_splits.items[number], at->split);
        return;
    }
    KINO_PUSH(all->arena, &all->video_splits, kino_format(all->arena, "%s", at->split));
    if (*at->split)
        kino_count_name(&all->splits, at->split, all->arena);
    if (at->duration > 0)
        KINO_PUSH(all->arena, &all->durations, at->duration);
}

static void count_segment(census *all, const record *at, double start, double end, const char *label)
{
    if (*label)
        kino_count_name(&all->labels, label, all->arena);
    KINO_PUSH(all->arena, &all->lengths, end - start);
    if (end < start)
        kino_add_problem(all->report, KINO_ERROR, "reversed segments", "%s: from %g to %g", at->place, start, end);
    else if (end == start)
        kino_add_problem(all->report, KINO_WARNING, "empty segments", "%s: from %g to %g", at->place, start, end);
    if (start < 0)
        kino_add_problem(all->report, KINO_WARNING, "segments before the start", "%s: from %g to %g", at->place, start,
                         end);
    if (at->duration > 0 && (start >= at->duration || end > at->duration + slack_seconds))
        kino_add_problem(all->report, KINO_WARNING, "segments past the end",
                         "%s: from %g to %g, but the video lasts %g s", at->place, start, end, at->duration);
}

static void count_repeat(census *all, const record *at, const char *content, const char *kind)
{
    const size_t known = all->rows.list.count;
    if ((size_t)kino_names_add(all->arena, &all->rows, content) < known)
        kino_add_problem(all->report, KINO_WARNING, kind, "%s repeats an earlier one of %s", at->place, at->video);
}

static void add_census(census *all)
{
    kino_add_figure(all->report, "videos", (double)all->videos.list.count);
    kino_add_examples(all->report, "first_ids", all->videos.list);
    kino_add_name_counts(all->report, "videos_by_split", &all->splits);
    kino_add_spread(all->report, "video_seconds", &all->durations);
    if (all->lengths.count)
        kino_add_figure(all->report, "segments", (double)all->lengths.count);
    kino_add_spread(all->report, "segment_lengths", &all->lengths);
    if (all->labels.counts.count)
        kino_add_figure(all->report, "labels", (double)all->labels.counts.count);
    kino_add_name_counts(all->report, "segments_by_label", &all->labels);
}

enum { VIDEO, SPLIT, LABEL, START, END, WINDOWS, DURATION, FPS, QUERY_ID, QUERY, GROUP, COLUMN_COUNT };

static bool count_row_segments(census *all, const kino_table *table, size_t row, const record *at, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *label = kino_table_text(table, row, LABEL);
    double start, end;
    if (!kino_table_is_blank(table, row, START) || !kino_table_is_blank(table, row, END)) {
        if (!kino_table_number(table, row, START, &start, err) || !kino_table_number(table, row, END, &end, err))
            return false;
        count_segment(all, at, start, end, label);
    }
    kino_numbers times;
    if (!kino_table_numbers(table, row, WINDOWS, &scratch, &times, err))
        return false;
    for (size_t i = 0; i + 1 < times.count; i += 2)
        count_segment(all, at, times.items[i], times.items[i + 1], "");
    return times.count % 2 == 0 || kino_table_fail(table, row, err, "a window lacks its end");
}

static bool count_row(census *all, const kino_table *table, size_t row, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    record at = {kino_format(&scratch, "line %d", kino_table_line(table, row)),
                 .split = kino_table_text(table, row, SPLIT)};
    double fps;
    if (!kino_table_name(table, row, VIDEO, &at.video, err) ||
        !kino_table_positive(table, row, DURATION, &at.duration, err) ||
        !kino_table_positive(table, row, FPS, &fps, err))
        return false;
    count_video(all, &at);
    const size_t segments = all->lengths.count;
    if (!count_row_segments(all, table, row, &at, err))
        return false;
    const char *content = "";
    for (int column = 0; column < COLUMN_COUNT; column++)
        content = kino_format(&scratch, "%s\n%s", content, kino_table_text(table, row, column));
    if (all->lengths.count > segments) /* other rows may differ in columns that are not read here */
        count_repeat(all, &at, content, "duplicate rows");
    return true;
}

/* A file that can be read, but not as rows about videos, may well be something else. */
static bool inspect_other_rows(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_error ignored;
    kino_json_rows rows;
    kino_table table;
    const bool is_table = kino_has_any_extension(report->path, ".csv .tsv");
    if (is_table ? !kino_table_read_all(report->path, &scratch, &table, &ignored)
                 : !kino_json_read_lines(report->path, &scratch, &rows, &ignored))
        return false;
    const size_t count = is_table ? table.rows : rows.count;
    if (!count)
        return false;
    kino_add_fact(report, "kind", "other rows");
    kino_add_figure(report, "rows", (double)count);
    kino_add_problem(report, KINO_WARNING, "not checked", "%s", err->message);
    return true;
}

bool kino_inspect_rows(kino_inspection *report, kino_error *err)
{
    const kino_column columns[COLUMN_COUNT + 1] = {
        [VIDEO] = KINO_VIDEO_COLUMN,
        [SPLIT] = {"split|subset", true},
        [LABEL] = {"label|class|type", true},
        [START] = {"start|t-init", true},
        [END] = {"end|t-end", true},
        [WINDOWS] = {"relevant_windows|windows|keep", true},
        [DURATION] = {"duration|video-duration|seconds", true},
        [FPS] = {"fps|frame-rate", true},
        [QUERY_ID] = {"qid|query-id", true},
        [QUERY] = {"query", true},
        [GROUP] = {"group", true},
    };
    KINO_SCOPED_ARENA(scratch);
    kino_table table;
    if (!kino_records_read(report->path, columns, &scratch, &table, err))
        return inspect_other_rows(report, err);
    kino_add_fact(report, "kind", "annotations");
    kino_add_figure(report, "rows", (double)table.rows);
    cJSON *known = cJSON_AddArrayToObject(report->facts, "known_columns");
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (kino_table_has(&table, column))
            cJSON_AddItemToArray(known, cJSON_CreateString(kino_table_heading(&table, column)));
    census all = {.report = report, .arena = &scratch};
    for (size_t row = 0; row < table.rows; row++)
        if (!count_row(&all, &table, row, err))
            kino_add_problem(report, KINO_ERROR, "unreadable rows", "%s", err->message);
    const bool grouped = kino_table_has(&table, GROUP) && kino_table_has(&table, SPLIT) && !all.lengths.count;
    if (grouped && !report->errors &&
        !kino_read_manifest(report->path, KINO_GROUP_MANIFEST, NULL, &scratch, &(kino_annotations){0}, err))
        kino_add_problem(report, KINO_ERROR, "faulty groups", "%s", err->message);
    add_census(&all);
    return true;
}

static const char *text_at(const cJSON *item, const char *key)
{
    const char *text = cJSON_GetStringValue(kino_json_find(item, key));
    return text ? text : "";
}

/* A video of ActivityNet's annotations is an object, and one of its results a list of segments. */
static const cJSON *segments_of(const cJSON *video)
{
    const cJSON *list = cJSON_IsArray(video) ? video : kino_json_find(video, "annotations");
    return cJSON_IsArray(list) && (!list->child || cJSON_IsObject(list->child)) ? list : NULL;
}

static bool count_json_video(census *all, const kino_json *json, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const cJSON *video = json->root, *list = segments_of(video), *item;
    record at = {video->string, video->string, text_at(video, "subset"), 0};
    const char *duration = kino_json_find(video, "duration") ? "duration" : "duration_second";
    if (kino_json_find(video, duration) && !kino_json_number(json, video, duration, &at.duration, err))
        return false;
    if (kino_names_find(&all->videos, at.video) >= 0)
        kino_add_problem(all->report, KINO_ERROR, "duplicate videos", "%s is given twice", at.video);
    count_video(all, &at);
    int number = 0;
    cJSON_ArrayForEach(item, list) {
        double times[2];
        if (!kino_json_tuple(json, item, "segment", 2, times, err))
            return false;
        const char *label = text_at(item, "label");
        at.place = kino_format(&scratch, "%s[%d]", at.video, number++);
        count_segment(all, &at, times[0], times[1], label);
        count_repeat(all, &at, kino_format(&scratch, "%a %a %s\n%s", times[0], times[1], at.video, label),
                     "duplicate segments");
    }
    return true;
}

static void inspect_videos(kino_inspection *report, const kino_json *json, const cJSON *videos)
{
    KINO_SCOPED_ARENA(scratch);
    kino_add_fact(report, "kind", kino_json_find(json->root, "results") ? "predictions" : "annotations");
    census all = {.report = report, .arena = &scratch};
    kino_error fault;
    for (const cJSON *video = videos->child; video; video = video->next)
        if (!count_json_video(&all, &(kino_json){json->path, video, .place = video->string}, &fault))
            kino_add_problem(report, KINO_ERROR, "unreadable videos", "%s", fault.message);
    add_census(&all);
}

bool kino_inspect_json(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    const bool pickled = kino_has_any_extension(report->path, KINO_PICKLE_EXTENSIONS);
    if (!kino_pickle_or_json_read(report->path, &scratch, &json, err))
        return !pickled && kino_json_read_lines(report->path, &scratch, &(kino_json_rows){0}, &(kino_error){0}) &&
               kino_inspect_rows(report, err);
    if (cJSON_IsArray(json.root) && !pickled)
        return kino_inspect_rows(report, err);
    if (kino_holds_copies(json.root))
        return kino_inspect_copies(report, err);
    const cJSON *videos = kino_json_find(json.root, "database");
    videos = videos ? videos : kino_json_find(json.root, "results");
    videos = videos ? videos : json.root;
    const cJSON *first = cJSON_IsObject(videos) && !pickled ? videos->child : NULL;
    if (first && (kino_json_find(first, "subset") || segments_of(first))) {
        inspect_videos(report, &json, videos);
        return true;
    }
    kino_strings keys = {0};
    for (const cJSON *member = json.root->child; member && member->string; member = member->next)
        KINO_PUSH(&scratch, &keys, member->string);
    kino_add_fact(report, "kind", pickled ? "other pickle" : "other JSON");
    kino_add_figure(report, "entries", cJSON_GetArraySize(json.root));
    kino_add_examples(report, "first_keys", keys);
    return true;
}
