#include "kino/layers.h"
#include "models/vrag/vrag.h"
#include "support/graphs.h"

#include <math.h>
#include <string.h>

enum { REGIONS = 2, FRAMES = 3, CHANNELS = 4 };
static const kino_vrag_config small = {.hidden = 3, .keys = 2, .layers = 2, .embedding = 3, .margin = 2};
static kino_vrag_config variant;

/* All that the switches change. The pooling's bias cancels in the softmax, so it is added to the result to have a
 * gradient worth comparing. */
static kino_tensor *pooled_clip(kino_graph *graph)
{
    kino_tensor *x = kino_scale(constant_of(graph, kino_sequences(1, FRAMES * REGIONS, CHANNELS), "x"), 4);
    /* Mixing leaves the regions of a frame nearly equal, where a maximum over them has a kink. */
    const kino_vrag_nodes nodes = kino_vrag_graph(&variant, x, variant.pooling == KINO_VRAG_MAX ? 1 : REGIONS);
    kino_tensor *logits = kino_vrag_logits(&variant, &nodes, kino_vrag_means(&variant, &nodes));
    /* Sharper than at the start of training, or the scores' gradients would drown in the rounding. */
    kino_tensor *v = kino_vrag_pool(&variant, &nodes, kino_item_softmax(kino_scale(logits, 16)));
    return variant.pooling == KINO_VRAG_ATTENTION
               ? kino_add(v, kino_parameter(graph, "attention_net.bias", .dims = {1}))
               : v;
}

TEST(every_variant_has_the_gradients_of_finite_differences)
{
    for (int kind = 0; kind < 9; kind++) {
        variant = small;
        variant.layers = 1;
        variant.mixing = kind % 3;
        variant.pooling = kind / 3;
        variant.shared_projection = kind % 2;
        variant.parts = kind % 2 ? KINO_VRAG_LAYERS : KINO_VRAG_NO_INPUT;
        assert_gradients(pooled_clip);
    }
}

static kino_weights *weights_of(const kino_vrag_config *cfg, int channels)
{
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 0);
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    kino_vrag(cfg, kino_input(graph, "x", kino_sequences(1, REGIONS, channels)), REGIONS);
    return weights;
}

static size_t size_of(const kino_weights *weights, const char *part_of_name)
{
    const kino_weight_list list = kino_weights_export(weights, arena);
    size_t size = 0;
    for (size_t i = 0; i < list.count; i++)
        size += strstr(list.items[i].name, part_of_name) ? kino_weight_size(list.items[i].dims) : 0;
    return size;
}

TEST(the_switches_change_the_weights_as_they_say)
{
    const size_t pooled[] = {CHANNELS + 3 * 3, 9, 6, 3};
    for (int parts = 0; parts < 4; parts++) {
        variant = small;
        variant.parts = parts;
        variant.shared_projection = parts % 2;
        const kino_weights *weights = weights_of(&variant, CHANNELS);
        assert_int_equal(size_of(weights, "embedding_net.0.weight"), 3 * pooled[parts]);
        assert_int_equal(size_of(weights, "key_net"), parts % 2 ? 0 : 12);
    }
}

TEST(a_clip_played_backwards_has_the_same_embedding)
{
    enum { STEP = REGIONS * CHANNELS, STEPS = 5 };
    float *values = random_floats("x", (size_t)2 * STEPS * STEP);
    for (size_t t = 0; t < STEPS; t++)
        memcpy(values + (2 * STEPS - 1 - t) * STEP, values + t * STEP, sizeof(float[STEP]));
    kino_graph *graph = new_graph(kino_widest_isa());
    const result v = value_of(
        kino_vrag(&small, kino_constant(graph, kino_sequences(2, STEPS * REGIONS, CHANNELS), values), REGIONS));
    for (int i = 0; i < small.embedding; i++)
        assert_near(v.values[i], v.values[small.embedding + i], 1e-6);
}

TEST(max_and_mean_pooling_take_each_clip_alone)
{
    for (variant = small, variant.pooling = KINO_VRAG_MAX; variant.pooling <= KINO_VRAG_MEAN; variant.pooling++) {
        kino_graph *graph = new_graph(kino_widest_isa());
        kino_tensor *x = kino_constant(graph, kino_sequences(2, 2, 1), (const float[]){1, 5, -4, -2});
        const kino_vrag_nodes nodes = kino_vrag_graph(&variant, x, 1);
        kino_tensor *weights = kino_item_softmax(kino_vrag_logits(&variant, &nodes, kino_vrag_means(&variant, &nodes)));
        const bool max = variant.pooling == KINO_VRAG_MAX;
        assert_exactly(value_of(kino_columns(kino_vrag_pool(&variant, &nodes, weights), 0, 1)), max ? 5 : 3,
                       max ? -2 : -3);
    }
}

TEST(normalized_inputs_give_each_stage_an_equal_share)
{
    const kino_vrag_config cfg = {.normalize_inputs = true, .stages = {(double[]){2, 1}, 2, 2}};
    kino_graph *graph = new_graph(kino_widest_isa());
    const double share = sqrt(0.5);
    assert_exactly(
        value_of(kino_vrag_normalized(&cfg, kino_constant(graph, kino_matrix(1, 3), (const float[]){3, 4, 90}))),
        0.6 * share, 0.8 * share, share);
    graph = new_graph(kino_widest_isa());
    kino_output(kino_vrag_normalized(&cfg, constant_of(graph, kino_matrix(1, 2), "x")), "x");
    assert_fails(kino_compile(graph, &err), "model.stages add up to 3 channels, but a region has 2");
}

RUN_TESTS(CASE(every_variant_has_the_gradients_of_finite_differences),
          CASE(the_switches_change_the_weights_as_they_say), CASE(a_clip_played_backwards_has_the_same_embedding),
          CASE(max_and_mean_pooling_take_each_clip_alone), CASE(normalized_inputs_give_each_stage_an_equal_share))
