#include "support/installed.h"

#include "kino/base.h"

#include <stdlib.h>
#include <string.h>

#define TRAIN "train proposals/demo data.root=data/thumos14 train.epochs=1 threads=1 --json"

static outcome user(const char *command) { return run_installed(STAGED, command); }

static const char PROBE[] = "#include <kino/kino.h>\n"
                            "int main(int argc, char **argv) { return kino_main(argc, argv, kino_tasks); }\n";

/* It finds the configs, and with the plug-in for videos it gets as far as the file. */
static void check_probe(const char *prefix, const char *program)
{
    assert_contains(run_installed(prefix, kino_format(arena, "%s configs demo", program)).out,
                    "/moved/share/kino/configs");
    scratch_file("a.mp4", "text");
    const char *shots = kino_format(arena, "%s shots a.mp4 2>&1 || true", program);
    if (kino_exists(BUILD_FOLDER "/libkino-video.so"))
        assert_string_equal(run_installed(prefix, shots).out,
                            run("cd %s; kino shots a.mp4 2>&1", scratch_path("")).out);
}

TEST(a_moved_prefix_serves_the_command_and_shared_and_static_programs)
{
    const char *moved = scratch_path("moved");
    assert_int_equal(run("cp -R '%s' '%s'", STAGED, moved).status, 0);
    const outcome trained = run_installed(moved, "kino-demo-data data thumos14 >&2 && kino " TRAIN " -o run");
    assert_near(metric_of(run_installed(moved, "kino eval run threads=1 --json"), "AR@50"), metric_of(trained, "AR@50"),
                0);
    assert_contains(run_installed(moved, "kino configs demo").out, "/moved/share/kino/configs");

    build_against(moved, scratch_file("probe.c", PROBE), "shared");
    run_installed(moved, COMPILER
                  " probe.c $(pkg-config --cflags --static --libs kino | sed s/-lkino/-l:libkino.a/) -o static");
    assert_contains(run_installed(moved, "ldd shared").out, "libkino.so.");
    assert_null(strstr(run_installed(moved, "ldd static").out, "libkino"));
    check_probe(moved, "./shared");
    check_probe(moved, "./static");
}

TEST(the_libraries_export_only_names_of_kino)
{
    /* The sanitizers add names of their own, which start with two underscores. */
    const char *shared = run("nm -D --defined-only -j '%s/lib/libkino.so'", STAGED).out;
    assert_contains(shared, "\nkino_main\n");
    assert_null(strstr(shared, "kino_record_node"));
    assert_in_range(strtol(run("nm -D --defined-only '%s/lib/libkino.so' | wc -l", STAGED).out, NULL, 10), 100, 400);
    assert_string_equal(run("nm -D --defined-only -j '%s/lib/libkino.so' | grep -v ^kino_", STAGED).out, "");
    assert_string_equal(
        run("nm -g --defined-only -j '%s/lib/libkino.a' | grep -Ev '^(kino_|__|$|.*:$|.gomp)'", STAGED).out, "");
    assert_string_equal(user("pkg-config --modversion kino").out, kino_format(arena, "%s\n", kino_version));
}

TEST(every_header_compiles_alone)
{
    const char *check = "-Wall -Wextra -Werror -fsyntax-only $(pkg-config --cflags kino)";
    user(kino_format(arena,
                     "find '%s/include/kino' -name '*.h' | while read -r header; do\n"
                     "    n=$((n + 1)); echo \"#include <kino/${header##*/include/kino/}>\" >$n.c\n"
                     "done\n"
                     "test -e 12.c && test ! -e 21.c\n"
                     "%s -std=c11 %s *.c",
                     STAGED, COMPILER, check));
}

TEST(uninstalling_removes_only_what_was_installed)
{
    const char *prefix = scratch_path("a prefix");
    assert_int_equal(run("cp -R '%s' '%s'", STAGED, prefix).status, 0);
    scratch_file("a prefix/share/kino/configs/mine.yaml", "");
    scratch_file("a prefix/bin/other", "");
    assert_int_equal(run("scripts/uninstall '%s'", prefix).status, 0);
    assert_string_equal(run("cd '%s' && find . ! -type d | sort", prefix).out,
                        "./bin/other\n./share/kino/configs/mine.yaml\n");
    assert_contains(run("scripts/uninstall '%s'", prefix).err, "Kino is not installed there");
}

static const char *completion(const char *words)
{
    return run("cd '%s' && bash -c '. \"$0\"; COMP_WORDS=(kino %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _kino; "
               "echo \"${COMPREPLY[*]}\"' '%s/share/bash-completion/completions/kino'",
               scratch_path(""), words, STAGED)
        .out;
}

TEST(the_shell_completes_commands_flags_names_and_keys)
{
    assert_string_equal(completion("tr"), "train\n");
    assert_string_equal(completion("sweep x --dry"), "--dry-run\n");
    assert_string_equal(completion("train summarization/vas"), "summarization/vasnet\n");
    assert_string_equal(completion("sweep tables/dem"), "tables/demo\n");
    assert_string_equal(completion("score qvh"), "qvhighlights\n");
    assert_string_equal(completion("train x data.labelled_f"), "data.labelled_fraction=\n");
}

TEST(the_manual_has_every_command_and_the_current_options)
{
    const char *page = file_text(STAGED "/share/man/man1/kino.1");
    assert_contains(page, ".SS kino export");
    assert_contains(page, "data.labelled_fraction=1");
    const outcome compared = run("scripts/describe kino options | diff docs/options.md -");
    if (compared.status != 0)
        fail_at(__FILE__, __LINE__, "docs/options.md is out of date; run `make docs`:\n%s", compared.out);
}

/* This apt, like the real one, fails while another runs. */
TEST(parallel_jobs_take_turns_at_apt)
{
    if (!kino_exists("/var/lib/dpkg"))
        skip();
    scratch_file("install-packages", file_text("scripts/install-packages"));
    scratch_file("mock/apt-get", "#!/bin/sh\nmkdir busy && sleep 0.1 && rmdir busy && echo \"$1\" >>calls\n");
    scratch_file("mock/sudo", "#!/bin/sh\nexec \"$@\"\n");
    user("chmod +x mock/*; export PATH=$PWD/mock:$PATH CONDA_PREFIX=\n"
         "sh install-packages kino-first & sh install-packages kino-second; wait $!");
    assert_string_equal(file_text(scratch_path("calls")), "update\ninstall\nupdate\ninstall\n");
}

TEST(the_tarball_names_its_commit_without_git)
{
    if (!kino_exists(".git") && !kino_exists(".files"))
        skip();
    assert_int_equal(run("scripts/dist kino-1 0123abc '%s'", scratch_path("kino.tar.gz")).status, 0);
    user("tar -xf kino.tar.gz && test ! -e kino-1/build && test ! -e kino-1/.git\n"
         "mkdir kino-1/build && MAKEFLAGS= make -C kino-1 build/version.c BUILD=build BUILDING=");
    assert_contains(file_text(scratch_path("kino-1/build/version.c")), "kino_commit[] = \"0123abc\"");
}

RUN_TESTS(CASE(a_moved_prefix_serves_the_command_and_shared_and_static_programs),
          CASE(the_libraries_export_only_names_of_kino), CASE(every_header_compiles_alone),
          CASE(uninstalling_removes_only_what_was_installed), CASE(the_shell_completes_commands_flags_names_and_keys),
          CASE(the_manual_has_every_command_and_the_current_options), CASE(parallel_jobs_take_turns_at_apt),
          CASE(the_tarball_names_its_commit_without_git))
