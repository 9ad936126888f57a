/* Average recall (AR) against the average number of proposals (AN), on ActivityNet and THUMOS'14.
 * AN is a share of each video's list, not a cut at one rank. Of two equal scores the later row ranks first. */
#pragma once

#include "eval/metrics/segments.h"

/* 0.5, 0.55, ..., 0.95 as numpy.linspace gives them: the ninth is just under 0.9. */
kino_thresholds kino_activitynet_thresholds(void);

typedef struct {
    int points;
    const double *an;     /* [points], rising */
    const double *recall; /* [videos, points] the share of a video's instances that are found, averaged over IoUs */
} kino_recall_curves;

/* truth and proposals are [videos]; every video has an instance. `rows` counts those of unknown videos too. */
kino_recall_curves kino_activitynet_recall(const kino_segments *truth, const kino_segments *proposals, int videos,
                                           size_t rows, kino_arena *arena);
/* In frames, both ends included. `mean_rows` is the mean length of the lists that are not empty. */
kino_recall_curves kino_thumos_recall(const kino_segments *truth, const kino_segments *proposals, int videos,
                                      double mean_rows, kino_arena *arena);

/* The area under one video's curve, as a share of the last AN. */
double kino_recall_auc(const kino_recall_curves *curves, int video);
/* Linear between the points, and NaN outside them. */
double kino_recall_at(const kino_recall_curves *curves, int video, double an);
