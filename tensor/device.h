/* What a device is made of: its memory, and its way of running the kernel calls of call.h. */
#pragma once

#include "kino/device.h"

#include <stddef.h>

struct kino_prepacking;
struct kino_call;
struct kino_queue;

enum { KINO_MOST_CHUNK_ROWS = 512 };

struct kino_device {
    const char *name;
    kino_precision precision; /* what it may round the factors of products to */
    bool vnni;                /* whether a CPU multiplies int16 with VNNI's instructions */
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
    /* If set, the host may run attention on one item's queries in chunks, through views of its own making and with
     * `first_query` and dropout's `first` set. This gives the chunks' height, which is at most KINO_MOST_CHUNK_ROWS. */
    int (*chunk_rows)(int queries);
};

/* The CPU with its large products in bf16 or in int16, or NULL if it has no instructions for that. */
const kino_device *kino_cpu_in_bf16(void);
const kino_device *kino_cpu_in_int16(kino_isa isa, bool vnni);

/* The cells on which a convolution can be known from `grid` alone: all that their window covers is stored, or lies
 * outside the map and so is zero. */
const kino_grid *kino_grid_interior(kino_arena *arena, const kino_grid *grid, int window_height, int window_width);
