/* Ordering by score. Benchmarks differ in how they break ties, and their figures depend on it. */
#pragma once

#include "kino/base.h"

typedef enum { KINO_EARLIER_FIRST, KINO_LATER_FIRST } kino_ties;

/* The indices 0 ... count - 1 by falling score. Scores lie `stride` bytes apart, so they may be a field of rows:
 *     kino_rank(&rows->score, sizeof *rows, count, KINO_LATER_FIRST, arena) */
int *kino_rank(const double *scores, size_t stride, int count, kino_ties ties, kino_arena *arena);

/* For qsort and bsearch over doubles. */
int kino_ascending(const void *a, const void *b);
