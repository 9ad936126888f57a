/* How values reach the GPU and come back, without its waiting for them. See tensor/queue.h. */
#pragma once /* private to tensor/cuda */

#include "gpu.h"

kino_tray *kino_gpu_new_tray(size_t bytes, void **memory, kino_arena *arena);
/* Whether the host can read what `values` points to. */
bool kino_gpu_is_in_tray(const kino_tray *tray, const void *values);
void kino_gpu_send(kino_tray *tray, const kino_transfer *inputs, size_t count);
void kino_gpu_collect(kino_tray *tray, const kino_transfer *results, size_t count);
void kino_gpu_wait(kino_tray *tray);

kino_shelf *kino_gpu_new_shelf(kino_arena *arena);
const void *kino_gpu_shelve(kino_shelf *shelf, const void *values, size_t bytes);
