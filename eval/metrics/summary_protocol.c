/* One video's figures under the protocols of SumMe and TVSum, and their baselines. */
#include "eval/metrics/summary_protocol.h"

#include "kino/base.h"

#include <math.h>

typedef struct {
    kino_correlation sum;
    int count;
} correlations;

static void correlate(correlations *all, const kino_ranks *x, const kino_ranks *y)
{
    const kino_correlation one = kino_correlate(x, y);
    *all = (correlations){{all->sum.tau + one.tau, all->sum.rho + one.rho}, all->count + 1};
}

static kino_correlation mean_of(correlations all)
{
    return all.count ? (kino_correlation){all.sum.tau / all.count, all.sum.rho / all.count}
                     : (kino_correlation){NAN, NAN};
}

kino_f_score kino_scores_f_score(const kino_summary_truth *truth, const float *scores,
                                 const kino_summary_protocol *protocol)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_summary summary =
        kino_summarize(&truth->timeline, scores, protocol->knapsack, protocol->budget, &scratch);
    return kino_summary_f_score(&summary, truth->summaries, truth->annotators, truth->annotated_frames,
                                protocol->reduction);
}

static kino_ranks rank_floats(const float *values, int count, kino_arena *arena)
{
    double *wide = KINO_NEW(arena, double, count);
    for (int i = 0; i < count; i++)
        wide[i] = values[i];
    return kino_rank_values(wide, count, arena);
}

static kino_ranks rank_ratings(const kino_summary_truth *truth, int rater, kino_correlation_protocol protocol,
                               kino_arena *arena)
{
    const kino_summary_timeline *timeline = &truth->timeline;
    const uint8_t *ratings = truth->ratings + (size_t)rater * timeline->frames;
    const bool everywhere = protocol == KINO_AGAINST_FRAMES;
    const int count = everywhere ? timeline->frames : timeline->steps;
    KINO_SCOPED_ARENA(scratch);
    double *values = KINO_NEW(&scratch, double, count);
    for (int i = 0; i < count; i++)
        values[i] = ratings[everywhere ? i : timeline->picks[i]];
    return kino_rank_values(values, count, arena);
}

bool kino_can_correlate(const kino_summary_truth *truth, kino_correlation_protocol protocol)
{
    return protocol == KINO_AGAINST_IMPORTANCE ? truth->importance != NULL : truth->raters > 0;
}

kino_correlation kino_scores_correlation(const kino_summary_truth *truth, const float *scores,
                                         kino_correlation_protocol protocol)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_summary_timeline *timeline = &truth->timeline;
    const kino_ranks x = protocol == KINO_AGAINST_FRAMES
                             ? rank_floats(kino_frame_scores(timeline, scores, &scratch), timeline->frames, &scratch)
                             : rank_floats(scores, timeline->steps, &scratch);
    if (protocol == KINO_AGAINST_IMPORTANCE) {
        const kino_ranks y = rank_floats(truth->importance, timeline->steps, &scratch);
        return kino_correlate(&x, &y);
    }
    correlations all = {0};
    for (int rater = 0; rater < truth->raters; rater++) {
        KINO_SCOPED_ARENA(one_rater);
        const kino_ranks y = rank_ratings(truth, rater, protocol, &one_rater);
        correlate(&all, &x, &y);
    }
    return mean_of(all);
}

/* Ranks the frames by how many of the summaries keep them. */
static kino_ranks rank_kept_frames(const kino_summary *summaries, int count, int frames, kino_arena *arena)
{
    double *kept = KINO_NEW(arena, double, frames);
    for (int i = 0; i < count; i++)
        kino_summary_tally(&summaries[i], frames, kept);
    return kino_rank_values(kept, frames, arena);
}

kino_correlation kino_summary_correlation(const kino_summary_truth *truth, const kino_summary *summary)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_ranks x = rank_kept_frames(summary, 1, truth->annotated_frames, &scratch);
    const kino_ranks y = rank_kept_frames(truth->summaries, truth->annotators, truth->annotated_frames, &scratch);
    return kino_correlate(&x, &y);
}

