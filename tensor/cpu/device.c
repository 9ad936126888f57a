/* The CPU as a device: its memory, its threads' workspaces, and the loop that runs a plan's calls. */
#include "tensor/device.h"

#include "base/crowding.h"
#include "base/limits.h"
#include "kino/base.h"
#include "tensor/cpu/cpu.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#ifdef __x86_64__
#include <cpuid.h>
#include <pmmintrin.h>
#endif

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static void *allocate(size_t bytes)
{
    void *memory;
    /* Linux grants more than it has, and kills the process that touches it. */
    if (bytes >= HUGE_PAGE && (double)bytes > kino_memory_left())
        return NULL;
    if (posix_memalign(&memory, bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, KINO_MAX(bytes, 1)) != 0)
        return NULL;
    if (bytes >= HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE); /* strided kernels touch a new small page with almost every row */
    /* Dropped pages return as zeros when they are first touched, so room for a longer video than comes costs nothing.
     */
    const size_t whole_pages = bytes / HUGE_PAGE * HUGE_PAGE;
    const size_t dropped = whole_pages && madvise(memory, whole_pages, MADV_DONTNEED) == 0 ? whole_pages : 0;
    memset((char *)memory + dropped, 0, bytes - dropped);
    return memory;
}

typedef struct {
    float *memory;
    size_t floats;
} workspace;

/* OpenMP ends threads when a team shrinks, and their workspaces go with them. */
static pthread_key_t thread_end;

static void free_workspaces(void *spaces)
{
    for (int which = 0; which < KINO_WORKSPACES; which++)
        free(((workspace *)spaces)[which].memory);
}

static void watch_thread_ends(void) { pthread_key_create(&thread_end, free_workspaces); }

float *kino_cpu_workspace(kino_workspace which, size_t floats)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local workspace spaces[KINO_WORKSPACES];
    if (!spaces[which].memory || floats > spaces[which].floats) {
        pthread_once(&once, watch_thread_ends);
        pthread_setspecific(thread_end, spaces);
        free(spaces[which].memory);
        spaces[which] = (workspace){allocate(floats * sizeof(float)), floats};
        if (!spaces[which].memory)
            kino_out_of_memory(floats, sizeof(float));
    }
    return spaces[which].memory;
}

static void copy(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }

/* Decaying weights and Adam's moments sink into the subnormal range, where x86 cores can be a hundred times slower. */
static void flush_subnormals(bool flush __attribute__((unused)))
{
#ifdef __x86_64__
#pragma omp parallel num_threads(kino_threads())
    {
        _MM_SET_FLUSH_ZERO_MODE(flush ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
        _MM_SET_DENORMALS_ZERO_MODE(flush ? _MM_DENORMALS_ZERO_ON : _MM_DENORMALS_ZERO_OFF);
    }
#endif
}

typedef struct {
    const kino_device *device;
    const kino_call *next, *end;
} calls_left;

static void run_some(void *context)
{
    calls_left *left = context;
    kino_cpu_kernel *const *kernels = left->device->kernels;
    flush_subnormals(true);
    do {
        kino_call call = *left->next++;
        call.settings.precision = left->device->precision;
        call.settings.vnni = left->device->vnni;
        if (kino_used_rows(&call.out))
            kernels[call.kernel](&call);
    } while (left->next < left->end && !kino_crowding_is_due());
    flush_subnormals(false);
}

static void run(const kino_device *device, const kino_call *calls, size_t count)
{
    for (calls_left left = {device, calls, calls + count}; left.next < left.end;)
        kino_run_uncrowded(run_some, &left);
}

#define CPU(label, isa, ...)                                                                                \
    {                                                                                                       \
        .name = "cpu (" label ")", .kernels = kino_kernels_##isa, .allocate = allocate, .release = free,    \
        .upload = copy, .download = copy, .run = run, .updates_from_factors = true,                         \
        .prepacking = kino_prepacking_##isa, .chunk_rows = kino_depth_block_##isa, .precision = __VA_ARGS__ \
    }

const kino_device *kino_cpu(kino_isa isa)
{
    static const kino_device devices[] = {
        [KINO_BASELINE] = CPU("baseline", baseline, KINO_FP32),
#ifdef __x86_64__
        [KINO_AVX2] = CPU("avx2", avx2, KINO_FP32),
        [KINO_AVX512] = CPU("avx512", avx512, KINO_FP32),
#endif
    };
    return &devices[isa];
}

const kino_device *kino_cpu_in_bf16(void)
{
#ifdef __x86_64__
    static const kino_device device = CPU("avx512, bf16", avx512, KINO_BF16);
    if (__builtin_cpu_supports("avx512bf16"))
        return &device;
#endif
    return NULL;
}

#ifdef __x86_64__
static bool has_vnni(kino_isa isa)
{
    enum { AVX_VNNI = 1 << 4 }; /* which older compilers have no name for */
    unsigned a, b, c, d;
    if (isa == KINO_AVX512)
        return __builtin_cpu_supports("avx512vnni");
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) && a & AVX_VNNI;
}
#endif

const kino_device *kino_cpu_in_int16(kino_isa isa __attribute__((unused)), bool vnni __attribute__((unused)))
{
#ifdef __x86_64__
    static const kino_device devices[][2] = {
        [KINO_AVX2] = {CPU("avx2, int16", avx2, KINO_INT16),
                       CPU("avx2, int16 by VNNI", avx2, KINO_INT16, .vnni = true)},
        [KINO_AVX512] = {CPU("avx512, int16", avx512, KINO_INT16),
                         CPU("avx512, int16 by VNNI", avx512, KINO_INT16, .vnni = true)},
    };
    if (isa >= KINO_AVX2 && (!vnni || has_vnni(isa)))
        return &devices[isa][vnni];
#endif
    return NULL;
}
