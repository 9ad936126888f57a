/* The loop and the run folder, through a task as a user would add one. */
#include "support/support.h"

#include "support/line_task.h"
#include "support/report.h"
#include "train/checkpoint.h"
#include "train/folder.h"
#include "train/optimizer.h"
#include "train/run.h"

#include <omp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const kino_task *const tasks[] = {&line_task, NULL};

static kino_strings words(const char *text)
{
    kino_strings list = {0};
    char *rest = kino_format(arena, "%s", text);
    for (const char *word; (word = strtok_r(rest, " ", &rest));)
        KINO_PUSH(arena, &list, word);
    return list;
}

static kino_outcome got;
static double slope(void) { return got.result.metrics.items[0].value; }

/* In an arena of its own, as a process would: freeing it gives up the run's lock. */
static bool train(const char *folder, const char *overrides)
{
    KINO_SCOPED_ARENA(own);
    const char *config =
        scratch_file("line.yaml", "task: line\nthreads: 1\ntrain: {epochs: 30, lr: 0.05, log_every: 2}\n");
    kino_setup *setup = kino_load_setup(config, words(overrides), tasks, &own, &err);
    if (!setup || !kino_train(setup, scratch_path(folder), &got, &err))
        return false;
    cJSON *report = kino_json_new(arena);
    kino_outcome_to_json(&got, report);
    scratch_file("report.json", kino_json_text(report, false, arena));
    got.result.metrics.items = kino_copy(arena, got.result.metrics.items, 1, sizeof(kino_metric));
    return true;
}

static const char *report(void) { return file_text(scratch_path("report.json")); }

TEST(a_users_task_trains_and_evaluates)
{
    assert_ok(train("run", ""));
    assert_near(slope(), 2, 0.1);
    const double trained = slope();
    assert_ok(kino_evaluate(scratch_path("run"), words("threads=2"), NULL, tasks, arena, &got, &err));
    assert_near(slope(), trained, 0);
    assert_fails(kino_evaluate(scratch_path("run"), words("line.width=2"), NULL, tasks, arena, &got, &err),
                 "its weights fit no other model: line.width is 1 there, not 2");
    assert_contains(file_text(scratch_path("run/metrics.jsonl")), "{\"step\":5,\"epoch\":0,\"of\":\"epoch\",\"loss\":");
    assert_null(strstr(file_text(scratch_path("run/model.safetensors")) + 8, KINO_OPTIMIZER_STATE));
}

TEST(stopping_and_resuming_changes_no_bit)
{
    assert_ok(train("whole", "train.keep=held_out"));
    assert_ok(train("parts", "train.keep=held_out train.epochs=2"));
    assert_ok(train("parts", "train.keep=held_out train.max_steps=23"));
    assert_fails(train("parts", "train.keep=held_out line.signal_at=62"), "the same command resumes");
    assert_int_equal(err.status, 128 + SIGTERM);
    assert_ok(kino_evaluate(scratch_path("parts"), words(""), NULL, tasks, arena, &got, &err));
    assert_contains(got.result.notes.items[got.result.notes.count - 1], "The run is unfinished");
    /* As if killed between writing the log and the state. */
    run("echo '{\"step\":140,\"epoch\":27}' >>%s", scratch_path("parts/metrics.jsonl"));
    assert_ok(train("parts", "train.keep=held_out"));
    assert_same_run("whole", "parts");
    assert_ok(train("parts", "train.keep=held_out"));
    assert_same_run("whole", "parts");
}

TEST(the_average_is_the_model_and_resumes_inside_an_update)
{
    const char *slow = "train.average=true train.ema_warmup=0 train.accumulate=2 train.keep=held_out";
    assert_ok(train("start", "train.epochs=0"));
    const double first = slope();
    assert_ok(train("whole", slow));
    assert_true(slope() > first && slope() < first + 0.075 * (2 - first)); /* 75 updates keep 0.999 each */
    assert_contains(file_text(scratch_path("whole/metrics.jsonl")), "\"nearness\":");
    assert_null(strstr(file_text(scratch_path("whole/model.safetensors")) + 8, KINO_TEACHER));

    assert_ok(train("parts", kino_format(arena, "%s train.max_steps=23", slow)));
    assert_ok(train("parts", slow));
    assert_same_run("whole", "parts");
    assert_ok(train("warmed", "train.average=true"));
    assert_near(slope(), 2, 0.1);
}

