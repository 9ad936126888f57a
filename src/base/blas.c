#include "kino/base/blas.h"

#include "kino/base/cpu.h"
#include "kino/base/progress.h"

#include <cblas.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <strings.h>

static __typeof__(cblas_sgemm) *sgemm;

bool kino_blas_load(kino_error *err)
{
    if (sgemm)
        return true;
    /* OpenBLAS reads these as it loads. Left to itself, an old one takes its slowest kernels on any CPU newer than
     * it is (OpenMathLib/OpenBLAS#4267), so they are chosen by instruction set unless the user has chosen. */
    const kino_isa isa = kino_widest_isa();
    if (isa >= KINO_AVX2)
        setenv("OPENBLAS_CORETYPE", isa == KINO_AVX512 ? "SkylakeX" : "Haswell", false);
    setenv("OPENBLAS_NUM_THREADS", "1", true);

    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!library)
        return kino_fail(err, "cannot load OpenBLAS: %s", dlerror());
    char *(*core_name)(void) = dlsym(library, "openblas_get_corename");
    if (isa >= KINO_AVX2 && core_name && strcasecmp(core_name(), "Prescott") == 0)
        kino_warn("OpenBLAS runs its slowest kernels (Prescott) on a CPU that has AVX2; see OPENBLAS_CORETYPE");
    sgemm = dlsym(library, "cblas_sgemm");
    return sgemm || kino_fail(err, "cannot use OpenBLAS: %s", dlerror());
}

static void multiply(int rows, int columns, int depth, kino_factor a, kino_factor b, float keep, float *c, int c_stride)
{
    sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans, b.transposed ? CblasTrans : CblasNoTrans, rows,
          columns, depth, 1, a.data, a.stride, b.data, b.stride, keep, c, c_stride);
}

void kino_product(int rows, int columns, int depth, kino_factor a, kino_factor b, float *c, int c_stride)
{
    multiply(rows, columns, depth, a, b, 0, c, c_stride);
}

void kino_add_product(int rows, int columns, int depth, kino_factor a, kino_factor b, float *c, int c_stride)
{
    multiply(rows, columns, depth, a, b, 1, c, c_stride);
}
