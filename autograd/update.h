/* The ops that optimisers are made of. An update overwrites a parameter or its state, and returns the new value.
 * Record updates last. None has a gradient. */
#pragma once

#include "kino/graph.h"

/* State like this parameter, under its name with a prefix. It starts at zero, or as a parameter would. */
kino_tensor *kino_companion(kino_tensor *parameter, const char *prefix, bool zeroed);

/* The mean of x over the ranks whose GPUs have joined as a team. */
kino_tensor *kino_mean_over_ranks(kino_tensor *x);

typedef struct {
    double beta1, beta2, eps;
    double coupled_decay, decoupled_decay; /* Adam's, added to the gradient; AdamW's */
    kino_tensor *rates;                    /* [1, 3]: lr, 1 / (1 - beta1^t), 1 / sqrt(1 - beta2^t) */
    kino_tensor *factor;                   /* [1, 1], on the gradient */
} kino_adam_args;
kino_tensor *kino_adam_update(kino_tensor *parameter, kino_tensor *gradient, kino_tensor *mean, kino_tensor *square,
                              kino_adam_args args);

/* PyTorch's SGD without dampening. The velocity starts at zero. */
typedef struct {
    double momentum, decay;
    bool nesterov;
    kino_tensor *rate;   /* [1, 1]: lr */
    kino_tensor *factor; /* [1, 1], on the gradient */
} kino_sgd_args;
kino_tensor *kino_sgd_update(kino_tensor *parameter, kino_tensor *gradient, kino_tensor *velocity, kino_sgd_args args);

/* Gradient accumulation takes these two. Each step adds its gradient to a companion, which starts again from that
 * gradient in a step whose `restart` [1, 1] is not zero. */
kino_tensor *kino_accumulate_update(kino_tensor *sum, kino_tensor *gradient, kino_tensor *restart);
/* The updates of Adam, SGD and kino_blend_update that are recorded from now on happen only in steps whose `condition`
 * [1, 1] is not zero. In other steps they cost nothing, and return the old values. NULL ends it. */
void kino_set_update_condition(kino_graph *graph, kino_tensor *condition);