TEST(a_run_stops_early_and_goes_on_with_more_patience)
{
    assert_fails(train("none", "train.patience=2"), "add train.keep=held_out");
    assert_ok(train("whole", "train.keep=held_out"));
    const long best = got.step;
    for (int again = 0; again < 2; again++) {
        assert_ok(train("short", "train.keep=held_out train.patience=2"));
        assert_int_equal(got.step, best);
        const char *last = run("tail -1 %s", scratch_path("short/metrics.jsonl")).out;
        assert_contains(last, kino_format(arena, "{\"step\":%ld,", best + 2 * 5L));
    }
    assert_ok(train("short", "train.keep=held_out"));
    assert_same_run("whole", "short");
}

TEST(a_run_is_never_continued_or_replaced_by_another)
{
    assert_ok(train("run", "train.epochs=2"));
    run("cp -r %s %s", scratch_path("run"), scratch_path("before"));
    assert_fails(train("run", "seed=1"), "holds another run: seed is 0 there, not 1");
    assert_fails(train("run", "line.slope=5"), "was trained on other data");
    assert_fails(train("run", "train.epochs=1"), "has already taken 10 steps");
    assert_int_equal(run("diff -r %s %s", scratch_path("run"), scratch_path("before")).status, 0);

    run("rm %s", scratch_path("run/state.safetensors"));
    assert_fails(train("run", ""), "holds weights, but cannot resume");
    scratch_file("notes/config.yaml", "mine");
    assert_fails(train("notes", ""), "is no Kino run, and training would replace its config.yaml");
    assert_string_equal(file_text(scratch_path("notes/config.yaml")), "mine");
}

TEST(a_second_trainer_of_one_run_is_refused)
{
    kino_setup *setup = kino_load_setup(scratch_file("a.yaml", "task: line"), words(""), tasks, arena, &err);
    assert_ok(kino_train(setup, scratch_path("run"), &got, &err));
    assert_fails(train("run", ""), "another process is training this run");
}

/* With the final figures that it had. */
static void assert_checkpoint_is_as_before(void)
{
    assert_string_equal(
        run("cd %s && for f in *.safetensors run.json; do cmp $f ../run/$f 2>&1; done", scratch_path("before")).out,
        "");
}

TEST(divergence_stops_the_run_and_keeps_the_last_good_checkpoint)
{
    assert_ok(train("run", "train.epochs=2"));
    run("cp -r %s %s", scratch_path("run"), scratch_path("before"));
    assert_fails(train("run", "line.nan_at=12"), "diverged at step 13: the error loss is nan");
    assert_contains(err.message, "The last good checkpoint stays in");
    assert_checkpoint_is_as_before();
    assert_contains(file_text(scratch_path("run/metrics.jsonl")),
                    "{\"step\":13,\"epoch\":2,\"of\":\"step\",\"loss\":null");

    assert_fails(train("run", "line.nan_at=12 debug=true"), "the first nan came from the op `dropout` at x, at row 0");
    assert_true(kino_exists(scratch_path("run/debug.safetensors")));
    assert_fails(train("wild", "train.lr=1000"), "over train.divergence=5 times its first value");
    assert_contains(file_text(scratch_path("wild/metrics.jsonl")), "{\"step\":1,");
    assert_ok(train("wild", "")); /* it had nothing to lose */
}

TEST(a_suspect_loss_never_passes_in_silence_for_a_good_checkpoint)
{
    assert_ok(train("run", "train.epochs=2"));
    run("cp -r %s %s", scratch_path("run"), scratch_path("before"));
    assert_fails(train("run", "line.outliers_from=11 line.signal_at=13"), "diverged at step 21");
    assert_checkpoint_is_as_before();
    assert_fails(train("short", "line.outliers_from=1 train.max_steps=6"), "diverged at step 6");
}

