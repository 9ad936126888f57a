/* A device that works apart from the host, as a GPU does. It takes a plan whole, so that it can join and reorder the
 * calls, and the host queues one step's work while the step before runs. A device's `upload` and `download` come after
 * all that is queued, and wait for it. */
#pragma once

#include "tensor/call.h"

typedef struct kino_program kino_program;               /* a plan's calls, as the device runs them */
typedef struct kino_staging_buffer kino_staging_buffer; /* host memory that the device reads and writes by itself */
typedef struct kino_device_cache kino_device_cache;     /* the device's copies of host values that never change */

/* `rows` of `width` values, which follow each other at `from` and start `step` apart at `to`. */
typedef struct {
    void *to;
    const void *from;
    int rows, width, step;
} kino_transfer;

typedef struct {
    char bytes[128];
} kino_team_name;

/* Arenas own what these make. */
typedef struct kino_queue {
    size_t (*free_bytes)(void);

    /* The plan's constants must be in place. */
    kino_program *(*compile)(const kino_device *device, const kino_call *calls, size_t count, kino_arena *arena,
                             kino_error *err);
    /* Queues the inputs of the program's next run, from the staging buffer or from a cache. */
    void (*feed)(kino_program *program, kino_staging_buffer *staging, const kino_transfer *inputs, size_t count);
    /* Queues the calls up to the next one that is the host's. */
    void (*launch)(kino_program *program);
    /* Queues results into the staging buffer, which stays in use until `wait` returns. */
    void (*collect)(kino_staging_buffer *staging, const kino_transfer *results, size_t count);
    void (*wait)(kino_staging_buffer *staging);

    /* `*memory` arrives zeroed. */
    kino_staging_buffer *(*new_staging_buffer)(size_t bytes, void **memory, kino_arena *arena);
    kino_device_cache *(*new_cache)(kino_arena *arena);
    /* The cache's copy, made at first sight; or NULL if there is no room. For any one thread at a time. */
    const void *(*cached)(kino_device_cache *cache, const void *values, size_t bytes);

    /* KINO_AVERAGE needs a team, which one rank names and all then join. */
    bool (*name_team)(kino_team_name *name, kino_error *err);
    bool (*join_team)(const kino_team_name *name, int rank, int ranks, kino_error *err);
} kino_queue;

/* The table of the plug-in `cuda`. */
typedef struct {
    /* The ranks of a machine take its GPUs in turn. */
    const kino_device *(*open)(int place_on_machine, kino_precision precision, kino_error *err);
} kino_cuda_calls;
