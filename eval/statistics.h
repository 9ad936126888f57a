/* How far a figure would move with another sample of videos: a percentile bootstrap over a result's clusters. */
#pragma once

#include "kino/options.h"
#include "kino/score.h"

typedef struct {
    int resamples, seed;
    double confidence;
} kino_bootstrap;

extern const kino_option kino_bootstrap_options[];

/* Gives each metric its interval. */
void kino_add_intervals(kino_result *result, const kino_bootstrap *bootstrap);

/* The same, and tests each metric against `other` on the same resamples. The two must have the same units. */
bool kino_compare_results(kino_result *result, const kino_result *other, const char *other_name,
                          const kino_bootstrap *bootstrap, kino_error *err);
