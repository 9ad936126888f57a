/* torch/write.py wrote the PyTorch files, and shows what they hold. */
#include "data/formats/archive.h"
#include "data/formats/tensor_file.h"
#include "kino/base.h"
#include "support/support.h"

#include <string.h>

#define FOLDER "tests/data/torch/"
#define BYTES(literal) ((kino_bytes){(char *)(literal), sizeof(literal) - 1})

static const char *const checkpoints[] = {FOLDER "zip.pt", FOLDER "older.pt", FOLDER "protocol4.pt"};

/* "[2] 0.5 -2" */
static const char *shown(const kino_safetensors *file, const char *name)
{
    const kino_array *array = kino_safetensors_find(file, name);
    assert_non_null(array);
    const char *text = kino_array_shape_text(array, arena);
    for (size_t i = 0; i < kino_array_size(array); i++)
        text = kino_format(arena, "%s %g", text, array->floats[i]);
    return text;
}

TEST(views_and_types_have_their_values)
{
    for (size_t i = 0; i < KINO_COUNT(checkpoints); i++) {
        kino_safetensors file;
        assert_ok(kino_state_dict_read(checkpoints[i], arena, &file, &err));
        assert_int_equal(file.arrays.count, 16);
        assert_contains(shown(&file, "grid"), "[2, 3, 4] 0 1 2 3 4 5");
        assert_string_equal(shown(&file, "turned"), "[4, 3] 12 16 20 13 17 21 14 18 22 15 19 23");
        assert_string_equal(shown(&file, "part"), "[2, 2, 2] 5 6 9 10 17 18 21 22");
        assert_string_equal(shown(&file, "repeated"), "[2, 2] 1 2 1 2");
        assert_string_equal(shown(&file, "scalar"), "[] 23");
        assert_string_equal(shown(&file, "empty"), "[2, 0, 4]");
        assert_string_equal(shown(&file, "parameter"), "[2] 0.5 -2");
        const char *types[] = {"float16", "bfloat16", "float64", "int64", "int32", "int16", "int8"};
        for (size_t type = 0; type < KINO_COUNT(types); type++)
            assert_string_equal(shown(&file, types[type]), "[2] 3 -2");
        assert_string_equal(shown(&file, "uint8"), "[1] 200");
        assert_string_equal(shown(&file, "bool"), "[2] 1 0");
    }
}

TEST(other_objects_are_inert_data)
{
    for (size_t i = 0; i < KINO_COUNT(checkpoints); i++) {
        kino_safetensors file;
        assert_ok(kino_tensor_file_read(checkpoints[i], arena, &file, &err));
        assert_string_equal(shown(&file, "optimizer.state.0.exp_avg"), "[2] 1 1");
        assert_string_equal(shown(&file, "model.module.scalar"), "[] 23");
        assert_string_equal(kino_safetensors_metadata(&file, "epoch"), "7");
        assert_string_equal(kino_safetensors_metadata(&file, "opt.nheads"), "2");
        assert_string_equal(kino_safetensors_metadata(&file, "opt.name"), "tiny");
        assert_string_equal(kino_safetensors_metadata(&file, "opt.sizes"), "[3, 4]");
        assert_string_equal(kino_safetensors_metadata(&file, "others.0"), "<posix.mkdir>");
    }
    assert_false(kino_exists("ran"));
}

TEST(a_whole_module_has_the_names_of_its_state_dict)
{
    const char *paths[] = {FOLDER "bare.pt", FOLDER "module.pt", FOLDER "script.pt"};
    for (size_t i = 0; i < KINO_COUNT(paths); i++) {
        kino_safetensors file;
        assert_ok(kino_state_dict_read(paths[i], arena, &file, &err));
        assert_int_equal(file.arrays.count, 4);
        assert_string_equal(shown(&file, "model.bias"), "[1] 1");
        assert_string_equal(shown(&file, "head.weight"), "[1, 1] 2");
    }
}

TEST(safetensors_are_known_by_content)
{
    kino_safetensors file = {0};
    float four = 4;
    KINO_PUSH(arena, &file.arrays, (kino_named_array){"module._orig_mod.w", {1, {1}, .floats = &four}});
    assert_ok(kino_safetensors_write(scratch_path("weights.pth"), &file, &err));
    assert_ok(kino_state_dict_read(scratch_path("weights.pth"), arena, &file, &err));
    assert_string_equal(shown(&file, "w"), "[1] 4");
}

/* With one storage, "0". */
static const char *archive_of(kino_bytes pickle, const char *order, kino_bytes storage)
{
    const kino_archive_member members[] = {
        {"a/data.pkl", pickle}, {"a/data/0", storage}, {"a/byteorder", {(char *)order, strlen(order)}}};
    assert_ok(kino_archive_write(scratch_path("made.pt"), members, KINO_COUNT(members), &err));
    return scratch_path("made.pt");
}

