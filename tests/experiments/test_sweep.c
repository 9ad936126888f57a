/* What a table file asks for, and how its runs are spread. */
#include "experiments/toy.h"

#include "support/ranks.h"

#include <signal.h>
#include <string.h>

static const char *baseline_of(const char *name)
{
    return row(name)->baseline < 0 ? "" : table.rows.items[row(name)->baseline].name;
}

TEST(a_row_is_what_kino_train_gives)
{
    put_table("columns: [learnt, threads]\nseeds: [4, 7]\nrows: [{name: a}, {name: b, model: {offset: -20}}]");
    const outcome ran = sweep("--json", 0);
    assert_contains(ran.out, "\"difference_interval\"");
    assert_near(mean("a", 1), 1, 0);
    const kino_sweep_cell *cell = row("b")->cells;
    const outcome alone =
        run("cd '%s' && '%s' train toy.yaml seed=7 model.offset=-20 -o alone --json", scratch_path("."), self);
    assert_contains(alone.out, kino_json_digits(cell->values.items[1]).text);
    assert_true(cell->seeds.items[1] == 7 && cell->paired && cell->scored == 3 && cell->total == 4 &&
                cell->difference.high < 0);
    assert_contains(
        run("cd '%s' && '%s' eval %s --json", scratch_path("out"), self, row("b")->runs.items[1].folder).out,
        kino_json_digits(cell->values.items[1]).text);
}

TEST(grids_have_names_figures_baselines_and_places)
{
    put_table("columns: {T: told, S: seconds}\nseeds: 1\nx: model.offset\ngrid: {model: {offset: [1, 2]}}\nrows:\n"
              "- {name: a, eval.scale: 2, published: [[5, ~], {T: 6}]}\n"
              "- {name: b, like: a, grid: {data.split_seed: [0, 100]}}\n"
              "- {name: human, reference: human, baseline: ~, grid: {model.offset: [1]}}\n"
              "- {name: paper, x: 3, quoted: [7.5, ~]}\n");
    sweep("model.offset=50 eval.scale=3", 0);
    assert_int_equal(table.rows.count, 8);
    assert_near(mean("b, offset=2, split_seed=100", 0), 124, 0);
    assert_true(mean("a, offset=1", 1) > 0);
    assert_near(mean("human, offset=1", 0), 99, 0);
    assert_true(row("a, offset=1")->cells->published == 5 && row("a, offset=2")->cells->published == 6);
    assert_true(row("paper")->cells->published == 7.5 && !row("paper")->runs.count && row("paper")->x == 3);
    assert_string_equal(row("b, offset=2, split_seed=100")->series, "b, split_seed=100");
    assert_near(row("b, offset=2, split_seed=100")->x, 2, 0);
    assert_string_equal(baseline_of("b, offset=2, split_seed=100"), "a, offset=2");
    assert_string_equal(baseline_of("a, offset=2"), "");
    assert_string_equal(baseline_of("human, offset=1"), "");
    assert_int_equal(runs_stored(), 4);
}

TEST(benchmarks_have_their_own_data_columns_and_folds)
{
    put_table("columns: [told]\nseeds: 2\nbenchmarks:\n"
              "  A: {seeded: [data.split_seed]}\n"
              "  B: {folder: other, folds: {model.offset: [1, 3]}, columns: [told, threads], threads: 2}\n"
              "rows:\n- {name: a, published: {B: [1, 2]}}\n- {name: b, B: {eval.scale: 2}, only: B}\n");
    assert_contains(sweep("", 0).out, " B told |");
    assert_true(mean("a", 0) == 10.5 && mean("a", 1) == 22 && mean("a", 2) == 2 && mean("b", 1) == 44);
    assert_true(!row("b")->cells->values.count && row("a")->cells[2].published == 2 && row("a")->cells[1].total == 8);
    sweep("B.data.root=data only=B", 0);
    assert_true(mean("a", 1) == 12 && !row("a")->cells->values.count);
}

