/* PGL-SUM through `kino train` on generated data, its targets, and the chance that a test-selected figure stands
 * beside.
 */
#include "models/pgl_sum/pgl_sum.h"
#include "support/graphs.h"
#include "support/option_effects.h"
#include "support/report.h"
#include "train/chance.h"

#define PUBLISHED                                                                                                 \
    "model.network=pgl-sum model.heads=8 model.parts=4 model.fusion=add model.positions=absolute model.hidden=0 " \
    "model.dropout=0.5 train.optimizer=adam train.lr=5e-5 train.weight_decay=1e-5 train.clip_norm=5 "             \
    "train.epochs=200 train.batch=1 "

static const char *one_fold(void)
{
    assert_int_equal(run("demo-data %s summarization", scratch_path("")).status, 0);
    return kino_format(arena, "data.root=%s data.fold=0", scratch_path("summarization"));
}

TEST(it_learns_more_than_the_best_of_chance)
{
    const cJSON *trained = json_of(run("kino train summarization/demo-pgl-sum %s threads=1 train.keep=test "
                                       "train.validate_every=4 -o %s --json",
                                       one_fold(), scratch_path("run")));
    const double best = figure_at(trained, "baselines/random_best/F");
    assert_true(figure_at(trained, "baselines/random/F") + 1 < best);
    assert_true(best + 10 < figure_at(trained, "metrics/F"));
}

TEST(every_option_has_an_effect)
{
    const char *overrides = kino_format(arena, "%s train.max_steps=2 eval.draws=1", one_fold());
    assert_option_effects(&kino_summarization_task, "summarization/demo-pgl-sum", overrides, MODEL_OPTIONS, NULL);
}

TEST(the_target_is_scaled_only_if_no_score_could_reach_it)
{
    const kino_item items[] = {
        {.labels = &(kino_labels){.curve = {(double[]){0.25, 0.75, 0.5, 1}, 2, 2}}, .timeline.steps = 2},
        {.timeline.steps = 1},
        {.labels = &(kino_labels){.curve = {(double[]){1, 5, 2}, 3, 1}}, .timeline.steps = 3},
    };
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_input(graph, "target", kino_matrix(6, 1));
    kino_input(graph, "labelled", kino_matrix(3, 1));
    kino_batch *batch = kino_batch_new(graph, arena);
    kino_pgl_sum_model.targets(NULL, items, 3, (kino_progress){0}, batch);
    const float expected[] = {0.5F, 0.75F, 0, 0, 1, 0.25F};
    assert_memory_equal(kino_batch_floats(batch, "target"), expected, sizeof expected);
}

/* Of the six pairs, three have 8, two have 4 and one has 2 as their best. */
TEST(the_expected_best_is_the_mean_over_all_subsets)
{
    const double draws[] = {2, 8, 1, 4};
    assert_near(kino_expected_best(draws, 4, 1), 15.0 / 4, 1e-12);
    assert_near(kino_expected_best(draws, 4, 2), 34.0 / 6, 1e-12);
    assert_near(kino_expected_best(draws, 4, 4), 8, 1e-12);
}

RUN_TESTS(CASE(it_learns_more_than_the_best_of_chance), CASE(every_option_has_an_effect),
          CASE(the_target_is_scaled_only_if_no_score_could_reach_it),
          CASE(the_expected_best_is_the_mean_over_all_subsets))
