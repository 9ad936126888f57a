#include "fuzz/samples.h"
#include "support/support.h"

#include <fcntl.h>
#include <unistd.h>

/* What the command prints, in the working folder. */
static const char *output_of(const sample *own)
{
    fflush(stdout);
    const int usual = dup(STDOUT_FILENO), captured = creat(".output", 0600);
    dup2(captured, STDOUT_FILENO);
    const bool succeeded = run_command(own->command);
    fflush(stdout);
    dup2(usual, STDOUT_FILENO);
    close(usual);
    close(captured);
    if (!succeeded)
        fail_at(__FILE__, __LINE__, "the command of %s failed", own->file);
    return file_text(".output");
}

static void for_each_sample(void (*check)(const sample *own))
{
    kino_strings targets;
    const char *folder = kino_absolute_path(arena, "tests/fuzz/samples"), *home = kino_absolute_path(arena, ".");
    assert_ok(kino_list_folder(folder, arena, &targets, &err));
    assert_int_equal(run("cp -r %s/. %s", folder, scratch_path("")).status, 0);
    for (size_t t = 0; t < targets.count; t++) {
        sample_list samples = {0};
        assert_int_equal(chdir(scratch_path(targets.items[t])), 0);
        assert_ok(list_samples(arena, &samples, &err));
        for (size_t i = 0; i < samples.count; i++)
            check(&samples.items[i]);
    }
    assert_int_equal(chdir(home), 0);
}

/* The samples are ASCII. */
static void save_as_powershell(const char *path, const char *text)
{
    FILE *file = fopen(path, "wbe");
    fputs("\xFF\xFE", file);
    for (const char *at = kino_format(arena, "%s\n", text); *at; at++) {
        if (*at == '\n')
            fwrite("\r", 1, 2, file);
        fwrite((char[]){*at, 0}, 1, 2, file);
    }
    fclose(file);
}

static void check_utf16(const sample *own)
{
    kino_bytes file;
    const char *expected = output_of(own);
    assert_ok(kino_read_file(own->file, arena, &file, &err));
    if (strlen(file.data) < file.size)
        return;
    save_as_powershell(own->file, file.data);
    assert_string_equal(output_of(own), expected);
    assert_true(replace_file(own->file, file.data, file.size));
}

TEST(each_sample_is_read_and_gives_the_same_as_utf16_with_crlf) { for_each_sample(check_utf16); }

RUN_TESTS(CASE(each_sample_is_read_and_gives_the_same_as_utf16_with_crlf))