static kino_summary_truth without_annotator(const kino_summary_truth *truth, int annotator, kino_arena *arena)
{
    kino_summary_truth rest = *truth;
    kino_summary *summaries = kino_copy(arena, truth->summaries, truth->annotators, sizeof *summaries);
    summaries[annotator] = summaries[--rest.annotators];
    rest.summaries = summaries;
    return rest;
}

static double human_f(const kino_summary_truth *truth, kino_reduction reduction)
{
    if (truth->annotators < 2)
        return NAN;
    double sum = 0;
    for (int u = 0; u < truth->annotators; u++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_summary_truth rest = without_annotator(truth, u, &scratch);
        sum += kino_summary_f_score(&truth->summaries[u], rest.summaries, rest.annotators, rest.annotated_frames,
                                    reduction)
                   .f;
    }
    return sum / truth->annotators;
}

static double random_f(const kino_summary_truth *truth, const kino_summary_protocol *protocol, int draws, uint64_t seed)
{
    KINO_SCOPED_ARENA(scratch);
    float *scores = KINO_NEW(&scratch, float, truth->timeline.steps);
    kino_random random = kino_random_stream(seed, "random summary", 0);
    double sum = 0;
    for (int draw = 0; draw < draws; draw++) {
        for (int t = 0; t < truth->timeline.steps; t++)
            scores[t] = (float)kino_random_uniform(&random);
        sum += kino_scores_f_score(truth, scores, protocol).f;
    }
    return draws ? sum / draws : NAN;
}

static const float *constant_scores(int steps, kino_arena *arena)
{
    float *scores = KINO_NEW(arena, float, steps);
    for (int t = 0; t < steps; t++)
        scores[t] = 0.5f;
    return scores;
}

/* From the least at 0 to the greatest at 1; all 0 if they are equal. */
static const float *scaled_scores(const float *scores, int steps, kino_arena *arena)
{
    float least = INFINITY, greatest = -INFINITY, *scaled = KINO_NEW(arena, float, steps);
    for (int t = 0; t < steps; t++) {
        least = fminf(least, scores[t]);
        greatest = fmaxf(greatest, scores[t]);
    }
    for (int t = 0; t < steps && greatest > least; t++)
        scaled[t] = (scores[t] - least) / (greatest - least);
    return scaled;
}

kino_f_baselines kino_summary_baselines(const kino_summary_truth *truth, const kino_summary_protocol *protocol,
                                        int draws, uint64_t seed)
{
    KINO_SCOPED_ARENA(scratch);
    const int steps = truth->timeline.steps;
    const bool has_shots = truth->timeline.shots > 0;
    const float *importance = has_shots ? truth->importance : NULL;
    return (kino_f_baselines){
        .random = has_shots ? random_f(truth, protocol, draws, seed) : NAN,
        .constant = has_shots ? kino_scores_f_score(truth, constant_scores(steps, &scratch), protocol).f : NAN,
        .human = human_f(truth, protocol->reduction),
        .human_pairs = human_f(truth, KINO_MEAN_ANNOTATOR),
        .importance = importance ? kino_scores_f_score(truth, importance, protocol).f : NAN,
        .scaled_importance =
            importance ? kino_scores_f_score(truth, scaled_scores(importance, steps, &scratch), protocol).f : NAN,
    };
}

kino_correlation kino_raters_correlation(const kino_summary_truth *truth, kino_correlation_protocol protocol)
{
    KINO_SCOPED_ARENA(scratch);
    kino_ranks *ranks = KINO_NEW(&scratch, kino_ranks, truth->raters);
    correlations all = {0};
    for (int rater = 0; rater < truth->raters; rater++) {
        ranks[rater] = rank_ratings(truth, rater, protocol, &scratch);
        for (int other = 0; other < rater; other++)
            correlate(&all, &ranks[rater], &ranks[other]);
    }
    return mean_of(all);
}

kino_correlation kino_annotators_correlation(const kino_summary_truth *truth)
{
    correlations all = {0};
    for (int u = 0; u < truth->annotators; u++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_summary_truth rest = without_annotator(truth, u, &scratch);
        const kino_ranks x = rank_kept_frames(&truth->summaries[u], 1, rest.annotated_frames, &scratch);
        const kino_ranks y = rank_kept_frames(rest.summaries, rest.annotators, rest.annotated_frames, &scratch);
        correlate(&all, &x, &y);
    }
    return mean_of(all);
}
