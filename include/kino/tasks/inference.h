/* A recorded graph as a function: fill its batch, call it, and get its result. */
#pragma once

#include "kino/autograd/plan.h"

typedef struct {
    kino_plan *plan; /* kino_read gives the graph's other outputs after a call */
    kino_batch *batch;
    kino_tensor *result;
} kino_function;

/* Compiles the graph of `result`, whose arena owns the function. */
bool kino_compile_function(kino_tensor *result, kino_function *out, kino_error *err);

/* The result's values, which last until the next call or read. */
const float *kino_call_function(const kino_function *function);
