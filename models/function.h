/* A recorded graph as a function: fill its batch, call it, and get its result. */
#pragma once

#include "kino/graph.h"

typedef struct {
    kino_plan *plan;
    kino_batch *batch;
    kino_tensor *result;
} kino_function;

/* Compiles the graph of `result`, whose arena owns the function. */
bool kino_compile_function(kino_tensor *result, kino_function *out, kino_error *err);

/* The result's values, which last until the next call or read. */
const float *kino_call_function(const kino_function *function);
/* After a call, a copy of the rows in use of the result, or of any other output of its graph. */
const float *kino_copy_output(const kino_function *function, const kino_tensor *output, kino_arena *arena);

/* That what a model says of a video is finite. */
bool kino_check_outputs(const char *video, const float *values, size_t count, kino_error *err);
