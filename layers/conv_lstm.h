/* The ConvLSTM of Shi et al. (NeurIPS 2015) without peepholes, over videos of different lengths.
 * A batch has one item for each real frame, video after video. */
#pragma once

#include "autograd/ops.h"
#include "autograd/plan.h"

/* Which frames each step of a recurrence works on. A video that has ended takes no part in later steps. */
typedef struct {
    kino_shape frames;    /* an item for each */
    kino_tensors now;     /* by step: the numbers of its frames */
    kino_tensors carried; /* by step: where their videos stood in the step before, or in the first state */
    kino_tensor *last;    /* [videos, 1]: the number of each video's last frame */
} kino_recurrence;

/* Its inputs, for `videos` of 1 to `steps` frames; and their values for videos of these lengths. */
kino_recurrence kino_recurrence_inputs(kino_graph *graph, int videos, int steps);
void kino_feed_recurrence(const int *lengths, int videos, int steps, kino_batch *batch);

typedef struct {
    kino_tensor *h, *c;
} kino_lstm_state;

/* The state after each frame of x, where each video starts from its item of `first`, or from zeros:
 *     (i, f, o, g) = conv([x, h])     c = s(f) c + s(i) tanh(g)     h = s(o) tanh(c)
 * `name` is that convolution. The bias of f starts 1 higher than the others. */
typedef struct {
    int hidden, size;
    kino_lstm_state first;
} kino_conv_lstm_args;
#define kino_conv_lstm(x, recurrence, name, ...) \
    kino_conv_lstm_with(x, recurrence, name, (kino_conv_lstm_args){__VA_ARGS__})
kino_lstm_state kino_conv_lstm_with(kino_tensor *x, const kino_recurrence *recurrence, const char *name,
                                    kino_conv_lstm_args args);

/* Of those, each video's last. */
kino_lstm_state kino_last_state(kino_lstm_state states, const kino_recurrence *recurrence);
