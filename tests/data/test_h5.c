/* HDF5 files of each type and layout. */
#include "support/support.h"

#include "data/formats/h5.h"

#include <hdf5.h>

enum { ROWS = 7, WIDTH = 6 };
static kino_array array;

static hid_t create(void) { return H5Fcreate(scratch_path("a.h5"), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT); }

static kino_h5 *reopen(hid_t written)
{
    H5Fclose(written);
    kino_h5 *file = kino_h5_open(scratch_path("a.h5"), arena, &err);
    assert_ok(file);
    return file;
}

/* [ROWS, 2, 3] holding 0, 1, 2, ... */
static void add_counting(hid_t file, const char *key, hid_t type, hid_t creation)
{
    int values[ROWS * WIDTH];
    for (int i = 0; i < ROWS * WIDTH; i++)
        values[i] = i;
    const hid_t space = H5Screate_simple(3, (hsize_t[]){ROWS, 2, 3}, NULL);
    const hid_t set = H5Dcreate2(file, key, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(H5Dwrite(set, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    H5Dclose(set);
}

static void add_scalar(hid_t file, const char *key, hid_t type, const void *value)
{
    const hid_t set = H5Dcreate2(file, key, type, H5Screate(H5S_SCALAR), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value) >= 0);
    H5Dclose(set);
}

static hid_t half_type(hid_t like)
{
    const hid_t type = H5Tcopy(like);
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, 15);
    return type;
}

TEST(any_type_and_layout_gives_the_same_rows)
{
    const hid_t types[] = {half_type(H5T_IEEE_F32LE),
                           half_type(H5T_IEEE_F32BE),
                           H5T_IEEE_F32LE,
                           H5T_IEEE_F64BE,
                           H5T_STD_U8LE,
                           H5T_STD_I64BE};
    const hid_t written = create(), chunked = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(chunked, 3, (hsize_t[]){3, 1, 2});
    H5Pset_shuffle(chunked);
    H5Pset_deflate(chunked, 9);
    for (size_t i = 0; i < 2 * KINO_COUNT(types); i++)
        add_counting(written, kino_format(arena, "%zu", i), types[i / 2], i % 2 ? chunked : H5P_DEFAULT);
    kino_h5 *file = reopen(written);
    for (size_t i = 0; i < 2 * KINO_COUNT(types); i++) {
        const char *key = kino_format(arena, "%zu", i);
        float rows[3 * WIDTH];
        assert_ok(kino_h5_read(file, key, KINO_AS_DOUBLE, arena, &array, &err));
        assert_string_equal(kino_array_shape_text(&array, arena), "[7, 2, 3]");
        for (int at = 0; at < ROWS * WIDTH; at++)
            assert_near(array.doubles[at], at, 0);
        assert_ok(kino_h5_read_rows(file, key, (kino_row_range){2, 3, 2}, WIDTH, rows, &err));
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < WIDTH; column++)
                assert_near(rows[row * WIDTH + column], (2 + 2 * row) * WIDTH + column, 0);
        assert_fails(kino_h5_read_rows(file, key, (kino_row_range){3, 3, 2}, WIDTH, rows, &err), "only 7 rows");
    }
}

/* Chunks that overhang every axis, under a user block, which moves every offset. */
TEST(rows_are_those_of_a_whole_read_however_they_are_cut)
{
    const hid_t with_block = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_userblock(with_block, 512);
    const hid_t written = H5Fcreate(scratch_path("a.h5"), H5F_ACC_TRUNC, with_block, H5P_DEFAULT);
    const hid_t types[] = {H5T_IEEE_F32LE, H5T_IEEE_F64LE, half_type(H5T_IEEE_F32LE), H5T_STD_U8LE};
    const hsize_t chunks[][3] = {{0}, {1, 1, 1}, {2, 2, 3}, {3, 1, 2}, {7, 2, 2}, {4, 2, 1}};
    const size_t count = KINO_COUNT(types) * KINO_COUNT(chunks);
    for (size_t i = 0; i < count; i++) {
        const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
        const size_t cut = i % KINO_COUNT(chunks);
        if (cut % 2)
            H5Pset_shuffle(creation);
        if (cut) {
            H5Pset_chunk(creation, 3, chunks[cut]);
            H5Pset_deflate(creation, 1);
        }
        add_counting(written, kino_format(arena, "%zu", i), types[i / KINO_COUNT(chunks)], creation);
    }
    kino_h5 *file = reopen(written);
    for (size_t i = 0; i < count * ROWS * 4; i++) {
        const size_t first = i / count % ROWS, step = 1 + i / count / ROWS;
        const kino_row_range range = {first, KINO_MIN((ROWS - 1 - first) / step + 1, 5), step};
        float *rows = KINO_NEW(arena, float, range.count *WIDTH);
        assert_ok(kino_h5_read_rows(file, kino_format(arena, "%zu", i % count), range, WIDTH, rows, &err));
        for (size_t at = 0; at < range.count * WIDTH; at++) {
            const size_t expected = (first + at / WIDTH * step) * WIDTH + at % WIDTH;
            assert_near(rows[at], (double)expected, 0);
        }
    }
}

