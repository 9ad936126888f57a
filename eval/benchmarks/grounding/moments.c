/* Moment retrieval on QVHighlights, Charades-STA, TACoS, Ego4D-NLQ and a user's own queries, and QVHighlights'
 * highlight detection. */
#include "eval/metrics/moments.h"

#include "base/files.h"
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/grounding/queries.h"
#include "eval/coverage.h"
#include "eval/showcase.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of QVHighlights' marks. Its videos last 150 s. */
enum { CLIP_SECONDS = 2, ANNOTATORS = 3, LONGEST_SECONDS = 7200 };

typedef struct {
    double round, nms;
} settings;

#define OPTION(field, ...) KINO_OPTION(settings, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(round, .preset = "0", .range = "[0, inf)", .help = "first round the windows to multiples of this; 0 is off"),
    OPTION(nms, .preset = "0", .range = "[0, 1]",
           .help = "then drop windows with a higher IoU to a better one; 0 is off"),
    {0},
};

typedef struct {
    kino_grounding_traits traits;
    const char *main; /* the metrics that the papers print, each between spaces */
    bool writes_saliency, scores_saliency;
} variant;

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
    kino_role split = KINO_TEST;
    if (job->subset && !kino_split_called(job->subset, &split, err))
        return kino_fail_at(err, "--subset");
    if (!kino_read_manifest(path, KINO_QUERY_MANIFEST, &job->data, &scratch, &all, err))
        return false;
    for (const kino_query *query = all.queries.items; query < all.queries.items + all.queries.count; query++) {
        const kino_video *video = &all.videos.items[query->video];
        if (video->split == split && query->annotated && !kino_keep_query(truth, video, query, err))
            return kino_fail_at(err, "%s", path);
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
    if (has_columns || (!is_json && kino_has_any_extension(path, ".csv .tsv")))
        return read_manifest(job, path, truth, err);
    if (job->subset)
        return kino_fail_usage(err, "--subset: %s is no manifest, and so has no splits", path);
    return is_json || !alone ? kino_json_visit_lines(path, file.data, read_true_row, truth, err)
                             : read_sentences(path, file.data, truth, err);
}

static bool read_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    const variant *benchmark = job->benchmark->variant;
    kino_strings files;
    truth->official = benchmark->traits.official;
    if (!kino_gather_truth(job, ".jsonl .json .txt", &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!read_true_file(job, files.items[i], files.count == 1, truth, err))
            return false;
    return true;
}

/* All of a file's predictions have the same parts. One that is `annotated` has a list of windows, though it be empty.
 */
static bool has_windows(const kino_annotations *predictions)
{
    return predictions->queries.count && predictions->queries.items->annotated;
}

static bool has_saliency(const kino_annotations *predictions)
{
    return predictions->queries.count && predictions->queries.items->labels.curve.annotators;
}

