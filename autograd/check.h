/* The gradient check, for a new op, layer or loss. */
#pragma once

#include "autograd/plan.h"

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
