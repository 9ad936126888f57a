/* Prints the most that this CPU gives on Kino's threads, as JSON: multiply-adds in registers, and bytes of memory. */
#include "base/progress.h"
#include "kino/base.h"

#include <math.h>

#if defined(__AVX512F__)
enum { LANES = 16 };
#elif defined(__AVX__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

/* So many independent sums keep every unit busy, and still fit the 16 registers of AVX2. */
enum { CHAINS = 12, LINKS = 1 << 22, STREAMED = 1 << 27 };
/* A shorter look can fall wholly within a moment when the threads share a core. */
enum { SECONDS = 2 };

static volatile float unknown = 0.5F;

static void multiply_and_add(void)
{
    const vector factor = (vector){0} + unknown;
    vector sums[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = factor * (float)chain;
    for (int link = 0; link < LINKS; link++)
#pragma GCC unroll CHAINS
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = sums[chain] * factor + factor;
    for (int chain = 0; chain < CHAINS; chain++) {
        volatile vector kept __attribute__((unused)) = sums[chain];
    }
}

static double flops_per_second(void)
{
    const double started = kino_now();
#pragma omp parallel num_threads(kino_threads())
    multiply_and_add();
    return 2.0 * LANES * CHAINS * LINKS * kino_threads() / (kino_now() - started);
}

/* Each value is read and written, as an optimiser's are. */
static double bytes_per_second(float *values)
{
    const double started = kino_now();
#pragma omp parallel for simd num_threads(kino_threads())
    for (int i = 0; i < STREAMED; i++)
        values[i] += 1;
    return 2.0 * sizeof *values * STREAMED / (kino_now() - started);
}

int main(void)
{
    KINO_SCOPED_ARENA(arena);
    float *values = KINO_NEW(&arena, float, STREAMED);
    double flops = 0, bytes = 0;
    const double end = kino_now() + SECONDS;
    while (kino_now() < end) {
        flops = fmax(flops, flops_per_second());
        bytes = fmax(bytes, bytes_per_second(values));
    }
    printf("{\"threads\": %d, \"flops\": %.0f, \"bytes\": %.0f}\n", kino_threads(), flops, bytes);
    return 0;
}