/* The rate leaps in the third epoch, whose first step has a good loss and leaves finite, ruined weights. */
TEST(an_update_that_ruins_the_weights_replaces_no_checkpoint)
{
    const char *ruin = "train.lr_drops=2 train.lr_drop_factor=1e5";
    assert_ok(train("run", kino_format(arena, "%s train.epochs=2", ruin)));
    run("cp -r %s %s", scratch_path("run"), scratch_path("before"));
    assert_fails(train("run", kino_format(arena, "%s train.save_minutes=1e-12", ruin)), "diverged at step 12");
    assert_checkpoint_is_as_before();
    assert_fails(train("run", kino_format(arena, "%s line.signal_at=10", ruin)), "stopped after step 10 of");
    assert_checkpoint_is_as_before();
    assert_fails(train("run", kino_format(arena, "%s train.max_steps=11", ruin)), "step 11: its update makes the loss");
    assert_checkpoint_is_as_before();
}

static bool evaluate_until_stopped(void *self __attribute__((unused)), kino_setup *setup __attribute__((unused)),
                                   kino_weights *weights __attribute__((unused)),
                                   kino_role split __attribute__((unused)), const char *folder __attribute__((unused)),
                                   kino_arena *own __attribute__((unused)), kino_result *result __attribute__((unused)),
                                   kino_error *error)
{
    raise(SIGUSR1);
    return kino_fail(error, "the signal has had to wait");
}

TEST(a_signal_does_not_wait_for_a_validation_which_the_next_command_makes_up)
{
    assert_ok(train("whole", "train.keep=held_out"));
    omp_pause_resource_all(omp_pause_soft); /* a child would wait for this team's threads */
    if (fork() == 0) {
        kino_task task = line_task;
        task.evaluate = evaluate_until_stopped;
        kino_setup *setup = kino_load_setup(scratch_path("line.yaml"), words("train.keep=held_out"),
                                            (const kino_task *[]){&task, NULL}, arena, &err);
        _exit(kino_train(setup, scratch_path("parts"), &got, &err));
    }
    int status;
    assert_true(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGUSR1);
    assert_contains(file_text(scratch_path("parts/metrics.jsonl")), "\"of\":\"epoch\"");
    /* As if the next command were killed between writing the log and the state. */
    run("echo '{\"step\":5,\"epoch\":0,\"of\":\"held_out\"}' >>%s", scratch_path("parts/metrics.jsonl"));
    assert_ok(train("parts", "train.keep=held_out"));
    assert_same_run("whole", "parts");
}

static kino_arena at_first_batch;

static bool fill_if_arena_is_untouched(kino_model_context *model, kino_progress now, kino_batch *batch,
                                       kino_error *error)
{
    if (now.step == 0)
        at_first_batch = *model->arena;
    return memcmp(&at_first_batch, model->arena, sizeof at_first_batch) == 0
               ? line_model.own_batches->fill(model, now, batch, error)
               : kino_fail(error, "the loop has used the task's arena");
}

TEST(filling_a_batch_has_the_tasks_arena_to_itself)
{
    kino_task task = line_task;
    kino_model model = line_model;
    kino_own_batches batches = *line_model.own_batches;
    batches.fill = fill_if_arena_is_untouched;
    model.own_batches = &batches;
    task.model = &model;
    KINO_SCOPED_ARENA(own);
    kino_setup *setup = kino_load_setup(scratch_file("a.yaml", "task: line"), words("train.epochs=2"),
                                        (const kino_task *[]){&task, NULL}, &own, &err);
    assert_ok(kino_train(setup, scratch_path("run"), &got, &err));
}

TEST(only_the_published_protocol_lets_the_test_split_choose)
{
    assert_ok(train("sound", ""));
    assert_contains(report(), "\"checkpoint\":{\"chosen_by\":\"last\",\"step\":150}");
    assert_ok(train("published", "protocol=published"));
    assert_near(slope(), 1.5, 0.15);
    assert_contains(report(), "Test-selected");
    kino_json json;
    double last;
    assert_ok(kino_json_parse("report", report(), arena, &json, &err));
    assert_ok(kino_json_number(&json, kino_json_find(kino_json_find(json.root, "last_epoch"), "metrics"), "slope",
                               &last, &err));
    assert_near(last, 3, 0.15);
}

