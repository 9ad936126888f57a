/* Named tensors that outlive a step: parameters, a teacher's copies, an optimiser's moments. Graphs share them. */
#pragma once

#include "base/arena.h"
#include "tensor/device.h"

#include <stdint.h>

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

/* The same for weights that nothing will change, with no optional ones. Where its layout allows, the CPU reads a tensor
 * where it lies in `stored`, which must then last as long as the weights. */
void kino_weights_borrow(kino_weights *weights, kino_weight_list stored, const char *origin);

/* Copies one of them, in the checkpoint's layout, out or in. A graph must have made it. */
const float *kino_weights_get(const kino_weights *weights, const char *name, kino_arena *arena);
void kino_weights_set(kino_weights *weights, const char *name, const float *values);

/* A copy of them all, in the order of their making. */
kino_weight_list kino_weights_export(const kino_weights *weights, kino_arena *arena);
/* The same until the weights next change, without a copy of those that the host holds in the checkpoint's layout. */
kino_weight_list kino_weights_lend(const kino_weights *weights, kino_arena *arena);

int kino_weight_rank(const int dims[KINO_MAX_AXES]);
size_t kino_weight_size(const int dims[KINO_MAX_AXES]);
/* "[64, 3, 7, 7]" */
const char *kino_describe_dims(kino_arena *arena, const int dims[KINO_MAX_AXES]);
