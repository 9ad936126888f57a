/* Graph convolutions over each step's nearest neighbours. */
#include "layers/neighbours.h"

#include "kino/layers.h"
#include "layers/affine.h"

/* Each edge gets its step's row, or each step the sum of its edges' rows; times `weight`. */
static kino_tensor *along_edges(kino_tensor *x, kino_shape to, const kino_grid *edges, float weight)
{
    KINO_SCOPED_ARENA(scratch);
    kino_taps taps = {0};
    for (int edge = 0; edges && edge < edges->cells; edge++) {
        const int step = edge / edges->width;
        KINO_PUSH(&scratch, &taps, to.grid ? (kino_tap){edge, step, weight} : (kino_tap){step, edge, weight});
    }
    return kino_sample(x, to, taps);
}

/* W (a ++ b) = W1 a + W2 b, so both products are taken for each step and not for each edge. */
kino_tensor *kino_edge_conv(kino_tensor *x, const char *name, int out, int count)
{
    const int in = kino_width(x);
    kino_tensor *weight = kino_layer_weight(kino_graph_of(x), name, 2L * in,
                                            (kino_parameter_spec){.dims = {out, 2 * in, 1, 1}, .width = 2 * in});
    kino_tensor *as_neighbour = kino_matmul(x, kino_columns(weight, 0, in), .transpose_b = true);
    kino_tensor *as_step = kino_matmul(x, kino_columns(weight, in, in), .transpose_b = true);
    kino_tensor *y = kino_gather(as_neighbour, kino_nearest_rows(x, count));
    const kino_shape edges = kino_shape_of(y);
    return kino_add(y, along_edges(kino_add_bias(as_step, name, 2L * in, NULL), edges, edges.grid, 1));
}

kino_tensor *kino_max_over_edges(kino_tensor *edges)
{
    const kino_grid *grid = kino_shape_of(edges).grid;
    if (!grid)
        return kino_reject(kino_graph_of(edges), "%s are not edges", kino_describe(edges));
    const int width = kino_width(edges);
    kino_tensor *side_by_side = kino_reshape(edges, grid->width * width);
    kino_tensor *largest = kino_columns(side_by_side, 0, width);
    for (int edge = 1; edge < grid->width; edge++)
        largest = kino_maximum(largest, kino_columns(side_by_side, edge * width, width));
    return largest;
}

kino_tensor *kino_mean_of_nearest(kino_tensor *x, int count)
{
    kino_tensor *neighbours = kino_gather(x, kino_nearest_rows(x, count));
    return along_edges(neighbours, kino_shape_of(x), kino_shape_of(neighbours).grid, 1.0F / (float)count);
}
