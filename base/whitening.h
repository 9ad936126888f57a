/* PCA whitening, fitted on rows that pass by in blocks. */
#pragma once

#include "kino/base.h"

typedef struct {
    int width;
    long count;
    float *origin;           /* [width] the first block's mean; sums are taken from it, so that they do not cancel */
    double *sums, *products; /* [width] and [width, width] */
} kino_moments;

kino_moments kino_new_moments(int width, kino_arena *arena);
bool kino_add_moments(kino_moments *moments, const float *rows, int count, kino_error *err);

/* Fills mean [width] and matrix [out, width], whose row i is the covariance's i-th eigenvector, from the largest
 * eigenvalue d down, over sqrt(d + 1e-7). So matrix (x - mean) has unit covariance. */
bool kino_fit_whitening(const kino_moments *moments, int out, float *mean, float *matrix, kino_error *err);
