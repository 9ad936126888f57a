/* Reading and writing safetensors files. */
#include "support/support.h"

#include "data/formats/safetensors.h"

#include <string.h>

static kino_safetensors content;

static bool read_made(const char *header, const char *values, size_t size)
{
    const uint64_t length = strlen(header);
    char *file = kino_alloc(arena, sizeof length + length + size, 1);
    memcpy(mempcpy(mempcpy(file, &length, sizeof length), header, length), values, size);
    return kino_safetensors_read(scratch_bytes("m", file, sizeof length + length + size), arena, &content, &err);
}

TEST(what_is_written_reads_back)
{
    float weights[] = {0.1F, -2}, scalar = 7;
    kino_safetensors saved = {0};
    KINO_PUSH(arena, &saved.arrays, (kino_named_array){"w", {2, {1, 2}, .floats = weights}});
    KINO_PUSH(arena, &saved.arrays, (kino_named_array){"none", {1, {0}, .floats = NULL}});
    KINO_PUSH(arena, &saved.arrays, (kino_named_array){"a \"scalar\"", {.floats = &scalar}});
    KINO_PUSH(arena, &saved.metadata, (kino_metadata){"config", "a: \"b\"\n"});
    assert_ok(kino_safetensors_write(scratch_path("s"), &saved, &err));
    assert_ok(kino_safetensors_read(scratch_path("s"), arena, &content, &err));
    assert_int_equal(content.arrays.count, 3);
    const kino_array *w = kino_safetensors_find(&content, "w");
    assert_string_equal(kino_array_shape_text(w, arena), "[1, 2]");
    assert_true(w->floats[0] == 0.1F && w->floats[1] == -2);
    assert_near(kino_safetensors_find(&content, "a \"scalar\"")->floats[0], 7, 0);
    assert_string_equal(kino_safetensors_metadata(&content, "config"), "a: \"b\"\n");
    assert_null(kino_safetensors_find(&content, "x"));
    assert_ok(kino_safetensors_write(scratch_path("again"), &content, &err));
    assert_int_equal(run("cmp %s %s", scratch_path("s"), scratch_path("again")).status, 0);
    KINO_PUSH(arena, &saved.arrays, saved.arrays.items[0]);
    assert_fails(kino_safetensors_write(scratch_path("s"), &saved, &err), "two arrays are called w");
}

TEST(other_types_become_floats)
{
    assert_ok(read_made("{\"a\":{\"dtype\":\"BF16\",\"shape\":[],\"data_offsets\":[1,3]},"
                        "\"b\":{\"dtype\":\"BOOL\",\"shape\":[1],\"data_offsets\":[0,1]}}",
                        "\1\xC0\xBF", 3));
    assert_near(kino_safetensors_find(&content, "a")->floats[0], -1.5, 0);
    assert_near(kino_safetensors_find(&content, "b")->floats[0], 1, 0);
}

TEST(the_header_is_checked_against_the_file)
{
    const char *header = "{\"a\":{\"dtype\":\"U8\",\"shape\":[2],\"data_offsets\":[0,2]}}";
    assert_fails(read_made(header, "x", 1), "cut short");
    assert_fails(read_made(header, "xyz", 3), "1 bytes belong to no array");
    assert_fails(read_made("{\"a\":{\"dtype\":\"F32\",\"shape\":[2],\"data_offsets\":[0,2]}}", "xy", 2),
                 "needs 8 bytes");
    assert_fails(read_made("{\"a\":{\"dtype\":\"U8\",\"shape\":[-2]}}", "", 0), "-2 is no length");
    assert_fails(read_made("{\"a\":{\"dtype\":\"C64\"}}", "", 0), "the type C64");
    assert_fails(kino_safetensors_read(scratch_file("t", "12345678{}"), arena, &content, &err), "the header claims");
    assert_fails(kino_safetensors_read(scratch_file("t", "PK"), arena, &content, &err), "not a safetensors file");
}

RUN_TESTS(CASE(what_is_written_reads_back), CASE(other_types_become_floats),
          CASE(the_header_is_checked_against_the_file))
