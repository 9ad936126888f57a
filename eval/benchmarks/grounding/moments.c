/* Moment retrieval on QVHighlights, Charades-STA, TACoS and Ego4D-NLQ, and QVHighlights' highlight detection. */
#include "eval/metrics/moments.h"

#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/grounding/moment_files.h"
#include "eval/coverage.h"
#include "eval/showcase.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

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
    bool highlights;
    const char *main; /* the metrics that the papers print, each between spaces */
} task;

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
    const kino_moment_query *truth;
    kino_moment_query predicted;
} pair;

typedef struct {
    const kino_scoring *job;
    kino_result *result;
    KINO_LIST(pair) pairs;
} scorer;

/* Each true query's prediction, or NULL. Against numbered truth, both 7 and "test7" name the eighth query. */
static bool find_predictions(const scorer *s, const kino_moment_queries *truth, const kino_moment_queries *predictions,
                             const kino_moment_query **found, kino_error *err)
{
    kino_tally astray = {0};
    for (size_t p = 0; p < predictions->queries.count; p++) {
        const char *id = predictions->ids.list.items[p], *key = id, *video = predictions->queries.items[p].video;
        while (truth->numbered && isalpha((unsigned char)*key))
            key++;
        const int q = kino_names_find(&truth->ids, key);
        if (q < 0 || found[q]) {
            kino_tally_add(s->result, &s->result->coverage.unknown, id);
            continue;
        }
        found[q] = &predictions->queries.items[p];
        if (!video || strcmp(video, truth->queries.items[q].video) == 0)
            continue;
        if (truth->numbered)
            return kino_fail(err, "%s: qid %s: the video is %s, but query %s of the truth, counting from 0, is on %s",
                             s->job->pred, id, video, key, truth->queries.items[q].video);
        kino_tally_add(s->result, &astray, id);
    }
    if (astray.count)
        kino_add_note(
            s->result,
            "Predictions with another vid than the truth has for their qid: %ld, such as %s. Is this the right truth?",
            astray.count, astray.first[0]);
    return true;
}

static bool pair_up(scorer *s, const kino_moment_queries *truth, const kino_moment_queries *predictions,
                    kino_error *err)
{
    const kino_scoring *job = s->job;
    const settings *set = job->settings;
    const kino_moment_query **found = KINO_NEW(job->arena, const kino_moment_query *, truth->queries.count);
    if (!find_predictions(s, truth, predictions, found, err))
        return false;
    long reversed = 0;
    for (size_t q = 0; q < truth->queries.count; q++) {
        pair both = {&truth->queries.items[q], found[q] ? *found[q] : (kino_moment_query){0}};
        const kino_unit unit = {truth->ids.list.items[q], .cluster = both.truth->video};
        if (kino_cover(s->result, unit,
                       kino_presence_of(kino_is_skipped(job, unit.cluster, NULL), found[q], job->published)) < 0)
            continue;
        kino_segments *windows = &both.predicted.windows;
        for (size_t w = 0; w < windows->count; w++)
            reversed += kino_length(&windows->items[w]) < 0;
        if (set->round > 0)
            kino_snap_moments(windows, set->round);
        if (set->nms > 0)
            *windows = kino_suppress_moments(windows, set->nms, KINO_SCORED_MOMENTS, job->arena);
        KINO_PUSH(job->arena, &s->pairs, both);
    }
    if (reversed)
        kino_add_note(s->result, "Windows that end before they start: %ld. A window is [start, end, score].", reversed);
    return true;
}

static void add_metric(const scorer *s, const char *name, const double *of_unit)
{
    const task *benchmark = s->job->benchmark->variant;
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
        const kino_segments *all = &s->pairs.items[q].truth->windows;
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
            ious[q] = kino_best_moment_iou(&s->pairs.items[q].predicted.windows, top, &truth[q]);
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
        kino_moment_ap(&s->pairs.items[q].predicted.windows, &truth[q], &ap_thresholds, s->job->published, ap);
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
        kino_add_note(s->result, "No true window is %s, so that range repeats the full figures, as in UniVTG's tool.",
                      range->name);
    }
    add_recall(s, range, truth, 1);
    add_recall(s, range, truth, 5);
    add_precision(s, range, truth);
}

