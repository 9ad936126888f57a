/* Lets the host's C++ compiler read the plug-in's kernels: CUDA's built-in names, over the stand-in's threads. */
#pragma once

#include "../standin.h"

#include <algorithm>
#include <cstring>

using std::max;
using std::min;

#ifndef __launch_bounds__
#define __launch_bounds__(...)
#endif

inline void __syncthreads() { standin::wait_for_block(); }
inline void __syncwarp() {} /* a warp's first thread does its matrix functions alone */
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
#define __builtin_assume(fact) standin::require(fact, "an assumption is false")

/* Blocks run one after another. */
inline void __threadfence() {}
inline unsigned atomicInc(unsigned *count, unsigned last)
{
    const unsigned before = *count;
    *count = before >= last ? 0 : before + 1;
    return before;
}

inline bool __syncthreads_or(bool own)
{
    static bool any;
    any = false;
    __syncthreads();
    any |= own;
    __syncthreads();
    const bool result = any;
    __syncthreads();
    return result;
}

inline float __shfl_xor_sync(unsigned mask, float own, int gap)
{
    return __builtin_bit_cast(float,
                              standin::exchange(mask, __builtin_bit_cast(uint32_t, own))[threadIdx.x % 32 ^ gap]);
}

/* The argument is copied now, as CUDA does. */
template <class Argument>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Argument), const Argument &argument)
{
    static_assert(sizeof argument <= 4096, "a kernel's arguments have 4 KB");
    return standin::launch(*config, (const void *)kernel, [=] { kernel(argument); });
}
