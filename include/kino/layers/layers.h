/* Layers: ops with their parameters. `name` gets ".weight" and ".bias", with PyTorch's shapes and first values. */
#pragma once

#include "kino/autograd/ops.h"

/* The scope of a mean teacher's parameters. */
#define KINO_TEACHER "teacher."

typedef struct {
    int out;
    bool no_bias;
} kino_linear_args;
#define kino_linear(x, name, ...) kino_linear_with(x, name, (kino_linear_args){__VA_ARGS__})
kino_tensor *kino_linear_with(kino_tensor *x, const char *name, kino_linear_args args);

/* Conv1d along time, or Conv2d if x lies on a grid, with zero "same" padding. */
typedef struct {
    int out, size, groups;
} kino_conv_args;
#define kino_conv(x, name, ...) kino_conv_with(x, name, (kino_conv_args){__VA_ARGS__})
kino_tensor *kino_conv_with(kino_tensor *x, const char *name, kino_conv_args args);

/* Adds the parameter `name`.bias of a layer whose outputs each sum `fan_in` values. */
kino_tensor *kino_add_bias(kino_tensor *x, const char *name, long fan_in);
/* The parameter `name`.weight of such a layer. */
kino_tensor *kino_layer_weight(kino_graph *graph, const char *name, long fan_in, kino_parameter_spec spec);

/* Dropout of whole channels: a dropped channel of an item is zero in all its rows. */
kino_tensor *kino_channel_dropout(kino_tensor *x, float rate);

/* Step t of each item becomes its step t + by, or zero beyond the ends; t + by around the ends; T - 1 - t. */
kino_tensor *kino_shift_time(kino_tensor *x, int by);
kino_tensor *kino_roll_time(kino_tensor *x, int by);
kino_tensor *kino_reverse_time(kino_tensor *x);
