/* Linear layers, convolutions and norms, with PyTorch's parameter names, shapes and first values. */
#include "layers/affine.h"
#include "autograd/watch.h"
#include "kino/layers.h"

#include <math.h>

static const float NORM_EPS = 1e-5F; /* PyTorch's */

const char *kino_subname(const kino_tensor *x, const char *name, const char *part)
{
    return kino_format(kino_graph_arena(kino_graph_of(x)), "%s.%s", name, part);
}

static kino_tensor *part_of(kino_graph *graph, const char *layer, const char *part, kino_parameter_spec spec)
{
    return kino_parameter_with(graph, kino_format(kino_graph_arena(graph), "%s.%s", layer, part), spec);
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
    const kino_parameter_spec spec = {.dims = {kino_width(x)}, .init = init ? *init : by_fan_in(fan_in)};
    return kino_add(x, part_of(kino_graph_of(x), name, "bias", spec));
}

kino_tensor *kino_linear_with(kino_tensor *x, const char *name, kino_linear_args args)
{
    const int in = kino_width(x);
    const kino_init init = args.xavier_gain ? kino_xavier(in, args.out, args.xavier_gain) : by_fan_in(in);
    kino_tensor *weight =
        part_of(kino_graph_of(x), name, "weight", (kino_parameter_spec){.dims = {args.out, in}, .init = init});
    kino_tensor *y = kino_matmul(x, weight, .transpose_b = true);
    return kino_label(args.no_bias ? y : kino_add_bias(y, name, in, args.bias_init), name);
}

/* x gain + shift, for two parameters with one value for each channel. */
static kino_tensor *rescaled(kino_tensor *x, const char *name, const char *gain, const char *shift, bool channels_first)
{
    const int width = kino_width(x);
    const kino_parameter_spec row = {.dims = {width}}, column = {.dims = {1, width, 1}, .width = width};
    kino_parameter_spec spec = channels_first ? column : row;
    spec.init.center = 1;
    x = kino_multiply(x, part_of(kino_graph_of(x), name, gain, spec));
    spec.init.center = 0;
    return kino_label(kino_add(x, part_of(kino_graph_of(x), name, shift, spec)), name);
}

kino_tensor *kino_layer_norm_with(kino_tensor *x, const char *name, kino_layer_norm_args args)
{
    return rescaled(kino_normalize(x, .eps = args.eps ? args.eps : NORM_EPS), name, "weight", "bias",
                    args.channels_first);
}

kino_tensor *kino_std_norm(kino_tensor *x, const char *name)
{
    return rescaled(kino_normalize(x, .eps = 1e-6F, .by_deviation = true), name, "gamma", "beta", false);
}

/* [items, channels]: for each channel, the mean of x over its item's rows and its group's channels. */
static kino_tensor *group_means(kino_tensor *x, int groups)
{
    kino_tensor *of_channels = kino_mean_to(x, kino_with_width(kino_per_item(x), kino_width(x)));
    kino_tensor *grouped = kino_reshape(of_channels, kino_width(x) / groups);
    kino_tensor *of_groups = kino_mean_to(grouped, kino_per_row(grouped));
    return kino_reshape(kino_broadcast(of_groups, kino_shape_of(grouped)), kino_width(x));
}

kino_tensor *kino_group_norm(kino_tensor *x, const char *name, int groups)
{
    if (groups < 1 || kino_width(x) % groups)
        return kino_reject(kino_graph_of(x), "%s cannot split %d channels into %d groups", name, kino_width(x), groups);
    kino_tensor *centred = kino_subtract(x, group_means(x, groups));
    kino_tensor *deviation = kino_sqrt(kino_plus(group_means(kino_square(centred), groups), NORM_EPS));
    kino_tensor *factor = kino_divide(kino_scalar(kino_graph_of(x), 1), deviation);
    return rescaled(kino_multiply(centred, factor), name, "weight", "bias", false);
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
    x = kino_convolve(x, filters, .size = size, .groups = groups, .stride = args.stride, .dilation = args.dilation);
    return kino_label(args.no_bias ? x : kino_add_bias(x, name, kino_shape_of(filters).rows, args.bias_init), name);
}