typedef struct {
    const variant *benchmark;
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

static bool read_predicted_row(const kino_json *row, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const reader *in = context;
    const kino_query_index *index = in->truth->detail;
    const char *windows = "pred_relevant_windows", *saliency = "pred_saliency_scores";
    const bool salient = in->benchmark->scores_saliency && kino_json_find(row->root, saliency);
    kino_video video = {.id = ""};
    kino_query query = {.annotated = !salient || kino_json_find(row->root, windows)};
    kino_numbers scores = {0};
    if ((query.annotated && !kino_read_windows(row, windows, 3, &scratch, &query.labels.segments, err)) ||
        (salient && !kino_json_numbers(row, row->root, saliency, &scratch, &scores, err)) ||
        (kino_json_find(row->root, "vid") && !kino_json_id(row, row->root, "vid", &scratch, &video.id, err)) ||
        !kino_json_id(row, row->root, "qid", &scratch, &query.id, err))
        return false;
    query.labels.curve = (kino_curve){scores.items, (int)scores.count, .annotators = salient};

    const bool windows_differ = query.annotated != has_windows(in->predictions);
    if (in->predictions->queries.count && (windows_differ || salient != has_saliency(in->predictions)))
        return kino_json_fail(row, row->root, err, "%s is in some rows but not in all; write [] for none",
                              windows_differ ? windows : saliency);
    if (index && index->numbered && !take_number(in->truth, video.id, &query, err))
        return kino_fail_at_row(row, err);
    const kino_query *asked = kino_find_query(in->truth, query.id);
    if (asked && !asked->text) /* for the caption of a report */
        query.text = cJSON_GetStringValue(kino_json_find(row->root, "query"));
    return kino_keep_query(in->predictions, &video, &query, err) || kino_fail_at_row(row, err);
}

static bool read_predictions(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                             kino_error *err)
{
    kino_reserve_queries(predictions, truth->videos.count, truth->queries.count);
    return kino_walk_predictions(job, read_predicted_row, &(reader){job->benchmark->variant, truth, predictions}, err);
}

static void put_prediction(const kino_scoring *job, const kino_video *video, const kino_query *query, cJSON *row)
{
    const variant *benchmark = job->benchmark->variant;
    const kino_curve *saliency = &query->labels.curve;
    kino_put_query_ids(video, query, row);
    kino_put_windows(&query->labels.segments, "pred_relevant_windows", 3, row);
    if (benchmark->writes_saliency && saliency->annotators)
        kino_json_add_numbers(row, "pred_saliency_scores", saliency->values, saliency->steps);
}

static bool write_predictions(const kino_scoring *job, const kino_annotations *truth,
                              const kino_annotations *predictions, const char *folder, kino_error *err)
{
    return kino_write_queries(job, truth, predictions, put_prediction, folder, err);
}

static const kino_thresholds recall_thresholds = {
    14, {0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95}};
static const kino_thresholds ap_thresholds = {10, {0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95}};

/* True windows of a length in (above, up_to] seconds. */
typedef struct {
    const char *name, *suffix;
    double above, up_to;
} length_range;

static const length_range ranges[] = {{"full", "", -INFINITY, INFINITY},
                                      {"short", "-short", 0, 10},
                                      {"middle", "-middle", 10, 30},
                                      {"long", "-long", 30, INFINITY}};

/* A unit of the result. A missing prediction is an empty one. */
typedef struct {
    const kino_video *video;
    const kino_query *truth;
    const char *sentence; /* or NULL */
    kino_labels predicted;
} pair;

typedef struct {
    const kino_scoring *job;
    kino_result *result;
    KINO_LIST(pair) pairs;
    kino_arena *scratch;
} scorer;

static kino_segments as_settings_say(const scorer *s, kino_segments windows)
{
    const settings *set = s->job->settings;
    if (set->round == 0 && set->nms == 0)
        return windows;
    KINO_SCOPED_ARENA(scratch);
    windows.items = kino_copy(&scratch, windows.items, windows.count, sizeof *windows.items);
    if (set->round > 0)
        kino_snap_moments(&windows, set->round);
    if (set->nms > 0)
        windows = kino_suppress_moments(&windows, set->nms, KINO_SCORED_MOMENTS, &scratch);
    windows.items = kino_copy(s->scratch, windows.items, windows.count, sizeof *windows.items);
    return windows;
}

static void pair_up(scorer *s, const kino_annotations *truth, const kino_annotations *predictions)
{
    const kino_scoring *job = s->job;
    const kino_query **found = kino_match_queries(truth, predictions, s->result, s->scratch);
    s->pairs.items = KINO_NEW(s->scratch, pair, truth->queries.count);
    s->pairs.capacity = truth->queries.count;
    kino_tally astray = {0};
    long reversed = 0;
    for (size_t q = 0; q < truth->queries.count; q++) {
        const kino_query *asked = &truth->queries.items[q];
        pair both = {&truth->videos.items[asked->video], asked, .sentence = asked->text};
        if (found[q]) {
            const char *video = predictions->videos.items[found[q]->video].id;
            if (*video && strcmp(video, both.video->id) != 0)
                kino_tally_add(s->result, &astray, asked->id);
            both.sentence = asked->text ? asked->text : found[q]->text;
            both.predicted = found[q]->labels;
        }
        const kino_unit unit = {kino_copy_text(job->arena, asked->id, strlen(asked->id)),
                                .cluster = kino_copy_text(job->arena, both.video->id, strlen(both.video->id))};
        if (kino_cover(s->result, unit,
                       kino_presence_of(kino_is_skipped(job, unit.cluster, NULL), found[q], job->published)) < 0)
            continue;
        for (size_t w = 0; w < both.predicted.segments.count; w++)
            reversed += kino_length(&both.predicted.segments.items[w]) < 0;
        both.predicted.segments = as_settings_say(s, both.predicted.segments);
        KINO_PUSH(s->scratch, &s->pairs, both);
    }
    if (astray.count)
        kino_add_note(
            s->result,
            "Predictions with another vid than the truth has for their qid: %ld, such as %s. Is this the right truth?",
            astray.count, astray.first[0]);
    if (reversed)
        kino_add_note(s->result, "Windows that end before they start: %ld. A window is [start, end, score].", reversed);
}

static void add_metric(const scorer *s, const char *name, const double *of_unit)
{
    const variant *benchmark = s->job->benchmark->variant;
    const bool minor = !strstr(benchmark->main, kino_format(s->job->arena, " %s ", name));
    kino_add_metric(s->result, (kino_metric){name, .minor = minor, .of_unit = of_unit});
}

/* Adds a metric of a range, and to the table of classes that of each range under the plain name. */
static void add_range_metric(const scorer *s, const char *name, const length_range *range, const double *of_unit)
{
    kino_result *result = s->result;
    add_metric(s, kino_format(result->arena, "%s%s", name, range->suffix), of_unit);
    KINO_PUSH(result->arena, &result->classes,
              (kino_figure){range->name, name, result->metrics.items[result->metrics.count - 1].value});
}

/* Each query's true windows in the range; NULL if no query has one. */
static kino_segments *windows_within(const scorer *s, const length_range *range, kino_arena *arena)
{
    kino_segments *within = KINO_NEW(arena, kino_segments, s->pairs.count);
    bool any = false;
    for (size_t q = 0; q < s->pairs.count; q++) {
        const kino_segments *all = &s->pairs.items[q].truth->labels.segments;
        for (size_t w = 0; w < all->count; w++)
            if (kino_length(&all->items[w]) > range->above && kino_length(&all->items[w]) <= range->up_to)
                KINO_PUSH(arena, &within[q], all->items[w]);
        any |= within[q].count > 0;
    }
    return any ? within : NULL;
}

static void add_recall(const scorer *s, const length_range *range, const kino_segments *truth, int top)
{
    double *ious = kino_unit_values(s->result);
    for (size_t q = 0; truth && q < s->pairs.count; q++)
        if (truth[q].count)
            ious[q] = kino_best_moment_iou(&s->pairs.items[q].predicted.segments, top, &truth[q]);
    for (int t = 0; t < recall_thresholds.count; t++) {
        double *hits = kino_unit_values(s->result);
        for (size_t q = 0; q < s->pairs.count; q++)
            if (!isnan(ious[q]))
                hits[q] = 100 * (ious[q] >= recall_thresholds.at[t]);
        add_range_metric(s, kino_format(s->job->arena, "R%d@%g", top, recall_thresholds.at[t]), range, hits);
    }
    for (size_t q = 0; q < s->pairs.count; q++)
        ious[q] *= 100;
    if (top == 1)
        add_range_metric(s, "mIoU", range, ious);
}

static void add_precision(const scorer *s, const length_range *range, const kino_segments *truth)
{
    double *at[KINO_MAX_THRESHOLDS], *mean = kino_unit_values(s->result);
    for (int t = 0; t < ap_thresholds.count; t++)
        at[t] = kino_unit_values(s->result);
    for (size_t q = 0; truth && q < s->pairs.count; q++) {
        if (!truth[q].count)
            continue;
        double ap[KINO_MAX_THRESHOLDS], sum = 0;
        kino_moment_ap(&s->pairs.items[q].predicted.segments, &truth[q], &ap_thresholds, s->job->published, ap);
        for (int t = 0; t < ap_thresholds.count; t++) {
            at[t][q] = 100 * ap[t];
            sum += at[t][q];
        }
        mean[q] = sum / ap_thresholds.count;
    }
    for (int t = 0; t < ap_thresholds.count; t++)
        add_range_metric(s, kino_format(s->job->arena, "mAP@%g", ap_thresholds.at[t]), range, at[t]);
    add_range_metric(s, "mAP", range, mean);
}

static void add_range(const scorer *s, const length_range *range)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_segments *truth = windows_within(s, range, &scratch);
    if (!truth && s->job->published) {
        truth = windows_within(s, &ranges[0], &scratch);
        kino_add_note(s->result, "No true window is %s, so that range repeats the full figures, as in showlab's tool.",
                      range->name);
    }
    add_recall(s, range, truth, 1);
    add_recall(s, range, truth, 5);
    add_precision(s, range, truth);
}

