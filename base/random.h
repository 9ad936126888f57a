/* Counter-based random numbers (Philox 4x32-10). A stream is a pure function of a seed, a purpose and an index,
 * such as the step, so no generator's state is ever saved and one draw never shifts another. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t key[2], counter[4];
    uint32_t block[4];
    int left; /* unread words of the block */
} kino_random;

kino_random kino_random_stream(uint64_t seed, const char *purpose, uint64_t index);

uint32_t kino_random_bits(kino_random *random);
/* Puts a stream where it would be after so many calls of kino_random_bits from its start. */
void kino_random_seek(kino_random *random, uint64_t draws);
/* In [0, 1), in steps of 2^-24, so that it stays below 1 as a float. */
double kino_random_uniform(kino_random *random);
double kino_random_normal(kino_random *random);
/* Many at once, in single precision and several times as fast. */
void kino_random_normals(kino_random *random, float *values, size_t count);
/* In [0, limit). */
uint32_t kino_random_below(kino_random *random, uint32_t limit);
/* Writes 0 ... count - 1 in a random order. */
void kino_random_permutation(kino_random *random, int *order, int count);
