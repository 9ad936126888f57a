/* A stand-in for a GPU, for tests alone. The plug-in's own sources run on it, on the CPU. It keeps to what CUDA
 * promises and no more: work happens late and in any order that its events allow, the host cannot touch the device's
 * memory, and fresh memory holds NaNs. It says nothing of speed, nor of what NVIDIA's libraries really do.
 *
 * STANDIN_BYTES, STANDIN_DRIVER, STANDIN_GPUS, STANDIN_MAJOR and STANDIN_MULTIPROCESSORS describe the machine that it
 * pretends to be. STANDIN_NETWORK_FAULT makes the sums over ranks fail, and STANDIN_REPORT has it count its graphs on
 * standard error. */
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <vector>

extern uint3 threadIdx, blockIdx;
extern float shared_memory[];

namespace standin
{

[[noreturn]] void fail(const char *complaint);
inline void require(bool holds, const char *complaint)
{
    if (!holds)
        fail(complaint);
}

long setting(const char *name, long otherwise);
inline float to_tf32(float x)
{
    return __builtin_bit_cast(float, (__builtin_bit_cast(uint32_t, x) + 0x1000) & ~0x1FFFU);
}

/* memory.cpp */
bool is_on_device(const void *start, size_t bytes);
bool is_reachable(const void *start, size_t bytes); /* by a kernel: pinned memory too */
void open_memory(bool open);
extern int chosen_gpu;

/* streams.cpp */
void queue(cudaStream_t stream, std::function<void()> work);
void finish_all();
extern bool stalled; /* a sum over ranks that is queued will never end */
bool is_capturing(); /* on this thread */

/* threads.cpp: `body` is a thread's work, and `run_block` a whole block's. */
cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, std::function<void()> body);
cudaError_t launch_blocks(const cudaLaunchConfig_t &config, const void *kernel,
                          std::function<void(unsigned)> run_block);
size_t most_shared_bytes(); /* of a block */
void wait_for_block();
/* Gives each thread of the warp the values of all. */
const uint32_t *exchange(unsigned mask, uint32_t own);

/* A thread's asynchronous copies, which arrive as late as they may. */
struct copy_queue {
    struct copy {
        void *to;
        const void *from;
        size_t bytes, group;
    };
    std::vector<copy> pending;
    size_t groups = 0;

    void start(void *to, const void *from, size_t bytes);
    void commit() { groups++; }
    void finish(size_t groups_left);
};
copy_queue &own_copies();

/* Held by every call of the runtime. */
struct lock {
    lock();
    ~lock();
};

} // namespace standin
