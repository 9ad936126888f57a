/* Scores moment retrieval on QVHighlights, Charades-STA, TACoS, Ego4D-NLQ and a user's own queries. */
#include "eval/benchmarks/grounding/moments.h"

#include "base/files.h"
#include "data/features/stream.h"
#include "data/video_names.h"
#include "eval/benchmarks/benchmarks.h"
#include "eval/coverage.h"
#include "eval/metrics/moments.h"

#include <math.h>
#include <string.h>

typedef struct {
    double round, nms;
} settings;

#define OPTION(field, ...) KINO_OPTION(settings, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(round, .preset = "0", .range = "[0, inf)",
           .help = "Round the windows to multiples of so many seconds before scoring; 0 leaves them."),
    OPTION(nms, .preset = "0", .range = "[0, 1]",
           .help = "Drop a window whose IoU with a better one is above this; 0 drops none."),
    {0},
};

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

typedef struct {
    const kino_scoring *job;
    kino_result *result;
    kino_query_pairs pairs;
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

/* Files differ in the prefix v_ and in the extension. */
static const char *bare_name(const char *video, kino_arena *arena)
{
    const char *name = kino_without_video_prefix(kino_base_name(video));
    return kino_names_video_file(name) ? kino_file_stem(name, arena) : name;
}

static bool pair_up(scorer *s, const kino_annotations *truth, const kino_annotations *predictions, kino_error *err)
{
    const kino_scoring *job = s->job;
    const kino_query **found = kino_match_queries(truth, predictions, s->result, s->scratch);
    s->pairs.items = KINO_NEW(s->scratch, kino_query_pair, truth->queries.count);
    s->pairs.capacity = truth->queries.count;
    kino_tally astray = {0};
    kino_reversals reversals = {0};
    for (size_t q = 0; q < truth->queries.count; q++) {
        const kino_query *asked = &truth->queries.items[q];
        kino_query_pair both = {&truth->videos.items[asked->video], asked, .sentence = asked->text};
        if (found[q]) {
            const kino_video *video = &predictions->videos.items[found[q]->video];
            const bool is_astray = *video->id && strcmp(video->id, both.video->id) != 0 &&
                                   strcmp(bare_name(video->id, s->scratch), bare_name(both.video->id, s->scratch)) != 0;
            if (is_astray && !job->published)
                return kino_fail(err,
                                 "%s: qid %s is of the video %s, but the truth has it of %s; this is another split's "
                                 "truth, or another numbering. --published matches by qid alone",
                                 job->pred ? job->pred : "the predictions", asked->id, video->id, both.video->id);
            if (is_astray)
                kino_tally_add(s->result, &astray, asked->id);
            both.sentence = asked->text ? asked->text : found[q]->text;
            both.predicted.segments = found[q]->labels.segments;
            both.predicted.curve =
                kino_saliency_of_clips(job->benchmark->variant, video, found[q]->labels.curve, s->scratch);
            if (video->timeline.steps)
                both.clip_seconds = video->timeline.frames_per_step / video->timeline.fps;
        }
        const kino_unit unit = {kino_name_query(truth, asked, job->arena),
                                .cluster = kino_copy_text(job->arena, both.video->id, strlen(both.video->id))};
        if (kino_cover(s->result, unit,
                       kino_presence_of(kino_is_skipped(job, unit.cluster, NULL), found[q],
                                        job->published || kino_may_have_trained(both.video))) < 0)
            continue;
        kino_count_reversals(&reversals, both.video->id, &both.predicted.segments);
        both.predicted.segments = as_settings_say(s, both.predicted.segments);
        KINO_PUSH(s->scratch, &s->pairs, both);
    }
    if (astray.count)
        kino_add_note(
            s->result,
            "Predictions with another vid than the truth has for their qid: %ld, such as %s. Is this the right truth?",
            astray.count, astray.first[0]);
    return kino_check_reversals(job, &reversals, s->result, err);
}

void kino_add_moment_metric(const kino_scoring *job, kino_result *result, const char *name, const double *of_unit)
{
    const kino_moment_rules *rules = job->benchmark->variant;
    const bool minor = !strstr(rules->main, kino_format(job->arena, " %s ", name));
    kino_add_metric(result, (kino_metric){name, .minor = minor, .of_unit = of_unit});
}

/* Adds a metric of a range, and to the table of classes that of each range under the plain name. */
static void add_range_metric(const scorer *s, const char *name, const length_range *range, const double *of_unit)
{
    kino_result *result = s->result;
    kino_add_moment_metric(s->job, result, kino_format(result->arena, "%s%s", name, range->suffix), of_unit);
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
    const kino_moment_rules *rules = s->job->benchmark->variant;
    double *ious = kino_unit_values(s->result);
    for (size_t q = 0; truth && q < s->pairs.count; q++)
        if (truth[q].count)
            ious[q] = kino_best_moment_iou(&s->pairs.items[q].predicted.segments, top, &truth[q]);
    for (int t = 0; t < recall_thresholds.count; t++) {
        double *hits = kino_unit_values(s->result);
        for (size_t q = 0; q < s->pairs.count; q++)
            if (!isnan(ious[q]))
                hits[q] =
                    100 * (rules->is_ego4d ? ious[q] > recall_thresholds.at[t] : ious[q] >= recall_thresholds.at[t]);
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

static void show_query(const void *data, int unit, kino_drawn_example *example)
{
    const scorer *s = data;
    const kino_moment_rules *rules = s->job->benchmark->variant;
    const kino_query_pair *both = &s->pairs.items[unit];
    const kino_segments *windows = &both->predicted.segments;
    const char *video = s->result->units.items[unit].cluster;
    example->caption = both->sentence ? kino_format(example->arena, "%s: %s", video, both->sentence) : video;
    example->axis = "seconds";
    example->length = both->video->duration;
    kino_show_segments(example, "truth", KINO_TRUE_TRACK, &both->truth->labels.segments);
    if (windows->count) /* the first counts as the best, whatever its score */
        kino_show_segments(example, "first window", KINO_PREDICTED_TRACK, &(kino_segments){windows->items, 1, 1});
    if (windows->count > 1)
        kino_show_segments(example, "next ones", KINO_PREDICTED_TRACK,
                           &(kino_segments){windows->items + 1, .count = KINO_MIN(windows->count - 1, 4)});
    if (rules->traits.mark_seconds > 0 && both->predicted.curve.steps)
        kino_show_saliency(both, example);
}

static bool score(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                  kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_moment_rules *rules = job->benchmark->variant;
    const kino_query_index *index = truth->detail;
    scorer s = {job, result, .scratch = &scratch};
    for (size_t q = 0; q < truth->queries.count; q++)
        if (!truth->queries.items[q].labels.segments.count)
            return kino_fail(err, "%s: qid %s: has no relevant_windows", truth->path, truth->queries.items[q].id);
    if (!pair_up(&s, truth, predictions, err))
        return false;
    for (size_t r = 0; kino_predicts_windows(predictions) && r < KINO_COUNT(ranges); r++)
        if (!job->only || !kino_find_metric(result, job->only))
            add_range(&s, &ranges[r]);
    if (rules->traits.mark_seconds > 0 && kino_predicts_saliency(predictions) &&
        !kino_add_saliency_figures(job, truth, s.pairs, result, err))
        return false;
    if (rules->windows_are_highlights && kino_predicts_saliency(predictions))
        kino_add_window_highlights(job, s.pairs, result);
    kino_draw_examples(result, kino_predicts_windows(predictions) ? "mIoU" : "HL-mAP", show_query, &s);
    if (index && index->numbered)
        kino_add_note(
            result,
            "This truth has no durations. Most papers use JSON lines whose windows are cut at the video's end.");
    return true;
}

#define MOMENTS                                                                                                      \
    .units = "queries", .options = options, .settings_size = sizeof(settings), .read_truth = kino_read_moment_truth, \
    .read_predictions = kino_read_moment_predictions, .write_predictions = kino_write_moment_predictions,            \
    .score = score
#define TRUTH "JSON lines with qid, vid and relevant_windows"
#define PRED "JSON lines with qid and pred_relevant_windows [[start, end, score], ...], best first"

const kino_benchmark kino_qvhighlights = {
    .name = "qvhighlights",
    .figures = "R1, R5, mIoU and mAP of moments; HL-mAP and Hit1 of highlights",
    .truth = TRUTH ", and for highlights duration, relevant_clip_ids and saliency_scores",
    .pred = PRED "; pred_saliency_scores for highlights",
    .variant =
        &(const kino_moment_rules){
            {.has_windows = true, .official = true, .clips = 75, .mark_seconds = KINO_MARKED_SECONDS},
            " R1@0.5 R1@0.7 mIoU mAP@0.5 mAP@0.75 mAP mAP-short mAP-middle mAP-long HL-mAP Hit1 ",
            .writes_saliency = true},
    MOMENTS,
};

#define WINDOWS_ALONE .figures = "R1, R5, mIoU and mAP of moments", .pred = PRED, MOMENTS
#define MAIN_METRICS " R1@0.3 R1@0.5 R1@0.7 mIoU R5@0.3 R5@0.5 R5@0.7 mAP "

static const kino_moment_rules official = {{.has_windows = true, .official = true}, .main = MAIN_METRICS};

const kino_benchmark kino_charades = {"charades", .truth = TRUTH ", or charades_sta_test.txt", .variant = &official,
                                      WINDOWS_ALONE};
const kino_benchmark kino_tacos = {"tacos", .truth = TRUTH, .variant = &official, WINDOWS_ALONE};

const kino_benchmark kino_nlq = {
    .name = "nlq",
    .figures = "R1, R5, mIoU and mAP of moments",
    .truth = "Ego4D's nlq_val.json, or " TRUTH,
    .pred = "the JSON for Ego4D's challenge, or " PRED,
    .variant = &(const kino_moment_rules){{.has_windows = true, .official = true}, MAIN_METRICS, .is_ego4d = true},
    MOMENTS,
};

const kino_benchmark kino_own_moments = {
    .name = "moments",
    .truth = "your manifest of queries, or " TRUTH,
    .subset = "the manifest's split; test by default",
    .variant = &(const kino_moment_rules){{.has_windows = true},
                                          MAIN_METRICS "HL-mAP Hit1 ",
                                          .writes_saliency = true,
                                          .windows_are_highlights = true},
    .figures = "R1, R5, mIoU and mAP of moments; HL-mAP and Hit1 of highlights",
    .pred = PRED "; pred_saliency_scores and clip_seconds for highlights",
    MOMENTS,
};
