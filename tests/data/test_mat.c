/* MATLAB files. */
#include "data/formats/mat.h"
#include "support/mat_files.h"
#include "support/support.h"

static const char *const names[] = {"other", "x", NULL};
static const double six[] = {1, 2, 3, 4, 5, 6};
static kino_mat value;

TEST(structs_cells_texts_and_matrices_in_both_versions)
{
    const enum mat_ft versions[] = {MAT_FT_MAT5, MAT_FT_MAT73};
    for (size_t i = 0; i < KINO_COUNT(versions); i++) {
        matvar_t *whole = Mat_VarCreate(NULL, MAT_C_INT16, MAT_T_INT16, 2, (size_t[]){1, 1}, &(int16_t){-7}, 0);
        matvar_t *cells = mat_cells(NULL, 2, (matvar_t *[]){mat_matrix(NULL, 3, 2, six), whole});
        const char *name = kino_format(arena, "%zu.mat", i);
        const char *path = scratch_mat(name, versions[i], mat_struct("x", "id", mat_text("-ab"), "parts", cells));
        run("gzip %s", path);
        assert_ok(kino_mat_read(kino_plain_or_gzipped(arena, path), names, arena, &value, &err));
        assert_string_equal(value.name, "x");
        assert_string_equal(kino_mat_find(&value, "id")->items[0].text, "-ab");
        assert_null(kino_mat_find(&value, "none"));
        const kino_mat *parts = kino_mat_find(&value, "parts")->items;
        assert_int_equal(parts->count, 2);
        assert_string_equal(kino_array_shape_text(&parts->items[0].array, arena), "[2, 3]");
        assert_memory_equal(parts->items[0].array.doubles, six, sizeof six);
        assert_near(parts->items[1].array.doubles[0], -7, 0);
    }
}

TEST(faulty_files_are_named)
{
    assert_fails(kino_mat_read(scratch_path("none.mat"), names, arena, &value, &err), "none.mat: No such file");
    assert_fails(kino_mat_read(scratch_file("text.mat", "1 2 3\n"), names, arena, &value, &err),
                 "text.mat: is not a MATLAB");
    const char *path = scratch_mat("y.mat", MAT_FT_MAT5, mat_matrix("y", 3, 2, six));
    assert_fails(kino_mat_read(path, names, arena, &value, &err), "y.mat: has no variable other or x");
}

TEST(a_cut_file_is_an_error_and_not_zeros)
{
    double values[500];
    for (int i = 0; i < 500; i++)
        values[i] = 1.0 / (i + 1);
    const enum mat_ft versions[] = {MAT_FT_MAT5, MAT_FT_MAT73};
    for (size_t i = 0; i < KINO_COUNT(versions); i++) {
        const char *path = scratch_mat("cut.mat", versions[i], mat_matrix("x", 500, 1, values));
        run("truncate -s -1000 %s", path);
        assert_fails(kino_mat_read(path, names, arena, &value, &err), "damaged");
    }
}

TEST(version_5_is_checked_where_matio_does_not)
{
    const char *path = scratch_mat("sum.mat", MAT_FT_MAT5, mat_matrix("x", 3, 2, six));
    run("truncate -s -4 %s && printf 1234 >>%s", path, path);
    assert_fails(kino_mat_read(path, names, arena, &value, &err), "sum.mat: x: the file is damaged");

    mat_t *file = Mat_CreateVer(path, NULL, MAT_FT_MAT5);
    matvar_t *plain = mat_matrix("x", 3, 2, six);
    Mat_VarWrite(file, plain, MAT_COMPRESSION_NONE);
    Mat_VarFree(plain);
    Mat_Close(file);
    assert_ok(kino_mat_read(path, names, arena, &value, &err));
    run("truncate -s -8 %s", path);
    assert_fails(kino_mat_read(path, names, arena, &value, &err), "ends too early");
}

RUN_TESTS(CASE(version_5_is_checked_where_matio_does_not), CASE(structs_cells_texts_and_matrices_in_both_versions),
          CASE(faulty_files_are_named), CASE(a_cut_file_is_an_error_and_not_zeros))
