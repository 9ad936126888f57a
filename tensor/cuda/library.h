/* Dense products by cuBLASLt, with their bias, addend and ReLU. */
#pragma once /* private to tensor/cuda */

#include "ops.h"

bool kino_gpu_open_library(kino_error *err);
/* Whether it has a kernel for the op at its full size. */
bool kino_gpu_library_accepts(gpu_op *op, kino_arena *arena);
/* Over that many of the first factor's rows. The first call for each number must be outside a capture. */
void kino_gpu_launch_library(gpu_op *op, int rows, int stream, kino_arena *arena);
