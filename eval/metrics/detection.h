/* Average precision of temporal action detection, as ActivityNet's evaluator has it.
 * Rows are matched once; AP then follows for any class, threshold and resample of the videos. */
#pragma once

#include "eval/metrics/segments.h"

typedef struct {
    int video;     /* negative if unknown */
    unsigned hits; /* bit t: the row claimed an instance at threshold t */
} kino_verdict;

typedef struct {
    KINO_LIST(kino_verdict) rows; /* best first */
    kino_ints instances;          /* the video of each */
} kino_class_matches;

/* Returns [classes]. truth is [videos]; a row of an unknown video has a negative number and is a false positive.
 * Of two equal scores the later row ranks first. */
kino_class_matches *kino_match_detections(const kino_segments *truth, int videos, const kino_segments *rows,
                                          int classes, const kino_thresholds *thresholds, kino_arena *arena);

/* At the threshold of that index, with video v counted times[v] times, or once if that is NULL.
 * NaN if the class has no instance. */
double kino_detection_ap(const kino_class_matches *matches, int threshold, const int *times);
