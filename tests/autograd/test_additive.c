/* Additive attention's scores against their plain sum, and their gradients. */
#include "support/graphs.h"

#include <math.h>

static const int starts[] = {0, 2, 2, 5}; /* of ragged's videos */

static kino_tensor *scores_of(kino_graph *graph, kino_shape shape)
{
    return kino_additive_scores(learned(graph, "q", shape), learned(graph, "k", shape),
                                learned(graph, "m", kino_matrix(1, shape.width)));
}

TEST(scores_equal_the_plain_sum_on_every_instruction_set)
{
    for (kino_isa isa = 0; isa <= kino_widest_isa(); isa++) {
        enum { WIDTH = 37, SPAN = 4 };
        kino_graph *graph = new_graph(isa);
        kino_tensor *q = learned(graph, "q", ragged(graph, WIDTH)), *k = learned(graph, "k", kino_shape_of(q));
        kino_tensor *m = learned(graph, "m", kino_matrix(1, WIDTH));
        const result *got = compute(false, (kino_tensor *[]){q, k, m, kino_additive_scores(q, k, m), NULL});
        for (int video = 0; video < 3; video++)
            for (int i = starts[video]; i < starts[video + 1]; i++)
                for (int j = starts[video]; j < starts[video] + SPAN; j++) {
                    double sum = j < starts[video + 1] ? 0 : KINO_NO_SCORE;
                    for (int d = 0; j < starts[video + 1] && d < WIDTH; d++)
                        sum += got[2].values[d] *
                               tanh((double)got[0].values[i * WIDTH + d] + got[1].values[j * WIDTH + d]);
                    assert_near(got[3].values[i * SPAN + j - starts[video]], sum, 1e-5);
                }
    }
}

static kino_tensor *of_ragged_videos(kino_graph *graph)
{
    return kino_softmax(scores_of(graph, ragged(graph, 3)), .scale = 1);
}

/* More steps than a tile, and more columns than a band. */
static kino_tensor *of_a_wide_video(kino_graph *graph)
{
    const kino_shape wide = kino_sequences(1, 6, 130);
    kino_tensor *spread = constant_of(graph, kino_matrix(2, wide.width), "spread");
    kino_tensor *q = kino_matmul(learned(graph, "q", kino_with_width(wide, 2)), spread);
    kino_tensor *k = kino_matmul(learned(graph, "k", kino_with_width(wide, 2)), spread);
    return kino_additive_scores(q, k, kino_matmul(learned(graph, "m", kino_matrix(1, 2)), spread));
}

TEST(gradients_equal_finite_differences)
{
    assert_gradients(of_ragged_videos);
    assert_gradients(of_a_wide_video);
}

TEST(operands_must_agree)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *q = learned(graph, "q", kino_sequences(1, 3, 4));
    kino_additive_scores(q, q, learned(graph, "m", kino_matrix(1, 5)));
    assert_fails(kino_compile(graph, &err), "cannot add the pairs");
}

RUN_TESTS(CASE(scores_equal_the_plain_sum_on_every_instruction_set), CASE(gradients_equal_finite_differences),
          CASE(operands_must_agree))
