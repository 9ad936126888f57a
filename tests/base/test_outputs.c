/* What may be written over: the rules themselves, and each command that takes -o. */
#include "base/outputs.h"
#include "support/support.h"

static bool write_for(const char *purpose, const char *name, const char *text)
{
    KINO_SCOPED_ARENA(command);
    return kino_guard_file(scratch_path(name), purpose, &command, &err) &&
           kino_write_text(scratch_path(name), text, &err);
}

TEST(only_an_unchanged_output_of_the_same_purpose_is_replaced)
{
    scratch_file("mine", "my notes");
    assert_fails(write_for("search", "mine", "1"), "mine: exists, and is not as `kino search` left it");
    assert_string_equal(file_text(scratch_path("mine")), "my notes");

    scratch_file("out", "");
    assert_ok(write_for("search", "out", "1") && write_for("search", "out", "2"));
    assert_fails(write_for("label", "out", "3"), "is not as `kino label` left it");
    scratch_file("out", "2, edited");
    assert_fails(write_for("search", "out", "3"), "is not as `kino search` left it");
    assert_ok(kino_write_text(scratch_path("out"), "no rule outlives its arena", &err));
}

TEST(a_file_that_appears_during_the_work_stays)
{
    kino_guard_folder(scratch_path("out"), "predict", arena);
    assert_ok(kino_may_write(scratch_path("out/a/page.html"), &err));
    scratch_file("out/a/page.html.partial", "new");
    assert_int_equal(run("echo mine >%s", scratch_path("out/a/page.html")).status, 0);
    assert_fails(kino_commit_file(scratch_path("out/a/page.html"), &err), "is not as `kino predict` left it");
    assert_string_equal(file_text(scratch_path("out/a/page.html")), "mine\n");
}

TEST(a_moved_folder_does_not_write_into_its_successor)
{
    const char *folder = scratch_path("run");
    assert_ok(kino_make_folder(folder, &err) && kino_take_lock(folder, arena, NULL, &err));
    assert_ok(kino_write_text(scratch_path("run/weights"), "first", &err));
    run("cd %s && mv run run.old && mkdir run && touch run/.lock && echo second >run/weights", scratch_path(""));
    assert_fails(kino_write_text(scratch_path("run/weights"), "first", &err), "run: was moved or removed while in use");
    assert_fails(kino_make_folder(scratch_path("run/fold1"), &err), "was moved or removed");
    assert_string_equal(run("cd %s && cat *", folder).out, "second\n");
    assert_ok(kino_write_text(scratch_path("run.old/weights"), "beside it", &err));
}

static outcome kino(const char *arguments) { return run("cd %s && kino %s threads=1", scratch_path(""), arguments); }

/* The command runs twice, and then once more on a file that has been edited. */
static void assert_guarded(const char *command, const char *output)
{
    for (int again = 0; again < 2; again++) {
        const outcome ran = run("cd %s && kino %s", scratch_path(""), command);
        if (ran.status != 0)
            fail_at(__FILE__, __LINE__, "kino %s: %s", command, ran.err);
    }
    scratch_file(output, "mine");
    const outcome refused = run("cd %s && kino %s", scratch_path(""), command);
    assert_int_equal(refused.status, 1);
    assert_contains(refused.err, "left it; remove it");
    assert_string_equal(file_text(scratch_path(output)), "mine");
}

TEST(every_command_keeps_a_users_files)
{
    assert_int_equal(run("demo-data %s grounding", scratch_path("")).status, 0);
    assert_int_equal(kino("train grounding/demo data.root=grounding/qvhighlights train.max_steps=1 -o run").status, 0);
    assert_guarded("eval run -o scores", "scores/truth.jsonl");
    assert_guarded("export run -o out.safetensors", "out.safetensors");
    assert_guarded("report run -o page.html", "page.html");

    scratch_file("features/a.csv", "0.5,1.5\n2.5,0.5\n0.5,2.5\n1.5,1.5\n");
    assert_guarded("predict builtin:summary features --rate 1 --budget 0.5 -o answers", "answers/answers.json");
    assert_int_equal(kino("index builtin:copies features -o index").status, 0);
    assert_guarded("search index features -o found.json", "found.json");
    assert_contains(kino("search index features -o index/index.json").err, "is not as `kino search` left it");
    scratch_file("captions.csv", "video,start,end,text,duration\na,0,4,a door opens,10\n");
    assert_guarded("label captions captions.csv -o labels.jsonl", "labels.jsonl");
}

RUN_TESTS(CASE(only_an_unchanged_output_of_the_same_purpose_is_replaced),
          CASE(a_file_that_appears_during_the_work_stays), CASE(a_moved_folder_does_not_write_into_its_successor),
          CASE(every_command_keeps_a_users_files))
