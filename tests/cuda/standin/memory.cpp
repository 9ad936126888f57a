/* The machine and its memory, which is shut to the host except while queued work runs. */
#include "standin.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace
{

/* Blocks are fenced. Those so large that they are seldom used whole get no NaNs. */
enum : size_t { ADDRESSES = 1UL << 37, ALIGNMENT = 256, FENCE = 256, MOST_POISONED = 32 << 20, PAGE = 64 << 10 };

using blocks = std::map<const char *, size_t>;
blocks &on_device = *new blocks, &pinned = *new blocks;
char *base, *top;
size_t used;

bool lies_in(const blocks &all, const void *start, size_t bytes)
{
    auto next = all.upper_bound((const char *)start);
    return next != all.begin() && (--next, (const char *)start + bytes <= next->first + next->second);
}

size_t room_for(size_t bytes) { return (bytes + FENCE + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }
size_t total() { return standin::setting("STANDIN_BYTES", 8L << 30); }

/* The host's own access, for a moment. */
template <class Work> void touch(char *start, size_t bytes, Work work)
{
    char *page = base + (start - base) / PAGE * PAGE;
    mprotect(page, start + bytes - page, PROT_READ | PROT_WRITE);
    work();
    mprotect(page, start + bytes - page, PROT_NONE);
}

} // namespace

void standin::fail(const char *complaint)
{
    fprintf(stderr, "stand-in: %s\n", complaint);
    abort();
}

long standin::setting(const char *name, long otherwise) { return getenv(name) ? atol(getenv(name)) : otherwise; }

bool standin::is_on_device(const void *start, size_t bytes) { return lies_in(on_device, start, bytes); }

bool standin::is_reachable(const void *start, size_t bytes)
{
    return is_on_device(start, bytes) || lies_in(pinned, start, bytes);
}

void standin::open_memory(bool open) { mprotect(base, top - base, open ? PROT_READ | PROT_WRITE : PROT_NONE); }

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    const standin::lock held;
    if (standin::is_capturing())
        return cudaErrorStreamCaptureUnsupported;
    if (!base)
        base = top = (char *)mmap(nullptr, ADDRESSES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    static const pid_t owner = getpid();
    standin::require(getpid() == owner, "CUDA is used in the fork of a process that had used it");
    if (used + bytes > total())
        return cudaErrorMemoryAllocation;
    const size_t skipped = bytes > MOST_POISONED ? bytes : 0;
    touch(top + skipped, bytes + FENCE - skipped, [&] { memset(top + skipped, 0xFF, bytes + FENCE - skipped); });
    on_device[top] = bytes;
    *memory = top;
    top += room_for(bytes);
    used += bytes;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    const standin::lock held;
    const auto block = on_device.find((char *)memory);
    if (block == on_device.end() || standin::is_capturing())
        return cudaErrorInvalidValue;
    standin::finish_all();
    char *fence = (char *)memory + block->second;
    touch(fence, FENCE, [&] {
        standin::require(std::count(fence, fence + FENCE, (char)0xFF) == FENCE, "memory is written past its end");
    });
    used -= block->second;
    on_device.erase(block);
    top = on_device.empty() ? base : (char *)on_device.rbegin()->first + room_for(on_device.rbegin()->second);
    return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned)
{
    const standin::lock held;
    *memory = aligned_alloc(ALIGNMENT, (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
    pinned[(char *)*memory] = bytes;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory)
{
    const standin::lock held;
    standin::finish_all();
    pinned.erase((char *)memory);
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream)
{
    const standin::lock held;
    if (!standin::is_on_device(memory, bytes))
        return cudaErrorInvalidValue;
    standin::queue(stream, [=] { memset(memory, value, bytes); });
    return cudaSuccess;
}

/* Pinned memory is read when the copy's turn comes; any other at once. */
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream)
{
    const standin::lock held;
    const bool up = standin::is_on_device(to, bytes);
    if (!bytes)
        return cudaSuccess;
    if (up == standin::is_on_device(from, bytes) || (kind == cudaMemcpyHostToDevice && !up) || standin::is_capturing())
        return cudaErrorInvalidValue;
    if (up && !lies_in(pinned, from, bytes))
        standin::queue(stream, [=, staged = std::vector<char>((const char *)from, (const char *)from + bytes)] {
            memcpy(to, staged.data(), bytes);
        });
    else
        standin::queue(stream, [=] { memcpy(to, from, bytes); });
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *all)
{
    const standin::lock held;
    *free_bytes = (*all = total()) - used;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = (int)standin::setting("STANDIN_DRIVER", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = (int)standin::setting("STANDIN_GPUS", 2);
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

/* With so few multiprocessors, small tests have blocks that take several tiles, and large tiles. */
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int)
{
    *properties = {};
    strcpy(properties->name, "a stand-in on the CPU");
    properties->major = (int)standin::setting("STANDIN_MAJOR", 9);
    properties->minor = (int)standin::setting("STANDIN_MINOR", 9); /* NVRTC knows no 9.9, so it makes PTX */
    properties->multiProcessorCount = (int)standin::setting("STANDIN_MULTIPROCESSORS", 2);
    properties->totalGlobalMem = total();
    properties->sharedMemPerBlockOptin = standin::most_shared_bytes();
    return cudaSuccess;
}

int standin::chosen_gpu;

cudaError_t cudaSetDevice(int gpu)
{
    const standin::lock held;
    standin::chosen_gpu = gpu;
    return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char *cudaGetErrorString(cudaError_t status)
{
    static char text[32];
    snprintf(text, sizeof text, "CUDA error %d", status);
    return text;
}
