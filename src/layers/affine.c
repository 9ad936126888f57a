#include "kino/layers/layers.h"

#include <math.h>

static kino_tensor *part_of(kino_graph *graph, const char *layer, const char *part, long fan_in,
                            kino_parameter_spec spec)
{
    spec.bound = 1 / sqrtf((float)fan_in);
    return kino_parameter_with(graph, kino_format(kino_graph_arena(graph), "%s.%s", layer, part), spec);
}

kino_tensor *kino_layer_weight(kino_graph *graph, const char *name, long fan_in, kino_parameter_spec spec)
{
    return part_of(graph, name, "weight", fan_in, spec);
}

kino_tensor *kino_add_bias(kino_tensor *x, const char *name, long fan_in)
{
    return kino_add(x, part_of(kino_graph_of(x), name, "bias", fan_in, (kino_parameter_spec){.dims = {kino_width(x)}}));
}

kino_tensor *kino_linear_with(kino_tensor *x, const char *name, kino_linear_args args)
{
    const int in = kino_width(x);
    kino_tensor *weight = kino_layer_weight(kino_graph_of(x), name, in, (kino_parameter_spec){.dims = {args.out, in}});
    kino_tensor *y = kino_matmul(x, weight, .transpose_b = true);
    return args.no_bias ? y : kino_add_bias(y, name, in);
}

kino_tensor *kino_conv_with(kino_tensor *x, const char *name, kino_conv_args args)
{
    kino_graph *graph = kino_graph_of(x);
    const int size = KINO_MAX(args.size, 1), groups = KINO_MAX(args.groups, 1), in = kino_width(x) / groups;
    if (kino_width(x) % groups)
        return kino_reject(graph, "%s cannot split %d channels into %d groups", name, kino_width(x), groups);
    /* PyTorch has [out, in, taps]; the graph has [taps, in, out]. */
    const bool planar = kino_shape_of(x).grid;
    const kino_parameter_spec line = {.dims = {args.out, in, size}, .order = {2, 1, 0}};
    const kino_parameter_spec plane = {.dims = {args.out, in, size, size}, .order = {2, 3, 1, 0}};
    const long fan_in = (long)in * size * (planar ? size : 1);
    kino_tensor *filters = kino_layer_weight(graph, name, fan_in, planar ? plane : line);
    return kino_add_bias(kino_convolve(x, filters, .size = size, .groups = groups), name, fan_in);
}
