/* An endless stream of batches: shuffled passes over some items. A batch is a function of the seed and the step alone,
 * so a resumed run has nothing to restore. */
#pragma once

#include "kino/base.h"

/* What becomes of the items at the end of a pass that do not fill a batch. */
typedef enum {
    KINO_DROP_REST,  /* they are left out of this pass */
    KINO_SHORT_REST, /* they make a short batch */
    KINO_CARRY_REST, /* the next pass fills their batch */
} kino_rest;

typedef struct {
    uint64_t seed;
    const char *purpose;
    int items, batch;
    kino_rest rest;
    bool same_order; /* every pass has the order of the first */

    long pass; /* the one that `order` is for */
    int *order, *drawn;
} kino_sampler;

/* 1 <= batch <= items, unless it is to carry the rest. Streams of different purposes are independent.
 * It drops the rest, and shuffles every pass. */
kino_sampler kino_sampler_new(uint64_t seed, const char *purpose, int items, int batch, kino_arena *arena);

/* The numbers of that step's items, valid until the next call. */
kino_ints kino_sampler_batch(kino_sampler *sampler, long step);
