/* Model code looks eager but records a graph, which kino_compile turns into a plan.
 *
 * The graph owns its tensors. An op that cannot be recorded stores the graph's first error and returns a poisoned
 * tensor, never NULL; later ops pass it on and kino_compile reports it. So model code has no `free` and no checks. */
#pragma once

#include "autograd/weights.h"
#include "tensor/grid.h"

typedef struct kino_graph kino_graph;
typedef struct kino_tensor kino_tensor;
typedef KINO_LIST(kino_tensor *) kino_tensors;

/* Every tensor is a matrix [rows, width] with channels last and no padding. Its rows belong to items, usually videos.
 * The numbers are capacities: how much of them a step uses can be data. */
typedef struct {
    int items;
    int length; /* the rows of each item, or 0 if `offsets` says */
    long rows;
    int longest; /* the most rows that an item has */
    int width;
    kino_tensor *count;    /* [1, 1] integer: the items in use; NULL for all */
    kino_tensor *offsets;  /* [items + 1, 1] integers: the row where each item starts */
    const kino_grid *grid; /* the cells that an item's rows are; NULL for steps in time */
} kino_shape;

/* A plain matrix has one row per item. */
kino_shape kino_matrix(int rows, int width);
kino_shape kino_sequences(int items, int length, int width);
/* Items of up to `longest` rows, and `rows` in all. The integer input `offsets` says where each starts. */
kino_shape kino_packed(kino_graph *graph, const char *offsets, int items, int rows, int longest, int width);
/* The integer input `count` says how many of the items a batch has. */
kino_shape kino_counted(kino_graph *graph, const char *count, kino_shape shape);

/* The same items with other contents. */
kino_shape kino_with_width(kino_shape shape, int width);
kino_shape kino_with_length(kino_shape shape, int length, int width);
kino_shape kino_with_grid(kino_shape shape, const kino_grid *grid, int width);

/* Dropout acts in training alone. */
typedef enum { KINO_TRAINING, KINO_INFERENCE } kino_mode;

kino_graph *kino_graph_new(kino_arena *arena, kino_weights *weights, kino_mode mode);
kino_arena *kino_graph_arena(const kino_graph *graph);
/* For the ops that follow, such as a teacher's. Returns the mode before. */
kino_mode kino_set_mode(kino_graph *graph, kino_mode mode);

kino_graph *kino_graph_of(const kino_tensor *x);
kino_shape kino_shape_of(const kino_tensor *x);
int kino_width(const kino_tensor *x);
/* "[4 x 100, 256]" */
const char *kino_describe(const kino_tensor *x);

/* Stores the graph's first error and returns the poisoned tensor. */
kino_tensor *kino_reject(kino_graph *graph, const char *format, ...) KINO_PRINTF(2);

/* Values that each batch brings under this name. Naming an input again gives the same tensor. */
kino_tensor *kino_input(kino_graph *graph, const char *name, kino_shape shape);
kino_tensor *kino_integer_input(kino_graph *graph, const char *name, kino_shape shape);
/* A copy of `values`, floats or integers. */
kino_tensor *kino_constant(kino_graph *graph, kino_shape shape, const float *values);
kino_tensor *kino_integer_constant(kino_graph *graph, kino_shape shape, const int *values);
/* The same without a copy, for large frozen weights: `values` must last until the graph is compiled. */
kino_tensor *kino_lent_constant(kino_graph *graph, kino_shape shape, const float *values);
kino_tensor *kino_scalar(kino_graph *graph, float value);

/* A parameter's first values: center + uniform(-bound, bound) + normal(0, deviation). */
typedef struct {
    float center, bound, deviation;
    const float *values; /* a center for each, in the checkpoint's layout; they must last as long as the graph */
} kino_init;

typedef struct {
    int dims[KINO_MAX_AXES];  /* in a checkpoint */
    int order[KINO_MAX_AXES]; /* those axes as the graph holds them, outermost first; unchanged by default */
    int width;                /* of the matrix that the graph sees; its innermost axis by default */
    kino_init init;
} kino_parameter_spec;

/* The parameter of this name in the current scope, made on first use. One that the loss does not depend on is saved
 * with the others but never trained. */
#define kino_parameter(graph, name, ...) kino_parameter_with(graph, name, (kino_parameter_spec){__VA_ARGS__})
kino_tensor *kino_parameter_with(kino_graph *graph, const char *name, kino_parameter_spec spec);
/* Puts a prefix such as "teacher." before the names of the parameters that follow; "" ends it. */
void kino_set_scope(kino_graph *graph, const char *prefix);
/* Another tensor like this parameter, under its name with a prefix. It starts at zero, or as a parameter would. */
kino_tensor *kino_companion(kino_tensor *parameter, const char *prefix, bool zeroed);
/* Values in the graph's layout of a parameter, such as its gradient's, as a checkpoint would hold them. */
kino_weight kino_as_weight(const kino_tensor *parameter, const float *values, kino_arena *arena);

/* Names a tensor for messages and for debug dumps. */
kino_tensor *kino_name(kino_tensor *x, const char *name);
/* Names it, and has every run compute and keep it for kino_read. */
kino_tensor *kino_output(kino_tensor *x, const char *name);
const char *kino_name_of(const kino_tensor *x);
/* The first tensor of that name, be it an input or a parameter. If there is none, the error lists the names. */
kino_tensor *kino_named(kino_graph *graph, const char *name);
kino_tensors kino_outputs(const kino_graph *graph);

/* Records the gradients of a scalar as more nodes of its graph, and returns the parameters that it depends on. */
kino_tensors kino_backward(kino_tensor *loss);
/* NULL if the loss does not depend on x. */
kino_tensor *kino_gradient(const kino_tensor *x);
