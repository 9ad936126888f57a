#include "data/sampler.h"

#include "kino/base.h"

kino_sampler kino_sampler_new(uint64_t seed, const char *purpose, int items, int batch, kino_arena *arena)
{
    return (kino_sampler){seed, purpose, items, batch, -1, KINO_NEW(arena, int, items)};
}

const int *kino_sampler_batch(kino_sampler *sampler, long step)
{
    const long batches = sampler->items / sampler->batch;
    if (sampler->pass != step / batches) {
        sampler->pass = step / batches;
        kino_random random = kino_random_stream(sampler->seed, sampler->purpose, sampler->pass);
        kino_random_permutation(&random, sampler->order, sampler->items);
    }
    return sampler->order + step % batches * sampler->batch;
}