TEST(stages_and_evaluations_share_their_training)
{
    put_table("columns: [learnt, told]\nseeds: 2\nstages: {pre: {train.epochs: 5}, once: {seed: 0, from: pre}}\nrows:\n"
              "- {name: long, train.epochs: 5}\n"
              "- {name: zero-shot, from: pre, train.epochs: 0}\n"
              "- {name: shorter, like: zero-shot, pre.train.epochs: 1}\n"
              "- {name: fixed, from: once, train.epochs: 0}\n"
              "- {name: scaled, like: long, eval.scale: 2}\n"
              "- {name: elsewhere, like: long, evaluate: {folder: other}}\n");
    assert_contains(sweep("", 0).err, "15 to run");
    assert_int_equal(runs_stored(), 11);
    assert_true(mean("zero-shot", 0) == mean("long", 0) && mean("shorter", 0) < mean("long", 0));
    assert_true(row("fixed")->cells->deviation == 0 && mean("fixed", 0) > row("long")->cells->values.items[0]);
    assert_true(mean("scaled", 0) == mean("long", 0) && mean("scaled", 1) == 20 && mean("elsewhere", 1) == 20);
}

TEST(eval_options_for_the_whole_table_do_not_retrain)
{
    static const char rows[] = "columns: [told]\nseeds: 1\nstages: {pre: {model.offset: 1}}\n"
                               "rows: [{name: a}, {name: b, from: pre}]\n";
    put_table(rows);
    sweep("", 0);
    sweep("eval.scale=2", 0);
    assert_true(mean("a", 0) == 20 && mean("b", 0) == 20);
    put_table(kino_format(arena, "%seval: {scale: 3}", rows));
    sweep("", 0);
    assert_near(mean("b", 0), 30, 0);
    assert_int_equal(runs_stored(), 3);

    sweep("eval.split=held_out eval.truth=level", 0);
    const char *config = kino_format(arena, "out/%s/config.yaml", row("a")->runs.items->folder);
    assert_contains(file_text(scratch_path(config)), "split: held_out");
    assert_contains(file_text(scratch_path(config)), "truth: \"level\"");
}

TEST(options_that_choose_the_checkpoint_retrain)
{
    put_table(
        "columns: [told]\nseeds: 1\nrows: [{name: a}, {name: b, train.keep: test}, {name: c, like: b, eval.scale: 2}]");
    assert_contains(sweep("", 0).out, "- b; c: Test-selected");
    assert_int_equal(runs_stored(), 3);
}

TEST(only_what_is_new_runs_and_nothing_stale_is_shown)
{
    put_table("columns: [told]\nseeds: 1\nrows: [{name: a}]");
    sweep("", 0);
    assert_contains(sweep("", 0).err, "0 to run, 1 finished before");
    assert_contains(sweep("seeds=2", 0).err, "1 to run, 1 finished before");
    run("cd '%s' && mv data moved", scratch_path("."));
    assert_contains(sweep("data.root=moved evaluate.eval.scale=2", 0).err, "1 to run, 1 finished before");
    assert_near(mean("a", 0), 20, 0);

    put_table("columns: [told]\nseeds: 1\nrows: [{name: renamed}, {name: b, model.offset: 1}]");
    assert_contains(sweep("", 0).err, "1 to run, 1 finished before");
    assert_contains(sweep("train.epochs=3", 0).err, "2 to run");
    scratch_file("data/level", "30");
    assert_contains(sweep("", 0).err, "kept but not used: 5");
    assert_near(mean("b", 0), 31, 0);
    assert_int_equal(runs_stored(), 7);

    run("cd '%s' && rm -r %s", scratch_path("out"), row("b")->runs.items->folder);
    assert_contains(sweep("", 0).err, "1 to run");
}

