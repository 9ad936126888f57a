/* What every kernel starts from. */
#pragma once /* private to tensor/cuda/kernels */

#ifdef __CUDACC_RTC__ /* NVRTC has no system headers */
using int32_t = int;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
struct FILE;
#define INFINITY __int_as_float(0x7F800000)
#define NAN __int_as_float(0x7FC00000)
#else
#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#endif

#define KINO_MATH static __host__ __device__ __forceinline__
#define _Noreturn
extern "C" {
#include "../tasks.h"
}

#define DEVICE static __device__ __forceinline__
#define METHOD __device__ __forceinline__

extern __shared__ __align__(128) float shared_memory[];

KINO_MATH int divide_up(int total, int part) { return (total + part - 1) / part; }

/* N values that move as one. */
template <class T, int N> struct alignas(N * sizeof(T)) pack {
    T v[N];
};
using four = pack<float, 4>;

/* Two values in bf16, the first in the low bits. */
DEVICE uint32_t two_halves(float first, float second)
{
#ifdef __CUDA_ARCH__
    uint32_t bits;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
    return bits;
#else
    return gpu_half_bits(first) | (uint32_t)gpu_half_bits(second) << 16;
#endif
}

/* The first `count` values, which are 1, 2 or 4, as the values from number `at` on of a tensor in bf16. */
DEVICE void write_halves(void *tensor, long at, const float *values, int count)
{
    uint16_t *to = (uint16_t *)tensor + at;
    if (count == 4)
        *(pack<uint32_t, 2> *)to = {{two_halves(values[0], values[1]), two_halves(values[2], values[3])}};
    else if (count == 2)
        *(uint32_t *)to = two_halves(values[0], values[1]);
    else
        *to = (uint16_t)two_halves(values[0], 0);
}
