/* `tune:` in a table: the trials, their halving, and the row that comes of them. */
#include "experiments/toy.h"

#include "support/ranks.h"

#include <math.h>

static const kino_sweep_tuning *tuning_of(const char *name) { return row(name)->tunings.items; }

static double value_in(const char *setting, const char *key)
{
    return strtod(strstr(setting, key) + strlen(key) + 1, NULL);
}

/* "told" is 10 + model.offset, so the highest offset wins. */
static const char two_rows[] = "columns: [told]\nseeds: 2\ntune: {model.offset: 0..8, train.lr: log 0.01..1}\n"
                               "rows: [{name: a}, {name: b, data.file: other/level}]";

TEST(the_better_half_goes_on_and_the_best_becomes_the_row)
{
    put_table(two_rows);
    const outcome ran = sweep("", 0);
    const kino_sweep_tuning *tuning = tuning_of("a");
    static const double offsets[] = {4, 2, 6, 1, 5, 3, 7, 0.5};
    static const size_t rounds[] = {2, 1, 3, 1, 2, 1, 3, 1};
    assert_int_equal(tuning->trials.count, 8);
    for (size_t t = 0; t < 8; t++) {
        const kino_sweep_trial *trial = &tuning->trials.items[t];
        const double lr = value_in(trial->setting, "train.lr");
        assert_near(value_in(trial->setting, "model.offset"), offsets[t], 0);
        assert_true(lr > 0.01 && lr < 1);
        assert_int_equal(trial->figures.count, rounds[t]);
        assert_near(trial->figures.items[0], 10 + offsets[t], 0);
        assert_string_equal(tuning_of("b")->trials.items[t].setting, trial->setting);
    }
    assert_int_equal(tuning->chosen, 6);
    assert_near(mean("a", 0), 17, 0);
    assert_near(row("b")->cells->difference.value, 10, 0);
    assert_int_equal(row("a")->cells->values.count, 2);
    assert_contains(ran.out, "a: the best of 8 trials by held-out told has model.offset=7, train.lr=");
    assert_contains(file_text(scratch_path("out/report.html")), " (chosen)</b></th><td>17</td><td>17</td><td>17</td>");

    /* Of a full run's 8 steps, the rounds take 2, 4 and 8. Only the seeds' own runs are scored on the test videos. */
    assert_string_equal(
        run("cd '%s' && grep -h '\"steps\"' jobs/*/result.json | sort | uniq -c | tr -dc '0-9 \\n' | xargs",
            scratch_path("out"))
            .out,
        "16 2 8 4 8 8\n");
    assert_string_equal(run("cat '%s'/*/config.yaml | grep -c ' split: test'", scratch_path("out/runs")).out, "4\n");
    assert_contains(sweep("", 0).err, "0 to run");
    assert_contains(sweep("seeds=3", 0).err, "2 to run");
}

TEST(rows_add_ranges_fix_options_or_go_untuned)
{
    put_table(
        "columns: [learnt, told]\nseeds: 1\ntune: {trials: 4, rounds: 1, metric: told, model.offset: [1, 3]}\nrows:\n"
        "- {name: choices}\n- {name: fixed, model.offset: 2}\n- {name: off, tune: ~}\n"
        "- {name: more, tune: {train.epochs: 1..4}}\n"
        "- {name: scoring, model.offset: 0, tune: {eval.scale: 1..2}}");
    sweep("", 0);
    assert_int_equal(tuning_of("choices")->trials.count, 2);
    assert_near(mean("choices", 1), 13, 0);
    assert_true(!tuning_of("fixed") && !tuning_of("off"));
    assert_near(mean("fixed", 1), 12, 0);
    assert_near(mean("off", 1), 10, 0);
    assert_string_equal(tuning_of("more")->trials.items[0].setting, "model.offset=3, train.epochs=3");
    assert_near(mean("scoring", 1), 17.5, 0);
    assert_string_equal(row("scoring")->runs.items->folder, row("off")->runs.items->folder);
    sweep("model.offset=5", 0);
    assert_near(mean("choices", 1), 15, 0);
}

TEST(a_trial_that_diverges_loses_but_any_other_failure_fails_the_row)
{
    put_table("columns: [told]\nseeds: 1\ntune: {model.offset: [1, 1e30, 2]}\nrows: [{name: a}]");
    assert_contains(sweep("", 0).err, "diverged: a, trial 1, round 1");
    assert_true(tuning_of("a")->trials.items[0].diverged);
    assert_near(mean("a", 0), 12, 0);
    assert_contains(sweep("", 0).err, "0 to run");
    assert_contains(try_sweep("-o lost tune.model.offset=1e30,2e30").err, "no trial has a figure for told");

    const outcome failed = try_sweep("-o failed model.trouble=fail");
    assert_int_equal(failed.status, 1);
    assert_contains(failed.out, "Failed: tuning of a: no luck");
    assert_int_equal(try_sweep("-o failed").status, 0);
    assert_string_equal(file_text(scratch_path("failed/table.md")), file_text(scratch_path("out/table.md")));
}