TEST(truth_in_a_large_file_or_in_a_folder_is_part_of_the_key)
{
    put_table("columns: [told]\nseeds: 1\nrows: [{name: a, eval.truth: large}, {name: b, eval.truth: many}]");
    scratch_file("data/many/first/truth", "1");
    run("truncate -s 70M '%s'", scratch_path("data/large"));
    sweep("", 0);
    run("cd '%s' && cp -r data copy", scratch_path("."));
    assert_contains(sweep("data.root=copy", 0).err, "0 to run");
    run("echo 2 >>'%s'", scratch_path("data/large"));
    assert_contains(sweep("", 0).err, "1 to run");
    scratch_file("data/many/first/truth", "2");
    assert_contains(sweep("", 0).err, "1 to run");
    sweep("data.root=. data.file=data/level evaluate.eval.truth=.", 0);
    assert_contains(sweep("data.root=. data.file=data/level evaluate.eval.truth=.", 0).err, "0 to run");
}

TEST(failures_show_and_stop_nothing_else)
{
    put_table("columns: [told]\nseeds: 1\nstages: {pre: {model.trouble: fail, model.offset: 3}}\nrows:\n"
              "- {name: crashes, model: {trouble: crash, offset: 1}}\n- {name: after, from: pre}\n"
              "- {name: no data, data.file: absent}\n- {name: fine}\n");
    const outcome ran = sweep("", 1);
    assert_contains(ran.err, "4 of 5 runs failed");
    assert_contains(ran.out, "| crashes | failed | 0, 1 failed |");
    assert_contains(ran.out, "Failed: crashes, seed 0: it was killed (Killed)");
    assert_contains(ran.out, "Failed: after, seed 0: no luck");
    assert_contains(row("no data")->runs.items->failure, "data/absent");
    assert_near(mean("fine", 0), 10, 0);
    assert_contains(sweep("pre.model.trouble=none", 1).err, "2 of 5 runs failed");
    assert_near(mean("after", 0), 10, 0);
}

TEST(a_signal_saves_and_the_same_table_follows)
{
    put_table("columns: [learnt]\nseeds: 2\nrows: [{name: a}]");
    const outcome stopped = try_sweep("--jobs 1 model.trouble=interrupt");
    assert_int_equal(stopped.status, 128 + SIGINT);
    assert_contains(stopped.err, "2 of 2 left");
    assert_contains(file_text(scratch_path("out/table.md")), "0, 2 pending");
    sweep("", 0);
    assert_contains(run("cat '%s'/*/log.txt", scratch_path("out/jobs")).out, "resuming after step");
    const char *resumed = file_text(scratch_path("out/table.json"));
    sweep("-o whole", 0);
    assert_string_equal(file_text(scratch_path("whole/table.json")), resumed);
}

static const char shared_stage[] = "columns: [learnt]\nstages: {pre: {seed: 0, train.epochs: 50}}\nrows:\n"
                                   "- {name: a}\n- {name: b, from: pre}\n- {name: c, like: b, eval.scale: 2}\n";

static void assert_same_as_one_process(const char *folder)
{
    sweep("--jobs 1", 0);
    assert_string_equal(file_text(scratch_path(kino_format(arena, "%s/table.json", folder))),
                        file_text(scratch_path("out/table.json")));
    assert_string_equal(run("cat '%s'/jobs/*/log.txt | grep -c ', seed '", scratch_path(folder)).out, "10\n");
}

TEST(shards_at_the_same_time_make_the_same_table)
{
    put_table(shared_stage);
    assert_contains(try_sweep("-o part --shard 1/3").out, "1, 2 pending");
    const outcome ran =
        run("cd '%s' && for i in 0 1 2; do '%s' sweep t.yaml -o shards --shard $i/3 || echo lost >&2 & done; wait",
            scratch_path("."), self);
    assert_null(strstr(ran.err, "lost"));
    assert_same_as_one_process("shards");
}

