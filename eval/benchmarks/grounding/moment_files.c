/* The truth and the predictions of the benchmarks of moments: JSON lines, Charades-STA's text, Ego4D's JSON, and a
 * user's manifest. */
#include "base/files.h"
#include "data/manifest_files.h"
#include "eval/benchmarks/grounding/moments.h"
#include "eval/coverage.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool read_true_row(const kino_json *row, void *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video video;
    kino_query query;
    if (!kino_read_query_row(row, &scratch, &video, &query, err))
        return false;
    if (!query.labels.segments.count)
        return kino_json_fail(row, row->root, err, "has no relevant_windows, so there is nothing to find");
    return kino_keep_query(truth, &video, &query, err) || kino_fail_at_row(row, err);
}

/* Charades-STA's lines, such as "3MSZA 24.3 30.4##person turn a light on." */
static bool read_sentences(const char *path, char *text, kino_annotations *truth, kino_error *err)
{
    kino_index_of(truth)->numbered = true;
    for (int number = 1; *text; number++) {
        KINO_SCOPED_ARENA(scratch);
        const char *line = kino_next_line(&text);
        line += strspn(line, " \t");
        if (!*line)
            continue;
        const char *times = line + strcspn(line, " \t");
        char *second, *rest;
        kino_segment window = {.start = strtod(times, &second)};
        window.end = strtod(second, &rest);
        const bool has_times =
            rest > second && strchr(" \t", *second) && isfinite(window.start) && isfinite(window.end);
        if (!has_times || strncmp(rest + strspn(rest, " \t"), "##", 2) != 0)
            return kino_fail(err, "%s: line %d: expected JSON or `video start end##sentence`", path, number);
        const kino_video video = {.id = kino_copy_text(&scratch, line, times - line)};
        const kino_query query = {kino_format(&scratch, "%zu", truth->queries.count), .annotated = true,
                                  .labels.segments = {&window, 1, 1}};
        if (!kino_keep_query(truth, &video, &query, err))
            return false;
    }
    return true;
}

/* The labelled queries of one split. */
static bool read_manifest(const kino_scoring *job, const char *path, kino_annotations *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_annotations all;
    if (!kino_read_true_manifest(job, path, KINO_QUERY_MANIFEST, &scratch, &all, err))
        return false;
    truth->official = false;
    for (const kino_query *query = all.queries.items; query < all.queries.items + all.queries.count; query++) {
        const kino_video *video = &all.videos.items[query->video];
        if (video->role != KINO_TEST || !query->annotated)
            continue;
        if (!kino_keep_query(truth, video, query, err))
            return kino_fail_at(err, "%s", path);
        kino_add_video(truth, video->id)->split = video->split;
    }
    return true;
}

/* Only a file that is `alone` may be Charades-STA's text, which has no ids to tell its queries from those of others. */
static bool read_true_file(const kino_scoring *job, const char *path, bool alone, kino_annotations *truth,
                           kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    if (!kino_read_text(path, &scratch, &file, err))
        return false;
    const bool is_json = strchr("[{", file.data[strspn(file.data, " \t\r\n")]);
    const bool has_columns = is_json && !strstr(file.data, "\"relevant_windows\"") && strstr(file.data, "\"start\"");
    const bool is_table = !is_json && (kino_has_any_extension(path, ".csv .tsv") || !strstr(file.data, "##"));
    if (has_columns || is_table)
        return read_manifest(job, path, truth, err);
    if (job->subset)
        return kino_fail_usage(err, "--subset: %s is no manifest, and so has no splits", path);
    if (!is_json && alone)
        return read_sentences(path, file.data, truth, err);
    return kino_is_ego4d_file(path) ? kino_walk_query_rows(path, read_true_row, truth, err)
                                    : kino_json_visit_lines(path, file.data, read_true_row, truth, err);
}

/* A folder of tables, without JSON lines, is one manifest. */
static bool is_manifest_folder(const char *folder)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings tables = {0};
    return kino_is_folder(folder) && kino_gather_files(folder, ".csv .tsv", &scratch, &tables, &(kino_error){0}) &&
           !kino_gather_files(folder, ".jsonl", &scratch, &tables, &(kino_error){0});
}

bool kino_read_moment_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    const kino_moment_rules *rules = job->benchmark->variant;
    kino_strings files;
    truth->official = rules->traits.official;
    if (job->truth.count == 1 && (kino_has_layout(&job->data) || is_manifest_folder(truth->path)))
        return read_manifest(job, truth->path, truth, err);
    if (!kino_gather_truth(job, ".jsonl .json .txt", &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!read_true_file(job, files.items[i], files.count == 1, truth, err))
            return false;
    return true;
}

typedef struct {
    const kino_moment_rules *rules;
    const kino_annotations *truth;
    kino_annotations *predictions;
} reader;

