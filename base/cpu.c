/* Finds the widest instruction set that this processor runs. */
#include "base/cpu.h"

kino_isa kino_widest_isa(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        return KINO_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return KINO_AVX2;
#endif
    return KINO_BASELINE;
}

const char *kino_isa_name(kino_isa isa) { return (const char *const[]){"baseline", "avx2", "avx512"}[isa]; }
