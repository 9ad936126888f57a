/* The CUDA plug-in: it finds the GPU, and offers it as a device with a queue. docs/gpu.md has the design. */
#include "compile.h"
#include "library.h"
#include "program.h"
#include "staging.h"
#include "team.h"

enum { OLDEST_ARCHITECTURE = 8 };

static const kino_queue queue = {
    .free_bytes = kino_gpu_free_bytes,
    .compile = kino_gpu_compile,
    .feed = kino_gpu_feed,
    .launch = kino_gpu_launch,
    .collect = kino_gpu_collect,
    .wait = kino_gpu_wait,
    .new_staging_buffer = kino_gpu_new_staging_buffer,
    .new_cache = kino_gpu_new_cache,
    .cached = kino_gpu_cached,
    .name_team = kino_gpu_name_team,
    .join_team = kino_gpu_join_team,
};

static struct cudaDeviceProp properties;

static bool succeeds(cudaError_t status, const char *place, kino_error *err)
{
    return status == cudaSuccess || kino_fail(err, "%s: %s", place, cudaGetErrorString(status));
}

/* A driver runs what any CUDA of its own major version has built, or of an earlier one. */
static bool find_gpu(int place, kino_error *err)
{
    int driver = 0, count = 0;
    cudaDriverGetVersion(&driver);
    if (!driver)
        return kino_fail(err, "this machine has no NVIDIA driver (libcuda.so.1 does not load); use device=cpu");
    if (driver / 1000 < CUDART_VERSION / 1000)
        return kino_fail(err,
                         "the NVIDIA driver is too old: it runs CUDA %d.%d, and Kino was built with %d.%d; update it, "
                         "or build Kino with CUDA %d",
                         driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
                         KINO_MAX(driver / 1000, 12));
    if (!succeeds(cudaGetDeviceCount(&count), "no GPU can be used", err))
        return false;
    kino_gpu.ordinal = place % KINO_MAX(count, 1);
    if (!succeeds(cudaGetDeviceProperties(&properties, kino_gpu.ordinal), "no GPU can be used", err))
        return false;
    if (properties.major < OLDEST_ARCHITECTURE)
        return kino_fail(err, "%s has compute capability %d.%d, and Kino needs %d.0 or later", properties.name,
                         properties.major, properties.minor, OLDEST_ARCHITECTURE);
    return true;
}

static bool start_gpu(kino_error *err)
{
    const int shared_bytes = (int)properties.sharedMemPerBlockOptin;
    if (!succeeds(cudaSetDevice(kino_gpu.ordinal), properties.name, err) ||
        !succeeds(kino_gpu_prepare_products(SMALL_TILE, shared_bytes, &kino_gpu.small_tiles), properties.name, err) ||
        !succeeds(kino_gpu_prepare_products(LARGE_TILE, shared_bytes, &kino_gpu.large_tiles), properties.name, err) ||
        !kino_gpu_open_compiler(10 * properties.major + properties.minor, err))
        return false;
    char *workspaces = kino_gpu_reserve((size_t)STREAMS * WORKSPACE_BYTES);
    if (!workspaces)
        return kino_fail(err, "starting needs %zu bytes, but %s has %zu free", (size_t)STREAMS * WORKSPACE_BYTES,
                         properties.name, kino_gpu_free_bytes());
    for (size_t stream = 0; stream < STREAMS; stream++) {
        kino_gpu.workspaces[stream] = workspaces + stream * WORKSPACE_BYTES;
        CHECK(cudaStreamCreateWithFlags(&kino_gpu.streams[stream], cudaStreamNonBlocking));
    }
    CHECK(cudaStreamCreateWithFlags(&kino_gpu.averages, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&kino_gpu.copies, cudaStreamNonBlocking));
    kino_gpu.multiprocessors = properties.multiProcessorCount;
    kino_gpu.bytes = properties.totalGlobalMem;
    return kino_gpu_open_library(err);
}

static const kino_device *open_gpu(int place, kino_precision asked, kino_error *err)
{
    static const char *const names[] = {[KINO_FP32] = "fp32", [KINO_TF32] = "tf32", [KINO_BF16] = "bf16"};
    static struct {
        kino_device device;
        char name[sizeof properties.name + 32];
    } opened[KINO_COUNT(names)];
    static bool started;

    if (!started && !(find_gpu(place, err) && start_gpu(err)))
        return NULL;
    started = true;
    const kino_precision precision = asked == KINO_AUTO_PRECISION ? KINO_BF16 : asked;
    snprintf(opened[precision].name, sizeof opened->name, "cuda (%s, %s)", properties.name, names[precision]);
    opened[precision].device = (kino_device){.name = opened[precision].name,
                                             .precision = precision,
                                             .allocate = kino_gpu_allocate,
                                             .release = kino_gpu_release,
                                             .upload = kino_gpu_copy,
                                             .download = kino_gpu_copy,
                                             .queue = &queue};
    return &opened[precision].device;
}

const kino_cuda_calls kino_cuda = {open_gpu};
