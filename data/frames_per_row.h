/* A manifest may give its videos' frame rate and say nothing of how many frames lie between two rows of features. */
#pragma once

#include "kino/annotations.h"

typedef struct {
    double frames;      /* 1 where a frame rate is taken to be that of the rows, which the check then tests */
    const char *source; /* what shows it, for the user */
} kino_frames_per_row;

/* The videos have their labels and their features, with every row. `fps` serves those that have none of their own. */
bool kino_find_frames_per_row(const kino_video *videos, size_t count, double fps, kino_frames_per_row *out,
                              kino_error *err);
