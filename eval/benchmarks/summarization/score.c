/* The figures of SumMe and TVSum, with their baselines. */
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/summarization/files.h"
#include "eval/drawn_examples.h"

#include <math.h>
#include <string.h>

typedef kino_summary_settings settings;

/* clang-format off */
#define OPTION(field, ...) KINO_OPTION(settings, field, __VA_ARGS__)
#define COMMON_OPTIONS \
    OPTION(knapsack, .preset = "float", .published = "milli", .choices = "float|milli", \
           .help = "The knapsack takes the shots' values as they are, or cut to thousandths as in the published code."), \
    OPTION(budget, .preset = "0.15", .range = "(0, 1]", .help = "The share of the frames that a summary may keep."), \
    OPTION(shots, .preset = "stored", .choices = "stored|automatic|fixed", \
           .help = "Take the truth's shots, or find shots by KTS with an automatic or a fixed count."), \
    OPTION(change_points, .preset = "-1", .range = "[-1, inf)", \
           .help = "The number of cuts that KTS makes, or their limit; -1 is one for every 150 frames, or no limit."), \
    OPTION(vmax, .preset = "1", .range = "[0, inf)", .help = "How strongly KTS's automatic count penalises each cut."), \
    OPTION(unit_rows, .preset = "true", .help = "Scale each feature vector to length 1 for KTS."), \
    OPTION(draws, .preset = "100", .range = "[0, 10000]", .help = "The random baseline is the mean of so many draws.")
#define OPTIONS(usual_reduction, usual_correlation) \
    COMMON_OPTIONS, \
    OPTION(reduction, .preset = (usual_reduction), .choices = "max|mean", .help = "How the F-scores against several annotators are joined."), \
    OPTION(correlation, .preset = (usual_correlation), .choices = "ratings|frames|gtscore", \
           .help = "What tau and rho compare the scores with."), \
    OPTION(summary, .preset = "scores", .choices = "scores|stored", \
           .help = "Which is scored, if a prediction has both scores and a summary."), \
    OPTION(rate, .preset = "0", .range = "[0, 1000]", \
           .help = "The steps in a second of a manifest's features, if they do not record their times.")
/* clang-format on */
const kino_option kino_summary_options[] = {COMMON_OPTIONS, {0}};
static const kino_option summe_options[] = {OPTIONS("max", "gtscore"), {0}};
static const kino_option tvsum_options[] = {OPTIONS("mean", "ratings"), {0}};

typedef struct {
    const settings *chosen;
    const char *only;
    bool is_summe;
    kino_summary_units units;
} scorer;

/* One unit's figures as fractions, NaN where there are none. */
typedef struct {
    kino_f_score f;
    kino_correlation of_scores, of_summary;
    double shots;
    kino_f_baselines baselines;
    kino_correlation raters, annotators;
} figures;

static const kino_correlation NO_CORRELATION = {NAN, NAN};

static kino_summary summary_of(const kino_summary_unit *unit, kino_knapsack knapsack, double budget, kino_arena *arena)
{
    return unit->ready ? unit->ready->kept
                       : kino_summarize(&unit->video->truth.timeline, unit->scores, knapsack, budget, arena);
}

static bool can_correlate(const kino_summary_unit *unit, const settings *chosen)
{
    return unit->scores && kino_can_correlate(&unit->video->truth, chosen->correlation);
}

/* A miss keeps its zeros. */
static void score_prediction(const scorer *all, const kino_summary_unit *unit, figures *out)
{
    KINO_SCOPED_ARENA(scratch);
    const settings *chosen = all->chosen;
    const kino_summary_truth *truth = &unit->video->truth;
    out->shots = truth->timeline.shots ? (double)truth->timeline.shots : NAN;
    if (!unit->scores && !unit->ready)
        return;
    kino_summary summary = summary_of(unit, chosen->knapsack, chosen->budget, &scratch);
    out->f =
        kino_summary_f_score(&summary, truth->summaries, truth->annotators, truth->annotated_frames, chosen->reduction);
    if (all->only && strcmp(all->only, "F") == 0)
        return;
    /* The published correlations come from CSTA's code, which has the float knapsack. */
    summary = summary_of(unit, KINO_KNAPSACK_FLOAT, chosen->budget, &scratch);
    out->of_summary = kino_summary_correlation(truth, &summary);
    out->of_scores = can_correlate(unit, chosen) ? kino_scores_correlation(truth, unit->scores, chosen->correlation)
                                                 : NO_CORRELATION;
}

