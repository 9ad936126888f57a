/* One instruction set's kernels, by their numbers in call.h. */
#include "tensor/cpu/kernels/kernels.h"

#define ROW(number, function) [number] = (function),
kino_cpu_kernel *const PER_ISA(kernels)[KINO_KERNELS] = {CPU_KERNELS(ROW)};
