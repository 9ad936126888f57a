/* A map of segments. Cell (d, s) is the steps [s, s + d + 1) of a video of T; it is valid if s + d < T. */
#pragma once

#include "kino/ops.h"

const kino_grid *kino_valid_cells(kino_graph *graph, int durations, int length);

/* How the cells of a map sample the rows of their video. */
typedef struct {
    int length, durations;
    int reach; /* of the convolutions that follow, in cells: it decides how many invalid cells are needed */
    void (*add_cell)(kino_taps *taps, const kino_grid *cells, int d, int s, const void *args, kino_arena *arena);
    const void *args;
} kino_cell_sampling;

/* z [rows, out] to a map [cells, out]. */
kino_tensor *kino_sample_cells(kino_tensor *z, kino_cell_sampling how);

typedef struct {
    int out, durations, bins, samples_per_bin;
    int convolutions; /* how many 3 x 3 convolutions follow: each needs two more diagonals of invalid cells */
} kino_boundary_matching_args;

/* The boundary-matching layer and the Conv3d `name` over its bins: x [T, channels] to a map [cells, out]. */
#define kino_boundary_matching(x, name, ...) \
    kino_boundary_matching_with(x, name, (kino_boundary_matching_args){__VA_ARGS__})
kino_tensor *kino_boundary_matching_with(kino_tensor *x, const char *name, kino_boundary_matching_args args);

/* A map's valid cells alone. */
kino_tensor *kino_crop_map(kino_tensor *map);
/* The valid cells as they would be for the video played backwards. */
kino_tensor *kino_mirror_map(kino_tensor *map);
