/* One instruction set's kernels, by their numbers in call.h. */
#include "tensor/cpu/kernels/kernels.h"

kino_cpu_kernel *const PER_ISA(kernels)[KINO_KERNELS] = {
    [KINO_MAP] = cpu_map,
    [KINO_REDUCE] = cpu_reduce,
    [KINO_DROPOUT] = cpu_dropout,
    [KINO_GEMM] = cpu_gemm,
    [KINO_CONVOLVE] = cpu_convolve,
    [KINO_CORRELATE] = cpu_correlate,
    [KINO_SAMPLE] = cpu_sample,
    [KINO_COLUMNS] = cpu_columns,
    [KINO_COUNT_NONZERO] = cpu_count_nonzero,
    [KINO_SELECT] = cpu_select,
    [KINO_TAKE] = cpu_take,
    [KINO_PUT] = cpu_put,
    [KINO_ROWWISE] = cpu_rowwise,
    [KINO_PAIR] = cpu_pair,
    [KINO_MIX] = cpu_mix,
    [KINO_OFFSETS] = cpu_offsets,
    [KINO_NEAREST] = cpu_nearest,
    [KINO_ADAM] = cpu_adam,
    [KINO_ADDITIVE] = cpu_additive,
    [KINO_ADDITIVE_BACKWARD] = cpu_additive_backward,
    [KINO_POOL] = cpu_pool,
    [KINO_POOL_BACKWARD] = cpu_pool_backward,
    [KINO_PREPACK] = cpu_prepack,
    [KINO_LOCATE] = cpu_locate,
};
