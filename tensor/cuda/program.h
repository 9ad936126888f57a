/* A plan as the GPU runs it. See tensor/queue.h. */
#pragma once /* private to tensor/cuda */

#include "gpu.h"

kino_program *kino_gpu_compile(const kino_device *device, const kino_call *calls, size_t count, kino_arena *arena,
                               kino_error *err);
void kino_gpu_feed(kino_program *program, kino_staging_buffer *staging, const kino_transfer *inputs, size_t count);
void kino_gpu_launch(kino_program *program);