TEST(folds_are_runs_of_their_own_and_the_figure_is_their_mean)
{
    assert_ok(train("run", "line.folds=3"));
    assert_near(slope(), 2, 0.1);
    assert_int_equal(got.result.coverage.scored, 6);
    const double mean = slope();
    assert_ok(train("alone", "line.slope=3"));
    assert_same_run("alone", "run/fold3");
    assert_ok(kino_evaluate(scratch_path("run"), words(""), NULL, tasks, arena, &got, &err));
    assert_near(slope(), mean, 0);
    assert_fails(train("run", ""), "line.folds is 3 there, not 0");
}

TEST(a_run_starts_from_its_stages_or_from_given_weights)
{
    assert_ok(train("staged", "line.staged=true train.epochs=0"));
    assert_near(slope(), 2, 0.1);
    const double trained = slope();
    const char *init = kino_format(arena, "train.init=%s", scratch_path("staged/first"));
    assert_ok(train("zero-shot", kino_format(arena, "%s train.epochs=0", init)));
    assert_near(slope(), trained, 0);
    assert_fails(train("other", kino_format(arena, "%s line.layer=other", init)), "has none of this model's tensors");
    assert_fails(train("wider", kino_format(arena, "%s line.width=2", init)),
                 "needs [2, 1], but train.init has [1, 1]");
}

static kino_setup *load(const char *yaml, const char *overrides)
{
    return kino_load_setup(scratch_file("configs/a.yaml", yaml), words(overrides), tasks, arena, &err);
}

TEST(overrides_beat_the_config_which_beats_its_base)
{
    scratch_file("base.yaml", "task: line\nseed: 4\ntrain:\n  epochs: 3\n  lr_drops: [1, 2]\n");
    const kino_setup *setup =
        load("\xEF\xBB\xBF# mine\r\nTrain.Epochs: 5\r\n\r\nbase: ../base.yaml\r\neval:\r\n", "seed=6");
    assert_ok(setup);
    assert_true(setup->run.seed == 6 && setup->loop.epochs == 5 && setup->optimizer.lr_drops.count == 2);
}

TEST(a_saved_config_loads_to_itself_and_can_change_protocol)
{
    const kino_setup *setup = load("task: line", "line.layer=#a:\"b\\ train.lr=0.30000000000000004");
    const char *saved = kino_setup_yaml(setup);
    assert_string_equal(kino_setup_yaml(load(saved, "")), saved);
    assert_string_equal(((line_fit *)load(saved, "")->self)->layer, "#a:\"b\\");
    assert_near(((line_fit *)load(saved, "protocol=published")->self)->slope, 3, 0);
    assert_near(((line_fit *)load("task: line\nline: {slope: 2}", "protocol=published")->self)->slope, 2, 0);
}

TEST(a_bad_config_names_the_file_the_line_and_the_cause)
{
    assert_fails(load("task: line\ntrain:\n  epoch: 3", ""),
                 "a.yaml: line 3: train.epoch: unknown key; did you mean train.epochs?");
    assert_fails(load("task: line", "lr=1"), "lr: unknown key; did you mean train.lr?");
    assert_fails(load("task: line\nseed: -1", ""), "a.yaml: line 2: seed: -1 is outside [0, inf)");
    assert_fails(load("task: line\nseed: [1, 2]", ""), "line 2: seed: takes one value");
    assert_fails(load("task: line\nseed:", ""), "line 2: seed: has no value");
    assert_fails(load("task: line\nseed: 1\nseed: 2", ""), "line 3: seed: given twice");
    assert_fails(load("task: line\ntrain:\n\tlr: 1", ""),
                 "line 3: found character that cannot start any token; YAML is indented with spaces");
    assert_fails(load("task: lines", ""), "line 1: task: \"lines\" is not one of line");
    assert_fails(load("base: a.yaml", ""), "is it a circle?");
    assert_fails(load("", ""), "a config is lines of `key: value`");
    assert_fails(load(run("printf 'a: %%099999d' 0 | tr 0 '['").out, ""), "nested deeper than 32 levels");
}

