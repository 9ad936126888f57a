/* Kernel temporal segmentation (Potapov et al. 2014) with a linear kernel, in double precision: the change points that
 * leave the least scatter of the features inside the segments. */
#pragma once

#include "kino/base.h"

/* Memory grows with the square of the steps, and so does the time, unless the video has hardly any changes. */
enum { KINO_KTS_MAX_STEPS = 10000 };

typedef struct {
    bool fixed;     /* exactly `count` change points; otherwise the cheapest number from 0 to `count` */
    int count;      /* at most steps - 1 are possible */
    double vmax;    /* the weight of the penalty on their number */
    bool unit_rows; /* scale each row to length 1 first */
    int min_length; /* of a segment, in steps; 0 for no limit */
    int max_length;
} kino_kts_settings;

typedef struct {
    int count;
    const int *points; /* the first step of every segment but the first, rising */
    double scatter;
} kino_change_points;

/* features [steps, width] are finite. Fails if no segmentation fits the settings. */
bool kino_kts(const float *features, int steps, int width, const kino_kts_settings *settings, kino_arena *arena,
              kino_change_points *out, kino_error *err);
