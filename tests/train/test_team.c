/* Data-parallel training. With arguments, this program is `kino` with the line task. */
#include "train/team.h"

#include "kino/kino.h"
#include "support/line_task.h"
#include "support/ranks.h"
#include "support/report.h"
#include "support/support.h"
#include "train/batches.h"
#include "train/dataset.h"
#include "train/optimizer.h"

#include <math.h>
#include <signal.h>
#include <string.h>

static const kino_task *const tasks[] = {&line_task, NULL};

static const char *config(void)
{
    return scratch_file("line.yaml", "task: line\ntrain: {epochs: 20, lr: 0.05, log_every: 1}\n");
}

static outcome train(int ranks, const char *folder, const char *overrides)
{
    return run("%s %s train %s -o %s --json %s", ranks > 1 ? mpirun(ranks) : "", copy_of_self(), config(),
               scratch_path(folder), overrides);
}

/* On two ranks, whose environment and arguments differ by $rank. */
static outcome train_unlike(const char *environment, const char *folder, const char *overrides)
{
    return run("%s sh -c 'rank=$OMPI_COMM_WORLD_RANK; %s %s train %s -o %s --json %s'", mpirun(2), environment,
               copy_of_self(), config(), scratch_path(folder), overrides);
}

static void assert_ends(outcome ran, int status, const char *message)
{
    assert_contains(ran.err, message);
    assert_null(strstr(strstr(ran.err, message) + 1, message));
    assert_int_equal(ran.status, status);
    assert_string_equal(ran.out, "");
}

typedef struct {
    double loss, slope, bias; /* the loss, and its gradient by each parameter */
} derivative;

/* At the first weights, in this process, with no optimiser. */
static derivative serial_mean(int batches)
{
    kino_setup *setup = kino_load_setup(config(), (kino_strings){0}, tasks, arena, &err);
    assert_ok(kino_open_dataset(setup, (bool[KINO_ROLE_COUNT]){[KINO_LABELLED] = true}, arena, &err));
    kino_weights *weights = kino_weights_new(arena, kino_open_machine(setup, &err), 0);
    kino_graph *graph = kino_graph_new(arena, weights, KINO_TRAINING);
    kino_tensor *loss = kino_output(kino_record_objective(setup, graph).loss, "loss");
    const kino_tensors parameters = kino_backward(loss);
    kino_tensor *slope = kino_output(kino_gradient(parameters.items[0]), "slope");
    kino_tensor *bias = kino_output(kino_gradient(parameters.items[1]), "bias");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan && kino_begin_epoch(setup, weights, 0, false, &err));

    derivative mean = {0};
    for (int number = 0; number < batches; number++) {
        kino_batch *batch = kino_batch_new(graph, arena);
        assert_ok(kino_fill_batch(setup, (kino_progress){number, 0}, batch, &err));
        kino_run(plan, batch, number);
        mean.loss += (double)*kino_read(plan, loss, NULL) / batches;
        mean.slope += (double)*kino_read(plan, slope, NULL) / batches;
        mean.bias += (double)*kino_read(plan, bias, NULL) / batches;
    }
    return mean;
}

/* With beta1 = 0, Adam's mean is the latest gradient as it was applied. */
static derivative first_step(int ranks, const char *folder, const char *overrides)
{
    json_of(train(ranks, folder, kino_format(arena, "train.beta1=0 train.max_steps=1 %s", overrides)));
    kino_safetensors state;
    kino_json facts;
    assert_ok(kino_read_checkpoint(kino_join_path(arena, scratch_path(folder), KINO_STATE_FILE), arena, &state, &facts,
                                   &err));
    return (derivative){figure_at(facts.root, "first_loss"),
                        *kino_weights_in(&state, KINO_OPTIMIZER_STATE "mean.fit.weight", arena).items[0].values,
                        *kino_weights_in(&state, KINO_OPTIMIZER_STATE "mean.fit.bias", arena).items[0].values};
}

TEST(the_gradient_is_the_mean_over_the_ranks_batches_and_is_then_clipped)
{
    const derivative serial = serial_mean(2), together = first_step(2, "run", "");
    assert_true(fabs(serial.slope - serial_mean(1).slope) > 0.01);
    assert_near(together.loss, serial.loss, 1e-6);
    assert_near(together.slope, serial.slope, 1e-6);
    assert_near(together.bias, serial.bias, 1e-6);

    const derivative three = serial_mean(3), clipped = first_step(3, "clipped", "train.clip_norm=0.1");
    const double factor = 0.1 / hypot(three.slope, three.bias);
    assert_true(factor < 1);
    assert_near(clipped.slope, factor * three.slope, 1e-6);
    assert_near(clipped.bias, factor * three.bias, 1e-6);
}

