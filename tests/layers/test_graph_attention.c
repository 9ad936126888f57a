/* The band and the folded projection, against the dense graph that they stand for. */
#include "layers/graph_attention.h"
#include "support/graphs.h"

#include <math.h>
#include <stdlib.h>

enum { REGIONS = 3, WIDTH = 5, KEYS = 4, CLIPS = 3, NODES = 7 * REGIONS };
static const int offsets[CLIPS + 1] = {0, 1 * REGIONS, 5 * REGIONS, NODES};

static kino_tensor *nodes(kino_graph *graph)
{
    const kino_shape shape = {.items = CLIPS,
                              .rows = NODES,
                              .longest = 4 * REGIONS,
                              .width = WIDTH,
                              .offsets = kino_integer_constant(graph, kino_matrix(CLIPS + 1, 1), offsets)};
    return kino_scale(constant_of(graph, shape, "h"), 3);
}

static bool are_neighbours(int i, int j)
{
    for (int clip = 1; clip < CLIPS; clip++)
        if ((i < offsets[clip]) != (j < offsets[clip]))
            return false;
    return abs(i / REGIONS - j / REGIONS) <= 1;
}

static double projected(const float *weight, const float *h, int node, int key)
{
    double sum = 0;
    for (int c = 0; c < WIDTH; c++)
        sum += (double)weight[key * WIDTH + c] * h[node * WIDTH + c];
    return sum;
}

/* Without weights, all scores are equal. */
static const double *dense_attention(const float *h, const float *wq, const float *wk)
{
    double *mixed = KINO_NEW(arena, double, (size_t)NODES *WIDTH);
    for (int i = 0; i < NODES; i++) {
        double weights[NODES], total = 0;
        for (int j = 0; j < NODES; j++) {
            double score = 0;
            for (int key = 0; wq && key < KEYS; key++)
                score += projected(wq, h, i, key) * projected(wk, h, j, key);
            total += weights[j] = are_neighbours(i, j) ? exp(score) : 0;
        }
        for (int j = 0; j < NODES * WIDTH; j++)
            mixed[i * WIDTH + j % WIDTH] += weights[j / WIDTH] / total * h[j];
    }
    return mixed;
}

TEST(banded_attention_is_masked_attention_with_two_projections)
{
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 1);
    kino_tensor *h = nodes(kino_graph_new(arena, weights, KINO_INFERENCE));
    const result *got = compute(
        false,
        (kino_tensor *[]){h, kino_neighbour_attention(kino_folded_queries(h, "q", "k", KEYS), h, REGIONS), NULL});
    assert_values(got[1],
                  dense_attention(got[0].values, kino_weights_get(weights, "q.weight", arena),
                                  kino_weights_get(weights, "k.weight", arena)),
                  (size_t)NODES * WIDTH, 1e-5);
}

TEST(the_mean_and_the_largest_values_are_those_of_the_neighbours)
{
    kino_tensor *h = nodes(new_graph(kino_widest_isa()));
    const result *got =
        compute(false, (kino_tensor *[]){h, kino_neighbour_mean(h, REGIONS), kino_neighbour_max(h, REGIONS), NULL});
    assert_values(got[1], dense_attention(got[0].values, NULL, NULL), (size_t)NODES * WIDTH, 1e-6);
    double largest[NODES * WIDTH];
    for (int i = 0; i < NODES * WIDTH; i++) {
        largest[i] = -INFINITY;
        for (int j = 0; j < NODES; j++)
            if (are_neighbours(i / WIDTH, j))
                largest[i] = fmax(largest[i], got[0].values[j * WIDTH + i % WIDTH]);
    }
    assert_values(got[2], largest, (size_t)NODES * WIDTH, 0);
}

RUN_TESTS(CASE(banded_attention_is_masked_attention_with_two_projections),
          CASE(the_mean_and_the_largest_values_are_those_of_the_neighbours))