/* Against numbered truth, both 7 and "test7" name the eighth query. Only its video can bear that out. */
static bool take_number(const kino_annotations *truth, const char *video, kino_query *query, kino_error *err)
{
    const char *number = query->id;
    while (isalpha((unsigned char)*number))
        number++;
    const kino_query *asked = kino_find_query(truth, number);
    if (!asked)
        return true;
    const char *expected = truth->videos.items[asked->video].id;
    if (*video && strcmp(video, expected) != 0)
        return kino_fail(err, "qid %s: the video is %s, but query %s of the truth, counting from 0, is on %s",
                         query->id, video, number, expected);
    query->id = number;
    return true;
}

/* It becomes the timeline of the latest query's video. */
static bool take_clip_length(const kino_json *row, kino_annotations *predictions, kino_error *err)
{
    const kino_query *query = &predictions->queries.items[predictions->queries.count - 1];
    kino_timeline *line = &predictions->videos.items[query->video].timeline;
    double seconds;
    if (!kino_json_number(row, row->root, "clip_seconds", &seconds, err))
        return false;
    if (seconds <= 0 || (line->steps && seconds != line->frames_per_step))
        return kino_json_fail(row, row->root, err,
                              "clip_seconds must be positive, and the same in all rows of a video");
    *line = (kino_timeline){KINO_MAX(query->labels.curve.steps, 1), .frames_per_step = seconds, .fps = 1};
    return true;
}

static bool read_predicted_row(const kino_json *row, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const reader *in = context;
    const kino_query_index *index = in->truth->detail;
    const char *windows = "pred_relevant_windows", *saliency = "pred_saliency_scores";
    const bool has_own_clips = in->rules->windows_are_highlights && kino_json_find(row->root, "clip_seconds");
    const bool salient = (in->rules->traits.mark_seconds > 0 || has_own_clips) && kino_json_find(row->root, saliency);
    kino_video video = {.id = ""};
    kino_query query = {.annotated = !salient || kino_json_find(row->root, windows)};
    kino_numbers scores = {0};
    if ((query.annotated && !kino_read_windows(row, windows, 3, &scratch, &query.labels.segments, err)) ||
        (salient && !kino_json_numbers(row, row->root, saliency, &scratch, &scores, err)) ||
        (kino_json_find(row->root, "vid") && !kino_json_id(row, row->root, "vid", &scratch, &video.id, err)) ||
        !kino_json_id(row, row->root, "qid", &scratch, &query.id, err))
        return false;
    query.labels.curve = (kino_curve){scores.items, (int)scores.count, .annotators = salient};

    const bool windows_differ = query.annotated != kino_predicts_windows(in->predictions);
    if (in->predictions->queries.count && (windows_differ || salient != kino_predicts_saliency(in->predictions)))
        return kino_json_fail(row, row->root, err, "%s is in some rows but not in all; write [] for none",
                              windows_differ ? windows : saliency);
    if (index && index->numbered && !take_number(in->truth, video.id, &query, err))
        return kino_fail_at_row(row, err);
    if (!*video.id && index && kino_names_find(&index->shared, query.id) >= 0)
        return kino_json_fail(row, row->root, err, "the truth has qid %s on several videos, so the row needs a vid",
                              query.id);
    const kino_query *asked = kino_find_query(in->truth, query.id);
    if (asked && !asked->text) /* for the caption of a report */
        query.text = cJSON_GetStringValue(kino_json_find(row->root, "query"));
    if (!kino_keep_query(in->predictions, &video, &query, err))
        return kino_fail_at_row(row, err);
    return !has_own_clips || take_clip_length(row, in->predictions, err);
}

bool kino_read_moment_predictions(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                                  kino_error *err)
{
    kino_reserve_queries(predictions, truth->videos.count, truth->queries.count);
    return kino_walk_predictions(job, read_predicted_row, &(reader){job->benchmark->variant, truth, predictions}, err);
}

static void put_prediction(const kino_scoring *job, const kino_video *video, const kino_query *query, cJSON *row)
{
    const kino_moment_rules *rules = job->benchmark->variant;
    KINO_SCOPED_ARENA(scratch);
    const kino_curve saliency = kino_saliency_of_clips(rules, video, query->labels.curve, &scratch);
    kino_put_query_ids(video, query, row);
    kino_put_windows(&query->labels.segments, "pred_relevant_windows", 3, row);
    if (rules->writes_saliency && saliency.annotators)
        kino_json_add_numbers(row, "pred_saliency_scores", saliency.values, saliency.steps);
    if (rules->windows_are_highlights && saliency.annotators && video->timeline.steps)
        cJSON_AddNumberToObject(row, "clip_seconds", video->timeline.frames_per_step / video->timeline.fps);
}

bool kino_write_moment_predictions(const kino_scoring *job, const kino_annotations *truth,
                                   const kino_annotations *predictions, const char *folder, kino_error *err)
{
    const kino_moment_rules *rules = job->benchmark->variant;
    return kino_write_queries(job, truth, predictions, put_prediction, folder, err) &&
           (!rules->is_ego4d || kino_write_ego4d_results(predictions, folder, err));
}