TEST(a_chunk_may_skip_its_filter_or_be_absent_but_not_damaged)
{
    const hid_t written = create(), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 2, (hsize_t[]){1, 2});
    H5Pset_deflate(creation, 1);
    H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &(float){7});
    const hid_t set = H5Dcreate2(written, "x", H5T_IEEE_F32LE, H5Screate_simple(2, (hsize_t[]){3, 2}, NULL),
                                 H5P_DEFAULT, creation, H5P_DEFAULT);
    float row[] = {1, 2};
    assert_true(H5Dwrite_chunk(set, H5P_DEFAULT, 1, (hsize_t[]){0, 0}, sizeof row, row) >= 0);
    assert_true(H5Dwrite_chunk(set, H5P_DEFAULT, 0, (hsize_t[]){2, 0}, sizeof row, row) >= 0);
    H5Dclose(set);
    kino_h5 *file = reopen(written);
    assert_ok(kino_h5_read_rows(file, "x", (kino_row_range){1, 1, 1}, 2, row, &err));
    assert_near(row[1], 7, 0);
    assert_ok(kino_h5_read_rows(file, "x", (kino_row_range){0, 1, 1}, 2, row, &err));
    assert_near(row[1], 2, 0);
    assert_fails(kino_h5_read_rows(file, "x", (kino_row_range){2, 1, 1}, 2, row, &err),
                 "a.h5: x: cannot be read: the compressed chunk at row 2 is damaged");
}

TEST(lzf_chunks_inflate)
{
    H5Zunregister(32000); /* HDF5 makes no dataset for a filter that it knows can only decode */
    const hid_t written = create(), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 2, (hsize_t[]){2, 4});
    H5Pset_filter(creation, 32000, H5Z_FLAG_OPTIONAL, 3, (unsigned[]){4, 261, 8});
    const char *keys[] = {"whole", "cut"}, *chunk = "\1\7\3\x80\1"; /* 7 and 3, then six bytes from two back */
    for (size_t i = 0; i < 2; i++) {
        const hid_t space = H5Screate_simple(2, (hsize_t[]){2, 4}, NULL);
        const hid_t set = H5Dcreate2(written, keys[i], H5T_STD_U8LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
        assert_true(H5Dwrite_chunk(set, H5P_DEFAULT, 0, (hsize_t[]){0, 0}, i ? 3 : 5, chunk) >= 0);
        H5Dclose(set);
    }
    kino_h5 *file = reopen(written);
    assert_ok(kino_h5_read(file, "whole", KINO_AS_FLOAT, arena, &array, &err));
    assert_memory_equal(array.floats, ((float[]){7, 3, 7, 3, 7, 3, 7, 3}), 8 * sizeof(float));
    assert_fails(kino_h5_read(file, "cut", KINO_AS_FLOAT, arena, &array, &err), "a.h5: cut: cannot be read");
    float row[4];
    assert_ok(kino_h5_read_rows(file, "whole", (kino_row_range){1, 1, 1}, 4, row, &err));
    assert_memory_equal(row, ((float[]){7, 3, 7, 3}), sizeof row);
    assert_fails(kino_h5_read_rows(file, "cut", (kino_row_range){1, 1, 1}, 4, row, &err), "cut: cannot be read");
}

