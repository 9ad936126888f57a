/* What the CPU device and its kernels share. The files in kernels/ are compiled once per instruction set. */
#pragma once /* private to tensor/cpu */

#include "tensor/call.h"

typedef void kino_cpu_kernel(const kino_call *call);

extern kino_cpu_kernel *const kino_kernels_baseline[KINO_KERNELS];
extern kino_cpu_kernel *const kino_kernels_avx2[KINO_KERNELS];
extern kino_cpu_kernel *const kino_kernels_avx512[KINO_KERNELS];

typedef kino_prepacking kino_cpu_prepacking(const kino_call *call);
kino_cpu_prepacking kino_prepacking_baseline, kino_prepacking_avx2, kino_prepacking_avx512;

/* How much of a product's depth is summed at a time in fp32. */
typedef int kino_cpu_depth_block(int depth);
kino_cpu_depth_block kino_depth_block_baseline, kino_depth_block_avx2, kino_depth_block_avx512;

/* Each thread has a few workspaces. The thread that starts a kernel may lend all but KINO_OWN to the team. */
typedef enum { KINO_OWN, KINO_TEAM, KINO_BALANCE, KINO_WORKSPACES } kino_workspace;

/* Aligned to a cache line and valid until the thread's next request for it. It grows in the first step alone. */
float *kino_cpu_workspace(kino_workspace which, size_t floats);
