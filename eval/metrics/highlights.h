/* Highlight detection and query-focused summaries: a score for each clip, or a choice of shots, against annotators.
 * Figures are fractions. Of two equal scores the earlier clip ranks first. */
#pragma once

#include "kino/annotations.h"

/* QVHighlights counts a clip as a highlight from the marks 2 (Fair), 3 (Good) and 4 (VeryGood). */
enum { KINO_HIGHLIGHT_LEVELS = 3, KINO_FAIR_MARK = 2 };
typedef struct {
    double ap[KINO_HIGHLIGHT_LEVELS], hit[KINO_HIGHLIGHT_LEVELS];
} kino_saliency_figures;

/* For AP the scores [count] are cut to the clips or padded with 0. No scores at all are a miss. */
kino_saliency_figures kino_score_saliency(const kino_curve *truth, const double *scores, int count);

/* The next two rank the first `count` clips, which must not be more than the truth has. */

/* TVSum: the trapezoid AP of the top 5 clips against the marks above each annotator's median, averaged over them. */
double kino_top5_ap(const kino_curve *truth, const double *scores, int count);
/* YouTube Highlights: the trapezoid AP of all clips against the first annotator's positive marks. */
double kino_highlight_ap(const kino_curve *truth, const double *scores, int count);

typedef struct {
    double precision, recall, f;
} kino_shot_match;

/* QFVS: the heaviest matching of chosen to oracle shots, where a pair weighs the IoU of its two sets of tags.
 * A set is a mask of bits. */
kino_shot_match kino_match_shots(const uint64_t *chosen, int chosen_count, const uint64_t *oracle, int oracle_count);
