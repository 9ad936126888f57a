/* The average precisions of highlights on QVHighlights, TVSum and YouTube, and QFVS's matching of shots. */
#include "eval/metrics/highlights.h"

#include "base/assignment.h"
#include "eval/metrics/ranking.h"

#include <string.h>

static double mark_of(const kino_curve *truth, int clip, int annotator)
{
    return truth->values[(size_t)clip * truth->annotators + annotator];
}

static int *rank_clips(const double *scores, int count, kino_arena *arena)
{
    return kino_rank(scores, sizeof *scores, count, KINO_EARLIER_FIRST, arena);
}

/* Equal scores form a level. Each level with a positive counts once, with the best precision at it or below. */
static double levelled_ap(const kino_curve *truth, int annotator, double least, const double *scores, const int *order)
{
    int positives = 0, levels = 0;
    for (int clip = 0; clip < truth->steps; clip++)
        positives += mark_of(truth, clip, annotator) >= least;
    double best = 0, sum = 0;
    for (int end = truth->steps; positives > 0;) {
        const int before = positives;
        best = KINO_MAX(best, (double)positives / end);
        for (const double level = scores[order[end - 1]]; end > 0 && scores[order[end - 1]] == level; end--)
            positives -= mark_of(truth, order[end - 1], annotator) >= least;
        sum += positives < before ? best : 0;
        levels += positives < before;
    }
    return levels ? sum / levels : 0;
}

kino_saliency_figures kino_score_saliency(const kino_curve *truth, const double *scores, int count)
{
    KINO_SCOPED_ARENA(arena);
    kino_saliency_figures figures = {0};
    if (!count)
        return figures;
    int top = 0;
    for (int clip = 1; clip < count; clip++)
        top = scores[clip] > scores[top] ? clip : top;
    double *fitted = KINO_NEW(&arena, double, truth->steps);
    memcpy(fitted, scores, KINO_MIN(count, truth->steps) * sizeof *scores);
    const int *order = rank_clips(fitted, truth->steps, &arena);
    for (int level = 0; level < KINO_HIGHLIGHT_LEVELS; level++)
        for (int a = 0; a < truth->annotators; a++) {
            figures.ap[level] += levelled_ap(truth, a, KINO_FAIR_MARK + level, fitted, order) / truth->annotators;
            if (top < truth->steps && mark_of(truth, top, a) >= KINO_FAIR_MARK + level)
                figures.hit[level] = 1;
        }
    return figures;
}

/* Over the clips order [count]. Positives are the marks above `bar`, and only those among these clips count. */
static double trapezoid_ap(const kino_curve *truth, int annotator, double bar, const int *order, int count)
{
    double hits = 0, sum = 0;
    for (int rank = 0; rank < count; rank++)
        if (mark_of(truth, order[rank], annotator) > bar) {
            sum += (rank ? hits / rank : 1) + (hits + 1) / (rank + 1);
            hits++;
        }
    return hits ? sum / (2 * hits) : 0;
}

static double lower_median(const kino_curve *truth, int annotator, kino_arena *arena)
{
    const int *falling = kino_rank(truth->values + annotator, truth->annotators * sizeof *truth->values, truth->steps,
                                   KINO_EARLIER_FIRST, arena);
    return mark_of(truth, falling[truth->steps / 2], annotator);
}

double kino_top5_ap(const kino_curve *truth, const double *scores, int count)
{
    KINO_SCOPED_ARENA(arena);
    const int *order = rank_clips(scores, count, &arena);
    double sum = 0;
    for (int a = 0; a < truth->annotators; a++)
        sum += trapezoid_ap(truth, a, lower_median(truth, a, &arena), order, KINO_MIN(count, 5));
    return sum / truth->annotators;
}

double kino_highlight_ap(const kino_curve *truth, const double *scores, int count)
{
    KINO_SCOPED_ARENA(arena);
    return trapezoid_ap(truth, 0, 0, rank_clips(scores, count, &arena), count);
}

kino_shot_match kino_match_shots(const uint64_t *chosen, int chosen_count, const uint64_t *oracle, int oracle_count)
{
    KINO_SCOPED_ARENA(arena);
    if (!chosen_count || !oracle_count)
        return (kino_shot_match){0};
    double *costs = KINO_NEW(&arena, double, (size_t)oracle_count *chosen_count), *cost = costs;
    for (int o = 0; o < oracle_count; o++)
        for (int c = 0; c < chosen_count; c++) {
            const int either = __builtin_popcountll(oracle[o] | chosen[c]);
            *cost++ = -__builtin_popcountll(oracle[o] & chosen[c]) / (double)KINO_MAX(either, 1);
        }
    const double weight = 0 - kino_assign(costs, oracle_count, chosen_count, KINO_NEW(&arena, int, oracle_count));
    return (kino_shot_match){weight / chosen_count, weight / oracle_count, 2 * weight / (chosen_count + oracle_count)};
}
