/* The autograd: weights, the graph that model code records, the plan that runs it, and the gradient check. */
#pragma once

#include "kino/base.h"
#include "kino/device.h"

#include <stdint.h>

/* Named tensors that outlive a step: parameters, a teacher's copies, an optimiser's moments. Graphs share them. */

enum { KINO_MAX_AXES = 5 };

typedef struct kino_weights kino_weights;

/* One of them on the host, with the shape and the layout that PyTorch gives it. */
typedef struct {
    const char *name;
    int dims[KINO_MAX_AXES]; /* ends at the first 0 */
    const float *values;
} kino_weight;

typedef KINO_LIST(kino_weight) kino_weight_list;

/* Empty at first: a tensor is made when a graph first names it, from the seed and its name. The arena owns them. */
kino_weights *kino_weights_new(kino_arena *arena, const kino_device *device, uint64_t seed);

/* From now on a tensor is made from the one of its name in `stored`, which must last until the graphs are recorded.
 * It is an error if there is none, unless its name starts with `optional` (NULL for no such names). `origin` names
 * the source in messages. */
void kino_weights_restore(kino_weights *weights, kino_weight_list stored, const char *origin, const char *optional);

/* Copies one of them, in the checkpoint's layout, out or in. A graph must have made it. */
const float *kino_weights_get(const kino_weights *weights, const char *name, kino_arena *arena);
void kino_weights_set(kino_weights *weights, const char *name, const float *values);

/* A copy of them all, in the order of their making. */
kino_weight_list kino_weights_export(const kino_weights *weights, kino_arena *arena);

/* A look inside every graph on these weights that compiles from now on; NULL ends it. `wants` is asked about each named
 * tensor and each layer's output, and after every kino_run `see` gets the values of those wanted, an item at a time. */
typedef struct {
    bool (*wants)(void *context, const char *name);
    void (*see)(void *context, const char *name, const float *values, int rows, int width);
    void *context;
} kino_watcher;
void kino_watch(kino_weights *weights, const kino_watcher *watcher);

/* The number of values. */
size_t kino_weight_size(const int dims[KINO_MAX_AXES]);

/* Model code looks eager but records a graph, which kino_compile turns into a plan.
 *
 * The graph owns its tensors. An op that cannot be recorded stores the graph's first error and returns a poisoned
 * tensor, never NULL; later ops pass it on and kino_compile reports it. So model code has no `free` and no checks. */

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
/* So many items, each of `length` rows. */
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
/* That error, or NULL. */
const char *kino_graph_error(const kino_graph *graph);

/* Values that each batch brings under this name. Naming an input again gives the same tensor. */
kino_tensor *kino_input(kino_graph *graph, const char *name, kino_shape shape);
kino_tensor *kino_integer_input(kino_graph *graph, const char *name, kino_shape shape);
/* A copy of `values`, floats or integers. */
kino_tensor *kino_constant(kino_graph *graph, kino_shape shape, const float *values);
kino_tensor *kino_integer_constant(kino_graph *graph, kino_shape shape, const int *values);
/* The same without a copy, for large frozen weights: `values` must last until the graph is compiled. */
kino_tensor *kino_lent_constant(kino_graph *graph, kino_shape shape, const float *values);
/* One value, as [1, 1]. */
kino_tensor *kino_scalar(kino_graph *graph, float value);

/* A parameter's first values: center + uniform(-bound, bound) + normal(0, deviation). */
typedef struct {
    float center, bound, deviation;
    const float *values; /* a center for each, in the checkpoint's layout; they must last as long as the graph */
} kino_init;

typedef struct {
    int dims[KINO_MAX_AXES];  /* in a checkpoint; a scalar has none, and a width of 1 */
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

/* Names a tensor for messages and for debug dumps. */
kino_tensor *kino_name(kino_tensor *x, const char *name);
/* Names it, and has every run compute and keep it for kino_read. */
kino_tensor *kino_output(kino_tensor *x, const char *name);
/* The first tensor of that name, be it an input or a parameter. If there is none, the error lists the names. */
kino_tensor *kino_named(kino_graph *graph, const char *name);

/* Records the gradients of a scalar as more nodes of its graph, and returns the parameters that it depends on.
 * Each call starts from zero: gradients never add up across calls. The loss may not depend on an earlier gradient. */
kino_tensors kino_backward(kino_tensor *loss);
/* The gradient of the latest kino_backward's loss, or NULL if that does not depend on x. A later call leaves the
 * returned tensor as it is. */
kino_tensor *kino_gradient(const kino_tensor *x);

/* A plan is a graph made ready to run: pruned to what its outputs and updates need, fused, and laid out in one block
 * of memory by lifetime. It depends on capacities and never on values, so one plan serves every step. */

typedef struct kino_plan kino_plan;

/* A graph compiles once. Its arena owns the plan. */
#define kino_compile(graph, err, ...) kino_compile_with(graph, (kino_compile_args){__VA_ARGS__}, err)
typedef struct {
    bool plain;  /* no fusion and no reuse of memory */
    bool frugal; /* small cheap tensors and short attention's scores are computed again, as large ones are */
} kino_compile_args;
kino_plan *kino_compile_with(kino_graph *graph, kino_compile_args args, kino_error *err);

/* Host memory for each input of a graph, zeroed at first. Another thread may fill one while a plan runs. */
typedef struct kino_batch kino_batch;
kino_batch *kino_batch_new(const kino_graph *graph, kino_arena *arena);
/* NULL if the graph has no such input. */
float *kino_batch_floats(kino_batch *batch, const char *name);
int *kino_batch_integers(kino_batch *batch, const char *name);
const kino_tensor *kino_batch_input(const kino_batch *batch, const char *name);

/* A block of a float input, from `row` and `column` on. */
typedef struct {
    const float *values; /* [rows, width] */
    int rows, width, row, column;
    bool lasting; /* they stay as they are for as long as the graph does, so a GPU may keep them */
} kino_piece;
/* The other way to fill an input: all that a run uses of it must then come in pieces, which do not overlap. */
void kino_batch_put(kino_batch *batch, const char *name, kino_piece piece);

/* `step` keys the dropout masks. */
void kino_run(kino_plan *plan, const kino_batch *batch, int step);

/* A host copy of an output of the latest run, valid until the next read. `*rows`, if asked for, gets the rows in use.
 */
const float *kino_read(kino_plan *plan, const kino_tensor *x, int *rows);

/* The gradient check, for a new op, layer or loss. */

typedef struct {
    kino_tensor *(*record)(kino_graph *graph, void *context); /* any tensor that depends on parameters */
    void (*fill)(kino_batch *batch, void *context);           /* its inputs, if it has any */
    void *context;
    float step;      /* 2^-8 by default */
    float tolerance; /* as a share of each parameter's steepest slope; 1e-3 by default */
} kino_gradient_check;

/* Compares the gradient of every value of every parameter with a central difference, on the CPU. That is two runs for
 * each value, in single precision: keep the sizes small, and the values away from kinks such as a ReLU's. The message
 * names the first value that differs. */
#define kino_check_gradients(err, ...) kino_check_gradients_with((kino_gradient_check){__VA_ARGS__}, err)
bool kino_check_gradients_with(kino_gradient_check check, kino_error *err);
