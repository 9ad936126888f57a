/* The protocols of SumMe and TVSum: one video's F-score and rank correlations, and the baselines to read them by.
 * Every figure is a fraction, and NaN where it is undefined. */
#pragma once

#include "eval/metrics/correlation.h"
#include "eval/metrics/summary.h"

typedef struct {
    kino_summary_timeline timeline;
    int annotators, raters;
    int annotated_frames;          /* of the summaries; in a home-made file, not always the timeline's */
    const kino_summary *summaries; /* [annotators] */
    const uint8_t *ratings;        /* [raters, frames]; TVSum's raw annotations alone have them */
    const float *importance;       /* [steps] the annotators' mean, `gtscore`; may be NULL */
} kino_summary_truth;

/* What a model's scores are correlated with. */
typedef enum {
    KINO_AGAINST_RATINGS,    /* each rater's ratings at the steps, then the mean over raters */
    KINO_AGAINST_FRAMES,     /* the same at every frame */
    KINO_AGAINST_IMPORTANCE, /* the annotators' mean at the steps */
} kino_correlation_protocol;

typedef struct {
    kino_knapsack knapsack;
    double budget;
    kino_reduction reduction;
} kino_summary_protocol;

/* The F-score of the summary that scores [steps] give. */
kino_f_score kino_scores_f_score(const kino_summary_truth *truth, const float *scores,
                                 const kino_summary_protocol *protocol);

/* Whether the truth holds what the protocol compares with. */
bool kino_can_correlate(const kino_summary_truth *truth, kino_correlation_protocol protocol);
kino_correlation kino_scores_correlation(const kino_summary_truth *truth, const float *scores,
                                         kino_correlation_protocol protocol);
/* The protocol of most SumMe papers: the 0/1 summary against the share of annotators who keep each frame. */
kino_correlation kino_summary_correlation(const kino_summary_truth *truth, const kino_summary *summary);

typedef struct {
    double random;            /* uniform scores, the mean of the draws */
    double constant;          /* every score 0.5 */
    double human;             /* each annotator against the others, under the protocol's reduction */
    double human_pairs;       /* the mean over pairs of annotators */
    double importance;        /* the annotators' mean taken as the prediction */
    double scaled_importance; /* the same scaled to [0, 1], which is a perfect fit of the training target */
} kino_f_baselines;

/* One seed gives the same draws each time; give each video its own. Without shots, only the humans have figures. */
kino_f_baselines kino_summary_baselines(const kino_summary_truth *truth, const kino_summary_protocol *protocol,
                                        int draws, uint64_t seed);
/* The mean over pairs of raters, at the steps or at every frame. */
kino_correlation kino_raters_correlation(const kino_summary_truth *truth, kino_correlation_protocol protocol);
/* Each annotator's summary against the mean of the others'. */
kino_correlation kino_annotators_correlation(const kino_summary_truth *truth);