static bool check_marks(const kino_annotations *truth, const pair *both, kino_error *err)
{
    const kino_curve *marks = &both->truth->labels.curve;
    const double duration = both->video->duration;
    if (duration == 0 || duration > LONGEST_SECONDS || (marks->steps && marks->annotators != ANNOTATORS))
        return kino_fail(err,
                         "%s: qid %s: highlights need a duration of up to %d s, and saliency_scores of %d annotators",
                         truth->path, both->truth->id, LONGEST_SECONDS, ANNOTATORS);
    return marks->steps <= duration / CLIP_SECONDS ||
           kino_fail(err, "%s: qid %s: clip %d is not among those of a video of %g s", truth->path, both->truth->id,
                     marks->steps - 1, duration);
}

/* Every clip of the video; one that is not rated has marks of 0. */
static kino_curve marks_of(const pair *both, kino_arena *arena)
{
    const kino_curve *rated = &both->truth->labels.curve;
    const int clips = (int)(both->video->duration / CLIP_SECONDS);
    double *marks = kino_alloc(arena, clips, ANNOTATORS * sizeof *marks);
    for (int i = 0; i < rated->steps * ANNOTATORS; i++)
        marks[i] = isnan(rated->values[i]) ? 0 : rated->values[i];
    return (kino_curve){marks, clips, ANNOTATORS};
}

