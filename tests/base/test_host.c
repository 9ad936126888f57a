/* A host program, such as Python, may use Kino's libraries too, and finds their process-wide settings as it left them.
 */
#include "support/support.h"

#include "base/blas.h"
#include "data/formats/h5.h"
#include "data/formats/json.h"
#include "data/formats/mat.h"

#include <hdf5.h>
#include <omp.h>
#include <stdlib.h>

static int allocations, releases, reports;

static void *counting_malloc(size_t size)
{
    allocations++;
    return malloc(size);
}

static void counting_free(void *memory)
{
    releases++;
    free(memory);
}

TEST(json_is_read_with_the_hosts_allocator)
{
    KINO_SCOPED_ARENA(reading);
    kino_json json;
    cJSON_InitHooks(&(cJSON_Hooks){counting_malloc, counting_free});
    assert_ok(kino_json_parse("a.json", "[1, 2]", &reading, &json, &err));
    kino_arena_free(&reading);
    assert_true(allocations >= 3 && releases == allocations);
}

static herr_t count_report(hid_t stack __attribute__((unused)), void *unused __attribute__((unused)))
{
    reports++;
    return 0;
}

TEST(hdf5_keeps_its_handler_of_errors_and_its_plug_ins)
{
    const char *path = scratch_file("a.h5", "no HDF5");
    kino_mat matrix;
    unsigned plugins;
    H5Eset_auto2(H5E_DEFAULT, count_report, NULL);
    assert_null(kino_h5_open(path, arena, &err));
    assert_fails(kino_mat_read(path, (const char *[]){"x", NULL}, arena, &matrix, &err), "is not a MATLAB file");
    assert_int_equal(reports, 0);
    assert_true(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT) < 0);
    assert_int_equal(reports, 1);
    H5PLget_loading_state(&plugins);
    assert_int_not_equal(plugins, 0);
}

TEST(openblas_leaves_the_environment_and_openmp_alone)
{
    float two = 2, product;
    setenv("OPENBLAS_NUM_THREADS", "3", true);
    unsetenv("OPENBLAS_CORETYPE");
    omp_set_num_threads(5);
    const kino_blas *blas = kino_blas_load(&err);
    assert_ok(blas);
    kino_product(blas, 1, 1, 1, (kino_factor){&two, 1, false}, (kino_factor){&two, 1, false}, &product, 1);
    assert_near(product, 4, 0);
    assert_string_equal(getenv("OPENBLAS_NUM_THREADS"), "3");
    assert_null(getenv("OPENBLAS_CORETYPE"));
    assert_int_equal(omp_get_max_threads(), 5);
}

RUN_TESTS(CASE(json_is_read_with_the_hosts_allocator), CASE(hdf5_keeps_its_handler_of_errors_and_its_plug_ins),
          CASE(openblas_leaves_the_environment_and_openmp_alone))
