/* A staging buffer is pinned memory with a copy on the GPU. Its inputs are uploaded to that copy while the step before
 * runs, and one kernel then puts them in their places in the plan. */
#include "staging.h"

#include "team.h"

#include <string.h>

enum { WORTH_A_COPY = 64 << 10 }; /* a smaller gap crosses sooner than another copy starts */

struct kino_staging_buffer {
    char *host, *device;
    size_t bytes;
    cudaEvent_t arrived, done;
};

static void free_buffer(void *handle)
{
    kino_staging_buffer *staging = handle;
    kino_gpu_release(staging->device);
    CHECK(cudaFreeHost(staging->host));
}

kino_staging_buffer *kino_gpu_new_staging_buffer(size_t bytes, void **memory, kino_arena *arena)
{
    char *device = kino_gpu_reserve(bytes);
    if (!device)
        kino_gpu_fatal("a batch needs %zu more bytes, but the GPU has %zu free", bytes, kino_gpu_free_bytes());
    if (cudaHostAlloc(memory, bytes, cudaHostAllocMapped) != cudaSuccess)
        kino_gpu_fatal("a batch needs %zu more bytes of pinned memory, which the host refuses", bytes);
    kino_staging_buffer *staging = KINO_NEW(arena, kino_staging_buffer, 1);
    *staging = (kino_staging_buffer){memset(*memory, 0, bytes), device, bytes, kino_gpu_new_event(arena),
                                     kino_gpu_new_event(arena)};
    kino_defer(arena, free_buffer, staging);
    return staging;
}

bool kino_gpu_is_staged(const kino_staging_buffer *staging, const void *values)
{
    return (uintptr_t)values - (uintptr_t)staging->host < staging->bytes;
}

static void upload_range(const kino_staging_buffer *staging, size_t first, size_t end)
{
    if (end > first)
        CHECK(cudaMemcpyAsync(staging->device + first, staging->host + first, end - first, cudaMemcpyHostToDevice,
                              kino_gpu.copies));
}

static void transfer(const kino_transfer *transfers, size_t count)
{
    for (size_t at = 0; at < count; at += TRANSFERS_AT_ONCE)
        CHECK(kino_gpu_launch_transfers(transfers + at, (int)KINO_MIN(count - at, TRANSFERS_AT_ONCE),
                                        kino_gpu.streams[MAIN_STREAM]));
}

void kino_gpu_send(kino_staging_buffer *staging, const kino_transfer *inputs, size_t count)
{
    KINO_SCOPED_ARENA(scratch);
    kino_transfer *on_device = kino_copy(&scratch, inputs, count, sizeof *inputs);
    size_t first = 0, end = 0;
    kino_gpu_use();
    for (size_t i = 0; i < count; i++) {
        if (!kino_gpu_is_staged(staging, inputs[i].from))
            continue;
        const size_t start = (const char *)inputs[i].from - staging->host;
        if (start < first || start > end + WORTH_A_COPY) {
            upload_range(staging, first, end);
            first = end = start;
        }
        end = KINO_MAX(end, start + sizeof(float) * inputs[i].rows * inputs[i].width);
        on_device[i].from = staging->device + start;
    }
    upload_range(staging, first, end);
    CHECK(cudaEventRecord(staging->arrived, kino_gpu.copies));
    CHECK(cudaStreamWaitEvent(kino_gpu.streams[MAIN_STREAM], staging->arrived, 0));
    transfer(on_device, count);
}

/* Kernels reach pinned memory at the host's own addresses. */
void kino_gpu_collect(kino_staging_buffer *staging, const kino_transfer *results, size_t count)
{
    transfer(results, count);
    CHECK(cudaEventRecord(staging->done, kino_gpu.streams[MAIN_STREAM]));
}

void kino_gpu_wait(kino_staging_buffer *staging) { kino_gpu_await_event(staging->done); }
