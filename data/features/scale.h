/* The scale of the features that a run was trained on. The run refuses features of a far scale, and if it was trained
 * on standardised features it standardises all others by the same statistics. Features of another rate are resampled to
 * its own. */
#pragma once

#include "data/formats/json.h"
#include "kino/features.h"

typedef enum { KINO_STANDARDIZE_NONE, KINO_STANDARDIZE_GLOBAL, KINO_STANDARDIZE_CHANNELS } kino_standardizing;

/* Zeroed, it is unknown: it refuses nothing and changes nothing. */
typedef struct kino_feature_scale {
    double least, most; /* root mean square of a training video's values */

    /* A value x of channel c becomes (x - video_mean * that channel's mean over its video - offset[c]) * gain[c]. */
    const float *standard; /* [2, width]: the offsets and the gains; NULL if features stay as they are */
    int width;
    double video_mean;

    /* The seconds of a step in the run's videos; 0 if the model takes any. */
    struct kino_step_seconds {
        double least, usual, most;
    } step;
} kino_feature_scale;

typedef KINO_LIST(kino_rows *) kino_rows_list;

/* What a sample of the training videos shows, after the share `video_mean` of each one's own mean is taken off. */
typedef struct {
    int width;
    double video_mean, least, most;
    const double *mean, *deviation; /* [width] */
    double median_deviation, largest_deviation;
} kino_feature_statistics;

/* Takes at most `most_videos`, evenly spread. Features that are the same at every step of every video are an error. */
bool kino_measure_features(kino_rows_list videos, size_t most_videos, double video_mean, kino_arena *arena,
                           kino_feature_statistics *out, kino_error *err);
kino_feature_scale kino_scale_from(const kino_feature_statistics *statistics, kino_standardizing how,
                                   kino_arena *arena);

/* That the median one of these videos is near the scale. The caller puts their name before the message. */
bool kino_check_scale(const kino_feature_scale *scale, kino_rows_list videos, kino_error *err);

/* From now on the rows are standardised as they are read. `scale` may be NULL. */
bool kino_apply_scale(const kino_feature_scale *scale, kino_rows *rows, kino_arena *arena, kino_error *err);

/* As the member "scale" of a checkpoint's facts. */
void kino_scale_to_json(const kino_feature_scale *scale, cJSON *facts);
bool kino_scale_in_json(const kino_json *facts, kino_arena *arena, kino_feature_scale *scale, kino_error *err);
