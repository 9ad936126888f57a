/* Task kernels, from their description to their launch. */
#pragma once /* private to tensor/cuda */

#include "gpu.h"

typedef struct {
    const gpu_pass *passes;
    const gpu_instruction *instructions;
    int pass_count, address_count;
    void *function; /* once it is compiled */
} gpu_kernel;

typedef struct {
    const gpu_kernel *kernel;
    void **addresses;
    int blocks;
} gpu_tasks;

/* For a GPU of that compute capability, times 10. */
bool kino_gpu_open_compiler(int architecture, kino_error *err);
void kino_gpu_compile_kernels(gpu_kernel *const *kernels, size_t count);
void kino_gpu_launch_tasks(const gpu_tasks *tasks, cudaStream_t stream);