/* Two ranks take an epoch's five batches as 0 1, 2 3, 4 0. So 6 and 8 are rank 1's, in steps 4 and 5. */
TEST(a_signal_to_one_rank_stops_all_and_resuming_changes_no_bit)
{
    const cJSON *whole = json_of(train(2, "whole", "train.keep=held_out"));
    assert_near(figure_at(whole, "last_epoch/metrics/slope"), 2, 0.1);
    assert_contains(file_text(scratch_path("whole/metrics.jsonl")), "{\"step\":60,\"epoch\":19,\"of\":\"epoch\"");

    assert_ends(train(2, "parts", "train.keep=held_out line.signal_at=6"), 128 + SIGTERM, "stopped after step 4 of 60");
    assert_ends(train(1, "parts", "train.keep=held_out"), 1, "was trained by 2 ranks, not 1");
    assert_contains(train(2, "parts", "train.keep=held_out").err, "resuming after step 4");
    assert_same_run("whole", "parts");
}

TEST(one_ranks_failure_ends_all_and_spoils_no_checkpoint)
{
    json_of(train(2, "run", "train.epochs=1"));
    run("cp -r %s %s", scratch_path("run"), scratch_path("before"));
    assert_ends(train(2, "run", "line.error_at=8"), 1, "kino: rank 1: batch 8 is unreadable");
    assert_ends(train(2, "run", "line.nan_at=8"), 1, "diverged at step 5: the error loss is nan");
    assert_ends(train(2, "run", "line.nan_at=8 debug=true"), 1, "the first nan came from the op `dropout`");
    assert_true(kino_exists(scratch_path("run/rank1.debug.safetensors")));
    assert_contains(file_text(scratch_path("run/metrics.jsonl")), "\"loss\":null");
    assert_string_equal(
        run("cd %s && for f in *.safetensors; do cmp $f ../run/$f 2>&1; done", scratch_path("before")).out, "");
    assert_ends(train(2, "run", "seed=1"), 1, "holds another run");
}

TEST(ranks_with_other_options_data_or_folders_are_refused)
{
    assert_ends(train_unlike("", "run$rank", ""), 1, "rank 1: has another folder than rank 0");
    assert_ends(train_unlike("", "run", "seed=$rank"), 1, "rank 1: has another seed than rank 0, 1,");
    assert_false(kino_exists(scratch_path("run0")) || kino_exists(scratch_path("run")));
    assert_ends(train_unlike("LINE_DATA=$rank", "new", ""), 1, "rank 1: finds other data");
}

/* In epochs of one step. */
TEST(a_rank_that_strays_is_brought_back_at_each_epoch)
{
    json_of(train(2, "alike", "train.steps_per_epoch=2 train.lr=0.10"));
    json_of(train_unlike("LINE_STRAYS=$rank", "unlike", "train.steps_per_epoch=2 train.lr=0.10"));
    assert_same_run("alike", "unlike");
}

TEST(folds_and_stages_are_trained_together_and_reported_once)
{
    const outcome ran = train(2, "run", "line.folds=2 line.staged=true");
    assert_near(figure_at(json_of(ran), "metrics/slope"), 1.5, 0.1);
    assert_null(strstr(strstr(ran.err, "fold2:") + 1, "fold2:"));
    assert_contains(file_text(scratch_path("run/fold2/first/state.safetensors")) + 8, "\\\"ranks\\\":2");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        CASE(the_gradient_is_the_mean_over_the_ranks_batches_and_is_then_clipped),
        CASE(a_signal_to_one_rank_stops_all_and_resuming_changes_no_bit),
        CASE(one_ranks_failure_ends_all_and_spoils_no_checkpoint),
        CASE(ranks_with_other_options_data_or_folders_are_refused),
        CASE(a_rank_that_strays_is_brought_back_at_each_epoch),
        CASE(folds_and_stages_are_trained_together_and_reported_once),
    };
    return argc > 1 ? kino_main(argc, argv, tasks) : cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);
}
