/* Files about videos and their segments. Each is read by the reader that training and scoring use, and passes through
 * their check; this file only chooses the reader and counts what it gives. */
#include "app/inspect/inspection.h"

#include "base/files.h"
#include "data/formats/pickle.h"
#include "data/formats/records.h"
#include "data/manifest_files.h"
#include "eval/benchmarks/grounding/queries.h"
#include "eval/benchmarks/proposals/actions.h"
#include "eval/benchmarks/retrieval/copies.h"

#include <math.h>
#include <string.h>

static void count_segments(const kino_annotations *all, const kino_segments *segments, kino_numbers *lengths,
                           kino_name_counts *labels)
{
    for (const kino_segment *segment = segments->items; segment < segments->items + segments->count; segment++) {
        if (!isnan(segment->end - segment->start))
            KINO_PUSH(all->arena, lengths, segment->end - segment->start);
        if (segment->label >= 0 && (size_t)segment->label < all->classes.list.count)
            kino_count_name(labels, all->classes.list.items[segment->label], all->arena);
    }
}

static void add_census(kino_inspection *report, const kino_annotations *all)
{
    kino_name_counts splits = {0}, labels = {0};
    kino_numbers durations = {0}, lengths = {0};
    for (const kino_video *video = all->videos.items; video < all->videos.items + all->videos.count; video++) {
        if (video->subset)
            kino_count_name(&splits, video->subset, all->arena);
        if (video->duration > 0)
            KINO_PUSH(all->arena, &durations, video->duration);
        count_segments(all, &video->labels.segments, &lengths, &labels);
    }
    for (size_t q = 0; q < all->queries.count; q++)
        count_segments(all, &all->queries.items[q].labels.segments, &lengths, &labels);
    kino_add_figure(report, "videos", (double)all->videos.count);
    kino_add_examples(report, "first_ids", all->ids.list);
    kino_add_name_counts(report, "videos_by_split", &splits);
    kino_add_spread(report, "video_seconds", &durations);
    if (all->queries.count)
        kino_add_figure(report, "queries", (double)all->queries.count);
    if (lengths.count)
        kino_add_figure(report, "segments", (double)lengths.count);
    kino_add_spread(report, "segment_lengths", &lengths);
    if (labels.counts.count)
        kino_add_figure(report, "labels", (double)labels.counts.count);
    kino_add_name_counts(report, "segments_by_label", &labels);
}

void kino_check_benchmark_file(kino_inspection *report, kino_annotations file)
{
    kino_error fault;
    file.official = false;
    if (kino_check_annotations(&file, &fault))
        return;
    file.official = true;
    kino_error refusal;
    if (kino_check_annotations(&file, &refusal))
        kino_add_problem(report, KINO_WARNING, "faults that only a benchmark may have", "%s", fault.message);
    else
        kino_add_problem(report, KINO_ERROR, "refused", "%s", refusal.message);
}

static bool add_benchmark_file(kino_inspection *report, const kino_annotations *file)
{
    kino_add_fact(report, "kind", "annotations");
    add_census(report, file);
    kino_check_benchmark_file(report, *file);
    return true;
}

/* A manifest of queries or of summaries has the columns of one of actions too, so those are tried first. */
bool kino_guess_manifest(const char *path, const kino_manifest_layout *layout, kino_manifest_guess *guess,
                         kino_error *err)
{
    static const kino_manifest_kind kinds[] = {KINO_QUERY_MANIFEST, KINO_SUMMARY_MANIFEST, KINO_ACTION_MANIFEST,
                                               KINO_GROUP_MANIFEST};
    KINO_SCOPED_ARENA(scratch);
    kino_strings files;
    if (!kino_list_manifest_files(path, &scratch, &files, err))
        return false;
    for (size_t i = 0; i < KINO_COUNT(kinds) * KINO_MIN(files.count, 2); i++) { /* one file may only give the splits */
        KINO_SCOPED_ARENA(reading);
        const kino_manifest_kind kind = kinds[i % KINO_COUNT(kinds)];
        kino_manifest_file file;
        kino_error cause;
        if (!kino_read_manifest_file(files.items[i / KINO_COUNT(kinds)], kind, layout, !kino_is_folder(path), &reading,
                                     &file, kind == KINO_ACTION_MANIFEST ? err : &cause) ||
            !file.has_labels)
            continue;
        if (kind == KINO_QUERY_MANIFEST && !kino_table_has(&file.table, KINO_COLUMN_QUERY_ID))
            continue; /* a tool's export passes for any kind */
        const bool names_annotators =
            kino_table_has(&file.table, KINO_COLUMN_KEEP) || kino_table_has(&file.table, KINO_COLUMN_ANNOTATOR);
        if (kind == KINO_SUMMARY_MANIFEST && !names_annotators)
            continue;
        *guess = (kino_manifest_guess){kind, .has_classes = kino_table_has(&file.table, KINO_COLUMN_LABEL)};
        return true;
    }
    return false;
}

