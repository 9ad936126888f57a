/* A task that is another with a change: one more loss, or another model. All else stays: the data, the metrics, sweeps,
 * reports and devices. */
#pragma once

#include "kino/layers.h"
#include "kino/options.h"

struct kino_task;

typedef struct {
    const char *name, *summary; /* a config or an override says task=NAME */

    /* Optional. These are parsed, as model.KEY, into a struct of `size` bytes, which the functions below get. */
    const kino_option *options;
    size_t size;

    /* Optional. Returns the loss to minimise, given the task's own. kino_named finds the tensors behind that. */
    kino_tensor *(*loss)(const void *options, kino_tensor *loss);
    /* Optional. Takes the place of the network that the task offers; kino/tasks/tasks.h says which that is. */
    kino_network *model;
} kino_variant;

/* Where a task takes a variant's model. Zeroed, it takes none. */
typedef struct {
    size_t offset;              /* of a kino_module in its `self`; never the first member */
    const kino_option *options; /* those of its sections that only the replaced network reads, if any */
} kino_model_slot;

/* The base must not be derived itself. */
#define kino_derive_task(base, ...) kino_derive_task_with(base, (kino_variant){__VA_ARGS__})
struct kino_task kino_derive_task_with(const struct kino_task *base, kino_variant variant);
