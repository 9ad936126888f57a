/* Helpers for tests of graphs. */
#pragma once

#include "kino/graph.h"
#include "kino/ops.h"
#include "support/support.h"

/* Uniform in [-1, 1), the same for the same purpose. */
float *random_floats(const char *purpose, size_t count);

/* A training graph over fresh weights. */
kino_graph *new_graph(kino_isa isa);
kino_tensor *constant_of(kino_graph *graph, kino_shape shape, const char *purpose);

/* A tensor of any shape that gradients flow to: a parameter of random values, which are away from zero. */
kino_tensor *learned(kino_graph *graph, const char *name, kino_shape shape);
/* Three videos of 2, 0 and 3 rows, in room for four videos and seven rows. */
kino_shape ragged(kino_graph *graph, int width);

/* Compiles the graph with these tensors as outputs, runs it, and copies them out. The list ends with NULL. */
typedef struct {
    const float *values;
    int rows, width;
} result;
result *compute(bool plain, kino_tensor *const *tensors);
result value_of(kino_tensor *x);

/* Within `tolerance` of the largest expected magnitude. */
#define assert_values(got, expected, count, tolerance) check_values(got, expected, count, tolerance, __FILE__, __LINE__)
void check_values(result got, const double *expected, size_t count, double tolerance, const char *file, int line);
#define assert_exactly(got, ...) \
    assert_values(got, ((const double[]){__VA_ARGS__}), sizeof((const double[]){__VA_ARGS__}) / sizeof(double), 1e-6)

/* Compares the gradient of every value of every parameter with a central difference. */
#define assert_gradients(record) check_gradients(record, __FILE__, __LINE__)
void check_gradients(kino_tensor *(*record)(kino_graph *), const char *file, int line);
