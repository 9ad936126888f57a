/* A tray is pinned memory with a twin on the GPU. Its inputs cross to the twin while the step before runs, and one
 * kernel then puts them in their places in the plan. */
#include "tray.h"

#include <string.h>

enum { WORTH_A_COPY = 64 << 10 }; /* a smaller gap crosses sooner than another copy starts */

struct kino_tray {
    char *host, *twin;
    size_t bytes;
    cudaEvent_t arrived, done;
};

static void free_tray(void *handle)
{
    kino_tray *tray = handle;
    kino_gpu_release(tray->twin);
    CHECK(cudaFreeHost(tray->host));
}

kino_tray *kino_gpu_new_tray(size_t bytes, void **memory, kino_arena *arena)
{
    char *twin = kino_gpu_reserve(bytes);
    if (!twin)
        kino_gpu_halt("a batch needs %zu more bytes, but the GPU has %zu free", bytes, kino_gpu_free_bytes());
    if (cudaHostAlloc(memory, bytes, cudaHostAllocMapped) != cudaSuccess)
        kino_gpu_halt("a batch needs %zu more bytes of pinned memory, which the host refuses", bytes);
    kino_tray *tray = KINO_NEW(arena, kino_tray, 1);
    *tray = (kino_tray){memset(*memory, 0, bytes), twin, bytes, kino_gpu_new_event(arena), kino_gpu_new_event(arena)};
    kino_defer(arena, free_tray, tray);
    return tray;
}

bool kino_gpu_is_in_tray(const kino_tray *tray, const void *values)
{
    return (uintptr_t)values - (uintptr_t)tray->host < tray->bytes;
}

static void cross(const kino_tray *tray, size_t first, size_t end)
{
    if (end > first)
        CHECK(cudaMemcpyAsync(tray->twin + first, tray->host + first, end - first, cudaMemcpyHostToDevice,
                              kino_gpu.copies));
}

static void transfer(const kino_transfer *transfers, size_t count)
{
    for (size_t at = 0; at < count; at += TRANSFERS_AT_ONCE)
        CHECK(kino_gpu_launch_transfers(transfers + at, (int)KINO_MIN(count - at, TRANSFERS_AT_ONCE),
                                        kino_gpu.lanes[MAIN_LANE]));
}

void kino_gpu_send(kino_tray *tray, const kino_transfer *inputs, size_t count)
{
    KINO_SCOPED_ARENA(scratch);
    kino_transfer *from_twin = kino_copy(&scratch, inputs, count, sizeof *inputs);
    size_t first = 0, end = 0;
    kino_gpu_use();
    for (size_t i = 0; i < count; i++) {
        if (!kino_gpu_is_in_tray(tray, inputs[i].from))
            continue;
        const size_t start = (const char *)inputs[i].from - tray->host;
        if (start < first || start > end + WORTH_A_COPY) {
            cross(tray, first, end);
            first = end = start;
        }
        end = KINO_MAX(end, start + sizeof(float) * inputs[i].rows * inputs[i].width);
        from_twin[i].from = tray->twin + start;
    }
    cross(tray, first, end);
    CHECK(cudaEventRecord(tray->arrived, kino_gpu.copies));
    CHECK(cudaStreamWaitEvent(kino_gpu.lanes[MAIN_LANE], tray->arrived, 0));
    transfer(from_twin, count);
}

/* Kernels reach pinned memory at the host's own addresses. */
void kino_gpu_collect(kino_tray *tray, const kino_transfer *results, size_t count)
{
    transfer(results, count);
    CHECK(cudaEventRecord(tray->done, kino_gpu.lanes[MAIN_LANE]));
}

void kino_gpu_wait(kino_tray *tray) { CHECK(cudaEventSynchronize(tray->done)); }
