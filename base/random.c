/* Uniform and normal numbers and permutations, from streams of Philox words. */
#include "kino/base.h"

#include "base/philox.h"

#include <math.h>
#include <string.h>

kino_random kino_random_stream(uint64_t seed, const char *purpose, uint64_t index)
{
    const uint64_t key = kino_hash(seed, purpose, strlen(purpose));
    return (kino_random){.key = {(uint32_t)key, (uint32_t)(key >> 32)},
                         .counter = {0, 0, (uint32_t)index, (uint32_t)(index >> 32)}};
}

uint32_t kino_random_bits(kino_random *random)
{
    if (!random->left) {
        uint32_t *c = random->counter;
        const kino_philox_block counter = {{c[0], c[1], c[2], c[3]}};
        const kino_philox_block block = kino_philox(counter, random->key[0], random->key[1]);
        memcpy(random->block, block.words, sizeof random->block);
        random->left = 4;
        c[1] += ++c[0] == 0;
    }
    return random->block[4 - random->left--];
}

void kino_random_seek(kino_random *random, uint64_t draws)
{
    random->counter[0] = (uint32_t)(draws / 4);
    random->counter[1] = (uint32_t)(draws / 4 >> 32);
    random->left = 0;
    for (uint64_t i = 0; i < draws % 4; i++)
        kino_random_bits(random);
}

double kino_random_uniform(kino_random *random) { return (kino_random_bits(random) >> 8) * 0x1p-24; }

double kino_random_normal(kino_random *random)
{
    const double radius = sqrt(-2 * log(1 - kino_random_uniform(random)));
    return radius * cos(2 * M_PI * kino_random_uniform(random));
}

void kino_random_normals(kino_random *random, float *values, size_t count)
{
    for (size_t i = 0; i < count; i += 2) {
        const float radius = sqrtf(-2 * logf(1 - (float)kino_random_uniform(random)));
        const float angle = (float)(2 * M_PI * kino_random_uniform(random));
        const float pair[] = {radius * cosf(angle), radius * sinf(angle)};
        values[i] = pair[0];
        if (i + 1 < count)
            values[i + 1] = pair[1];
    }
}

uint32_t kino_random_below(kino_random *random, uint32_t limit)
{
    /* Lemire's multiply and shift, redrawing the few values that would bias it. */
    uint64_t product;
    do
        product = (uint64_t)kino_random_bits(random) * limit;
    while ((uint32_t)product < limit && (uint32_t)product < -limit % limit);
    return (uint32_t)(product >> 32);
}

void kino_random_permutation(kino_random *random, int *order, int count)
{
    for (int i = 0; i < count; i++) {
        const uint32_t j = kino_random_below(random, (uint32_t)i + 1);
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
}
