/* SumMe and TVSum. */
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/summarization/folds.h"
#include "eval/coverage.h"
#include "eval/showcase.h"
#include "kino/base.h"

#include <math.h>

typedef kino_summary_settings settings;

/* clang-format off */
#define OPTION(field, ...) KINO_OPTION(settings, field, __VA_ARGS__)
#define COMMON_OPTIONS \
    OPTION(knapsack, .preset = "float", .published = "milli", .choices = "float|milli", \
           .help = "shot values as they are, or cut to thousandths as in VASNet"), \
    OPTION(budget, .preset = "0.15", .range = "(0, 1]", .help = "share of the frames that a summary may keep"), \
    OPTION(shots, .preset = "stored", .choices = "stored|automatic|fixed", \
           .help = "the truth's shots, or KTS with an automatic or a fixed count"), \
    OPTION(change_points, .preset = "-1", .range = "[-1, inf)", \
           .help = "KTS's count, or its limit; -1 is one for every 150 frames, or no limit"), \
    OPTION(vmax, .preset = "1", .range = "[0, inf)", .help = "KTS's penalty on an automatic count"), \
    OPTION(unit_rows, .preset = "true", .help = "scale each feature vector to length 1 for KTS"), \
    OPTION(draws, .preset = "100", .range = "[0, 10000]", .help = "draws for the random baseline")
#define OPTIONS(usual_reduction, usual_correlation) \
    COMMON_OPTIONS, \
    OPTION(reduction, .preset = (usual_reduction), .choices = "max|mean", .help = "how the annotators' F are joined"), \
    OPTION(correlation, .preset = (usual_correlation), .choices = "ratings|frames|gtscore", \
           .help = "what tau and rho compare the scores with"), \
    OPTION(summary, .preset = "scores", .choices = "scores|stored", \
           .help = "which counts if a prediction has both scores and a summary")
/* clang-format on */
const kino_option kino_summary_options[] = {COMMON_OPTIONS, {0}};
static const kino_option summe_options[] = {OPTIONS("max", "gtscore"), {0}};
static const kino_option tvsum_options[] = {OPTIONS("mean", "ratings"), {0}};

kino_kts_choice kino_kts_choice_of(const settings *chosen)
{
    return (kino_kts_choice){chosen->shots, chosen->change_points, chosen->vmax, .unit_rows = chosen->unit_rows};
}

/* One unit's figures as fractions, NaN where there are none. */
typedef struct {
    kino_f_score f;
    kino_correlation of_scores, of_summary;
    double shots;
    kino_f_baselines baselines;
    kino_correlation raters, annotators;
} figures;

static const kino_correlation NO_CORRELATION = {NAN, NAN};

static bool uses_scores(const kino_summary_prediction *prediction, const kino_summary_truth *truth,
                        const settings *chosen)
{
    return prediction->scores &&
           (!prediction->frames || (chosen->summary == KINO_SUMMARY_FROM_SCORES && truth->timeline.shots));
}

static bool check_prediction(const kino_summary_prediction *prediction, const kino_summary_video *video,
                             const settings *chosen, kino_error *err)
{
    const kino_summary_timeline *timeline = &video->truth.timeline;
    if (prediction->scores && prediction->steps != timeline->steps)
        return kino_fail(err, "%s: %d scores, but the video has %d steps (of %d frames) in %s", prediction->place,
                         prediction->steps, timeline->steps, timeline->frames, video->path);
    if (uses_scores(prediction, &video->truth, chosen) && !timeline->shots)
        return kino_fail(err,
                         "%s: scores need shots, which %s lacks; add an HDF5 file with change_points or features "
                         "as another --truth",
                         prediction->place, video->path);
    if (chosen->summary == KINO_SUMMARY_AS_STORED && !prediction->frames)
        return kino_fail(err, "%s: has scores alone, but summary=stored", prediction->place);
    return true;
}

static bool prepare_videos(const kino_summary_set *set, const kino_summary_units *units, const settings *chosen,
                           kino_error *err)
{
    const kino_kts_choice shots = kino_kts_choice_of(chosen);
    bool *ready = KINO_NEW(set->arena, bool, set->videos.count);
    for (const kino_summary_unit *unit = units->items; unit < units->items + units->count; unit++) {
        kino_summary_video *video = &set->videos.items[unit->video];
        if ((!ready[unit->video] && !kino_complete_summary_video(set, video, &shots, err)) ||
            (unit->prediction && !check_prediction(unit->prediction, video, chosen, err)))
            return false;
        ready[unit->video] = true;
    }
    return true;
}

