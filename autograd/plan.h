/* What the training loop, the profiler and the debugger need of plans, beyond kino/graph.h. */
#pragma once

#include "kino/graph.h"

/* The tensors that kino_output has named, and their names. */
kino_tensors kino_outputs(const kino_graph *graph);
const char *kino_name_of(const kino_tensor *x);

size_t kino_plan_bytes(const kino_plan *plan);

/* Whether the name of some input starts so. */
bool kino_batch_has_prefix(const kino_batch *batch, const char *prefix);

/* Promises that the batch's inputs of over 256 values never change again, and that it lasts as long as the graph. */
void kino_batch_freeze(kino_batch *batch);

/* kino_run in two halves. A GPU works between them, while the host may start the run of another batch. */
void kino_start(kino_plan *plan, const kino_batch *batch, int step);
void kino_finish(const kino_batch *batch);
/* An output of one value, from the batch's latest finished run. */
float kino_batch_result(const kino_batch *batch, const kino_tensor *output);

/* Runs what comes before the backward pass, without the updates there. So it changes no weight and no state. */
void kino_run_forward(kino_plan *plan, const kino_batch *batch, int step);

/* One node of a watched run, just computed. kino_read can read its tensor during the call of `watch`; but long
 * attention's scores, which are never whole, have no rows. */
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