TEST(shards_ranks_and_resumed_sweeps_choose_the_same)
{
    put_table(two_rows);
    sweep("", 0);
    const char *expected = file_text(scratch_path("out/table.json"));
    const char *here = kino_format(arena, "cd '%s' &&", scratch_path("."));
    assert_null(strstr(
        run("%s for i in 0 1 2; do '%s' sweep t.yaml -o shards --shard $i/3 || echo lost >&2 & done; wait", here, self)
            .err,
        "lost"));
    assert_string_equal(file_text(scratch_path("shards/table.json")), expected);

    const outcome stopped = try_sweep("-o resumed --jobs 1 model.trouble=interrupt");
    assert_int_equal(stopped.status, 128 + SIGINT);
    assert_contains(file_text(scratch_path("resumed/table.md")), "0, 2 pending");
    assert_int_equal(try_sweep("-o resumed").status, 0);
    assert_string_equal(file_text(scratch_path("resumed/table.json")), expected);

    assert_int_equal(run("%s %s '%s' sweep t.yaml -o ranks", here, mpirun(2), copy_of_self()).status, 0);
    assert_string_equal(file_text(scratch_path("ranks/table.json")), expected);
}

TEST(mistakes_are_refused_before_anything_runs)
{
    static const char *const mistakes[][2] = {
        {"tune: {train.lr: 0.1}", "line 4: tune.train.lr: expected a range such as 0..0.5"},
        {"tune: {train.lr: log 0..1}", "with `log` both are above 0"},
        {"tune: {train.lr: 2..1}", "from a lower number to a higher"},
        {"tune: {train.lr: -1..0.1}", "train.lr"},
        {"tune: {train.rl: 0..1}", "tune.train.rl: this row has no such option"},
        {"tune: {data.file: 0..1}", "the option is no number"},
        {"tune: {data.split_seed: 0..9}", "cannot be tuned"},
        {"tune: {trials: 0, train.lr: 0.1..1}", "tune.trials"},
        {"tune: {metric: seconds, train.lr: 0.1..1}", "not by seconds"},
        {"tune: [train.lr]", "expected ranges under it"},
        {"label: a}b", "label: expected letters"},
    };
    for (size_t i = 0; i < KINO_COUNT(mistakes); i++) {
        put_table(kino_format(arena, "columns: [told]\nrows: [{name: a}]\n%s", mistakes[i][0]));
        assert_contains(try_sweep("").err, mistakes[i][1]);
    }
    put_table("columns: [told]\nrows: [{name: a, tune.trials: 99, tune: ~}]");
    assert_contains(try_sweep("").err, "every row gets the same budget");
    put_table(two_rows);
    assert_contains(try_sweep("--dry-run").out, "the rounds and the seeds that follow these trials");
    assert_false(kino_exists(scratch_path("out")));
}

TEST(held_out_videos_count_among_the_labels_of_a_tuned_row)
{
    assert_int_equal(run("demo-data %s thumos14", scratch_path("data")).status, 0);
    const char *command = kino_format(
        arena, "kino sweep %s data.root=%s -o %s",
        scratch_file("t.yaml", "base: detection/demo\ncolumns: [mAP]\nseeds: 1\ntrain: {epochs: 1, max_steps: 2}\n"
                               "rows: [{name: untuned}, {name: tuned, tune: {train.lr: [0.001, 0.002]}}]"),
        scratch_path("data/thumos14"), scratch_path("out"));
    assert_contains(run("%s", command).err, "data.held_out");
    assert_contains(run("%s data.held_out=0.25 tune.metric=mPA --dry-run", command).err, "has no metric 'mPA'");
    assert_int_equal(run("%s data.held_out=0.25", command).status, 0);
    assert_ok(kino_read_sweep(scratch_path("out"), arena, &table, &err));
    const kino_sweep_cell *tuned = row("tuned")->cells, *untuned = row("untuned")->cells;
    assert_true(untuned->held_out == 0 && tuned->labelled == untuned->labelled);
    assert_near(tuned->held_out, tuned->labelled / 3, 1);
    assert_string_equal(tuned->split, KINO_TEST_VIDEOS);
}

TEST(no_test_video_of_any_fold_or_seed_chooses_a_setting)
{
    assert_int_equal(run("demo-data %s summarization", scratch_path("data")).status, 0);
    const char *command = kino_format(
        arena, "kino sweep %s data.root=%s -o %s",
        scratch_file("t.yaml", "base: summarization/demo\ncolumns: [F]\nseeds: 2\ndata.held_out: 0.3\neval.draws: 2\n"
                               "train: {epochs: 1, max_steps: 2}\ntune: {train.lr: [0.001, 0.002]}\nrows: [{name: a}]"),
        scratch_path("data/summarization"), scratch_path("out"));
    assert_contains(run("%s", command).err, "is a test video of another fold; tune each fold apart");
    assert_contains(run("%s seeded=data.fold", command).err, "is a test video of another seed");
    assert_false(kino_exists(scratch_path("out")));
    assert_int_equal(run("%s folds.data.fold=0,1", command).status, 0);
    assert_ok(kino_read_sweep(scratch_path("out"), arena, &table, &err));
    assert_int_equal(row("a")->tunings.count, 2);
    assert_string_equal(tuning_of("a")[1].label, "a, fold 1");
    assert_int_equal(row("a")->runs.count, 4);
}

RUN_SWEEP_TESTS(CASE(no_test_video_of_any_fold_or_seed_chooses_a_setting),
                CASE(the_better_half_goes_on_and_the_best_becomes_the_row),
                CASE(rows_add_ranges_fix_options_or_go_untuned),
                CASE(a_trial_that_diverges_loses_but_any_other_failure_fails_the_row),
                CASE(shards_ranks_and_resumed_sweeps_choose_the_same), CASE(mistakes_are_refused_before_anything_runs),
                CASE(held_out_videos_count_among_the_labels_of_a_tuned_row))
