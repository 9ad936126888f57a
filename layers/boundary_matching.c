/* The paper samples F[c, n, cell] = sum_t x[t, c] M[t, n, cell], then takes Y[cell, o] = b[o] + sum_cn W[o, c, n] F.
 * Three exact shortcuts need 21 times fewer multiplications for the whole network:
 *
 * 1. Nothing non-linear lies between the two, so W goes first: Z[t, n, o] = sum_c x[t, c] W[o, c, n]. F never exists.
 * 2. M has about 94 entries for each cell, so Y = b + M Z is a sparse sum.
 * 3. Invalid cells are left out, except the diagonals that later convolutions read. They are not zero there: Y = b. */
#include "layers/boundary_matching.h"

#include "kino/layers.h"
#include "layers/affine.h"

#include <math.h>

enum { MOST_TAPS = 1 << 26 };

const kino_grid *kino_valid_cells(kino_graph *graph, int durations, int length)
{
    return kino_grid_triangle(kino_graph_arena(graph), durations, length, length);
}

/* It stops counting once they are too many. */
static size_t count_taps(const kino_grid *cells, kino_cell_sampling how)
{
    KINO_SCOPED_ARENA(scratch);
    kino_taps of_cell = {0};
    size_t count = 0;
    for (int d = 0; d < how.durations && count <= MOST_TAPS; d++)
        for (int s = 0; s < kino_grid_line(cells, d); s++) {
            of_cell.count = 0;
            how.add_cell(&of_cell, cells, d, s, how.args, &scratch);
            count += of_cell.count;
        }
    return count;
}

kino_tensor *kino_sample_cells(kino_tensor *z, kino_cell_sampling how)
{
    kino_graph *graph = kino_graph_of(z);
    const kino_grid *cells =
        kino_grid_triangle(kino_graph_arena(graph), how.durations, how.length, how.length + 2 * how.reach);
    const size_t count = count_taps(cells, how);
    if (count > MOST_TAPS)
        return kino_reject(graph, "a map of length %d and %d durations has more than the limit of %d sampling weights",
                           how.length, how.durations, MOST_TAPS);
    KINO_SCOPED_ARENA(scratch);
    kino_taps taps = {KINO_NEW(&scratch, kino_tap, count), .capacity = count};
    for (int d = 0; d < how.durations; d++)
        for (int s = 0; s < kino_grid_line(cells, d); s++)
            how.add_cell(&taps, cells, d, s, how.args, &scratch);
    return kino_sample(z, kino_with_grid(kino_shape_of(z), cells, kino_width(z)), taps);
}

/* Points spread evenly over the segment and half its length on each side; each bin is the mean of its points, which
 * interpolate between steps. In double, because some points fall exactly on -1 and must count for nothing. */
static void add_cell(kino_taps *taps, const kino_grid *cells, int d, int s, const void *sizes, kino_arena *arena)
{
    const kino_boundary_matching_args args = *(const kino_boundary_matching_args *)sizes;
    if (s + d >= cells->width)
        return;
    const int row = kino_grid_cell(cells, d, s), points = args.bins * args.samples_per_bin;
    const double low = s - 0.5 * (d + 1), high = s + d + 0.5 * (d + 1);
    for (int i = 0; i < points; i++) {
        const double position = low + (high - low) / (points - 1) * i;
        const int step = (int)fmax(position, 0), bin = i / args.samples_per_bin;
        const double fraction = fmax(position, 0) - step;
        if (position > -1 && step < cells->width)
            KINO_PUSH(arena, taps, (kino_tap){row, step * args.bins + bin, (1 - fraction) / args.samples_per_bin});
        if (fraction > 0 && step + 1 < cells->width)
            KINO_PUSH(arena, taps, (kino_tap){row, (step + 1) * args.bins + bin, fraction / args.samples_per_bin});
    }
}

kino_tensor *kino_boundary_matching_with(kino_tensor *x, const char *name, kino_boundary_matching_args args)
{
    kino_graph *graph = kino_graph_of(x);
    const int length = kino_shape_of(x).length, channels = kino_width(x);
    const long fan_in = (long)channels * args.bins;
    const kino_parameter_spec spec = {
        .dims = {args.out, channels, args.bins, 1, 1}, .order = {1, 2, 0, 3, 4}, .width = args.bins * args.out};
    kino_tensor *z = kino_reshape(kino_convolve(x, kino_layer_weight(graph, name, fan_in, spec)), args.out);
    if (args.bins * args.samples_per_bin < 2)
        return kino_reject(graph, "a segment needs two sample points, so bins or samples_per_bin must be above 1");
    const kino_cell_sampling how = {length, args.durations, args.convolutions, add_cell, &args};
    return kino_add_bias(kino_sample_cells(z, how), name, fan_in, NULL);
}

static kino_tensor *valid_cells_of(kino_tensor *map, bool mirrored)
{
    kino_graph *graph = kino_graph_of(map);
    const kino_shape shape = kino_shape_of(map);
    if (!shape.grid)
        return kino_reject(graph, "%s is not a map", kino_describe(map));
    KINO_SCOPED_ARENA(scratch);
    const int length = shape.grid->width;
    const kino_grid *valid = kino_valid_cells(graph, shape.grid->height, length);
    kino_taps taps = {0};
    for (int d = 0; d < valid->height; d++)
        for (int s = 0; s + d < length; s++)
            KINO_PUSH(&scratch, &taps,
                      (kino_tap){kino_grid_cell(valid, d, s),
                                 kino_grid_cell(shape.grid, d, mirrored ? length - 1 - d - s : s), 1});
    return kino_sample(map, kino_with_grid(shape, valid, shape.width), taps);
}

kino_tensor *kino_crop_map(kino_tensor *map) { return valid_cells_of(map, false); }
kino_tensor *kino_mirror_map(kino_tensor *map) { return valid_cells_of(map, true); }