static bool add_highlights(const scorer *s, const kino_annotations *truth, kino_error *err)
{
    static const char *const suffixes[KINO_HIGHLIGHT_LEVELS] = {"-Fair", "-Good", ""};
    kino_saliency_figures *figures = KINO_NEW(s->scratch, kino_saliency_figures, s->pairs.count);
    bool has_marks = !s->pairs.count; /* a query may have none */
    for (size_t q = 0; q < s->pairs.count; q++) {
        KINO_SCOPED_ARENA(scratch);
        const pair *both = &s->pairs.items[q];
        if (!check_marks(truth, both, err))
            return false;
        const kino_curve marks = marks_of(both, &scratch);
        figures[q] = kino_score_saliency(&marks, both->predicted.curve.values, both->predicted.curve.steps);
        has_marks |= both->truth->labels.curve.steps > 0;
    }
    if (!has_marks)
        return kino_fail(err, "%s: has no saliency_scores to score highlights against", truth->path);
    for (int level = 0; level < KINO_HIGHLIGHT_LEVELS; level++) {
        double *ap = kino_unit_values(s->result), *hit = kino_unit_values(s->result);
        for (size_t q = 0; q < s->pairs.count; q++) {
            ap[q] = 100 * figures[q].ap[level];
            hit[q] = 100 * figures[q].hit[level];
        }
        add_metric(s, kino_format(s->job->arena, "HL-mAP%s", suffixes[level]), ap);
        add_metric(s, kino_format(s->job->arena, "Hit1%s", suffixes[level]), hit);
    }
    return true;
}

