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

struct copy {
    void *to;
    const void *from;
    size_t bytes, group;
};

struct fiber {
    void *place[5];
    stop stopped;
    unsigned exchanges;
    size_t groups;
    std::vector<copy> copies;
};

fiber fibers[MOST_THREADS];
void *scheduler[5];
const std::function<void()> *running;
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
        require(fibers[threadIdx.x].copies.empty(), "a thread ends with copies under way");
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

void run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &body)
{
    static char stacks[MOST_THREADS][STACK_BYTES];
    static unsigned launches;
    for (threadIdx.x = 0; !launches && threadIdx.x < MOST_THREADS; threadIdx.x++)
        start_fiber(stacks[threadIdx.x]);
    launches++;
    running = &body;
    for (unsigned block = 0; block < config.gridDim.x; block++) {
        blockIdx.x = launches & 1 ? block : config.gridDim.x - 1 - block;
        run_block(config.blockDim.x / WARP, config.dynamicSmemBytes, (launches / 2 + block) & 1);
    }
}

} // namespace

void wait_for_block() { pause(AT_BLOCK); }

const uint32_t *exchange(unsigned mask, uint32_t own)
{
    require(mask == ~0U, "the stand-in exchanges only within whole warps");
    uint32_t *mailbox = mailboxes[fibers[threadIdx.x].exchanges++ % 2];
    mailbox[threadIdx.x % WARP] = own;
    pause(AT_WARP);
    return mailbox;
}

void start_copy(void *to, const void *from, size_t bytes)
{
    require((uintptr_t)to % bytes == 0 && (uintptr_t)from % bytes == 0, "an asynchronous copy is misaligned");
    require(is_on_device(from, bytes), "an asynchronous copy reads outside the device's memory");
    memset(to, 0xFF, bytes);
    fibers[threadIdx.x].copies.push_back({to, from, bytes, fibers[threadIdx.x].groups});
}

void commit_copies() { fibers[threadIdx.x].groups++; }

void finish_copies(size_t pending)
{
    fiber &own = fibers[threadIdx.x];
    auto next = own.copies.begin();
    for (; next != own.copies.end() && next->group + pending < own.groups; ++next)
        memcpy(next->to, next->from, next->bytes);
    own.copies.erase(own.copies.begin(), next);
}

cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, std::function<void()> body)
{
    const lock held;
    if (!config.gridDim.x || config.blockDim.x % WARP || config.blockDim.x > MOST_THREADS)
        return cudaErrorInvalidConfiguration;
    if (config.dynamicSmemBytes > std::max<size_t>(allowed_bytes[kernel], FREELY_SHARED))
        return cudaErrorInvalidValue;
    queue(config.stream, [=] { run_grid(config, body); });
    return cudaSuccess;
}

} // namespace standin

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value)
{
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || value > SHARED_BYTES)
        return cudaErrorInvalidValue;
    standin::allowed_bytes[kernel] = value;
    return cudaSuccess;
}