static kino_summary summary_of(const kino_summary_prediction *prediction, const kino_summary_truth *truth,
                               const settings *chosen, kino_knapsack knapsack, kino_arena *arena)
{
    return uses_scores(prediction, truth, chosen)
               ? kino_summarize(&truth->timeline, prediction->scores, knapsack, chosen->budget, arena)
               : prediction->summary;
}

static void score_prediction(const kino_summary_prediction *prediction, const kino_summary_truth *truth,
                             const settings *chosen, figures *out)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_summary summary = summary_of(prediction, truth, chosen, chosen->knapsack, &scratch);
    /* The published correlations come from CSTA's code, which has the float knapsack. */
    const kino_summary correlated = summary_of(prediction, truth, chosen, KINO_KNAPSACK_FLOAT, &scratch);
    out->f =
        kino_summary_f_score(&summary, truth->summaries, truth->annotators, truth->annotated_frames, chosen->reduction);
    out->of_summary = kino_summary_correlation(truth, &correlated);
    out->of_scores = prediction->scores && kino_can_correlate(truth, chosen->correlation)
                         ? kino_scores_correlation(truth, prediction->scores, chosen->correlation)
                         : NO_CORRELATION;
}

/* A miss keeps its zeros. */
static figures score_unit(const kino_summary_set *set, kino_summary_unit unit, const settings *chosen)
{
    const kino_summary_video *video = &set->videos.items[unit.video];
    const kino_summary_truth *truth = &video->truth;
    const kino_summary_protocol protocol = {chosen->knapsack, chosen->budget, chosen->reduction};
    figures out = {
        .shots = truth->timeline.shots ? (double)truth->timeline.shots : NAN,
        .baselines = kino_summary_baselines(truth, &protocol, chosen->draws, truth->timeline.frames),
        .raters = chosen->correlation == KINO_AGAINST_IMPORTANCE ? NO_CORRELATION
                                                                 : kino_raters_correlation(truth, chosen->correlation),
        .annotators = set->dataset == KINO_SUMME ? kino_annotators_correlation(truth) : NO_CORRELATION,
    };
    if (unit.prediction)
        score_prediction(unit.prediction, truth, chosen, &out);
    return out;
}

typedef struct {
    int scored, stored, refitted;     /* predictions: with scores, whose own summary counts, of another length */
    int correlated, segmented, stale; /* stale: TVSum's summaries that are not made of the shots in use */
} census;

static census take_census(const kino_summary_set *set, const kino_summary_units *units, const settings *chosen)
{
    census count = {0};
    for (const kino_summary_unit *unit = units->items; unit < units->items + units->count; unit++) {
        const kino_summary_video *video = &set->videos.items[unit->video];
        const kino_summary_prediction *prediction = unit->prediction;
        const bool stored = prediction && !uses_scores(prediction, &video->truth, chosen);
        count.scored += prediction && prediction->scores;
        count.correlated += prediction && prediction->scores && kino_can_correlate(&video->truth, chosen->correlation);
        count.stored += stored;
        count.refitted += stored && prediction->frames != video->truth.annotated_frames;
        count.segmented += video->segmented;
        count.stale += video->recut && set->dataset == KINO_TVSUM && !video->truth.raters;
    }
    return count;
}

/* Gathers one field of every unit's figures, and counts the units that lack it. */
static const double *column(const kino_result *result, const figures *all, size_t offset, double scale, size_t *lacking)
{
    double *values = kino_unit_values(result);
    *lacking = 0;
    for (size_t i = 0; i < result->units.count; i++) {
        values[i] = scale * *(const double *)((const char *)&all[i] + offset);
        *lacking += isnan(values[i]) != 0;
    }
    return values;
}

