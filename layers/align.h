/* Describes every segment of a video by its steps and their context, on a map of segments. */
#pragma once

#include "kino/ops.h"

typedef struct {
    int out, durations;
    int bins, context_bins;
    int reach; /* of the convolutions that follow, in cells: it decides how many invalid cells are needed */
} kino_align_args;

/* Aligns x [T, channels] to `bins` and `context` [T, channels] to `context_bins`, joins the two along the bins, and
 * applies the 1 x 1 Conv2d `name`: a map [cells, out]. */
#define kino_align(x, context, name, ...) kino_align_with(x, context, name, (kino_align_args){__VA_ARGS__})
kino_tensor *kino_align_with(kino_tensor *x, kino_tensor *context, const char *name, kino_align_args args);
