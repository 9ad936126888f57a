/* A sweep in a folder that it has used before: after a slip, an upgrade, a move or somebody's hand. */
#include "experiments/toy.h"

#include "app/sweep/sweep.h"
#include "data/formats/npy.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const char staged[] = "columns: [learnt, seconds]\nseeds: 1\nstages: {pre: {train.epochs: 1}}\nrows:\n"
                             "- {name: a}\n- {name: b, from: pre}\n- {name: c, like: b, eval.scale: 2}\n";

static outcome in_scratch(const char *program, const char *arguments)
{
    return run("cd '%s' && %s %s", scratch_path("."), program, arguments);
}

static const char *steps_resumed(void)
{
    return in_scratch("cat", "out/jobs/*/log.txt | grep -o 'resuming.*' | sort").out;
}

TEST(a_slip_or_a_stop_leaves_the_last_good_table)
{
    put_table("columns: [told]\nseeds: 2\nbenchmarks: {A: {}, B: {folder: other}}\nrows: [{name: a}]");
    sweep("", 0);
    in_scratch("cp", "-r out good");
    const char *const slips[] = {"data.root=dta", "B.data.root=dta seeds=3",
                                 "model.trouble=interrupt train.lr=0.2 -j 1"};
    for (size_t i = 0; i < KINO_COUNT(slips); i++) {
        const outcome ran = try_sweep(slips[i]);
        assert_int_not_equal(ran.status, 0);
        assert_contains(ran.err, "out keeps its last table");
        assert_contains(file_text(scratch_path("out/table-incomplete.md")), i < 2 ? "failed" : "pending");
        assert_string_equal(in_scratch("diff", "-r -x jobs -x runs -x table-incomplete* good out").out, "");
    }
    sweep("seeds=1", 0);
    assert_int_equal(row("a")->cells->values.count, 1);
    assert_false(kino_exists(scratch_path("out/table-incomplete.md")));
}

TEST(tables_and_plots_name_their_split)
{
    put_table("columns: [told]\nseeds: 1\nx: model.offset\nrows: [{name: a}, {name: b, model.offset: 1}]");
    assert_contains(sweep("", 0).out, "- On the test videos: ");
    assert_contains(sweep("eval.split=held_out", 0).out, "- On the held-out videos: ");
    const char *const files[] = {"table.tex", "table.csv", "table.json", "report.html", "report_plots/told.svg"};
    for (size_t i = 0; i < KINO_COUNT(files); i++)
        assert_contains(file_text(kino_join_path(arena, scratch_path("out"), files[i])), "held-out videos");
    assert_contains(in_scratch("cat", kino_format(arena, "out/%s/report.html", row("a")->runs.items->folder)).out,
                    "toy, on the held-out videos");

    put_table("columns: [told]\nseeds: 1\nrows: [{name: a}, {name: b, eval.split: held_out}]");
    const char *mixed = sweep("", 0).out;
    assert_contains(mixed, " held-out videos |\n");
    assert_contains(mixed, " test videos |\n");
    assert_null(strstr(mixed, "Δ"));
}

TEST(a_run_that_was_trained_further_by_hand_is_refused)
{
    put_table("columns: [learnt]\nseeds: 1\nrows:\n- {name: a}\n");
    sweep("", 0);
    const double learnt = mean("a", 0);
    const char *folder = kino_format(arena, "out/%s", row("a")->runs.items->folder);
    assert_int_equal(
        in_scratch(self, kino_format(arena, "train %s/config.yaml train.epochs=8 -o %s", folder, folder)).status, 0);
    put_table("columns: [learnt]\nseeds: 1\nrows:\n- {name: a}\n- {name: b, eval.scale: 2}\n");
    assert_contains(sweep("", 1).err, "was trained further outside the sweep, from 8 steps to 32");
    in_scratch("mv", kino_format(arena, "%s longer", folder));
    sweep("", 0);
    assert_true(mean("a", 0) == learnt && mean("b", 0) == learnt);
}

