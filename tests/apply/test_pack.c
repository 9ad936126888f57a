/* `kino pack`. */
#include "support/support.h"

#include "data/formats/h5_stored.h"
#include "data/formats/npy.h"

static float values[] = {1, 2, 3, 4, 5, 6};
static const kino_array rows = {2, {3, 2}, values, NULL};

static outcome pack(const char *arguments) { return run("cd '%s' && kino pack %s", scratch_path(""), arguments); }

static void put_npy(const char *name, const char *dictionary, const void *stored, size_t size)
{
    kino_text text;
    fprintf(kino_text_open(&text), "\x93NUMPY%c%c%c%c%-118s", 1, 0, 118, 0, dictionary);
    fwrite(stored, 1, size, text.stream);
    const char *bytes = kino_text_close(&text, arena);
    scratch_bytes(name, bytes, text.size);
}

static void expect(const char *key, const char *shape, char kind, size_t size, double second_value)
{
    KINO_SCOPED_ARENA(scratch);
    kino_h5 *file = kino_h5_open(scratch_path("out.h5"), &scratch, &err);
    kino_array array;
    kino_element type;
    assert_ok(file && kino_h5_read(file, key, KINO_AS_DOUBLE, arena, &array, &err) &&
              kino_h5_element(file, key, &type, &err));
    assert_string_equal(kino_array_shape_text(&array, arena), shape);
    assert_int_equal(type.kind, kind);
    assert_int_equal(type.size, size);
    assert_near(array.doubles[1], second_value, 0);
}

TEST(shapes_types_and_every_array_are_kept)
{
    put_npy("in/half.npy", "{'descr': '<f2', 'fortran_order': False, 'shape': (1, 1, 2)}", (uint16_t[]){0, 0xC100}, 4);
    put_npy("in/wide.npy", "{'descr': '<f8', 'fortran_order': True, 'shape': (2, 2)}", (double[]){1, 2, 0.1, 4}, 32);
    put_npy("in/sub/bytes.npy", "{'descr': '|u1', 'fortran_order': False, 'shape': (2,)}", "\x01\xFF", 2);
    scratch_file("in/text.csv", "1,2.5\n");
    const kino_named_array arrays[] = {{"tokens", rows}, {"pooled", rows}};
    assert_ok(kino_npz_write(scratch_path("in/one.npz"), arrays, 1, &err) &&
              kino_npz_write(scratch_path("in/two.npz"), arrays, 2, &err) &&
              kino_h5_write(scratch_path("in/own.mp4.hdf5"), arrays, 2, &err));
    assert_string_equal(pack("in -o out.h5").out, "Packed 7 videos into out.h5.\n");
    expect("half", "[1, 1, 2]", 'f', 2, -2.5);
    expect("wide", "[2, 2]", 'f', 8, 0.1);
    expect("sub/bytes", "[2]", 'u', 1, 255);
    expect("text", "[1, 2]", 'f', 4, 2.5);
    expect("one", "[3, 2]", 'f', 4, 2);
    expect("two/pooled", "[3, 2]", 'f', 4, 2);
    expect("own/tokens", "[3, 2]", 'f', 4, 2);
    assert_int_equal(pack("in -o out.h5 --key pooled --force").status, 0);
    expect("two", "[3, 2]", 'f', 4, 2);
    expect("own", "[3, 2]", 'f', 4, 2);
}

TEST(what_exists_survives_a_refusal_or_a_failure)
{
    scratch_file("in/a.csv", "1,2\n");
    const char *old = scratch_file("out.h5", "old");
    assert_contains(pack("in -o out.h5").err, "out.h5: exists already; --force replaces it");
    const outcome full = run("cd '%s'; (trap '' XFSZ; ulimit -f 1; kino pack in -o out.h5 --force)", scratch_path(""));
    assert_int_equal(full.status, 1);
    assert_contains(full.err, "File too large");
    scratch_file("in/b.npy", "junk");
    assert_contains(pack("in -o out.h5 --force").err, "in/b.npy: not a .npy file");
    assert_string_equal(file_text(old), "old");
    assert_false(kino_exists(scratch_path("out.h5.partial")));
    scratch_file("in/c.h5", "");
    assert_contains(pack("in -o in/c.h5 --force").err, "is among the files to pack");
    assert_int_equal(pack("in -o in/a.csv --force").status, 2);
}
RUN_TESTS(CASE(shapes_types_and_every_array_are_kept), CASE(what_exists_survives_a_refusal_or_a_failure))