/* Of length 2 and stride 1, on a GPU. */
#define TENSOR_AT(offset)                                                                                              \
    "ctorch._utils\n_rebuild_tensor\n((U\7storagectorch\nFloatStorage\nU\0010U\6cuda:0K\2tQK" offset "K\2\x85K\1\x85t" \
    "R"
#define ONE_AND_TWO "\0\0\x80\x3f\0\0\0\x40"

TEST(python_2_and_big_endian_files_are_read)
{
    const kino_bytes pairs = BYTES("\x80\2ccollections\nOrderedDict\n]](U\1w" TENSOR_AT("\0") "ea\x85R.");
    kino_safetensors file;
    assert_ok(kino_state_dict_read(archive_of(pairs, "little", BYTES(ONE_AND_TWO)), arena, &file, &err));
    assert_string_equal(shown(&file, "w"), "[2] 1 2");
    assert_ok(kino_state_dict_read(archive_of(pairs, "big", BYTES("\x3f\x80\0\0\x40\0\0\0")), arena, &file, &err));
    assert_string_equal(shown(&file, "w"), "[2] 1 2");
}

static void assert_refused(const char *path, const char *cause)
{
    kino_safetensors file;
    assert_fails(kino_state_dict_read(path, arena, &file, &err), cause);
    assert_contains(err.message, path);
}

TEST(bad_files_get_their_cause)
{
    assert_refused(scratch_file("a.pt", ""), "is empty");
    assert_refused(scratch_file("a.pt", "version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
    assert_refused(scratch_file("a.pt", "<!DOCTYPE html>"), "web page");
    assert_refused(archive_of(BYTES("\x80\2}."), "little", BYTES("")), "holds no tensors");
    assert_refused(archive_of(BYTES("\x80\2}U\1w" TENSOR_AT("\1") "s."), "little", BYTES(ONE_AND_TWO)),
                   "w: needs value 2 of a storage of 2");
    assert_refused(FOLDER "bomb.pt", "huge: the tensors unfold");

    kino_bytes bytes;
    assert_ok(kino_read_file(FOLDER "older.pt", arena, &bytes, &err));
    assert_refused(scratch_bytes("a.pt", bytes.data, bytes.size - 1), "cut short");
    assert_ok(kino_read_file(FOLDER "zip.pt", arena, &bytes, &err));
    assert_refused(scratch_bytes("a.pt", bytes.data, bytes.size / 2), "cut short");
    *(char *)memmem(bytes.data, bytes.size, (float[]){22, 23}, 2 * sizeof(float)) ^= 1;
    assert_refused(scratch_bytes("a.pt", bytes.data, bytes.size), "CRC");
}

TEST(shared_values_cannot_unfold_without_end)
{
    kino_text text;
    FILE *pickle = kino_text_open(&text);
    fputs("\x80\4}\x94", pickle);
    for (int level = 0; level < 60; level++) /* the pair of the one before, twice */
        fprintf(pickle, "h%c\x86\x94", level);
    fputc('.', pickle);
    char *bytes = kino_text_close(&text, arena);
    assert_refused(archive_of((kino_bytes){bytes, text.size}, "little", BYTES("")), "unfold into over");
}

TEST(damage_never_crashes)
{
    kino_bytes whole;
    assert_ok(kino_read_file(FOLDER "older.pt", arena, &whole, &err));
    kino_random random = kino_random_stream(0, "damage", 0);
    int refused = 0;
    for (int trial = 0; trial < 1000; trial++) {
        KINO_SCOPED_ARENA(scratch);
        char *bytes = kino_copy(&scratch, whole.data, whole.size, 1);
        bytes[kino_random_below(&random, whole.size)] = (char)kino_random_bits(&random);
        FILE *out = fopen(scratch_path("damaged.pt"), "wbe");
        fwrite(bytes, 1, whole.size, out);
        fclose(out);
        kino_safetensors file;
        refused += !kino_tensor_file_read(scratch_path("damaged.pt"), &scratch, &file, &err);
    }
    assert_in_range(refused, 100, 999);
}

TEST(inspect_lists_a_checkpoint)
{
    const outcome listed = run("kino inspect " FOLDER "older.pt");
    assert_int_equal(listed.status, 0);
    assert_contains(listed.out, "model.module.turned");
    assert_contains(listed.out, "opt.nheads: 2");
}

RUN_TESTS(CASE(views_and_types_have_their_values), CASE(other_objects_are_inert_data),
          CASE(a_whole_module_has_the_names_of_its_state_dict), CASE(safetensors_are_known_by_content),
          CASE(python_2_and_big_endian_files_are_read), CASE(bad_files_get_their_cause),
          CASE(shared_values_cannot_unfold_without_end), CASE(damage_never_crashes), CASE(inspect_lists_a_checkpoint))
