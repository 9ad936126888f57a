/* How values reach the GPU and come back, without its waiting for them. See tensor/queue.h. */
#pragma once /* private to tensor/cuda */

#include "gpu.h"

kino_staging_buffer *kino_gpu_new_staging_buffer(size_t bytes, void **memory, kino_arena *arena);
/* Whether the host can read what `values` points to. */
bool kino_gpu_is_staged(const kino_staging_buffer *staging, const void *values);
void kino_gpu_send(kino_staging_buffer *staging, const kino_transfer *inputs, size_t count);
void kino_gpu_collect(kino_staging_buffer *staging, const kino_transfer *results, size_t count);
void kino_gpu_wait(kino_staging_buffer *staging);

kino_device_cache *kino_gpu_new_cache(kino_arena *arena);
const void *kino_gpu_cached(kino_device_cache *cache, const void *values, size_t bytes);
