/* The one caller of NVRTC, and of the driver, which loads what that makes. A kernel's source is kernels/tasks.cuh, its
 * description as constants, and a call for each instruction. */
#include "compile.h"

#include <cuda.h>
#include <nvrtc.h>
#include <string.h>

#define CHECK_COMPILER(call) check_compiler(call, #call)
#define CHECK_DRIVER(call) check_driver(call, #call)

static const char SOURCE[] =
#include "tasks.inc" /* kernels/tasks.cuh with all that it includes, which the Makefile writes */
    ;
static const char KERNEL_NAME[] = "kino_task_kernel";

/* The runtime finds these, so that the plug-in loads where there is no driver, and can say so. */
static struct {
    typeof(cuModuleLoadData) *load;
    typeof(cuModuleGetFunction) *find;
    typeof(cuLaunchKernel) *launch;
} driver;

static char target[32];
static bool makes_ptx; /* for a GPU that is newer than NVRTC; its driver then translates */

static void check_compiler(nvrtcResult status, const char *call)
{
    if (status != NVRTC_SUCCESS)
        kino_gpu_fatal("%s, in %s", nvrtcGetErrorString(status), call);
}

/* The driver's errors have the runtime's numbers. */
static void check_driver(CUresult status, const char *call) { kino_gpu_check((cudaError_t)status, call); }

static bool find_in_driver(const char *name, void *function, kino_error *err)
{
#if CUDART_VERSION >= 12050
    const cudaError_t status = cudaGetDriverEntryPointByVersion(name, function, 12000, cudaEnableLegacyStream, NULL);
#else
    const cudaError_t status = cudaGetDriverEntryPoint(name, function, cudaEnableLegacyStream, NULL);
#endif
    return (status == cudaSuccess && *(void **)function) || kino_fail(err, "the NVIDIA driver has no %s", name);
}

bool kino_gpu_open_compiler(int architecture, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    int count = 0, nearest = 0;
    CHECK_COMPILER(nvrtcGetNumSupportedArchs(&count));
    int *known = KINO_NEW(&scratch, int, count);
    CHECK_COMPILER(nvrtcGetSupportedArchs(known));
    for (int i = 0; i < count; i++)
        if (known[i] <= architecture)
            nearest = KINO_MAX(nearest, known[i]);
    makes_ptx = nearest != architecture;
    snprintf(target, sizeof target, "-arch=%s_%d", makes_ptx ? "compute" : "sm", nearest);
    return find_in_driver("cuModuleLoadData", &driver.load, err) &&
           find_in_driver("cuModuleGetFunction", &driver.find, err) &&
           find_in_driver("cuLaunchKernel", &driver.launch, err);
}

/* Host and device lay a struct out alike, so its bytes are all that need be written. */
static void print_constant(FILE *out, const char *name, int number, const void *value, size_t bytes)
{
    fprintf(out, "static __device__ const uint64_t %s_%d[%zu] = {", name, number, bytes / sizeof(uint64_t));
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)value + at, sizeof word);
        fprintf(out, "%#lx,", (unsigned long)word);
    }
    fputs("};\n", out);
}

#define NAME_FUNCTION(kind, function) [kind] = #function,

static void print_calls(FILE *out, const gpu_kernel *kernel, int first, int end)
{
    static const char *const functions[GPU_INSTRUCTION_KINDS] = {GPU_INSTRUCTIONS(NAME_FUNCTION)};
    fputs(", [](const worker &w) {\n", out);
    for (int i = first; i < end; i++)
        fprintf(out, "%s(w, *(const gpu_instruction *)op_%d);\n", functions[kernel->instructions[i].kind], i);
    fputs("}", out);
}

static void print_pass(FILE *out, const gpu_kernel *kernel, int number)
{
    const gpu_pass *pass = &kernel->passes[number];
    fprintf(out, "float registers_%d[%d];\n", number, KINO_MAX(pass->registers, 1));
    fprintf(out, "run_pass(*(const gpu_pass *)pass_%d, given.items, registers_%d", number, number);
    print_calls(out, kernel, pass->first, pass->first_for_rows);
    print_calls(out, kernel, pass->first_for_rows, pass->first_after);
    print_calls(out, kernel, pass->first_after, pass->end);
    fputs(");\n", out);
}