TEST(each_new_key_has_its_cause)
{
    put_table("columns: [told]\nseeds: 2\nrows: [{name: a}]");
    sweep("", 0);
    assert_null(strstr(sweep("seeds=3", 0).err, "because"));
    assert_contains(sweep("train.lr=0.2", 0).err, "2 run again because train.lr was 0.1, and is 0.2\n");
    scratch_file("data/level", "10 and a remark");
    assert_contains(try_sweep("--dry-run").err, "2 run again because level has changed; --keep-runs would keep");
    assert_contains(sweep("--keep-runs", 0).out, "- Trained before level changed, and scored since.");
    assert_contains(in_scratch(other_build(), "sweep t.yaml -o out seeds=1").err,
                    "1 runs again because another build made the stored runs; --keep-runs would keep");
    assert_null(strstr(file_text(scratch_path("out/table.md")), "Trained"));
}

TEST(a_column_that_nothing_reads_does_not_retrain_but_a_changed_label_does)
{
    for (int video = 0; video < 3; video++) {
        const char *name = kino_format(arena, "data/features/v%d.npy", video);
        const kino_array features = {2, {20, 4}, .floats = (float[20 * 4]){0}};
        for (int i = 0; i < 20 * 4; i++)
            features.floats[i] = (float)sin(i * i + video);
        assert_ok(kino_npy_write(scratch_file(name, ""), &features, &err));
    }
    scratch_file("data/manifest.csv", "video,split,start,end\nv0,train,1,3\nv1,train,4,6\nv2,test,2,4\n");
    scratch_file("t.yaml", "base: summarization/own-data\ncolumns: [F]\nseeds: 1\nrows: [{name: a}]\n"
                           "data: {root: data, width: 4, rate: 2}\nmodel.hidden: 4\ntrain.epochs: 2\n");
    const char *command = "sweep t.yaml -o out";
    const outcome first = in_scratch("kino", command);
    assert_int_equal(first.status, 0);
    in_scratch("sed", "-i 's/$/,note/' data/manifest.csv");
    const outcome noted = in_scratch("kino", command);
    assert_contains(noted.err, "manifest.csv has changed; their weights are kept");
    assert_string_equal(noted.out, first.out);
    assert_string_equal(steps_resumed(), "resuming after step 4 of 4\n");
    in_scratch("sed", "-i 's/4,6/4,7/' data/manifest.csv");
    assert_contains(in_scratch("kino", command).err, "1 runs again because manifest.csv has changed\n");
    assert_string_equal(steps_resumed(), "resuming after step 4 of 4\n");
}

TEST(another_builds_runs_can_be_kept_finished_or_not)
{
    put_table(staged);
    assert_int_equal(try_sweep("--jobs 1 model.trouble=interrupt").status, 128 + SIGINT);
    sweep("-o whole", 0);
    sweep("--shard 1/2", 0);
    const char *other = other_build();
    assert_contains(in_scratch(other, "sweep t.yaml -o out --keep-runs --dry-run").out, "keep ");
    assert_int_equal(in_scratch(other, "sweep t.yaml -o out --keep-runs").status, 0);
    assert_contains(steps_resumed(), " of 8\nresuming after step 4 of 4\nresuming after step 8 of 8\n");
    assert_string_equal(in_scratch("grep", "learnt out/table.csv").out,
                        in_scratch("grep", "learnt whole/table.csv").out);

    const outcome again = in_scratch(other, "sweep t.yaml -o out seeds=2");
    assert_contains(again.err, "4 to run, 4 finished before");
    assert_contains(again.out, "\n- Trained by another build of Kino, and scored by this one.\n");
}

TEST(a_moved_sweep_resumes_a_run_that_starts_from_a_stage_and_counts_all_its_time)
{
    put_table(
        "columns: [learnt, seconds]\nseeds: 1\nstages: {pre: {train.max_steps: 1}}\nrows: [{name: b, from: pre}]");
    assert_int_equal(try_sweep("-o first model.trouble=interrupt").status, 128 + SIGINT);
    in_scratch("cp", "-r first out && rm -r first");
    sweep("", 0);
    assert_contains(steps_resumed(), " of 8\n");
    assert_true(mean("b", 1) > 0.9e-6 * TOY_PAUSE_MICROSECONDS);
    sweep("-o whole", 0);
    assert_string_equal(in_scratch("grep", "learnt out/table.csv").out,
                        in_scratch("grep", "learnt whole/table.csv").out);
}

static const char *openings(void)
{
    assert_int_equal(in_scratch(kino_format(arena, ": >log && TOY_LOG=log %s", self), "sweep t.yaml -o out").status, 0);
    return file_text(scratch_path("log"));
}