TEST(strings_and_booleans)
{
    const hid_t written = create(), fixed = H5Tcopy(H5T_C_S1), variable = H5Tcopy(H5T_C_S1);
    const hid_t boolean = H5Tenum_create(H5T_NATIVE_INT8);
    H5Tset_size(fixed, 3);
    H5Tset_size(variable, H5T_VARIABLE);
    H5Tenum_insert(boolean, "FALSE", "\0");
    H5Tenum_insert(boolean, "TRUE", "\1");
    add_scalar(written, "fixed", fixed, "abc");
    add_scalar(written, "variable", variable, (const char *[]){"Air Force"});
    add_scalar(written, "yes", boolean, "\1");
    kino_h5 *file = reopen(written);
    const char *text;
    assert_ok(kino_h5_read_text(file, "fixed", arena, &text, &err));
    assert_string_equal(text, "abc");
    assert_ok(kino_h5_read_text(file, "variable", arena, &text, &err));
    assert_string_equal(text, "Air Force");
    assert_ok(kino_h5_read(file, "yes", KINO_AS_FLOAT, arena, &array, &err));
    assert_true(array.rank == 0 && array.floats[0] == 1);
    assert_fails(kino_h5_read_text(file, "yes", arena, &text, &err), "a.h5: yes: not one string");
    assert_fails(kino_h5_shape(file, "fixed", &array, &err), "a.h5: fixed: it holds no numbers");
}

TEST(written_groups_list_and_read_back_gzipped)
{
    const kino_named_array sets[] = {{"b/x", {1, {2}, .floats = (float[]){1, 2}}}, {"a", {.floats = (float[]){3}}}};
    assert_ok(kino_h5_write(scratch_path("w.h5"), sets, 2, &err));
    run("gzip %s", scratch_path("w.h5"));
    kino_h5 *file = kino_h5_open(scratch_path("w.h5.gz"), arena, &err);
    assert_ok(file);
    kino_strings names;
    assert_ok(kino_h5_list(file, "/", arena, &names, &err));
    assert_int_equal(names.count, 2);
    assert_string_equal(names.items[1], "b");
    assert_int_equal(kino_h5_kind_of(file, "b"), KINO_H5_GROUP);
    assert_int_equal(kino_h5_kind_of(file, "b/x"), KINO_H5_DATASET);
    assert_int_equal(kino_h5_kind_of(file, "c/x"), KINO_H5_ABSENT);
    assert_ok(kino_h5_read(file, "b/x", KINO_AS_FLOAT, arena, &array, &err));
    assert_near(array.floats[1], 2, 0);
    assert_fails(kino_h5_shape(file, "b", &array, &err), "b: not a dataset");
    assert_fails(kino_h5_shape(file, "b/y", &array, &err), "b/y: no such dataset");
}

TEST(nothing_outside_the_file_is_followed)
{
    const kino_named_array set = {"x", {.floats = (float[]){3}}};
    assert_ok(kino_h5_write(scratch_path("other.h5"), &set, 1, &err));
    const hid_t written = create(), external = H5Pcreate(H5P_DATASET_CREATE);
    H5Lcreate_external(scratch_path("other.h5"), "/x", written, "link", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external(scratch_path("other.h5"), "/", written, "group", H5P_DEFAULT, H5P_DEFAULT);
    H5Pset_external(external, scratch_path("raw"), 0, H5F_UNLIMITED);
    add_counting(written, "raw", H5T_STD_U8LE, external);
    kino_h5 *file = reopen(written);
    assert_fails(kino_h5_shape(file, "link", &array, &err), "link: a link into another file");
    assert_fails(kino_h5_shape(file, "group/x", &array, &err), "group/x");
    assert_fails(kino_h5_shape(file, "raw", &array, &err), "raw: its values lie in other files");
}

TEST(other_files_are_refused)
{
    assert_fails(kino_h5_open(scratch_file("text.h5", "text"), arena, &err), "text.h5: cannot be read as HDF5");
    assert_fails(kino_h5_open(scratch_path("none.h5"), arena, &err), "none.h5: No such file");
}

TEST(a_file_that_another_program_writes_is_no_damage)
{
    const hid_t written = create();
    H5Fflush(written, H5F_SCOPE_GLOBAL);
    const outcome read = run("kino inspect '%s'", scratch_path("a.h5"));
    H5Fclose(written);
    assert_contains(read.out, "a.h5: another program has it open for writing");
}

RUN_TESTS(CASE(a_file_that_another_program_writes_is_no_damage), CASE(any_type_and_layout_gives_the_same_rows),
          CASE(rows_are_those_of_a_whole_read_however_they_are_cut),
          CASE(a_chunk_may_skip_its_filter_or_be_absent_but_not_damaged), CASE(lzf_chunks_inflate),
          CASE(strings_and_booleans), CASE(written_groups_list_and_read_back_gzipped),
          CASE(nothing_outside_the_file_is_followed), CASE(other_files_are_refused))
