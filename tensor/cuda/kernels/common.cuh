/* What every kernel starts from. */
#pragma once /* private to tensor/cuda/kernels */

#include <cuda_bf16.h>
#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#define KINO_MATH static __host__ __device__ __forceinline__
#define _Noreturn
extern "C" {
#include "../kernels.h"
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

template <int N> DEVICE pack<__nv_bfloat16, N> halved(pack<float, N> values)
{
    pack<__nv_bfloat16, N> halves;
    for (int i = 0; i < N; i++)
        halves.v[i] = __float2bfloat16(values.v[i]);
    return halves;
}

template <class Argument>
static cudaError_t launch(void (*kernel)(Argument), unsigned blocks, unsigned threads, size_t shared_bytes,
                          cudaStream_t stream, const Argument &argument)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(blocks);
    config.blockDim = dim3(threads);
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, argument);
}

/* A kernel must ask for more than 48 KB. */
template <class Argument> static cudaError_t allow_shared_bytes(void (*kernel)(Argument), size_t bytes)
{
    return cudaFuncSetAttribute((const void *)kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)bytes);
}