TEST(shards_count_from_0_or_1_and_each_gets_runs_with_their_stages)
{
    put_table("columns: [told]\nseeds: 4\nstages: {pre: {model.offset: 1}}\nrows: [{name: a, from: pre}]");
    assert_contains(sweep("--shard 1/2", 0).err, "4 to run");
    assert_contains(sweep("--shard 2/2", 0).err, "4 to run");
    assert_int_equal(row("a")->cells->values.count, 4);
    assert_contains(sweep("--shard 0/2", 0).err, "0 to run");
}

TEST(two_ranks_make_the_same_table)
{
    put_table(shared_stage);
    const char *command =
        kino_format(arena, "cd '%s' && %s '%s' sweep t.yaml -o ranks", scratch_path("."), mpirun(2), copy_of_self());
    const outcome ran = run("%s --json", command);
    kino_json printed;
    assert_int_equal(ran.status, 0);
    assert_ok(kino_json_parse("standard output", ran.out, arena, &printed, &err));
    assert_null(strstr(ran.err, "10 to run"));
    assert_same_as_one_process("ranks");
    assert_string_equal(run("cat '%s'/*/result.json | grep -c '\"in MPI\":.0'", scratch_path("ranks/jobs")).out,
                        "10\n");
}

TEST(a_rank_that_lacks_the_data_is_an_error)
{
    put_table("columns: [told]\nseeds: 2\nrows: [{name: a}]");
    scratch_file("data/level0", "10");
    const outcome ran =
        run("cd '%s' && %s sh -c '\"$0\" sweep t.yaml -o out data.file=level$OMPI_COMM_WORLD_RANK' '%s'",
            scratch_path("."), mpirun(2), copy_of_self());
    assert_int_equal(ran.status, 1);
    assert_contains(ran.err, "a, seed 1: its rank left no result");
}

TEST(a_dry_run_checks_and_times_but_writes_nothing)
{
    put_table(shared_stage);
    const outcome ran = try_sweep("--dry-run");
    assert_int_equal(ran.status, 0);
    assert_contains(ran.out, "train        200    0:00:");
    assert_contains(ran.out, "pre for b, seed 0\n");
    assert_contains(try_sweep("--dry-run --json").out, "\"score\"");
    assert_contains(try_sweep("--dry-run pre.model.trouble=fail").err, "7 of 10 runs failed");
    assert_int_equal(try_sweep("--dry-run data.file=absent").status, 1);
    assert_false(kino_exists(scratch_path("out")));
}

TEST(prediction_files_are_scored_as_seeds)
{
    put_table("columns: [mIoU]\nscore: {benchmark: tacos, truth: truth}\nrows:\n"
              "- {name: theirs, predictions: [half, whole]}\n- {name: absent, predictions: nowhere}\n");
    scratch_file("data/truth", "{\"qid\": 0, \"vid\": \"a\", \"relevant_windows\": [[0, 10]]}");
    scratch_file("data/half", "{\"qid\": 0, \"pred_relevant_windows\": [[0, 5, 1]]}");
    scratch_file("data/whole", "{\"qid\": 0, \"pred_relevant_windows\": [[0, 10, 1]]}");
    sweep("data.root=data", 1);
    assert_true(mean("theirs", 0) == 75 && row("absent")->cells->failed == 1);
}

