/* Ops that keep the gradients of a recurrent layer cheap. */
#pragma once

#include "kino/graph.h"

/* x, whose gradient also goes back through the one op that makes *twin. That op may be recorded later, and is never
 * computed; those of its inputs that learn are older than this call. A recurrence so takes its weights' gradient for
 * all steps at once. */
kino_tensor *kino_twinned(kino_tensor *x, kino_tensor *const *twin);

/* A take for each list of numbers; and the reverse, zeros of `shape` with each part added at its numbers. Either
 * passes over the whole once, and so does its gradient, however many parts there are. Items have one length. */
kino_tensors kino_split_items(kino_tensor *whole, kino_tensors numbers);
kino_tensor *kino_merge_items(kino_tensors parts, kino_tensors numbers, kino_shape shape);
