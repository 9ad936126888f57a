/* Align is RoIAlign along time: a fixed sparse matrix, as in boundary_matching.c, whose shortcuts apply:
 * the convolution's weights go first, the sum is sparse, and only the invalid cells that are read exist. */
#include "layers/align.h"

#include "kino/layers.h"
#include "layers/affine.h"
#include "layers/boundary_matching.h"

#include <math.h>

/* Some of the bins that each step has as rows. */
typedef struct {
    int first, count, total;
} bin_range;

/* A segment reaches half its length beyond each end; an invalid cell is the stretch from 0 to 1. A bin is the mean of
 * enough points for one to a step. A position is one quotient of whole numbers, so -1 and T are met exactly. */
static void add_bins(kino_taps *taps, const kino_grid *cells, int d, int s, bin_range bins, kino_arena *arena)
{
    const int length = cells->width, row = kino_grid_cell(cells, d, s);
    const bool valid = s + d < length;
    const int twice_low = valid ? 2 * s - (d + 1) : 0, span = valid ? 2 * d + 1 : 1;
    const int per_bin = (span + bins.count - 1) / bins.count, points = per_bin * bins.count;
    for (int i = 0; i < points; i++) {
        const double position = (double)(twice_low * points + (2 * i + 1) * span) / (2 * points);
        if (position < -1 || position > length)
            continue;
        const double clamped = fmin(fmax(position, 0), length - 1), fraction = clamped - floor(clamped);
        const int source = (int)clamped * bins.total + bins.first + i / per_bin;
        KINO_PUSH(arena, taps, (kino_tap){row, source, (1 - fraction) / per_bin});
        if (fraction > 0)
            KINO_PUSH(arena, taps, (kino_tap){row, source + bins.total, fraction / per_bin});
    }
}

static void add_cell(kino_taps *taps, const kino_grid *cells, int d, int s, const void *sizes, kino_arena *arena)
{
    const kino_align_args *args = sizes;
    const int bins = args->bins + args->context_bins;
    add_bins(taps, cells, d, s, (bin_range){0, args->bins, bins}, arena);
    if (args->context_bins)
        add_bins(taps, cells, d, s, (bin_range){args->bins, args->context_bins, bins}, arena);
}

kino_tensor *kino_align_with(kino_tensor *x, kino_tensor *context, const char *name, kino_align_args args)
{
    kino_graph *graph = kino_graph_of(x);
    const int length = kino_shape_of(x).length, bins = args.bins + args.context_bins;
    const int fan_in = kino_width(x) * bins;

    /* Input channel c R + r is bin r of channel c, so the weights are a matrix [c, (r, out)]. */
    const kino_parameter_spec spec = {
        .dims = {args.out, fan_in, 1, 1}, .order = {1, 0, 2, 3}, .width = bins * args.out};
    kino_tensor *weight = kino_layer_weight(graph, name, fan_in, spec);
    kino_tensor *z = kino_convolve(x, kino_columns(weight, 0, args.bins * args.out));
    if (args.context_bins)
        z = kino_join_columns(
            z, kino_convolve(context, kino_columns(weight, args.bins * args.out, args.context_bins * args.out)));

    const kino_cell_sampling how = {length, args.durations, args.reach, add_cell, &args};
    return kino_add_bias(kino_sample_cells(kino_reshape(z, args.out), how), name, fan_in, NULL);
}
