/* NumPy's files. */
#include "support/support.h"

#include "data/formats/npy.h"

#include <math.h>
#include <string.h>

static kino_array array;

static const char *npy(const char *type, const char *order, const char *shape, const void *values, size_t size)
{
    char *file = kino_alloc(arena, 128 + size, 1);
    const char *header = kino_format(arena, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }", type, order, shape);
    snprintf(file, 128, "\x93NUMPY%c%c%c%c%-117s", 1, 0, 118, 0, header);
    file[127] = '\n';
    memcpy(file + 128, values, size);
    return scratch_bytes("a.npy", file, 128 + size);
}

TEST(every_type_reads_as_its_value)
{
    const struct {
        const char *type, *bytes;
        double value;
    } cases[] = {
        {"<f2", "\x00\xC1", -2.5},
        {">f2", "\xC1\x00", -2.5},
        {">f4", "\x3F\xC0\0\0", 1.5},
        {"<f8", "\0\0\0\0\0\0\xF8\x3F", 1.5},
        {"|i1", "\xFF", -1},
        {"|u1", "\xFF", 255},
        {"|b1", "\1", 1},
        {">i2", "\xFF\xFE", -2},
        {"<u4", "\1\0\0\x80", 0x1p31 + 1},
        {"<i8", "\1\0\0\0\1\0\0\0", 0x1p32 + 1},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        const char *path = npy(cases[i].type, "False", "()", cases[i].bytes, (size_t)(cases[i].type[2] - '0'));
        assert_ok(kino_npy_read(path, KINO_AS_DOUBLE, arena, &array, &err));
        assert_true(array.rank == 0 && array.doubles[0] == cases[i].value);
    }
}

TEST(every_half_matches_its_definition)
{
    uint16_t *bits = KINO_NEW(arena, uint16_t, 65536);
    for (int i = 0; i < 65536; i++)
        bits[i] = (uint16_t)i;
    assert_ok(kino_npy_read(npy("<f2", "False", "(65536,)", bits, 131072), KINO_AS_FLOAT, arena, &array, &err));
    for (int i = 0; i < 65536; i++) {
        const int exponent = i >> 10 & 31, fraction = i & 1023;
        const double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        if (exponent == 31)
            assert_true(fraction ? isnan(array.floats[i]) : isinf(array.floats[i]));
        else
            assert_true(array.floats[i] == (i >> 15 ? -size : size));
    }
}

TEST(fortran_order_becomes_row_major)
{
    const int8_t stored[] = {0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11};
    assert_ok(kino_npy_read(npy("|i1", "True", "(2, 2, 3)", stored, 12), KINO_AS_FLOAT, arena, &array, &err));
    assert_string_equal(kino_array_shape_text(&array, arena), "[2, 2, 3]");
    for (int i = 0; i < 12; i++)
        assert_near(array.floats[i], i, 0);
}

TEST(rows_of_a_written_and_gzipped_file)
{
    float values[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, rows[4];
    assert_ok(kino_npy_write(scratch_path("w.npy"), &(kino_array){2, {5, 2}, .floats = values}, &err));
    run("gzip %s", scratch_path("w.npy"));
    kino_stored_array view;
    assert_ok(kino_npy_open(scratch_path("w.npy.gz"), arena, &view, &err));
    kino_convert_rows(&view, (kino_row_range){1, 2, 3}, &(kino_array){.floats = rows});
    assert_memory_equal(rows, ((float[]){2, 3, 8, 9}), sizeof rows);
}

TEST(bad_files_are_named)
{
    assert_fails(kino_npy_read(npy("<f4", "False", "(2,)", "1234", 4), KINO_AS_FLOAT, arena, &array, &err),
                 "a.npy: cut short");
    assert_fails(kino_npy_read(npy("|O", "False", "()", "", 0), KINO_AS_FLOAT, arena, &array, &err), "pickled");
    assert_fails(kino_npy_read(npy("<c8", "False", "()", "", 0), KINO_AS_FLOAT, arena, &array, &err),
                 "'<c8' is not a plain float");
    assert_fails(
        kino_npy_read(npy("<f4", "False", "(4294967296, 4294967296)", "", 0), KINO_AS_FLOAT, arena, &array, &err),
        "claims");
    assert_fails(kino_npy_read(scratch_file("empty.npy", ""), KINO_AS_FLOAT, arena, &array, &err), "not a .npy file");
}

RUN_TESTS(CASE(every_type_reads_as_its_value), CASE(every_half_matches_its_definition),
          CASE(fortran_order_becomes_row_major), CASE(rows_of_a_written_and_gzipped_file), CASE(bad_files_are_named))