static bool inspect_manifest(kino_inspection *report, kino_manifest_kind kind)
{
    static const char *const contents[] = {[KINO_ACTION_MANIFEST] = "actions",
                                           [KINO_SUMMARY_MANIFEST] = "summaries",
                                           [KINO_QUERY_MANIFEST] = "queries",
                                           [KINO_GROUP_MANIFEST] = "copies"};
    KINO_SCOPED_ARENA(scratch);
    kino_add_fact(report, "kind", "annotations");
    kino_add_fact(report, "manifest_of", contents[kind]);
    kino_annotations all;
    kino_error fault;
    if (kino_read_manifest(report->path, kind, &report->config->layout, &scratch, &all, &fault))
        add_census(report, &all);
    else
        kino_add_problem(report, KINO_ERROR, "refused", "%s", fault.message);
    return true;
}

static bool inspect_predictions(kino_inspection *report, const char *benchmark, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_add_fact(report, "kind", "predictions");
    kino_scoring job = kino_new_scoring(kino_find_benchmark(benchmark, err), false, &scratch);
    job.pred = report->path;
    kino_annotations predictions = {&scratch, .path = report->path};
    if (!job.benchmark->read_predictions(&job, &(kino_annotations){.arena = &scratch}, &predictions, err))
        return false;
    add_census(report, &predictions);
    kino_add_problem(report, KINO_WARNING, "not checked", "%s: only `kino score` can hold it against a truth",
                     report->path);
    return true;
}

static bool keep_row(const kino_json *row, void *all, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video video;
    kino_query query;
    return kino_read_query_row(row, &scratch, &video, &query, err) &&
           (kino_keep_query(all, &video, &query, err) || kino_fail_at_row(row, err));
}

bool kino_inspect_queries(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_annotations all = {&scratch, .path = report->path};
    kino_scoring job = kino_new_scoring(kino_find_benchmark("charades", err), false, &scratch);
    KINO_PUSH(&scratch, &job.truth, report->path);
    const bool is_read = kino_has_extension(report->path, ".txt")
                             ? job.benchmark->read_truth(&job, &all, err)
                             : kino_walk_query_rows(report->path, keep_row, &all, err);
    return is_read && add_benchmark_file(report, &all);
}

static bool inspect_actions(kino_inspection *report, bool is_table, int needs, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_annotations all;
    return kino_read_action_file(report->path, is_table, needs, &scratch, &all, err) &&
           add_benchmark_file(report, &all);
}

