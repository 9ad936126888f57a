/* An endless stream of batches: shuffled passes over some items, each without its incomplete last batch.
 * A batch is a function of the seed and the step alone, so a resumed run has nothing to restore. */
#pragma once

#include "kino/base.h"

#include <stdint.h>

typedef struct {
    uint64_t seed;
    const char *purpose;
    int items, batch;
    long pass; /* the one that `order` is for */
    int *order;
} kino_sampler;

/* 1 <= batch <= items. Streams of different purposes are independent. */
kino_sampler kino_sampler_new(uint64_t seed, const char *purpose, int items, int batch, kino_arena *arena);

/* The numbers of that step's items, valid until the next call. */
const int *kino_sampler_batch(kino_sampler *sampler, long step);
