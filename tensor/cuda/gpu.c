/* The CUDA runtime's memory, events and errors. */
#include "gpu.h"

#include "base/progress.h"
#include "team.h"

#include <stdarg.h>
#include <stdlib.h>

gpu_state kino_gpu;

void kino_gpu_use(void) { CHECK(cudaSetDevice(kino_gpu.ordinal)); }

void kino_gpu_fatal(const char *format, ...)
{
    char cause[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    kino_note("kino: device=cuda: %s", cause);
    _Exit(KINO_STATUS_FAILED);
}

void kino_gpu_check(cudaError_t status, const char *call)
{
    if (status != cudaSuccess)
        kino_gpu_fatal("%s, in %s", cudaGetErrorString(status), call);
}

size_t kino_gpu_free_bytes(void)
{
    size_t free_bytes, all;
    kino_gpu_use();
    CHECK(cudaMemGetInfo(&free_bytes, &all));
    return free_bytes;
}

void *kino_gpu_reserve(size_t bytes)
{
    void *memory;
    kino_gpu_use();
    const cudaError_t status = cudaMalloc(&memory, KINO_MAX(bytes, 1));
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError(); /* or a library would take it for its own */
        return NULL;
    }
    kino_gpu_check(status, "cudaMalloc");
    return memory;
}

void *kino_gpu_allocate(size_t bytes)
{
    void *memory = kino_gpu_reserve(bytes);
    if (memory)
        CHECK(cudaMemsetAsync(memory, 0, bytes, kino_gpu.streams[MAIN_STREAM]));
    return memory;
}

void kino_gpu_release(void *memory)
{
    kino_gpu_use();
    kino_gpu_await_main_stream();
    CHECK(cudaFree(memory));
}

void kino_gpu_copy(void *to, const void *from, size_t bytes)
{
    kino_gpu_use();
    kino_gpu_await_main_stream(); /* a copy with pageable memory may wait by itself */
    CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, kino_gpu.streams[MAIN_STREAM]));
    kino_gpu_await_main_stream();
}

static void destroy_event(void *event) { CHECK(cudaEventDestroy(event)); }

cudaEvent_t kino_gpu_new_event(kino_arena *arena)
{
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    kino_defer(arena, destroy_event, event);
    return event;
}