static void show_query(const void *data, int unit, kino_showcase *showcase)
{
    KINO_SCOPED_ARENA(scratch);
    const scorer *s = data;
    const variant *benchmark = s->job->benchmark->variant;
    const pair *both = &s->pairs.items[unit];
    const kino_segments *windows = &both->predicted.segments;
    const kino_curve *saliency = &both->predicted.curve;
    const char *video = s->result->units.items[unit].cluster;
    showcase->caption = both->sentence ? kino_format(showcase->arena, "%s: %s", video, both->sentence) : video;
    showcase->axis = "seconds";
    showcase->length = both->video->duration;
    kino_show_segments(showcase, "truth", KINO_TRUE_TRACK, &both->truth->labels.segments);
    if (windows->count) /* the first counts as the best, whatever its score */
        kino_show_segments(showcase, "first window", KINO_PREDICTED_TRACK, &(kino_segments){windows->items, 1, 1});
    if (windows->count > 1)
        kino_show_segments(showcase, "next ones", KINO_PREDICTED_TRACK,
                           &(kino_segments){windows->items + 1, .count = KINO_MIN(windows->count - 1, 4)});
    if (benchmark->scores_saliency && saliency->steps) {
        const kino_curve marks = marks_of(both, &scratch);
        kino_show_marks(showcase, &marks, CLIP_SECONDS);
        kino_show_curve(showcase, "saliency", KINO_PREDICTED_TRACK, saliency->values, saliency->steps, CLIP_SECONDS);
    }
}

static bool score(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                  kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const variant *benchmark = job->benchmark->variant;
    const kino_query_index *index = truth->detail;
    scorer s = {job, result, .scratch = &scratch};
    for (size_t q = 0; q < truth->queries.count; q++)
        if (!truth->queries.items[q].labels.segments.count)
            return kino_fail(err, "%s: qid %s: has no relevant_windows", truth->path, truth->queries.items[q].id);
    pair_up(&s, truth, predictions);
    for (size_t r = 0; has_windows(predictions) && r < KINO_COUNT(ranges); r++)
        if (!job->only || !kino_find_metric(result, job->only))
            add_range(&s, &ranges[r]);
    if (benchmark->scores_saliency && has_saliency(predictions) && !add_highlights(&s, truth, err))
        return false;
    kino_add_showcases(result, has_windows(predictions) ? "mIoU" : "HL-mAP", show_query, &s);
    if (index && index->numbered)
        kino_add_note(
            result,
            "This truth has no durations. Most papers use JSON lines whose windows are cut at the video's end.");
    return true;
}

#define MOMENTS                                                                                          \
    .units = "queries", .options = options, .settings_size = sizeof(settings), .read_truth = read_truth, \
    .read_predictions = read_predictions, .write_predictions = write_predictions, .score = score
#define TRUTH "JSON lines with qid, vid and relevant_windows"
#define PRED "JSON lines with qid and pred_relevant_windows [[start, end, score], ...], best first"

const kino_benchmark kino_qvhighlights = {
    .name = "qvhighlights",
    .figures = "R1, R5, mIoU and mAP of moments; HL-mAP and Hit1 of highlights",
    .truth = TRUTH ", and for highlights duration, relevant_clip_ids and saliency_scores",
    .pred = PRED "; pred_saliency_scores for highlights",
    .variant = &(const variant){{.has_windows = true, .official = true, .clips = 75},
                                " R1@0.5 R1@0.7 mIoU mAP@0.5 mAP@0.75 mAP mAP-short mAP-middle mAP-long HL-mAP Hit1 ",
                                .writes_saliency = true,
                                .scores_saliency = true},
    MOMENTS,
};

#define WINDOWS_ALONE .figures = "R1, R5, mIoU and mAP of moments", .pred = PRED, MOMENTS
#define MAIN_METRICS " R1@0.3 R1@0.5 R1@0.7 mIoU R5@0.3 R5@0.5 R5@0.7 mAP "

static const variant official = {{.has_windows = true, .official = true}, .main = MAIN_METRICS};

const kino_benchmark kino_charades = {"charades", .truth = TRUTH ", or charades_sta_test.txt", .variant = &official,
                                      WINDOWS_ALONE};
const kino_benchmark kino_tacos = {"tacos", .truth = TRUTH, .variant = &official, WINDOWS_ALONE};
const kino_benchmark kino_nlq = {"nlq", .truth = TRUTH, .variant = &official, WINDOWS_ALONE};

const kino_benchmark kino_own_moments = {
    .name = "moments",
    .truth = "your manifest of queries, or " TRUTH,
    .subset = "the manifest's split; test by default",
    .variant = &(const variant){{.has_windows = true}, MAIN_METRICS, .writes_saliency = true},
    WINDOWS_ALONE,
};
