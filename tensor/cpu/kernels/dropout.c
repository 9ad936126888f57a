/* Dropout. Value i of a tensor meets word i % 4 of the Philox block (i / 4, step), whatever the device. Compilers
 * vectorise base/philox.h poorly, so its rounds are written here for a vector of blocks. */
#include "base/philox.h"
#include "tensor/cpu/kernels/vector.h"

/* Independent vectors of blocks, which hide the latency of a round; and the values that they serve. */
enum { CHAINS = REGISTERS / 8 + 1, BLOCKS = LANES / 2, BATCH = 4 * BLOCKS * CHAINS };

#ifdef __AVX2__
/* Each word of a block has the low half of a 64-bit lane. What gathers in the high halves is never read. */
typedef uint64_t wide_lanes __attribute__((vector_size(sizeof(vector))));

#ifdef __AVX512F__
#define WIDE_ZIP(from) (from), (from) + 8, (from) + 1, (from) + 9, (from) + 2, (from) + 10, (from) + 3, (from) + 11
#define TIMES_LOW_HALVES(x, factor) (wide_lanes) _mm512_mul_epu32((__m512i)(x), _mm512_set1_epi64(factor))
#else
#define WIDE_ZIP(from) (from), (from) + 4, (from) + 1, (from) + 5
#define TIMES_LOW_HALVES(x, factor) (wide_lanes) _mm256_mul_epu32((__m256i)(x), _mm256_set1_epi64x(factor))
#endif
#endif

/* The words of the blocks from `first` on, in order. */
INLINE void draw_batch(uint64_t first, uint32_t step, const uint32_t key[2], uint32_t bits[BATCH])
{
#ifdef __AVX2__
    wide_lanes x[CHAINS][4], numbers;
    UNROLLED_FOR(lane, BLOCKS)
        numbers[lane] = lane;
    UNROLLED_FOR(chain, CHAINS) {
        x[chain][0] = numbers + (first + chain * BLOCKS);
        x[chain][1] = x[chain][0] >> 30;
        x[chain][0] &= (1U << 30) - 1;
        x[chain][2] = (wide_lanes){0} + step;
        x[chain][3] = (wide_lanes){0};
    }
    UNROLLED_FOR(round, KINO_PHILOX_ROUNDS)
        UNROLLED_FOR(chain, CHAINS) {
            wide_lanes *words = x[chain];
            const wide_lanes left = TIMES_LOW_HALVES(words[0], KINO_PHILOX_FACTOR_0);
            const wide_lanes right = TIMES_LOW_HALVES(words[2], KINO_PHILOX_FACTOR_1);
            words[0] = right >> 32 ^ words[1] ^ (key[0] + (uint32_t)round * KINO_PHILOX_BUMP_0);
            words[1] = right;
            words[2] = left >> 32 ^ words[3] ^ (key[1] + (uint32_t)round * KINO_PHILOX_BUMP_1);
            words[3] = left;
        }
    UNROLLED_FOR(chain, CHAINS) {
        const wide_lanes low = (x[chain][0] & UINT32_MAX) | x[chain][1] << 32;
        const wide_lanes high = (x[chain][2] & UINT32_MAX) | x[chain][3] << 32;
        const wide_lanes blocks[2] = {__builtin_shufflevector(low, high, WIDE_ZIP(0)),
                                      __builtin_shufflevector(low, high, WIDE_ZIP(BLOCKS / 2))};
        memcpy(bits + chain * 4 * BLOCKS, blocks, sizeof blocks);
    }
#else
    for (uint64_t i = 0; i < BATCH / 4; i++) {
        const kino_philox_block counter = {{(first + i) % (1U << 30), (first + i) >> 30, step, 0}};
        memcpy(bits + 4 * i, kino_philox(counter, key[0], key[1]).words, 4 * sizeof *bits);
    }
#endif
}

void cpu_dropout(const kino_call *call)
{
    const size_t first = call->settings.dropout.first,
                 end = first + (size_t)kino_used_rows(&call->out) * call->out.width;
    const uint32_t key[2] = {call->settings.dropout.key[0], call->settings.dropout.key[1]};
    const uint32_t step = *(const uint32_t *)call->in[1].data;
    const float rate = call->settings.dropout.rate, *in = call->in[0].data;
    float *out = call->out.data;
#pragma omp parallel for schedule(static) num_threads(team_for(2 * (end - first)))
    for (size_t start = first / 4 * 4; start < end; start += BATCH) {
        uint32_t bits[BATCH];
        draw_batch(start / 4, step, key, bits);
        if (start >= first && start + BATCH <= end) {
#pragma omp simd
            for (size_t i = 0; i < BATCH; i++)
                out[start - first + i] = kino_drop(in[start - first + i], bits[i], rate);
        } else {
            for (size_t i = KINO_MAX(start, first); i < KINO_MIN(start + BATCH, end); i++)
                out[i - first] = kino_drop(in[i - first], bits[i - start], rate);
        }
    }
}