TEST(a_users_truth_is_not_replaced_by_training)
{
    scratch_file("data/truth.jsonl", "mine");
    assert_fails(train("data", ""), "training would replace its truth.jsonl");
}

TEST(a_run_says_what_its_config_no_longer_does)
{
    assert_ok(train("run", "train.epochs=2 train.schedule=cosine"));
    assert_null(strstr(report(), "began with"));
    run("cp -r %s %s", scratch_path("run"), scratch_path("before"));
    assert_fails(train("run", "train.epochs=2 train.schedule=cosine precision=fp32"),
                 "was trained with precision=auto");
    assert_int_equal(run("diff -r %s %s", scratch_path("run"), scratch_path("before")).status, 0);
    for (int again = 0; again < 2; again++) {
        assert_ok(train("run", "train.epochs=4 train.schedule=cosine"));
        assert_contains(report(), "The run began with a schedule over train.epochs=2, so its config alone does not");
    }
}

static const char *device_of(const char *folder)
{
    return cJSON_GetStringValue(item_at(kino_record_of(scratch_path(folder), arena), "machine/device"));
}

TEST(a_new_run_takes_the_fastest_precision_and_one_that_began_in_fp32_keeps_it)
{
    assert_ok(train("new", "train.epochs=1"));
    assert_int_equal(strstr(device_of("new"), "int16") != NULL, kino_widest_isa() >= KINO_AVX2);
    assert_ok(train("old", "train.epochs=1 precision=fp32"));
    run("sed -i 's/^precision:.*/precision: auto/' %s", scratch_path("old/config.yaml"));
    assert_ok(train("old", "train.epochs=2"));
    assert_null(strstr(device_of("old"), "int16"));
}

TEST(folds_of_different_lengths_are_not_averaged)
{
    assert_ok(train("run", "line.folds=2 train.epochs=1"));
    assert_fails(train("run", "line.folds=2 train.epochs=9 line.signal_at=20"), "the same command resumes");
    assert_fails(kino_evaluate(scratch_path("run"), words(""), NULL, tasks, arena, &got, &err),
                 "fold1: was trained further after the mean of the folds was taken");
    assert_ok(train("run", "line.folds=2 train.epochs=9"));
    assert_ok(kino_evaluate(scratch_path("run"), words(""), NULL, tasks, arena, &got, &err));
}

RUN_TESTS(CASE(a_users_task_trains_and_evaluates), CASE(stopping_and_resuming_changes_no_bit),
          CASE(the_average_is_the_model_and_resumes_inside_an_update),
          CASE(a_run_stops_early_and_goes_on_with_more_patience), CASE(a_run_is_never_continued_or_replaced_by_another),
          CASE(a_second_trainer_of_one_run_is_refused),
          CASE(divergence_stops_the_run_and_keeps_the_last_good_checkpoint),
          CASE(a_suspect_loss_never_passes_in_silence_for_a_good_checkpoint),
          CASE(an_update_that_ruins_the_weights_replaces_no_checkpoint),
          CASE(a_signal_does_not_wait_for_a_validation_which_the_next_command_makes_up),
          CASE(filling_a_batch_has_the_tasks_arena_to_itself),
          CASE(only_the_published_protocol_lets_the_test_split_choose),
          CASE(folds_are_runs_of_their_own_and_the_figure_is_their_mean),
          CASE(a_run_starts_from_its_stages_or_from_given_weights),
          CASE(overrides_beat_the_config_which_beats_its_base),
          CASE(a_saved_config_loads_to_itself_and_can_change_protocol),
          CASE(a_bad_config_names_the_file_the_line_and_the_cause), CASE(a_users_truth_is_not_replaced_by_training),
          CASE(a_run_says_what_its_config_no_longer_does),
          CASE(a_new_run_takes_the_fastest_precision_and_one_that_began_in_fp32_keeps_it),
          CASE(folds_of_different_lengths_are_not_averaged))