static void score_baselines(const scorer *all, const kino_summary_truth *truth, figures *out)
{
    const settings *chosen = all->chosen;
    const kino_summary_protocol protocol = {chosen->knapsack, chosen->budget, chosen->reduction};
    const bool by_rater = chosen->correlation != KINO_AGAINST_IMPORTANCE;
    out->baselines = kino_summary_baselines(truth, &protocol, chosen->draws, truth->timeline.frames);
    out->raters = by_rater ? kino_raters_correlation(truth, chosen->correlation) : NO_CORRELATION;
    out->annotators = all->is_summe ? kino_annotators_correlation(truth) : NO_CORRELATION;
}

static void add_count_if_any(kino_result *result, const char *name, long count)
{
    if (count)
        kino_add_count(result, name, count);
}

static void add_figures(kino_result *result, const scorer *all, const figures *of_unit, bool correlated)
{
    /* Papers report TVSum's tau and rho against each annotator, which gives far lower figures than against their mean.
     */
    const bool is_renamed = all->chosen->gtscore_stands_in;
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
        {is_renamed ? "tau_gtscore" : "tau", NULL, AT(of_scores.tau), 1, correlated, false},
        {is_renamed ? "rho_gtscore" : "rho", NULL, AT(of_scores.rho), 1, correlated, false},
        {"summary_tau", NULL, AT(of_summary.tau), 1, true, !all->is_summe},
        {"summary_rho", NULL, AT(of_summary.rho), 1, true, !all->is_summe},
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
    for (size_t r = 0; r < KINO_COUNT(rows); r++) {
        if (!rows[r].wanted || (rows[r].baseline && all->only))
            continue;
        double *values = kino_unit_values(result);
        long lacking = 0;
        for (size_t i = 0; i < all->units.count; i++) {
            values[i] = rows[r].scale * *(const double *)((const char *)&of_unit[i] + rows[r].offset);
            lacking += isnan(values[i]) != 0;
        }
        if (!rows[r].baseline) {
            kino_add_metric(result, (kino_metric){rows[r].metric, .minor = rows[r].minor, .of_unit = values});
            add_count_if_any(result, kino_format(result->arena, "videos_where_%s_is_undefined", rows[r].metric),
                             lacking);
        } else if (lacking < (long)all->units.count) {
            kino_add_baseline(result, rows[r].baseline, rows[r].metric, values);
        }
    }
}

static void add_notes(kino_result *result, const scorer *all, bool correlated)
{
    static const char *const compared[] = {
        [KINO_AGAINST_RATINGS] = "each annotator's ratings at the steps",
        [KINO_AGAINST_FRAMES] = "each annotator's ratings at every frame",
        [KINO_AGAINST_IMPORTANCE] = "gtscore, the annotators' mean",
    };
    long scored = 0, stored = 0, refitted = 0, segmented = 0, stale = 0;
    for (const kino_summary_unit *unit = all->units.items; unit < all->units.items + all->units.count; unit++) {
        scored += unit->scores != NULL;
        stored += unit->ready != NULL;
        refitted += unit->ready && unit->ready->frames != unit->video->truth.annotated_frames;
        segmented += unit->video->segmented;
        stale += unit->video->recut && !all->is_summe && !unit->video->truth.raters;
    }
    const kino_correlation_protocol protocol = all->chosen->correlation;
    if (correlated)
        kino_add_note(result, "tau and rho compare the scores with %s.", compared[protocol]);
    else if (scored)
        kino_add_note(result, "There is no tau or rho: the truth lacks %s.%s", compared[protocol],
                      protocol == KINO_AGAINST_IMPORTANCE ? "" : " Add ydata-tvsum50-anno.tsv as another --truth.");
    kino_add_note(
        result,
        "summary_tau and summary_rho compare the 0/1 summary with the share of annotators who keep each frame.");
    if (stale)
        kino_add_note(result,
                      "The annotators' summaries are still made of the stored shots; add the ratings to remake them.");
    add_count_if_any(result, "summaries_taken_as_stored", stored);
    add_count_if_any(result, "summaries_cropped_or_padded", refitted);
    add_count_if_any(result, "videos_cut_by_kts", segmented);
}

