/* The check that no video stands on two sides of a split under different names. */
#pragma once /* private to train */

#include "train/roster.h"

/* Goes through the videos of one role whose features are open, for a dataset that has a roster:
 *
 *     kino_video_walk walk = {dataset, .role = KINO_TEST};
 *     for (kino_watched_video video; kino_next_video(&walk, &video);) ...
 *
 * A video comes again if its queries do not stand together. */
typedef struct {
    const kino_dataset *dataset;
    kino_role role;
    size_t next;
} kino_video_walk;

bool kino_next_video(kino_video_walk *walk, kino_watched_video *video);

/* Whether so many of the scored videos may have a copy among the training videos. */
bool kino_may_have_copies(const kino_roster *roster, size_t copies);

/* Compares the features of the dataset's examples and of the roster's watched videos. Equal features in the training,
 * the held-out or the test data are an error; official files may have a few, which the roster then counts. */
bool kino_check_leaks(const kino_dataset *dataset, kino_error *err);