/* A file that is sound in its format, but that no reader takes, may well be something else. `cause` is the refusal. */
static bool inspect_other(kino_inspection *report, kino_error *cause)
{
    KINO_SCOPED_ARENA(scratch);
    const char *path = report->path;
    kino_error fault;
    kino_table table;
    kino_json_rows rows;
    kino_json json;
    if (kino_has_any_extension(path, ".csv .tsv")) {
        if (!kino_table_read_all(path, &scratch, &table, &fault) || !table.columns)
            return false;
        kino_add_fact(report, "kind", "other rows");
        kino_add_figure(report, "columns", table.columns);
    } else if (kino_pickle_or_json_read(path, &scratch, &json, &fault)) {
        if (kino_holds_copies(json.root))
            return kino_inspect_copies(report, cause);
        kino_strings keys = {0};
        for (const cJSON *member = json.root->child; member && member->string; member = member->next)
            KINO_PUSH(&scratch, &keys, member->string);
        kino_add_fact(report, "kind",
                      kino_has_any_extension(path, KINO_PICKLE_EXTENSIONS) ? "other pickle" : "other JSON");
        kino_add_figure(report, "entries", cJSON_GetArraySize(json.root));
        kino_add_examples(report, "first_keys", keys);
    } else if (!kino_has_any_extension(path, KINO_PICKLE_EXTENSIONS) &&
               kino_json_read_lines(path, &scratch, &rows, &(kino_error){0}) && rows.count) {
        kino_add_fact(report, "kind", "other rows");
        kino_add_figure(report, "rows", (double)rows.count);
    } else {
        *cause = kino_has_any_extension(path, ".jsonl .ndjson") ? *cause : fault;
        return false;
    }
    kino_add_problem(report, KINO_WARNING, "not checked", "%s", cause->message);
    return true;
}

static bool inspect_rows(kino_inspection *report, kino_error *err)
{
    kino_manifest_guess guess;
    return kino_guess_manifest(report->path, &report->config->layout, &guess, err)
               ? inspect_manifest(report, guess.kind)
               : inspect_other(report, err);
}

/* THUMOS'14's tables count frames, and predictions have scores. Any other may be a manifest. */
bool kino_inspect_table(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    enum { VIDEO, SPLIT, SCORE, FRAMES, SECONDS };
    const kino_column columns[] = {[VIDEO] = KINO_VIDEO_COLUMN,
                                   [SPLIT] = {"split", true},
                                   [SCORE] = {"score", true},
                                   [FRAMES] = {"startFrame|f-init", true},
                                   [SECONDS] = {"start|t-init|t-start", true},
                                   {0}};
    kino_table table;
    if (kino_has_layout(&report->config->layout) ||
        !kino_table_read(report->path, columns, KINO_HEADER_REQUIRED, &scratch, &table, err) ||
        kino_table_has(&table, SPLIT))
        return inspect_rows(report, err);
    const bool has_frames = kino_table_has(&table, FRAMES), has_seconds = kino_table_has(&table, SECONDS);
    if (kino_table_has(&table, SCORE) && (has_frames || has_seconds))
        return inspect_predictions(report, has_seconds ? "activitynet-proposals" : "thumos-proposals", err);
    return has_frames ? inspect_actions(report, true, KINO_NEEDS_FRAMES, err) : inspect_rows(report, err);
}

/* The keys near its start tell the file's layout. */
bool kino_inspect_json(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *text = kino_start_of(report->path, &scratch);
    const bool is_object = text[strspn(text, " \t\r\n")] == '{' && kino_has_extension(report->path, ".json");
    if (kino_is_ego4d_file(report->path) || strstr(text, "\"relevant_windows\""))
        return kino_inspect_queries(report, err);
    if (strstr(text, "\"pred_relevant_windows\"") || strstr(text, "\"pred_saliency_scores\""))
        return inspect_predictions(report, "moments", err);
    if (strstr(text, "\"qid\"") && strstr(text, "\"vid\"") && !strstr(text, "\"start\""))
        return kino_inspect_queries(report, err);
    if (is_object && strstr(text, "\"results\"") && !strstr(text, "\"database\"") && strstr(text, "\"segment\""))
        return inspect_predictions(report, "activitynet-proposals", err);
    if (is_object && strstr(text, "\"annotations\"") && (strstr(text, "\"segment\"") || strstr(text, "\"database\"")))
        return inspect_actions(report, false, KINO_NEEDS_SECONDS, err);
    return inspect_rows(report, err);
}

bool kino_inspect_pickle(kino_inspection *report, kino_error *err)
{
    kino_set_error(err, KINO_STATUS_FAILED, "%s: holds neither features nor annotations to train on", report->path);
    return inspect_other(report, err);
}
