/* Batches by their step, from the permutation of each pass. */
#include "data/sampler.h"

kino_sampler kino_sampler_new(uint64_t seed, const char *purpose, int items, int batch, kino_arena *arena)
{
    return (kino_sampler){
        seed, purpose, items, batch, .pass = -1, KINO_NEW(arena, int, items), KINO_NEW(arena, int, batch)};
}

static int item_at(kino_sampler *sampler, long pass, long place)
{
    if (sampler->same_order)
        pass = 0;
    if (sampler->pass != pass) {
        sampler->pass = pass;
        kino_random random = kino_random_stream(sampler->seed, sampler->purpose, pass);
        kino_random_permutation(&random, sampler->order, sampler->items);
    }
    return sampler->order[place];
}

kino_ints kino_sampler_batch(kino_sampler *sampler, long step)
{
    const long items = sampler->items, batch = sampler->batch;
    kino_ints drawn = {sampler->drawn, .capacity = batch};
    if (sampler->rest == KINO_CARRY_REST) {
        for (long n = step * batch; n < (step + 1) * batch; n++)
            drawn.items[drawn.count++] = item_at(sampler, n / items, n % items);
        return drawn;
    }
    const long batches = sampler->rest == KINO_SHORT_REST ? (items + batch - 1) / batch : items / batch;
    const long first = step % batches * batch;
    for (long place = first; place < KINO_MIN(first + batch, items); place++)
        drawn.items[drawn.count++] = item_at(sampler, step / batches, place);
    return drawn;
}
