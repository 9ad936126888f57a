/* Philox 4x32-10 (Salmon et al., SC 2011): four random words for each counter and key. Every device compiles this. */
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define KINO_ON_ANY_DEVICE __host__ __device__
#else
#define KINO_ON_ANY_DEVICE
#endif

#define KINO_PHILOX_ROUNDS 10
#define KINO_PHILOX_FACTOR_0 0xD2511F53U
#define KINO_PHILOX_FACTOR_1 0xCD9E8D57U
#define KINO_PHILOX_BUMP_0 0x9E3779B9U /* added to a key in each round */
#define KINO_PHILOX_BUMP_1 0xBB67AE85U

typedef struct {
    uint32_t words[4];
} kino_philox_block;

static inline KINO_ON_ANY_DEVICE kino_philox_block kino_philox(kino_philox_block counter, uint32_t key0, uint32_t key1)
{
    uint32_t *x = counter.words;
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
    for (uint32_t round = 0; round < KINO_PHILOX_ROUNDS; round++) {
        const uint64_t first = (uint64_t)KINO_PHILOX_FACTOR_0 * x[0], second = (uint64_t)KINO_PHILOX_FACTOR_1 * x[2];
        x[0] = (uint32_t)(second >> 32) ^ x[1] ^ (key0 + round * KINO_PHILOX_BUMP_0);
        x[1] = (uint32_t)second;
        x[2] = (uint32_t)(first >> 32) ^ x[3] ^ (key1 + round * KINO_PHILOX_BUMP_1);
        x[3] = (uint32_t)first;
    }
    return counter;
}
