/* Linear layers, convolutions and norms, with PyTorch's parameter names, shapes and first values. */
#include "layers/affine.h"
#include "kino/layers.h"

#include <math.h>

const char *kino_subname(const kino_tensor *x, const char *name, const char *part)
{
    return kino_format(kino_graph_arena(kino_graph_of(x)), "%s.%s", name, part);
}

static kino_tensor *part_of(kino_graph *graph, const char *layer, const char *part, kino_parameter_spec spec)
{
    return kino_parameter_with(graph, kino_format(kino_graph_arena(graph), "%s.%s", layer, part), spec);
}

/* One value for each channel of x. */
static kino_tensor *row_for(const kino_tensor *x, const char *layer, const char *part, kino_init init)
{
    return part_of(kino_graph_of(x), layer, part, (kino_parameter_spec){.dims = {kino_width(x)}, .init = init});
}

static kino_init by_fan_in(long fan_in) { return (kino_init){.bound = 1 / sqrtf((float)fan_in)}; }
kino_init kino_xavier(int in, int out, float gain) { return (kino_init){.bound = gain * sqrtf(6 / (float)(in + out))}; }

kino_tensor *kino_layer_weight(kino_graph *graph, const char *name, long fan_in, kino_parameter_spec spec)
{
    spec.init = by_fan_in(fan_in);
    return part_of(graph, name, "weight", spec);
}

kino_tensor *kino_add_bias(kino_tensor *x, const char *name, long fan_in, const kino_init *init)
{
    return kino_add(x, row_for(x, name, "bias", init ? *init : by_fan_in(fan_in)));
}

kino_tensor *kino_linear_with(kino_tensor *x, const char *name, kino_linear_args args)
{
    const int in = kino_width(x);
    const kino_init init = args.xavier_gain ? kino_xavier(in, args.out, args.xavier_gain) : by_fan_in(in);
    kino_tensor *weight =
        part_of(kino_graph_of(x), name, "weight", (kino_parameter_spec){.dims = {args.out, in}, .init = init});
    kino_tensor *y = kino_matmul(x, weight, .transpose_b = true);
    return args.no_bias ? y : kino_add_bias(y, name, in, args.bias_init);
}

static kino_tensor *rescaled(kino_tensor *x, const char *name, const char *gain, const char *shift)
{
    x = kino_multiply(x, row_for(x, name, gain, (kino_init){.center = 1}));
    return kino_add(x, row_for(x, name, shift, (kino_init){0}));
}

kino_tensor *kino_layer_norm(kino_tensor *x, const char *name)
{
    return rescaled(kino_normalize(x, .eps = 1e-5F), name, "weight", "bias");
}

kino_tensor *kino_std_norm(kino_tensor *x, const char *name)
{
    return rescaled(kino_normalize(x, .eps = 1e-6F, .by_deviation = true), name, "gamma", "beta");
}

kino_tensor *kino_unit_rows(kino_tensor *x, float eps)
{
    return kino_divide(x, kino_sqrt(kino_at_least(kino_sum_to(kino_square(x), kino_per_row(x)), eps * eps)));
}

/* PyTorch has [out, in, taps]; the graph has [taps, in, out]. */
kino_tensor *kino_filters(kino_graph *graph, const char *name, int in, int out, int size, bool planar)
{
    const kino_parameter_spec line = {.dims = {out, in, size}, .order = {2, 1, 0}};
    const kino_parameter_spec plane = {.dims = {out, in, size, size}, .order = {2, 3, 1, 0}};
    return kino_layer_weight(graph, name, (long)in * size * (planar ? size : 1), planar ? plane : line);
}

kino_tensor *kino_conv_with(kino_tensor *x, const char *name, kino_conv_args args)
{
    kino_graph *graph = kino_graph_of(x);
    const int size = KINO_MAX(args.size, 1), groups = KINO_MAX(args.groups, 1), in = kino_width(x) / groups;
    if (kino_width(x) % groups)
        return kino_reject(graph, "%s cannot split %d channels into %d groups", name, kino_width(x), groups);
    kino_tensor *filters = kino_filters(graph, name, in, args.out, size, kino_shape_of(x).grid);
    x = kino_convolve(x, filters, .size = size, .groups = groups, .stride = args.stride);
    return kino_add_bias(x, name, kino_shape_of(filters).rows, args.bias_init);
}
