/* VASNet's switches, gradients and loss. */
#include "kino/layers.h"
#include "models/vasnet/vasnet.h"
#include "support/graphs.h"
#include "train/batches.h"

#include <math.h>
#include <string.h>

/* The weights that equal scores give to the pairs of ragged's two videos, of 2 and 3 steps. */
static result weights_within(int least, int limit)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *x = kino_full(graph, ragged(graph, 1), 1);
    return value_of(
        kino_softmax(kino_keep_distances(kino_pair_scores(x, x, (kino_pairing){0}), least, limit), .scale = 1));
}

TEST(the_released_switches_shut_out_near_and_far_steps)
{
    const double t = 1.0 / 3;
    /* clang-format off */
    assert_exactly(weights_within(1, 0),  0,  1, 0, 0,   1,  0, 0, 0,   0, .5, .5, 0,  .5, 0, .5, 0,  .5, .5,  0, 0);
    assert_exactly(weights_within(0, 2), .5, .5, 0, 0,  .5, .5, 0, 0,  .5, .5,  0, 0,   t, t,  t, 0,   0, .5, .5, 0);
    assert_exactly(weights_within(1, 2),  0,  1, 0, 0,   1,  0, 0, 0,   0,  1,  0, 0,  .5, 0, .5, 0,   0,  1,  0, 0);
    /* clang-format on */
}

static kino_vasnet_config variant;

static kino_tensor *scores(kino_graph *graph)
{
    return kino_vasnet(&variant, constant_of(graph, kino_sequences(1, 5, 4), "x"));
}

TEST(every_variant_has_the_gradients_of_finite_differences)
{
    for (int kind = 0; kind < 4; kind++) {
        variant = (kino_vasnet_config){.hidden = 6,
                                       .attention = kind % 2,
                                       .mixing = kind / 2,
                                       .scale = 0.5,
                                       .dropout = 0.1,
                                       .ignore_itself = true,
                                       .aperture = 3};
        assert_gradients(scores);
    }
}

enum { STEPS = 7, WIDTH = 4 };
static const int offsets[] = {0, 3, STEPS};

/* The scores of two videos, of which the first is labelled; or their loss. */
static const float *output_of(const char *scope, kino_weights *weights, bool loss)
{
    kino_graph *graph = kino_graph_new(arena, weights, KINO_TRAINING);
    const kino_model_context model = {&variant, .teacher = {true, 2, 1}, .width = WIDTH,
                                      .batch = {"", 2, 1, .steps = 4}};
    kino_set_scope(graph, scope);
    kino_tensor *y =
        loss ? kino_record_loss(&kino_vasnet_model, &model, graph) : kino_vasnet_model.forward(&model, graph).at[0];
    kino_output(y, "y");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    memcpy(kino_batch_integers(batch, "offsets"), offsets, sizeof offsets);
    memcpy(kino_batch_floats(batch, "features"), random_floats("x", (size_t)STEPS * WIDTH),
           sizeof(float[STEPS][WIDTH]));
    if (loss) {
        memcpy(kino_batch_floats(batch, "target"), random_floats("target", STEPS), sizeof(float[STEPS]));
        kino_batch_floats(batch, "labelled")[0] = 1;
    }
    kino_feed_epoch(1, batch);
    kino_run(plan, batch, 0);
    return kino_read(plan, y, NULL);
}

static double mse(const float *a, const float *b, int video)
{
    double sum = 0;
    for (int t = offsets[video]; t < offsets[video + 1]; t++)
        sum += pow(a[t] - b[t], 2);
    return sum / (offsets[video + 1] - offsets[video]);
}

TEST(an_unlabelled_video_is_held_to_the_teacher_alone)
{
    variant = (kino_vasnet_config){.hidden = 6, .scale = 0.5};
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 0);
    const float *student = output_of("", weights, false), *teacher = output_of(KINO_TEACHER, weights, false);
    const double consistency = (mse(student, teacher, 0) + mse(student, teacher, 1)) / 2;
    assert_true(consistency > 0.01);
    assert_near(*output_of("", weights, true), mse(student, random_floats("target", STEPS), 0) + 2 * consistency, 1e-6);
}

/* Four videos fold the matrices, and one alone does not. */
TEST(folded_matrices_give_the_plain_scores_and_gradients)
{
    enum { VIDEOS = 4, LENGTH = 6 };
    static const char *const names[] = {"att.Q.weight", "att.K.weight", "att.V.weight", "att.output_linear.weight"};
    for (int by_rows = 0; by_rows <= 1; by_rows++) {
        variant = (kino_vasnet_config){.hidden = 6, .mixing = by_rows, .scale = 0.5, .aperture = 4};
        kino_graph *graph = new_graph(kino_widest_isa());
        kino_tensor *x = constant_of(graph, kino_sequences(VIDEOS, LENGTH, WIDTH), "x");
        kino_tensor *totals[2] = {kino_sum_of_squares(kino_vasnet(&variant, x)), kino_scalar(graph, 0)};
        for (int v = 0; v < VIDEOS; v++)
            totals[1] = kino_add(totals[1], kino_sum_of_squares(kino_vasnet(&variant, kino_items(x, v, 1))));
        enum { EACH = 1 + KINO_COUNT(names) };
        kino_tensor *wanted[2 * EACH + 1] = {0};
        for (size_t form = 0; form < 2; form++) {
            kino_backward(wanted[form * EACH] = totals[form]);
            for (size_t i = 1; i < EACH; i++)
                wanted[form * EACH + i] = kino_gradient(kino_named(graph, names[i - 1]));
        }
        const result *found = compute(false, wanted);
        for (size_t i = 0; i < EACH; i++) {
            const size_t count = (size_t)found[i].rows * found[i].width;
            double plain[WIDTH * WIDTH];
            for (size_t k = 0; k < count; k++)
                plain[k] = found[EACH + i].values[k];
            assert_values(found[i], plain, count, 1e-4);
        }
    }
}

RUN_TESTS(CASE(folded_matrices_give_the_plain_scores_and_gradients),
          CASE(the_released_switches_shut_out_near_and_far_steps),
          CASE(every_variant_has_the_gradients_of_finite_differences),
          CASE(an_unlabelled_video_is_held_to_the_teacher_alone))
