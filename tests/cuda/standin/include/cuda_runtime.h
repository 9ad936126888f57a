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
inline int __ffs(int bits) { return __builtin_ffs(bits); }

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

inline unsigned __ballot_sync(unsigned mask, bool own)
{
    const uint32_t *votes = standin::exchange(mask, own);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; lane++)
        bits |= votes[lane] << lane;
    return bits;
}

/* The argument is copied now, as CUDA does. */
template <class Argument>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Argument), const Argument &argument)
{
    static_assert(sizeof argument <= 4096, "a kernel's arguments have 4 KB");
    return standin::launch(*config, (const void *)kernel, [=] { kernel(argument); });
}
