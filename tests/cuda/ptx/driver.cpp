/* The calls by which kernels are loaded and launched: the driver's for NVRTC's, and the runtime's for nvcc's. */
#include "ptx.h"

#include <cstring>
#include <cuda.h>
#include <elf.h>
#include <fatbinary_section.h>

struct CUmod_st {
    std::map<std::string, ptx::kernel> kernels; /* none if it is machine code, which loads but cannot run here */
};

namespace
{

cudaError_t launch(const cudaLaunchConfig_t &config, const void *key, const ptx::kernel *kernel, const void *argument)
{
    standin::require(kernel, "machine code cannot run here");
    const std::vector<char> copy((const char *)argument, (const char *)argument + kernel->argument_bytes);
    return standin::launch_blocks(config, key,
                                  [=](unsigned block) { ptx::run_block(*kernel, block, config, copy.data()); });
}

CUresult load_module(CUmodule *module, const void *image)
{
    const standin::lock held;
    standin::require(!standin::is_capturing(), "a module is loaded in a capture");
    *module = new CUmod_st;
    if (memcmp(image, ELFMAG, SELFMAG) != 0)
        (*module)->kernels = ptx::parse((const char *)image);
    return CUDA_SUCCESS;
}

CUresult find_function(CUfunction *function, CUmodule module, const char *name)
{
    *function = module->kernels.count(name) ? (CUfunction)&module->kernels[name] : nullptr;
    return *function || module->kernels.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult launch_function(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                         unsigned shared_bytes, CUstream stream, void **arguments, void **)
{
    return (CUresult)launch({dim3(blocks), dim3(threads), shared_bytes, stream}, function, (ptx::kernel *)function,
                            *arguments);
}

/* nvcc's objects register themselves before main, so this must be there whenever it is asked for. */
std::map<const void *, const ptx::kernel *> &registered()
{
    static auto &kernels = *new std::map<const void *, const ptx::kernel *>;
    return kernels;
}

} // namespace

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult *)
{
    *function = !strcmp(name, "cuModuleLoadData")      ? (void *)(decltype(&cuModuleLoadData))load_module
                : !strcmp(name, "cuModuleGetFunction") ? (void *)(decltype(&cuModuleGetFunction))find_function
                : !strcmp(name, "cuLaunchKernel")      ? (void *)(decltype(&cuLaunchKernel))launch_function
                                                       : nullptr;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function, void **arguments)
{
    return launch(*config, function, registered().at(function), *arguments);
}

extern "C" {

/* The second word of a fat binary is its size. Its PTX is plain text, since the Makefile has it left uncompressed. */
void **__cudaRegisterFatBinary(const __fatBinC_Wrapper_t *wrapper)
{
    const char *start = ".address_size 64\n",
               *text = (const char *)memmem(wrapper->data, wrapper->data[1], start, strlen(start));
    standin::require(text, "a kernel was built without PTX");
    return (void **)new CUmod_st{ptx::parse(text)};
}

void __cudaRegisterFunction(CUmodule module, const void *function, const char *, const char *name)
{
    registered()[function] = &module->kernels.at(name);
}

void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}

/* For launches by <<< >>>, which nvcc prepares and the plug-in does not make. */
void __cudaGetKernel() { abort(); }
void __cudaLaunchKernel() { abort(); }
void __cudaPopCallConfiguration() { abort(); }
}