TEST(a_bad_table_is_refused_before_anything_runs)
{
    static const char *const cases[][2] = {
        {"- {name: b, model.ofset: 1}",
         "row \"b\": t.yaml: line 5: model.ofset: unknown key; did you mean model.offset?"},
        {"- {name: a}", "line 5: a second row is named \"a\""},
        {"- {model.offset: 1}", "a row needs a name"},
        {"- b", "line 5: expected `key: value` pairs"},
        {"- {name: b, like: c}", "no earlier row is named \"c\""},
        {"- {name: b, from: pre}", "from: no stage is named \"pre\""},
        {"- {name: b, from: p}\nstages: {p: {from: p}}", "is it a circle?"},
        {"- {name: b, seed: 1}", "a sweep takes `seeds`"},
        {"- {name: b, seeds: 0}", "from 1 to 1000 seeds"},
        {"- {name: b, only: B}", "no benchmark is named \"B\""},
        {"- {name: b, published: [1, 2]}", "expected a list of 1 figures"},
        {"- {name: b, published: {tolt: 2}}", "tolt: is no column"},
        {"- {name: b, published: high}", "expected a number"},
        {"- {name: b, grid: {model.offset: [1, 2]}, published: [1]}", "each of the grid's 2 rows"},
        {"- {name: b, grid: {model.offset: 1}}", "grid: expected"},
        {"- {name: b, evaluate: {model.offset: 1}}", "the weights fit no other model"},
        {"- {name: b, predictions: p}", "needs `score"},
        {"- {name: b, folds: [0, 1]}", "folds: expected keys under it"},
        {"- {name: b, p.train.lr: 1}\nstages: {p: {}}", "the row starts from no stage"},
        {"baseline: z", "baseline: no row is named \"z\""},
        {"x: model.ofset", "no row has a number for it"},
        {"stages: {train: {}}", "the name \"train\" is taken"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        put_table(kino_format(arena, "columns: [told]\nrows:\n- {name: a}\n%s\n", cases[i][0]));
        const outcome ran = try_sweep("");
        assert_contains(ran.err, cases[i][1]);
        assert_int_equal(ran.status, 1);
    }
    assert_int_equal(try_sweep("--shard 3/2").status, 2);
    assert_false(kino_exists(scratch_path("out")));
}

TEST(a_misspelt_metric_and_other_peoples_files_are_errors)
{
    put_table("columns: [tolt]\nseeds: 1\nrows: [{name: a}]");
    assert_contains(sweep("", 1).err, "no row has a figure for tolt; the metrics are: told, learnt");
    assert_contains(sweep("reference=random", 1).err, "the results have no random; they have: human");
    scratch_file("paper/table.tex", "mine");
    assert_contains(try_sweep("-o paper").err, "would replace its table.tex");
}

/* Its features are read by a team of threads before the workers start theirs. */
TEST(the_demo_table_runs_with_several_threads)
{
    const outcome ran = run("demo-data '%s' thumos14 && OMP_WAIT_POLICY=passive timeout 120 kino sweep "
                            "configs/tables/demo.yaml data.root='%s' -o '%s' "
                            "seeds=1 train.max_steps=3 threads=2",
                            scratch_path("."), scratch_path("thumos14"), scratch_path("out"));
    assert_int_equal(ran.status, 0);
    assert_contains(ran.out, "generated data");
}

RUN_SWEEP_TESTS(
    CASE(a_row_is_what_kino_train_gives), CASE(grids_have_names_figures_baselines_and_places),
    CASE(benchmarks_have_their_own_data_columns_and_folds), CASE(stages_and_evaluations_share_their_training),
    CASE(eval_options_for_the_whole_table_do_not_retrain), CASE(options_that_choose_the_checkpoint_retrain),
    CASE(only_what_is_new_runs_and_nothing_stale_is_shown),
    CASE(truth_in_a_large_file_or_in_a_folder_is_part_of_the_key), CASE(failures_show_and_stop_nothing_else),
    CASE(a_signal_saves_and_the_same_table_follows), CASE(shards_at_the_same_time_make_the_same_table),
    CASE(shards_count_from_0_or_1_and_each_gets_runs_with_their_stages), CASE(two_ranks_make_the_same_table),
    CASE(a_rank_that_lacks_the_data_is_an_error), CASE(a_dry_run_checks_and_times_but_writes_nothing),
    CASE(prediction_files_are_scored_as_seeds), CASE(a_bad_table_is_refused_before_anything_runs),
    CASE(a_misspelt_metric_and_other_peoples_files_are_errors), CASE(the_demo_table_runs_with_several_threads))
