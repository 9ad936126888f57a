/* Layers whose weights are a checkpoint's tensors, as constants of the graph. Their sizes are read from the tensors. */
#pragma once

#include "kino/ops.h"

/* The tensors and the arena must last until the graph is compiled. A tensor that is missing or misshapen fails the
 * graph, and the first such leaves its message in `problem`. */
typedef struct {
    kino_graph *graph;
    kino_weight_list tensors;
    kino_arena *arena;
    const char *prefix;  /* before every key */
    const char *problem; /* "key: cause" */
    bool *read;          /* for each tensor */
} kino_frozen;

kino_frozen kino_frozen_new(kino_graph *graph, kino_weight_list tensors, kino_arena *arena);
#define kino_key(frozen, ...) kino_format((frozen)->arena, __VA_ARGS__)
kino_tensor *kino_frozen_reject(kino_frozen *frozen, const char *key, const char *cause);

/* Whether there is one tensor called `key`, perhaps inside a larger model, whose name for it then becomes the prefix.
 */
bool kino_frozen_locate(kino_frozen *frozen, const char *key);
/* Whether any key starts so. */
bool kino_frozen_has(const kino_frozen *frozen, const char *start);
/* Fails on a tensor whose key starts so and that nothing has read: it shows another architecture. */
void kino_frozen_expect_read(kino_frozen *frozen, const char *start);

/* The length of one axis of a tensor; 1 after a failure. */
int kino_frozen_size(kino_frozen *frozen, const char *key, int axis);
/* A tensor that must have these dims, or NULL. */
#define kino_frozen_values(frozen, key, ...) kino_frozen_values_with(frozen, key, (int[KINO_MAX_AXES]){__VA_ARGS__})
const float *kino_frozen_values_with(kino_frozen *frozen, const char *key, const int dims[KINO_MAX_AXES]);
/* The same as a constant, with the last axis as its width. */
#define kino_frozen_tensor(frozen, key, ...) kino_frozen_tensor_with(frozen, key, (int[KINO_MAX_AXES]){__VA_ARGS__})
kino_tensor *kino_frozen_tensor_with(kino_frozen *frozen, const char *key, const int dims[KINO_MAX_AXES]);

/* PyTorch's filters [out, in, size, size], as kino_convolve takes them. */
kino_tensor *kino_frozen_filters(kino_frozen *frozen, const char *key, int in, int out, int size);

/* A convolution without a bias, and the batch norm after it, by their modules' names. */
typedef struct {
    const char *conv, *norm;
} kino_conv_unit;

int kino_unit_width(kino_frozen *frozen, kino_conv_unit unit);

/* Some units that all read x, side by side, as one convolution with the norms folded into it. */
enum { KINO_MAX_UNITS = 3 };
typedef struct {
    kino_conv_unit units[KINO_MAX_UNITS];
    int size, stride;
    double eps;
} kino_units_args;
#define kino_frozen_units(frozen, x, ...) kino_frozen_units_with(frozen, x, (kino_units_args){__VA_ARGS__})
kino_tensor *kino_frozen_units_with(kino_frozen *frozen, kino_tensor *x, kino_units_args args);

kino_tensor *kino_frozen_layer_norm(kino_frozen *frozen, kino_tensor *x, const char *name, float eps);
