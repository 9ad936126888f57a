/* Long attention in chunks of queries, against the plain form that holds all its scores. */
#include "support/graphs.h"

#include "autograd/plan.h"
#include "kino/layers.h"

enum { WIDTH = 16 };
typedef enum { HEADS_AND_DROPOUT, CAUSAL, NEAR_PAIRS, BIAS_FOR_EACH_HEAD, ADDITIVE, FORMS } form;

/* A video of that length, an empty one and a short one. */
static kino_shape videos(kino_graph *graph, int longest)
{
    return (kino_shape){
        .items = 3,
        .rows = longest + 40,
        .longest = longest,
        .width = WIDTH,
        .offsets = kino_integer_constant(graph, kino_matrix(4, 1), (int[]){0, longest, longest, longest + 37})};
}

static kino_tensor *attend(form which, kino_tensor *q, kino_tensor *k, kino_tensor *v)
{
    switch (which) {
    case HEADS_AND_DROPOUT:
        return kino_attention(q, k, v, .pairs.heads = 2, .dropout = 0.3F);
    case CAUSAL:
        return kino_attention(q, k, v, .causal = true);
    case NEAR_PAIRS:
        return kino_attend(kino_keep_distances(kino_pair_scores(q, k, (kino_pairing){0}), 1, 90), v,
                           (kino_attention_args){0});
    case BIAS_FOR_EACH_HEAD: {
        kino_graph *graph = kino_graph_of(q);
        kino_tensor *keys = constant_of(graph, kino_matrix(1, kino_shape_of(k).longest), "keys");
        kino_tensor *bias = kino_sin(kino_multiply(kino_row_places(graph, kino_shape_of(q)), keys));
        return kino_attention(q, k, v, .pairs.heads = 2, .bias = kino_join_columns(bias, bias));
    }
    default:
        return kino_attend(kino_additive_scores(q, k, learned(kino_graph_of(q), "m", kino_matrix(1, WIDTH))), v,
                           (kino_attention_args){0});
    }
}

/* The output and three gradients, and then NULL. */
static kino_tensor **record(form which, int longest)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    const kino_shape shape = videos(graph, longest);
    kino_tensor *q = learned(graph, "q", shape), *k = learned(graph, "k", shape), *v = learned(graph, "v", shape);
    kino_tensor **wanted = KINO_NEW(arena, kino_tensor *, 5);
    wanted[0] = attend(which, q, k, v);
    const kino_tensors parameters = kino_backward(kino_sum_of_squares(wanted[0]));
    for (int i = 0; i < 3; i++)
        wanted[1 + i] = kino_gradient(parameters.items[i]);
    return wanted;
}

TEST(chunks_change_no_bit)
{
    for (form which = 0; which < FORMS; which++) {
        const result *plain = compute(true, record(which, 1101)), *chunked = compute(false, record(which, 1101));
        for (int r = 0; r < 4; r++)
            assert_memory_equal(chunked[r].values, plain[r].values, sizeof(float) * plain[r].rows * WIDTH);
    }
}

static size_t bytes_of(form which, int longest)
{
    kino_tensor **wanted = record(which, longest);
    for (int r = 0; r < 4; r++)
        kino_output(wanted[r], "result");
    const kino_plan *plan = kino_compile(kino_graph_of(*wanted), &err);
    assert_ok(plan);
    return kino_plan_bytes(plan);
}

TEST(ten_times_the_length_takes_ten_times_the_memory)
{
    for (form which = 0; which < FORMS; which++)
        assert_true(bytes_of(which, 10000) <= 10 * bytes_of(which, 1000));
}

TEST(a_map_that_is_asked_for_is_whole)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *x = learned(graph, "x", videos(graph, 600)),
                *map = kino_softmax(kino_pair_scores(x, x, (kino_pairing){0}), .scale = 0.1F);
    const result *got = compute(false, (kino_tensor *[]){map, kino_attention(x, x, x, .scale = 0.1F), NULL});
    double sum = 0;
    for (int key = 0; key < 600; key++)
        sum += got->values[599 * got->width + key];
    assert_near(sum, 1, 1e-5);
}

RUN_TESTS(CASE(chunks_change_no_bit), CASE(ten_times_the_length_takes_ten_times_the_memory),
          CASE(a_map_that_is_asked_for_is_whole))
