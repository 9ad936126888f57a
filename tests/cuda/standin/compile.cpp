/* Takes the place of tensor/cuda/compile.c, whose NVRTC would take minutes over all the tests' kernels. The source is
 * the same; only here a kernel's description is data, and not constants. tests/cuda/ptx runs the real thing. */
#include "tensor/cuda/kernels/tasks.cuh"

extern "C" {
#include "tensor/cuda/compile.h"
}

#include <vector>

#define CALL_FUNCTION(kind, function) \
    case kind:                        \
        function(w, op);              \
        break;

static void run_instructions(const worker &w, const gpu_kernel &kernel, int first, int end)
{
    for (int i = first; i < end; i++) {
        const gpu_instruction &op = kernel.instructions[i];
        switch (op.kind) {
            GPU_INSTRUCTIONS(CALL_FUNCTION)
        default:
            standin::fail("an instruction has no function");
        }
    }
}

static void run_thread(const gpu_kernel &kernel, void *const *addresses)
{
    static std::vector<float> registers[TASK_THREADS];
    for (int p = 0; p < kernel.pass_count; p++) {
        const gpu_pass &pass = kernel.passes[p];
        if (blockIdx.x - pass.first_block >= (unsigned)pass.blocks)
            continue;
        registers[threadIdx.x].assign(pass.registers, NAN);
        run_pass(
            pass, addresses, registers[threadIdx.x].data(),
            [&](const worker &w) { run_instructions(w, kernel, pass.first, pass.first_for_rows); },
            [&](const worker &w) { run_instructions(w, kernel, pass.first_for_rows, pass.first_after); },
            [&](const worker &w) { run_instructions(w, kernel, pass.first_after, pass.end); });
    }
}

bool kino_gpu_open_compiler(int, kino_error *) { return true; }

void kino_gpu_compile_kernels(gpu_kernel *const *kernels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        standin::require(kernels[i]->address_count <= MOST_ADDRESSES, "a kernel has too many arguments");
        kernels[i]->function = kernels[i];
    }
}

void kino_gpu_launch_tasks(const gpu_tasks *tasks, cudaStream_t stream)
{
    const gpu_kernel *kernel = tasks->kernel;
    standin::require(kernel->function, "a kernel is launched before it is compiled");
    const std::vector<void *> addresses(tasks->addresses, tasks->addresses + kernel->address_count);
    const cudaLaunchConfig_t config = {dim3(tasks->blocks), dim3(TASK_THREADS), TASK_SHARED_BYTES, stream};
    CHECK(standin::launch(config, kernel, [=] { run_thread(*kernel, addresses.data()); }));
}
