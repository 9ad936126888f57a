/* From a boundary-matching network's curves and map to scored segments. */
#pragma once

#include "kino/annotations.h"

/* One window of T steps. Cell (d, s) is the steps [s, s + d + 1). */
typedef struct {
    int steps, durations;     /* T and D */
    const float *start, *end; /* [T] */
    const float *map; /* [cells, 2] the cells with s + d < T, row by row: d = 0 ... D - 1, s = 0 ... T - d - 1 */
} kino_boundary_scores;

typedef struct {
    bool all_cells;        /* or only those whose two ends are peaks of their curves, or above half the highest */
    bool map_alone;        /* score = map[0] map[1], without the factor start[s] end[e] */
    int longest;           /* in steps; 0 for no limit */
    int first_step;        /* of the window in its video */
    double steps_per_unit; /* step t is the time (first_step + t) / steps_per_unit: T for shares of a video; 0 is 1 */
} kino_candidate_rule;

/* Appends the candidates, by d and then s. A cell that ends at T has no end score and is never one. */
void kino_add_candidates(const kino_boundary_scores *scores, kino_candidate_rule rule, kino_arena *arena,
                         kino_segments *candidates);