static void show_video(const void *data, int number, kino_drawn_example *example)
{
    KINO_SCOPED_ARENA(scratch);
    const scorer *all = data;
    const kino_summary_unit *unit = &all->units.items[number];
    const kino_summary_truth *truth = &unit->video->truth;
    double *votes = KINO_NEW(&scratch, double, truth->annotated_frames);
    for (int a = 0; a < truth->annotators; a++)
        kino_summary_tally(&truth->summaries[a], truth->annotated_frames, votes);
    example->axis = "frames";
    kino_show_curve(example, "annotators", KINO_TRUE_TRACK, votes, truth->annotated_frames, 1);

    if (unit->scores) {
        const float *of_frame = kino_frame_scores(&truth->timeline, unit->scores, &scratch);
        double *scores = KINO_NEW(&scratch, double, truth->timeline.frames);
        for (int frame = 0; frame < truth->timeline.frames; frame++)
            scores[frame] = of_frame[frame];
        kino_show_curve(example, "scores", KINO_PREDICTED_TRACK, scores, truth->timeline.frames, 1);
    } else if (!unit->ready) {
        return;
    }
    const kino_summary summary = summary_of(unit, all->chosen->knapsack, all->chosen->budget, &scratch);
    kino_segments kept = {0};
    for (size_t i = 0; i < summary.count; i++)
        KINO_PUSH(&scratch, &kept, (kino_segment){summary.items[i].start, .end = summary.items[i].end});
    kino_show_segments(example, "summary", KINO_PREDICTED_TRACK, &kept);
}

static bool score(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                  kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    scorer all = {job->settings, job->only, .is_summe = job->benchmark == &kino_summe};
    if (!kino_list_summary_units(job, truth, predictions, result, &scratch, &all.units, err))
        return false;
    figures *of_unit = KINO_NEW(&scratch, figures, all.units.count);
    bool correlated = false;
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads()) reduction(|| : correlated)
    for (size_t i = 0; i < all.units.count; i++) {
        const kino_summary_unit *unit = &all.units.items[i];
        correlated = correlated || can_correlate(unit, all.chosen);
        score_prediction(&all, unit, &of_unit[i]);
        if (!job->only)
            score_baselines(&all, &unit->video->truth, &of_unit[i]);
    }
    result->decimals = 3;
    if (!truth->official)
        result->benchmark = "own videos";
    add_figures(result, &all, of_unit, correlated);
    add_notes(result, &all, correlated);
    if (!job->only)
        kino_draw_examples(result, "F", show_video, &all);
    return true;
}

#define SUMMARIZATION(dataset)                                                                     \
    .figures = "F, Kendall's tau and Spearman's rho, with baselines",                              \
    .pred = "JSON of scores or of 0/1 summaries, or result.h5; a folder has a file for each fold", \
    .subset = "a fold of the split file, from 0; or a split of a manifest", .units = "videos",     \
    .settings_size = sizeof(settings), .variant = &(const kino_summary_dataset){dataset},          \
    .read_truth = kino_read_summary_truth, .read_predictions = kino_read_summary_predictions,      \
    .write_predictions = kino_write_summary_predictions, .score = score

const kino_benchmark kino_summe = {
    .name = "summe",
    .truth = "the eccv16 HDF5 file, the folder of .mat files, or both, and perhaps a split file; or a manifest, then "
             "its features",
    .options = summe_options,
    SUMMARIZATION(KINO_SUMME),
};

const kino_benchmark kino_tvsum = {
    .name = "tvsum",
    .truth = "the eccv16 HDF5 file or shot_TVSum.mat, the ratings (.tsv or .mat), and perhaps a split file; or a "
             "manifest, then its features",
    .options = tvsum_options,
    SUMMARIZATION(KINO_TVSUM),
};
