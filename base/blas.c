/* The one caller of OpenBLAS, which it loads on first use and keeps to the calling thread. */
#include "base/blas.h"

#include "base/cpu.h"
#include "base/program.h"
#include "base/progress.h"

#include <cblas.h>
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LARGEST_EIGENPROBLEM = 1 << 14 }; /* its workspace is counted in an int */

struct kino_blas {
    void *library;
    bool takes_turns; /* a build without threads is safe for ours only with USE_LOCKING, which is not its default */
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_sgemv) *sgemv;
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

/* From "NAME=VALUE", or from "NAME" for one that was not set. */
static void restore_variable(void *entry)
{
    char *sign = strchr(entry, '=');
    if (sign) {
        *sign = '\0';
        setenv(entry, sign + 1, true);
    } else {
        unsetenv(entry);
    }
}

/* Until the arena is freed. */
static void set_variable(const char *name, const char *value, kino_arena *arena)
{
    const char *before = getenv(name);
    kino_defer(arena, restore_variable, kino_format(arena, "%s%s%s", name, before ? "=" : "", before ? before : ""));
    setenv(name, value, true);
}

/* OpenBLAS reads two variables as it loads, and may change OpenMP's size of a team. The host gets all three back. */
static void *open_library(kino_isa isa)
{
    KINO_SCOPED_ARENA(loading);
    const int team = omp_get_max_threads();
    /* Left to itself, an old one takes its slowest kernels on any CPU newer than it is (OpenMathLib/OpenBLAS#4267). */
    if (isa >= KINO_AVX2 && !getenv("OPENBLAS_CORETYPE"))
        set_variable("OPENBLAS_CORETYPE", isa == KINO_AVX512 ? "SkylakeX" : "Haswell", &loading);
    set_variable("OPENBLAS_NUM_THREADS", "1", &loading);
    /* A wheel carries its own, under a name that no library of the host can ask for. */
    const char *carried = kino_own_file("libkino-openblas.so", "lib/kino/libkino-openblas.so", &loading);
    void *library = dlopen(carried ? carried : "libopenblas.so.0", RTLD_NOW);
    omp_set_num_threads(team);
    return library;
}

static bool load(kino_blas *blas, kino_error *err)
{
    const kino_isa isa = kino_widest_isa();
    void *library = blas->library = open_library(isa);
    if (!library)
        return kino_fail(err, "cannot load OpenBLAS: %s", dlerror());
    int (*parallel)(void) = dlsym(library, "openblas_get_parallel");
    blas->takes_turns = parallel && parallel() == OPENBLAS_SEQUENTIAL;
    char *(*core_name)(void) = dlsym(library, "openblas_get_corename");
    if (isa >= KINO_AVX2 && core_name && strcasecmp(core_name(), "Prescott") == 0)
        kino_warn("OpenBLAS runs its slowest kernels (Prescott) on a CPU that has AVX2; see OPENBLAS_CORETYPE");
    blas->sgemv = dlsym(library, "cblas_sgemv");
    blas->sgemm = blas->sgemv ? dlsym(library, "cblas_sgemm") : NULL;
    return blas->sgemm || kino_fail(err, "cannot use OpenBLAS: %s", dlerror());
}

const kino_blas *kino_blas_load(kino_error *err)
{
    static kino_blas blas;
    pthread_mutex_lock(&turn);
    const bool loaded = blas.sgemm || load(&blas, err);
    pthread_mutex_unlock(&turn);
    return loaded ? &blas : NULL;
}

/* y = m x, for m [rows, depth]. A general product would first copy all of m into panels. */
static void apply(const kino_blas *blas, int rows, int depth, kino_factor m, const float *x, int x_step, float *y,
                  int y_step)
{
    for (size_t row = 0; row < (size_t)rows; row++) /* a factor of 0 would keep a NaN */
        y[row * y_step] = 0;
    blas->sgemv(CblasRowMajor, m.transposed ? CblasTrans : CblasNoTrans, m.transposed ? depth : rows,
                m.transposed ? rows : depth, 1, m.data, m.stride, x, x_step, 1, y, y_step);
}

static void multiply(const kino_blas *blas, int rows, int columns, int depth, kino_factor a, kino_factor b, float *c,
                     int c_stride)
{
    if (rows == 1)
        apply(blas, columns, depth, (kino_factor){b.data, b.stride, !b.transposed}, a.data, a.transposed ? a.stride : 1,
              c, 1);
    else if (columns == 1)
        apply(blas, rows, depth, a, b.data, b.transposed ? 1 : b.stride, c, c_stride);
    else
        blas->sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans, b.transposed ? CblasTrans : CblasNoTrans,
                    rows, columns, depth, 1, a.data, a.stride, b.data, b.stride, 0, c, c_stride);
}

void kino_product(const kino_blas *blas, int rows, int columns, int depth, kino_factor a, kino_factor b, float *c,
                  int c_stride)
{
    /* OpenBLAS's OpenMP build ignores its variable, and starts a team of its own wherever ours has one thread. It takes
     * the size from OpenMP alone (OpenMathLib/OpenBLAS#5806); our own teams all name theirs. */
    const int team = omp_get_max_threads();
    omp_set_num_threads(1);
    if (blas->takes_turns)
        pthread_mutex_lock(&turn);
    multiply(blas, rows, columns, depth, a, b, c, c_stride);
    if (blas->takes_turns)
        pthread_mutex_unlock(&turn);
    omp_set_num_threads(team);
}

bool kino_symmetric_eigen(int size, double *matrix, double *values, kino_error *err)
{
    const kino_blas *blas = kino_blas_load(err);
    if (!blas)
        return false;
    /* Fortran's convention: all by address, and the lengths of the two strings last. */
    void (*syevd)(const char *job, const char *triangle, const int *size, double *matrix, const int *stride,
                  double *values, double *work, const int *work_size, int *indices, const int *index_count, int *info,
                  size_t, size_t) = dlsym(blas->library, "dsyevd_");
    if (!syevd)
        return kino_fail(err, "this OpenBLAS has no LAPACK: %s", dlerror());
    if (size > LARGEST_EIGENPROBLEM)
        return kino_fail(err, "%d columns are more than the limit of %d for eigenvectors", size, LARGEST_EIGENPROBLEM);
    KINO_SCOPED_ARENA(scratch);
    const int work_size = 1 + 6 * size + 2 * size * size, index_count = 3 + 5 * size;
    int info;
    const int team = omp_get_max_threads();
    omp_set_num_threads(1); /* as in kino_product, so that the result does not depend on the cores */
    syevd("V", "L", &size, matrix, &size, values, KINO_NEW(&scratch, double, work_size), &work_size,
          KINO_NEW(&scratch, int, index_count), &index_count, &info, 1, 1);
    omp_set_num_threads(team);
    return !info || kino_fail(err, "LAPACK found no eigenvectors (dsyevd gave %d)", info);
}