TEST(with_nothing_to_run_no_data_is_read_until_a_file_is_touched)
{
    put_table(kino_format(arena, "%sdata.file: ../outside\neval.truth: level\n", staged));
    scratch_file("outside", "10");
    usleep(50000); /* a file that is brand new is not trusted to stay */
    assert_contains(openings(), "opened");
    const char *written = in_scratch("ls", "-li --full-time out").out;
    assert_string_equal(openings(), "");
    assert_string_equal(in_scratch("ls", "-li --full-time out").out, written);
    const char *const files[] = {"outside", "data/level"};
    for (size_t i = 0; i < KINO_COUNT(files); i++) {
        in_scratch("cp",
                   kino_format(arena, "-p %s old && printf 11 >%s && touch -r old %s", files[i], files[i], files[i]));
        usleep(50000);
        assert_contains(sweep("", 0).err, "4 to run");
    }
}

/* Row b would be refused first if the options of the runs before it were resolved. */
TEST(too_many_runs_are_refused_before_any_is_planned)
{
    put_table("columns: [told]\nseeds: 1000\nrows:\n- {name: b, model.ofset: 1}\n"
              "- {name: a, grid: {train.lr: [1, 2, 3, 4, 5]}, folds: {model.offset: [0, 1]}}\n");
    assert_contains(try_sweep("").err, "the sweep has more than 10000 runs");
}

TEST(a_host_can_run_a_sweep_without_a_fork)
{
    put_table(kino_format(arena, "%s- {name: d, model: {trouble: fail, offset: 1}}\n", staged));
    sweep("", 1);
    kino_sweep_request request = {scratch_path("t.yaml"), scratch_path("own"),
                                  .tasks = (const kino_task *[]){&toy_task, NULL}};
    KINO_PUSH(arena, &request.overrides, kino_format(arena, "data.root=%s", scratch_path("data")));
    kino_sweep *planned = kino_plan_sweep(request, arena, &err);
    assert_ok(planned && kino_run_sweep(planned, (kino_share){.in_process = true}, &err) &&
              kino_tabulate_sweep(planned, &err));
    assert_fails(kino_check_sweep(planned, (kino_share){0}, &err), "1 of 5 runs failed, first d, seed 0: no luck");
    assert_string_equal(in_scratch("grep", "learnt out/table.csv").out, in_scratch("grep", "learnt own/table.csv").out);
}

/* Slurm's two commands are played by scripts. */
TEST(the_manuals_slurm_scripts_requeue_a_job_that_was_warned_and_no_other)
{
    scratch_file("bin/srun", "#!/bin/sh\nexit $STATUS\n");
    scratch_file("bin/scontrol", "#!/bin/sh\necho \"$@\"\n");
    const char *const jobs[] = {"requeue 12\n", "requeue 10_2\n"}, *text = file_text("docs/speed.md");
    for (size_t i = 0; i < KINO_COUNT(jobs); i++) {
        text = strstr(text + 1, "#!/bin/sh");
        scratch_bytes("job", text, (size_t)(strstr(text, "```") - text));
        const char *job =
            "chmod +x bin/* && PATH=bin:$PATH SLURM_JOB_ID=12 SLURM_ARRAY_JOB_ID=10 SLURM_ARRAY_TASK_ID=2";
        assert_string_equal(in_scratch(job, kino_format(arena, "STATUS=%d sh job", 128 + SIGUSR1)).out, jobs[i]);
        const outcome failed = in_scratch(job, "STATUS=1 sh job");
        assert_true(failed.status == 1 && !*failed.out);
    }
}

RUN_SWEEP_TESTS(CASE(a_slip_or_a_stop_leaves_the_last_good_table), CASE(tables_and_plots_name_their_split),
                CASE(a_run_that_was_trained_further_by_hand_is_refused), CASE(each_new_key_has_its_cause),
                CASE(a_column_that_nothing_reads_does_not_retrain_but_a_changed_label_does),
                CASE(another_builds_runs_can_be_kept_finished_or_not),
                CASE(a_moved_sweep_resumes_a_run_that_starts_from_a_stage_and_counts_all_its_time),
                CASE(with_nothing_to_run_no_data_is_read_until_a_file_is_touched),
                CASE(too_many_runs_are_refused_before_any_is_planned), CASE(a_host_can_run_a_sweep_without_a_fork),
                CASE(the_manuals_slurm_scripts_requeue_a_job_that_was_warned_and_no_other))
