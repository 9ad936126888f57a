/* What a device is made of: its memory, and its way of running the kernel calls of call.h. */
#pragma once

#include "kino/device.h"

#include <stddef.h>

struct kino_prepacking;
struct kino_call;
struct kino_queue;

struct kino_device {
    const char *name;
    kino_precision precision; /* what it may round the factors of products to */
    const void *kernels;      /* the CPU's table for its instruction set */

    /* Returns zeroed memory, or NULL. */
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory);
    void (*upload)(void *to, const void *from_host, size_t bytes);
    void (*download)(void *to_host, const void *from, size_t bytes);

    /* The CPU runs calls as they come. A GPU has a queue instead; see queue.h. */
    void (*run)(const kino_device *device, const struct kino_call *calls, size_t count);
    const struct kino_queue *queue;

    bool updates_from_factors; /* see KINO_RIGHT_FACTOR */
    /* If set, the weights of convolutions, and the frozen ones of matrix products, are first put in the layout that
     * this asks for. It sees the call's sizes but no data. */
    struct kino_prepacking (*prepacking)(const struct kino_call *call);
};

/* The CPU with its large dense products in bf16, or NULL if it has no instructions for that. */
const kino_device *kino_cpu_in_bf16(void);

/* The cells on which a convolution can be known from `grid` alone: all that their window covers is stored, or lies
 * outside the map and so is zero. */
const kino_grid *kino_grid_interior(kino_arena *arena, const kino_grid *grid, int window_height, int window_width);