static void add_highlights(const scorer *s)
{
    static const char *const suffixes[KINO_HIGHLIGHT_LEVELS] = {"-Fair", "-Good", ""};
    kino_saliency_figures *figures = KINO_NEW(s->job->arena, kino_saliency_figures, s->pairs.count);
    for (size_t q = 0; q < s->pairs.count; q++) {
        const pair *both = &s->pairs.items[q];
        figures[q] = kino_score_saliency(&both->truth->marks, both->predicted.saliency.items,
                                         (int)both->predicted.saliency.count);
    }
    for (int level = 0; level < KINO_HIGHLIGHT_LEVELS; level++) {
        double *ap = kino_unit_values(s->result), *hit = kino_unit_values(s->result);
        for (size_t q = 0; q < s->pairs.count; q++) {
            ap[q] = 100 * figures[q].ap[level];
            hit[q] = 100 * figures[q].hit[level];
        }
        add_metric(s, kino_format(s->job->arena, "HL-mAP%s", suffixes[level]), ap);
        add_metric(s, kino_format(s->job->arena, "Hit1%s", suffixes[level]), hit);
    }
}

static void show_query(const void *data, int unit, kino_showcase *showcase)
{
    const pair *both = &((const scorer *)data)->pairs.items[unit];
    const kino_moment_query *truth = both->truth, *predicted = &both->predicted;
    const char *sentence = truth->sentence ? truth->sentence : predicted->sentence;
    showcase->caption = sentence ? kino_format(showcase->arena, "%s: %s", truth->video, sentence) : truth->video;
    showcase->axis = "seconds";
    showcase->length = truth->duration;
    kino_show_segments(showcase, "truth", KINO_TRUE_TRACK, &truth->windows);
    if (predicted->windows.count) /* the first counts as the best, whatever its score */
        kino_show_segments(showcase, "first window", KINO_PREDICTED_TRACK,
                           &(kino_segments){predicted->windows.items, 1, 1});
    if (predicted->windows.count > 1)
        kino_show_segments(
            showcase, "next ones", KINO_PREDICTED_TRACK,
            &(kino_segments){predicted->windows.items + 1, .count = KINO_MIN(predicted->windows.count - 1, 4)});
    if (predicted->saliency.count) {
        kino_show_marks(showcase, &truth->marks, KINO_CLIP_SECONDS);
        kino_show_curve(showcase, "saliency", KINO_PREDICTED_TRACK, predicted->saliency.items,
                        predicted->saliency.count, KINO_CLIP_SECONDS);
    }
}

static bool score_moments(const kino_scoring *job, kino_result *result, kino_error *err)
{
    const task *benchmark = job->benchmark->variant;
    kino_moment_queries truth, predictions;
    scorer s = {.job = job, .result = result};
    if (!kino_read_moment_predictions(job, benchmark->highlights, &predictions, err) ||
        !kino_read_moment_truth(job, predictions.has_saliency, &truth, err) || !pair_up(&s, &truth, &predictions, err))
        return false;
    for (size_t r = 0; predictions.has_windows && r < KINO_COUNT(ranges); r++)
        add_range(&s, &ranges[r]);
    if (predictions.has_saliency)
        add_highlights(&s);
    kino_add_showcases(result, predictions.has_windows ? "mIoU" : "HL-mAP", show_query, &s);
    if (truth.numbered)
        kino_add_note(
            result,
            "This truth has no durations. Most papers use JSON lines whose windows are cut at the video's end.");
    return true;
}

#define MOMENTS .units = "queries", .options = options, .settings_size = sizeof(settings), .score_files = score_moments
#define TRUTH "JSON lines with qid, vid and relevant_windows"
#define PRED "JSON lines with qid and pred_relevant_windows [[start, end, score], ...], best first"

static const task windows_alone = {.main = " R1@0.3 R1@0.5 R1@0.7 mIoU R5@0.3 R5@0.5 R5@0.7 mAP "};
static const task with_highlights = {
    true, " R1@0.5 R1@0.7 mIoU mAP@0.5 mAP@0.75 mAP mAP-short mAP-middle mAP-long HL-mAP Hit1 "};

const kino_benchmark kino_qvhighlights = {
    .name = "qvhighlights",
    .figures = "R1, R5, mIoU and mAP of moments; HL-mAP and Hit1 of highlights",
    .truth = TRUTH ", and for highlights duration, relevant_clip_ids and saliency_scores",
    .pred = PRED "; pred_saliency_scores for highlights",
    .variant = &with_highlights,
    MOMENTS,
};

#define WINDOWS_ALONE .figures = "R1, R5, mIoU and mAP of moments", .pred = PRED, .variant = &windows_alone, MOMENTS

const kino_benchmark kino_charades = {.name = "charades", .truth = TRUTH ", or charades_sta_test.txt", WINDOWS_ALONE};
const kino_benchmark kino_tacos = {.name = "tacos", .truth = TRUTH, WINDOWS_ALONE};
const kino_benchmark kino_nlq = {.name = "nlq", .truth = TRUTH, WINDOWS_ALONE};
