#include "support/support.h"

#include <string.h>

TEST(gzipped_text_reads_like_plain_text)
{
    assert_int_equal(run("seq 100000 | tee %s | gzip >%s", scratch_path("a"), scratch_path("b.gz")).status, 0);
    assert_string_equal(file_text(kino_plain_or_gzipped(arena, scratch_path("b"))), file_text(scratch_path("a")));
}

TEST(a_cut_gzip_file_is_an_error)
{
    run("seq 100000 | gzip | head -c 5000 >%s", scratch_path("cut.gz"));
    kino_bytes file;
    assert_fails(kino_read_file(scratch_path("cut.gz"), arena, &file, &err), "cut.gz: unexpected end of file");
}

TEST(a_file_past_the_limit_is_refused)
{
    run("truncate -s 2G %s", scratch_path("huge"));
    kino_bytes file;
    assert_fails(kino_read_file(scratch_path("huge"), arena, &file, &err), "larger than the limit");
}

TEST(text_is_decoded_as_its_byte_order_mark_says)
{
    kino_bytes file;
    assert_ok(kino_read_text(scratch_file("bom", "\xEF\xBB\xBFid"), arena, &file, &err));
    assert_string_equal(file.data, "id");
    assert_ok(kino_read_text(scratch_bytes("little", "\xFF\xFEi\0\xAC\x20", 6), arena, &file, &err));
    assert_string_equal(file.data, "i€");
    assert_ok(kino_read_text(scratch_bytes("big", "\xFE\xFF\0i\x20\xAC", 6), arena, &file, &err));
    assert_string_equal(file.data, "i€");
    assert_fails(kino_read_text(scratch_bytes("bare", "i\0d\0", 4), arena, &file, &err), "UTF-16 without its");
}

TEST(a_failed_write_leaves_the_old_file)
{
    const char *path = scratch_file("kept", "old");
    run("ln -s /dev/full %s.partial", path);
    assert_fails(kino_write_text(path, "new", &err), "kept: cannot write: No space left on device");
    assert_string_equal(file_text(path), "old");
}

TEST(extensions_ignore_case_and_gzip)
{
    assert_true(kino_has_extension("a/b.CSV.gz", ".csv"));
    assert_false(kino_has_extension("a/b.csv.zip", ".csv"));
    assert_false(kino_has_extension("v", ".csv"));
}

TEST(a_stem_loses_its_folder_and_one_extension)
{
    assert_string_equal(kino_file_stem("a.b/St. Maarten.mat.gz", arena), "St. Maarten");
    assert_string_equal(kino_file_stem("a.b/plain", arena), "plain");
}

TEST(lines_end_in_any_of_three_ways)
{
    char buffer[] = "a\r\n\nb\rc", *text = buffer;
    const char *expected[] = {"a", "", "b", "c"};
    for (size_t i = 0; i < KINO_COUNT(expected); i++)
        assert_string_equal(kino_next_line(&text), expected[i]);
    assert_null(kino_next_line(&text));
}

RUN_TESTS(CASE(gzipped_text_reads_like_plain_text), CASE(a_cut_gzip_file_is_an_error),
          CASE(a_file_past_the_limit_is_refused), CASE(text_is_decoded_as_its_byte_order_mark_says),
          CASE(a_failed_write_leaves_the_old_file), CASE(extensions_ignore_case_and_gzip),
          CASE(a_stem_loses_its_folder_and_one_extension), CASE(lines_end_in_any_of_three_ways))
