/* Graph attention over the regions of neighbouring frames, as attention in a band of three frames. */
#include "layers/graph_attention.h"

#include "kino/layers.h"
#include "layers/affine.h"

static kino_pairing adjacent_frames(int regions) { return (kino_pairing){.block = regions, .reach = 1}; }

kino_tensor *kino_folded_queries(kino_tensor *h, const char *query, const char *key, int out)
{
    const kino_parameter_spec spec = {.dims = {out, kino_width(h)}};
    kino_tensor *wq = kino_layer_weight(kino_graph_of(h), query, kino_width(h), spec);
    kino_tensor *wk = kino_layer_weight(kino_graph_of(h), key, kino_width(h), spec);
    return kino_matmul(h, kino_matmul(wq, wk, .transpose_a = true));
}

kino_tensor *kino_neighbour_attention(kino_tensor *u, kino_tensor *h, int regions)
{
    return kino_attention(u, h, h, .pairs = adjacent_frames(regions), .scale = 1);
}

kino_tensor *kino_neighbour_mean(kino_tensor *h, int regions)
{
    kino_tensor *zeros = kino_full(kino_graph_of(h), kino_per_row(h), 0);
    return kino_attention(zeros, zeros, h, .pairs = adjacent_frames(regions));
}

/* Each node's neighbour at a place in its band, or the node itself if there is none. */
static kino_tensor *neighbour(kino_tensor *h, kino_pairing band, int place)
{
    kino_graph *graph = kino_graph_of(h);
    const int span = (2 * band.reach + 1) * band.block;
    float *one_hot = KINO_NEW(kino_graph_arena(graph), float, span);
    one_hot[place] = 1;
    kino_tensor *choice =
        kino_broadcast(kino_constant(graph, kino_matrix(1, span), one_hot), kino_with_width(kino_shape_of(h), span));
    return kino_where(kino_mix(choice, kino_full(graph, kino_per_row(h), 1), band), kino_mix(choice, h, band), h);
}

/* First over the regions of each frame, then over three frames. */
kino_tensor *kino_neighbour_max(kino_tensor *h, int regions)
{
    const kino_pairing own_frame = {.block = regions}, band = adjacent_frames(regions);
    kino_tensor *frame = neighbour(h, own_frame, 0);
    for (int region = 1; region < regions; region++)
        frame = kino_maximum(frame, neighbour(h, own_frame, region));
    return kino_maximum(frame, kino_maximum(neighbour(frame, band, 0), neighbour(frame, band, 2 * regions)));
}
