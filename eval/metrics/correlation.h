/* Kendall's tau-b and Spearman's rho. A sequence is ranked once and then compared with any number of others. */
#pragma once

#include "kino/base.h"

typedef struct {
    int count, levels; /* values, and distinct values */
    const int *order;  /* [count] the indices, from the least value up */
    const int *level;  /* [count] how many distinct values are below each */
    const int *starts; /* [levels + 1] where each level begins in `order` */
} kino_ranks;

/* No value may be NaN. */
kino_ranks kino_rank_values(const double *values, int count, kino_arena *arena);

typedef struct {
    double tau, rho;
} kino_correlation;

/* x and y have one length. Both figures are NaN if either is constant. */
kino_correlation kino_correlate(const kino_ranks *x, const kino_ranks *y);
