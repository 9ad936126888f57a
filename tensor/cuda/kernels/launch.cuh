/* Launches of the kernels that nvcc compiles with the plug-in. */
#pragma once /* private to tensor/cuda/kernels */

#include "common.cuh"

extern "C" {
#include "../kernels.h"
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
