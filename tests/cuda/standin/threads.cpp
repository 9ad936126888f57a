/* A block's threads are fibers. One warp runs all the way to the block's next barrier before another moves, and the
 * order of warps and of blocks changes from launch to launch, so a missing barrier gives wrong values. */
#include "standin.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <ucontext.h>
#include <vector>

enum {
    WARP = 32,
    MOST_THREADS = 256,
    STACK_BYTES = (64 << 10) + 320,
    SHARED_BYTES = 227 << 10,
    FREELY_SHARED = 48 << 10
};

uint3 threadIdx, blockIdx;
alignas(128) float shared_memory[SHARED_BYTES / sizeof(float)];

namespace standin
{
namespace
{

enum stop { AT_WARP, AT_BLOCK, AT_END };

struct fiber {
    void *place[5];
    stop stopped;
    unsigned exchanges;
    copy_queue copies;
};

fiber fibers[MOST_THREADS];
void *scheduler[5];
const std::function<void()> *running;
unsigned launches;
uint32_t mailboxes[2][WARP];
std::map<const void *, size_t> allowed_bytes;

/* swapcontext would make a system call each time. */
[[gnu::noipa]] void jump(void **to) { __builtin_longjmp(to, 1); }
[[gnu::noipa]] void switch_to(void **from, void **to)
{
    if (!__builtin_setjmp(from))
        jump(to);
}

void pause(stop why)
{
    fibers[threadIdx.x].stopped = why;
    switch_to(fibers[threadIdx.x].place, scheduler);
}

void serve()
{
    for (;;) {
        pause(AT_END);
        (*running)();
        require(fibers[threadIdx.x].copies.pending.empty(), "a thread ends with copies under way");
    }
}

[[gnu::noipa]] void start_fiber(char *stack)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stack, 0, STACK_BYTES};
    makecontext(&context, serve, 0);
    if (!__builtin_setjmp(scheduler))
        setcontext(&context);
}

stop run_warp(unsigned warp)
{
    fiber *lanes = fibers + warp * WARP;
    do {
        for (unsigned lane = 0; lane < WARP; lane++) {
            threadIdx.x = warp * WARP + lane;
            switch_to(scheduler, lanes[lane].place);
            require(lanes[lane].stopped == lanes[0].stopped, "the threads of a warp wait at different places");
        }
    } while (lanes[0].stopped == AT_WARP);
    return lanes[0].stopped;
}

void run_block(unsigned warps, size_t shared_bytes, bool backwards)
{
    char *fence = (char *)shared_memory + shared_bytes;
    const size_t fence_bytes = std::min<size_t>(SHARED_BYTES - shared_bytes, 4096);
    memset(shared_memory, 0xFF, shared_bytes + fence_bytes);
    for (stop first = AT_BLOCK; first != AT_END;) {
        first = run_warp(backwards ? warps - 1 : 0);
        for (unsigned warp = 1; warp < warps; warp++)
            require(run_warp(backwards ? warps - 1 - warp : warp) == first, "a part of a block skips a barrier");
    }
    require(std::all_of(fence, fence + fence_bytes, [](char byte) { return byte == (char)0xFF; }),
            "a block writes past its shared memory");
}

void start_fibers()
{
    static char stacks[MOST_THREADS][STACK_BYTES];
    static bool started;
    for (threadIdx.x = 0; !started && threadIdx.x < MOST_THREADS; threadIdx.x++)
        start_fiber(stacks[threadIdx.x]);
    started = true;
}

} // namespace

size_t most_shared_bytes() { return setting("STANDIN_SHARED_BYTES", SHARED_BYTES); }

void wait_for_block() { pause(AT_BLOCK); }

const uint32_t *exchange(unsigned mask, uint32_t own)
{
    require(mask == ~0U, "the stand-in exchanges only within whole warps");
    uint32_t *mailbox = mailboxes[fibers[threadIdx.x].exchanges++ % 2];
    mailbox[threadIdx.x % WARP] = own;
    pause(AT_WARP);
    return mailbox;
}

copy_queue &own_copies() { return fibers[threadIdx.x].copies; }

void copy_queue::start(void *to, const void *from, size_t bytes)
{
    require((uintptr_t)to % bytes == 0 && (uintptr_t)from % bytes == 0, "an asynchronous copy is misaligned");
    require(is_on_device(from, bytes), "an asynchronous copy reads outside the device's memory");
    memset(to, 0xFF, bytes);
    pending.push_back({to, from, bytes, groups});
}

void copy_queue::finish(size_t groups_left)
{
    auto next = pending.begin();
    for (; next != pending.end() && next->group + groups_left < groups; ++next)
        memcpy(next->to, next->from, next->bytes);
    pending.erase(pending.begin(), next);
}

cudaError_t launch_blocks(const cudaLaunchConfig_t &config, const void *kernel, std::function<void(unsigned)> run_block)
{
    const lock held;
    if (!config.gridDim.x || config.blockDim.x % WARP || config.blockDim.x > MOST_THREADS)
        return cudaErrorInvalidConfiguration;
    if (config.dynamicSmemBytes > std::max<size_t>(allowed_bytes[kernel], FREELY_SHARED))
        return cudaErrorInvalidValue;
    queue(config.stream, [run_block, blocks = config.gridDim.x] {
        launches++;
        for (unsigned block = 0; block < blocks; block++)
            run_block(launches & 1 ? block : blocks - 1 - block);
    });
    return cudaSuccess;
}

cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, std::function<void()> body)
{
    return launch_blocks(config, kernel, [=](unsigned block) {
        start_fibers();
        running = &body;
        blockIdx.x = block;
        run_block(config.blockDim.x / WARP, config.dynamicSmemBytes, (launches / 2 + block) & 1);
    });
}

} // namespace standin

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value)
{
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || (size_t)value > standin::most_shared_bytes())
        return cudaErrorInvalidValue;
    standin::allowed_bytes[kernel] = value;
    return cudaSuccess;
}

/* Each block also takes a kilobyte for the system. */
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *, int, size_t shared_bytes)
{
    *blocks = (int)((standin::most_shared_bytes() + 1024) / (shared_bytes + 1024));
    return cudaSuccess;
}
