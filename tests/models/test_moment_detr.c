/* Moment-DETR's gradients, and its matching. */
#include "autograd/weights.h"
#include "layers/matching.h"
#include "models/moment_detr/moment_detr.h"
#include "support/graphs.h"
#include "support/queries.h"

#include <math.h>

enum { SAMPLES = 3, CLIPS = 6, WORDS = 3, WIDTH = 5 };

/* Queries of two windows, of one window and no pairs, and of no window. */
typedef struct {
    kino_model_context context;
    kino_set_config *cfg;
    kino_item items[SAMPLES];
    kino_set_target targets[SAMPLES];
    kino_weights *weights;
} scene;

static scene *new_scene(void)
{
    static const float windows[] = {0.1F, 0.3F, 0.5F, 0.9F};
    static const int pairs[] = {0, 2, 3, 1};
    scene *s = KINO_NEW(arena, scene, 1);
    s->context = grounding_context(&kino_moment_detr_model, WIDTH, (kino_capacity){.steps = CLIPS, .words = WORDS});
    s->cfg = s->context.self;
    s->cfg->common = (kino_grounding_config){.width = 8,
                                             .heads = 2,
                                             .ffn = 6,
                                             .layers = 1,
                                             .boundary_weight = 10,
                                             .giou_weight = 1,
                                             .foreground_weight = 4,
                                             .background_weight = 0.1};
    s->cfg->moment_queries = 4;
    s->cfg->dropout = 0;
    const float *values = random_floats("features", 200);
    for (int i = 0; i < SAMPLES; i++) {
        const float *own = values + 50 * (size_t)i;
        s->items[i] = item_of_features(own, CLIPS - i, own + 30, WORDS - i, 0);
        s->targets[i] = (kino_set_target){windows, 2 - i, i == 1 ? NULL : pairs};
    }
    s->weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 1);
    return s;
}

typedef struct {
    kino_plan *plan;
    kino_batch *batch;
    kino_tensor *loss;
    kino_tensors parameters;
} step;

static step record(const scene *s, int places)
{
    kino_model_context context = s->context;
    context.batch.items = places;
    kino_graph *graph = kino_graph_new(arena, s->weights, KINO_TRAINING);
    step recorded = {.loss = kino_output(kino_moment_detr_model.objective(&context, graph), "loss")};
    recorded.parameters = kino_backward(recorded.loss);
    for (size_t i = 0; i < recorded.parameters.count; i++)
        kino_output(kino_gradient(recorded.parameters.items[i]), "gradient");
    recorded.plan = kino_compile(graph, &err);
    assert_ok(recorded.plan);
    recorded.batch = kino_batch_new(graph, arena);
    kino_moment_detr_model.inputs(&context, s->items, SAMPLES, recorded.batch);
    kino_fill_set_targets(&context, s->targets, SAMPLES, recorded.batch);
    return recorded;
}

static double loss_of(step recorded)
{
    kino_run(recorded.plan, recorded.batch, 0);
    return *kino_read(recorded.plan, recorded.loss, NULL);
}

static kino_weight gradient_of(step recorded, size_t i)
{
    const kino_tensor *parameter = recorded.parameters.items[i];
    loss_of(recorded);
    return kino_as_weight(parameter, kino_read(recorded.plan, kino_gradient(parameter), NULL), arena);
}

static double loss_along(const scene *s, step recorded, kino_weight direction, double distance)
{
    const float *own = kino_weights_get(s->weights, direction.name, arena);
    float *moved = KINO_NEW(arena, float, kino_weight_size(direction.dims));
    for (size_t i = 0; i < kino_weight_size(direction.dims); i++)
        moved[i] = own[i] + (float)distance * direction.values[i];
    kino_weights_set(s->weights, direction.name, moved);
    const double loss = loss_of(recorded);
    kino_weights_set(s->weights, direction.name, own);
    return loss;
}

/* The biases start at zero, where the decoder's first norm sees a constant row and is too steep to difference. */
static void leave_the_start(const scene *s)
{
    const kino_weight_list all = kino_weights_export(s->weights, arena);
    for (size_t i = 0; i < all.count; i++) {
        const size_t size = kino_weight_size(all.items[i].dims);
        float *values = random_floats(all.items[i].name, size);
        for (size_t k = 0; k < size; k++)
            values[k] = all.items[i].values[k] + 0.2F * values[k];
        kino_weights_set(s->weights, all.items[i].name, values);
    }
}

/* Along a random direction for each parameter, with dropout on: its masks depend on the step alone. */
TEST(gradients_equal_finite_differences)
{
    scene *s = new_scene();
    s->cfg->dropout = s->cfg->common.input_dropout = 0.1;
    const step recorded = record(s, SAMPLES + 1);
    leave_the_start(s);
    assert_int_equal(recorded.parameters.count, 77);
    for (size_t i = 0; i < recorded.parameters.count; i++) {
        const kino_weight gradient = gradient_of(recorded, i);
        kino_weight direction = gradient;
        direction.values = random_floats("direction", kino_weight_size(gradient.dims));
        double slope = 0;
        for (size_t k = 0; k < kino_weight_size(gradient.dims); k++)
            slope += (double)gradient.values[k] * direction.values[k];
        const double h = 0x1p-10;
        const double difference = loss_along(s, recorded, direction, h) - loss_along(s, recorded, direction, -h);
        assert_near(difference / (2 * h), slope, 2e-3 * (1 + fabs(slope)));
    }
}

TEST(the_places_that_a_batch_leaves_over_change_nothing)
{
    const scene *s = new_scene();
    const step full = record(s, SAMPLES), roomy = record(s, SAMPLES + 2);
    leave_the_start(s);
    assert_near(loss_of(roomy), loss_of(full), 1e-5);
    for (size_t i = 0; i < full.parameters.count; i++) {
        const kino_weight expected = gradient_of(full, i), got = gradient_of(roomy, i);
        for (size_t k = 0; k < kino_weight_size(got.dims); k++)
            assert_near(got.values[k], expected.values[k], 1e-5);
    }
}

/* Two predictions and room for three targets. The first item's greedy choice, the cost of 1, is not the best. */
TEST(the_matching_has_the_least_total_over_the_targets_in_use)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    const float costs[] = {1, 2, -9, 2, 9, -9, 5, 4, 3, 5,   5, 1, 3, 0, 0,
                           2, 0, 0,  1, 1, 1,  1, 1, 1, NAN, 0, 0, 1, 0, 0};
    kino_tensor *used = kino_constant(graph, kino_matrix(5, 1), (float[]){2, 3, 1, 0, 1});
    assert_exactly(value_of(kino_match(kino_constant(graph, kino_sequences(5, 6, 1), costs), 3, used)), 0, 1, 0, 1, 0,
                   0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0);
}

RUN_TESTS(CASE(gradients_equal_finite_differences), CASE(the_places_that_a_batch_leaves_over_change_nothing),
          CASE(the_matching_has_the_least_total_over_the_targets_in_use))