/* A block finds its task by halving the range of blocks. */
static void print_passes(FILE *out, const gpu_kernel *kernel, int first, int end)
{
    const gpu_pass *passes = kernel->passes, *last = &passes[end - 1];
    if (passes[first].first_block == last->first_block) {
        for (int number = first; number < end; number++)
            print_pass(out, kernel, number);
        return;
    }
    const int half = (passes[first].first_block + last->first_block + 1) / 2;
    int middle = first;
    while (passes[middle].first_block < half)
        middle++;
    fprintf(out, "if (blockIdx.x < %d) {\n", passes[middle].first_block);
    print_passes(out, kernel, first, middle);
    fputs("} else {\n", out);
    print_passes(out, kernel, middle, end);
    fputs("}\n", out);
}

static void print_kernel(FILE *out, const gpu_kernel *kernel)
{
    const gpu_pass *passes = kernel->passes;
    fputs(SOURCE, out);
    for (int p = 0; p < kernel->pass_count; p++) {
        print_constant(out, "pass", p, &passes[p], sizeof *passes);
        for (int i = passes[p].first; i < passes[p].end; i++)
            print_constant(out, "op", i, &kernel->instructions[i], sizeof *kernel->instructions);
    }
    fprintf(out, "extern \"C\" __global__ void __launch_bounds__(TASK_THREADS, 2) ");
    fprintf(out, "%s(const __grid_constant__ addresses<%d> given) {\n", KERNEL_NAME, kernel->address_count);
    print_passes(out, kernel, 0, kernel->pass_count);
    fputs("}\n", out);
}

typedef nvrtcResult size_getter(nvrtcProgram, size_t *);
typedef nvrtcResult bytes_getter(nvrtcProgram, char *);

static char *fetch(nvrtcProgram program, size_getter *get_size, bytes_getter *get, kino_arena *arena)
{
    size_t size;
    CHECK_COMPILER(get_size(program, &size));
    char *bytes = kino_alloc(arena, size + 1, 1);
    CHECK_COMPILER(get(program, bytes));
    return bytes;
}

static const char *image_of(const gpu_kernel *kernel, kino_arena *arena)
{
    kino_text source;
    print_kernel(kino_text_open(&source), kernel);
    const char *options[] = {target, "-std=c++20", "-default-device", "-w"};
    nvrtcProgram program;
    CHECK_COMPILER(nvrtcCreateProgram(&program, kino_text_close(&source, arena), "tasks.cu", 0, NULL, NULL));
    const nvrtcResult status = nvrtcCompileProgram(program, KINO_COUNT(options), options);
    if (status != NVRTC_SUCCESS)
        kino_gpu_fatal("%s: %s", nvrtcGetErrorString(status),
                       fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog, arena));
    const char *image = makes_ptx ? fetch(program, nvrtcGetPTXSize, nvrtcGetPTX, arena)
                                  : fetch(program, nvrtcGetCUBINSize, nvrtcGetCUBIN, arena);
    CHECK_COMPILER(nvrtcDestroyProgram(&program));
    return image;
}

/* NVRTC may compile different programs at the same time. */
void kino_gpu_compile_kernels(gpu_kernel *const *kernels, size_t count)
{
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (size_t i = 0; i < count; i++) {
        KINO_SCOPED_ARENA(scratch);
        const char *image = image_of(kernels[i], &scratch);
        CUmodule module;
        CUfunction function;
        kino_gpu_use();
        CHECK_DRIVER(driver.load(&module, image));
        CHECK_DRIVER(driver.find(&function, module, KERNEL_NAME));
        kernels[i]->function = function;
    }
}

void kino_gpu_launch_tasks(const gpu_tasks *tasks, cudaStream_t stream)
{
    void *arguments[] = {tasks->addresses};
    CHECK_DRIVER(driver.launch(tasks->kernel->function, tasks->blocks, 1, 1, TASK_THREADS, 1, 1, TASK_SHARED_BYTES,
                               stream, arguments, NULL));
}
