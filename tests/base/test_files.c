/* Reading and writing whole files. */
#include "support/support.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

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
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max});
    const bool written = kino_write_text(path, "new", &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_fails(written, "kept: cannot write: File too large");
    assert_string_equal(file_text(path), "old");
    assert_false(kino_exists(scratch_path("kept.partial")));
}

TEST(no_write_or_lock_follows_a_planted_link_or_replaces_a_pipe)
{
    const char *victim = scratch_file("victim", "mine");
    run("cd %s && ln -s victim new.partial && ln -s absent .lock && mkfifo pipe", scratch_path("."));
    assert_string_equal(file_text(scratch_file("new", "theirs")), "theirs");
    assert_string_equal(file_text(victim), "mine");
    assert_fails(kino_take_lock(scratch_path("."), arena, NULL, &err), ".lock: cannot write");
    assert_false(kino_exists(scratch_path("absent")));
    assert_fails(kino_write_text(scratch_path("pipe"), "text", &err), "it is a device or a pipe");
}

TEST(processes_that_write_one_file_take_turns)
{
    enum { WRITERS = 3, ROUNDS = 20, SIZE = 100000 };
    const char *path = scratch_path("shared");
    for (int writer = 0; writer < WRITERS; writer++) {
        if (fork() != 0)
            continue;
        const char *own = memset(kino_alloc(arena, SIZE + 1, 1), 'a' + writer, SIZE);
        kino_bytes seen;
        for (int round = 0; round < ROUNDS; round++)
            if (!kino_write_text(path, own, &err) || !kino_read_file(path, arena, &seen, &err) ||
                strspn(seen.data, (char[]){seen.data[0], 0}) != SIZE)
                _exit(1);
        _exit(0);
    }
    for (int writer = 0, status; writer < WRITERS; writer++)
        assert_true(wait(&status) > 0 && status == 0);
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

TEST(a_workbook_or_a_pickle_is_named_as_such)
{
    kino_bytes file;
    assert_fails(kino_read_text(scratch_bytes("a.csv", "PK\3\4\24\0", 6), arena, &file, &err),
                 "Excel workbook (.xlsx)");
    assert_fails(kino_read_text(scratch_file("a.json", "\x80\4}."), arena, &file, &err),
                 "is not text but a Python pickle");
}

RUN_TESTS(CASE(a_workbook_or_a_pickle_is_named_as_such), CASE(gzipped_text_reads_like_plain_text),
          CASE(a_cut_gzip_file_is_an_error), CASE(a_file_past_the_limit_is_refused),
          CASE(text_is_decoded_as_its_byte_order_mark_says), CASE(a_failed_write_leaves_the_old_file),
          CASE(no_write_or_lock_follows_a_planted_link_or_replaces_a_pipe),
          CASE(processes_that_write_one_file_take_turns), CASE(extensions_ignore_case_and_gzip),
          CASE(a_stem_loses_its_folder_and_one_extension), CASE(lines_end_in_any_of_three_ways))
