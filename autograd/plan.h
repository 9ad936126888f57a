/* A plan is a graph made ready to run: pruned to what its outputs and updates need, fused, and laid out in one block
 * of memory by lifetime. It depends on capacities and never on values, so one plan serves every step. */
#pragma once

#include "autograd/graph.h"

typedef struct kino_plan kino_plan;

/* A graph compiles once. Its arena owns the plan. */
#define kino_compile(graph, err, ...) kino_compile_with(graph, (kino_compile_args){__VA_ARGS__}, err)
typedef struct {
    bool plain;  /* no fusion and no reuse of memory */
    bool frugal; /* the backward pass computes small cheap tensors again, as it does large ones */
} kino_compile_args;
kino_plan *kino_compile_with(kino_graph *graph, kino_compile_args args, kino_error *err);

size_t kino_plan_bytes(const kino_plan *plan);

/* Host memory for each input of a graph, zeroed at first. Another thread may fill one while a plan runs. */
typedef struct kino_batch kino_batch;
kino_batch *kino_batch_new(const kino_graph *graph, kino_arena *arena);
/* NULL if the graph has no such input. */
float *kino_batch_floats(kino_batch *batch, const char *name);
int *kino_batch_integers(kino_batch *batch, const char *name);

/* A block of a float input, from `row` and `column` on. */
typedef struct {
    const float *values; /* [rows, width] */
    int rows, width, row, column;
    bool lasting; /* they stay as they are for as long as the graph does, so a GPU may keep them */
} kino_piece;
/* The other way to fill an input: all that a run uses of it must then come in pieces, which do not overlap. */
void kino_batch_put(kino_batch *batch, const char *name, kino_piece piece);
/* Promises that its inputs of over 256 values never change again, and that it lasts as long as the graph. */
void kino_batch_freeze(kino_batch *batch);

/* `step` keys the dropout masks. */
void kino_run(kino_plan *plan, const kino_batch *batch, int step);
/* The same in two halves. A GPU works between them, while the host may start the run of another batch. */
void kino_start(kino_plan *plan, const kino_batch *batch, int step);
void kino_finish(const kino_batch *batch);
/* An output of one value, from the batch's latest finished run. */
float kino_batch_result(const kino_batch *batch, const kino_tensor *output);

/* A host copy of a tensor, valid until the next read. `*rows`, if asked for, gets the rows in use.
 * An output can be read after a run; any other tensor only while it is being watched. */
const float *kino_read(kino_plan *plan, const kino_tensor *x, int *rows);

/* One node of a watched run, just computed. */
typedef struct {
    const kino_tensor *tensor;
    const char *op;
    const char *place; /* the nearest named tensor or parameter before it */
    bool backward, integers;
    double seconds;
} kino_event;

/* Runs node by node, and stops early if `watch` returns false. */
bool kino_run_watched(kino_plan *plan, const kino_batch *batch, int step, bool (*watch)(const kino_event *, void *),
                      void *context);
