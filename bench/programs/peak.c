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

#ifdef __AVX2__
/* Each lane does two multiply-adds. The instructions are spelt out so that the compiler keeps them all. */
static void multiply_and_add_pairs(void)
{
    const vector factor = (vector){0} + unknown;
    vector sums[CHAINS] = {0};
    for (int link = 0; link < LINKS; link++)
#pragma GCC unroll CHAINS
        for (int chain = 0; chain < CHAINS; chain++) {
#if defined(__AVX512VNNI__)
            __asm__ volatile("vpdpwssd %1, %1, %0" : "+v"(sums[chain]) : "v"(factor));
#elif defined(__AVXVNNI__)
            __asm__ volatile("%{vex%} vpdpwssd %1, %1, %0" : "+v"(sums[chain]) : "v"(factor));
#else
            vector pairs;
            __asm__ volatile("vpmaddwd %2, %2, %1; vpaddd %1, %0, %0" : "+v"(sums[chain]), "=&v"(pairs) : "v"(factor));
#endif
        }
}
#endif

static double flops_per_second(void (*work)(void), int in_a_lane)
{
    const double started = kino_now();
#pragma omp parallel num_threads(kino_threads())
    work();
    return 2.0 * in_a_lane * LANES * CHAINS * LINKS * kino_threads() / (kino_now() - started);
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
    double flops = 0, int16_flops = 0, bytes = 0;
    const double end = kino_now() + SECONDS;
    while (kino_now() < end) {
        flops = fmax(flops, flops_per_second(multiply_and_add, 1));
#ifdef __AVX2__
        int16_flops = fmax(int16_flops, flops_per_second(multiply_and_add_pairs, 2));
#endif
        bytes = fmax(bytes, bytes_per_second(values));
    }
    printf("{\"threads\": %d, \"flops\": %.0f, \"int16_flops\": %.0f, \"bytes\": %.0f}\n", kino_threads(), flops,
           fmax(flops, int16_flops), bytes);
    return 0;
}
