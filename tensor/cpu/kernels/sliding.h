/* Attention in a sliding window: a band whose blocks are single rows. */
#pragma once /* private to tensor/cpu/kernels */

#include "tensor/cpu/kernels/kernels.h"

#define sliding_pair PER_ISA(sliding_pair)
#define sliding_mix PER_ISA(sliding_mix)

kino_cpu_kernel sliding_pair, sliding_mix;