static void add_figures(kino_result *result, const figures *all, kino_summary_dataset dataset, bool correlated)
{
    const bool summe = dataset == KINO_SUMME;
#define AT(field) offsetof(figures, field)
    const struct {
        const char *metric, *baseline;
        size_t offset;
        double scale;
        bool wanted, minor;
    } rows[] = {
        {"F", NULL, AT(f.f), 100, true, false},
        {"precision", NULL, AT(f.precision), 100, true, true},
        {"recall", NULL, AT(f.recall), 100, true, true},
        {"tau", NULL, AT(of_scores.tau), 1, correlated, false},
        {"rho", NULL, AT(of_scores.rho), 1, correlated, false},
        {"summary_tau", NULL, AT(of_summary.tau), 1, true, !summe},
        {"summary_rho", NULL, AT(of_summary.rho), 1, true, !summe},
        {"shots", NULL, AT(shots), 1, true, true},
        {"F", "random", AT(baselines.random), 100, true, false},
        {"F", "constant", AT(baselines.constant), 100, true, false},
        {"F", "human", AT(baselines.human), 100, true, false},
        {"F", "human_pairs", AT(baselines.human_pairs), 100, true, false},
        {"F", "gtscore", AT(baselines.importance), 100, true, false},
        {"F", "scaled_gtscore", AT(baselines.scaled_importance), 100, true, false},
        {"tau", "human", AT(raters.tau), 1, correlated, false},
        {"rho", "human", AT(raters.rho), 1, correlated, false},
        {"summary_tau", "human", AT(annotators.tau), 1, true, false},
        {"summary_rho", "human", AT(annotators.rho), 1, true, false},
    };
    for (size_t i = 0; i < KINO_COUNT(rows); i++) {
        size_t lacking;
        const double *values = column(result, all, rows[i].offset, rows[i].scale, &lacking);
        if (rows[i].wanted && !rows[i].baseline)
            kino_add_metric(result, (kino_metric){rows[i].metric, .minor = rows[i].minor, .of_unit = values});
        else if (rows[i].wanted && lacking < result->units.count)
            kino_add_baseline(result, rows[i].baseline, rows[i].metric, values);
        if (rows[i].wanted && !rows[i].baseline && lacking)
            kino_add_count(result, kino_format(result->arena, "videos_where_%s_is_undefined", rows[i].metric),
                           (long)lacking);
    }
}

static void add_notes(kino_result *result, census count, const settings *chosen)
{
    static const char *const compared[] = {
        [KINO_AGAINST_RATINGS] = "each annotator's ratings at the steps",
        [KINO_AGAINST_FRAMES] = "each annotator's ratings at every frame",
        [KINO_AGAINST_IMPORTANCE] = "gtscore, the annotators' mean",
    };
    if (count.correlated)
        kino_add_note(result, "tau and rho compare the scores with %s.", compared[chosen->correlation]);
    else if (count.scored)
        kino_add_note(
            result, "There is no tau or rho: the truth lacks %s.%s", compared[chosen->correlation],
            chosen->correlation == KINO_AGAINST_IMPORTANCE ? "" : " Add ydata-tvsum50-anno.tsv as another --truth.");
    kino_add_note(
        result,
        "summary_tau and summary_rho compare the 0/1 summary with the share of annotators who keep each frame.");
    if (count.stale)
        kino_add_note(result,
                      "The annotators' summaries are still made of the stored shots; add the ratings to remake them.");
    const kino_count counts[] = {{"summaries_taken_as_stored", count.stored},
                                 {"summaries_cropped_or_padded", count.refitted},
                                 {"videos_cut_by_kts", count.segmented}};
    for (size_t i = 0; i < KINO_COUNT(counts); i++)
        if (counts[i].count)
            kino_add_count(result, counts[i].name, counts[i].count);
}

typedef struct {
    const kino_summary_set *set;
    const kino_summary_units *units;
    const settings *chosen;
} scored_units;

static void show_prediction(const kino_summary_prediction *prediction, const kino_summary_truth *truth,
                            const settings *chosen, kino_showcase *showcase)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_summary_timeline *timeline = &truth->timeline;
    if (prediction->scores) {
        const float *of_frame = kino_frame_scores(timeline, prediction->scores, &scratch);
        double *scores = KINO_NEW(&scratch, double, timeline->frames);
        for (int frame = 0; frame < timeline->frames; frame++)
            scores[frame] = of_frame[frame];
        kino_show_curve(showcase, "scores", KINO_PREDICTED_TRACK, scores, timeline->frames, 1);
    }
    const kino_summary summary = summary_of(prediction, truth, chosen, chosen->knapsack, &scratch);
    kino_segments kept = {0};
    for (size_t i = 0; i < summary.count; i++)
        KINO_PUSH(&scratch, &kept, (kino_segment){summary.items[i].start, .end = summary.items[i].end});
    kino_show_segments(showcase, "summary", KINO_PREDICTED_TRACK, &kept);
}

static void show_video(const void *data, int unit, kino_showcase *showcase)
{
    KINO_SCOPED_ARENA(scratch);
    const scored_units *all = data;
    const kino_summary_unit *own = &all->units->items[unit];
    const kino_summary_truth *truth = &all->set->videos.items[own->video].truth;
    double *votes = KINO_NEW(&scratch, double, truth->annotated_frames);
    for (int a = 0; a < truth->annotators; a++)
        kino_summary_tally(&truth->summaries[a], truth->annotated_frames, votes);
    showcase->axis = "frames";
    kino_show_curve(showcase, "annotators", KINO_TRUE_TRACK, votes, truth->annotated_frames, 1);
    if (own->prediction)
        show_prediction(own->prediction, truth, all->chosen, showcase);
}

static void score_units(const kino_scoring *job, const kino_summary_set *set, const kino_summary_units *units,
                        kino_result *result)
{
    const settings *chosen = job->settings;
    figures *all = KINO_NEW(job->arena, figures, units->count);
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (size_t i = 0; i < units->count; i++)
        all[i] = score_unit(set, units->items[i], chosen);
    const census count = take_census(set, units, chosen);
    result->decimals = 3;
    add_figures(result, all, set->dataset, count.correlated > 0);
    add_notes(result, count, chosen);
    kino_add_showcases(result, "F", show_video, &(scored_units){set, units, chosen});
}

static bool score(const kino_scoring *job, kino_result *result, kino_error *err)
{
    kino_summary_set set;
    kino_summary_units units = {0};
    if (!kino_read_summary_set(*(const kino_summary_dataset *)job->benchmark->variant, &job->truth, job->arena, &set,
                               err) ||
        !kino_list_summary_units(job, &set, result, &units, err) || !prepare_videos(&set, &units, job->settings, err))
        return false;
    score_units(job, &set, &units, result);
    return true;
}

bool kino_score_summaries(const kino_scoring *job, const kino_summary_set *set, const float *const *scores,
                          kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_summary_prediction *predictions = KINO_NEW(&scratch, kino_summary_prediction, set->videos.count);
    kino_summary_units units = {0};
    *result = kino_start_result(job);
    for (int v = 0; v < (int)set->videos.count; v++) {
        const kino_summary_video *video = &set->videos.items[v];
        if (!scores[v])
            continue;
        predictions[v] = (kino_summary_prediction){video->id, scores[v], .steps = video->truth.timeline.steps};
        kino_cover(result, (kino_unit){.name = kino_format(job->arena, "%s", video->id)}, KINO_PREDICTED);
        KINO_PUSH(&scratch, &units, (kino_summary_unit){v, &predictions[v]});
    }
    score_units(job, set, &units, result);
    return kino_check_result(job, result, err);
}

#define SUMMARIZATION(dataset)                                                                          \
    .figures = "F, Kendall's tau and Spearman's rho, with baselines",                                   \
    .pred = "JSON of scores or of 0/1 summaries, or result.h5; a folder has a file for each fold",      \
    .subset = "a fold of the split file, from 0", .units = "videos", .settings_size = sizeof(settings), \
    .variant = &(const kino_summary_dataset){dataset}, .score_files = score

const kino_benchmark kino_summe = {
    .name = "summe",
    .truth = "the eccv16 HDF5 file, the folder of .mat files, or both; perhaps a split file too",
    .options = summe_options,
    SUMMARIZATION(KINO_SUMME),
};

const kino_benchmark kino_tvsum = {
    .name = "tvsum",
    .truth = "the eccv16 HDF5 file or shot_TVSum.mat, and the ratings (.tsv or .mat); perhaps a split file too",
    .options = tvsum_options,
    SUMMARIZATION(KINO_TVSUM),
};
