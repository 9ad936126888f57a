/* Attention in a sliding window against plain loops in double, on every instruction set that this machine runs. */
#include "support/graphs.h"

#include <math.h>

enum { ITEMS = 5, LONGEST = 150 };
/* Some items have fewer keys than queries, more, or none. */
static const int QUERIES[ITEMS + 1] = {0, 150, 151, 158, 158, 199}, KEYS[ITEMS + 1] = {0, 150, 160, 160, 163, 170};

static kino_shape packed(kino_graph *graph, const int *starts, int width)
{
    kino_tensor *offsets = kino_integer_constant(graph, kino_matrix(ITEMS + 1, 1), starts);
    return (kino_shape){ITEMS, .rows = starts[ITEMS], .longest = LONGEST, .width = width, .offsets = offsets};
}

static void check_window(kino_isa isa, int heads, ptrdiff_t depth, int reach)
{
    const ptrdiff_t width = heads * depth, span = 2L * reach + 1;
    const kino_pairing window = {heads, .block = 1, .reach = reach};
    kino_graph *graph = new_graph(isa);
    kino_tensor *q = constant_of(graph, packed(graph, QUERIES, width), "q");
    kino_tensor *k = constant_of(graph, packed(graph, KEYS, width), "k");
    kino_tensor *p = constant_of(graph, packed(graph, QUERIES, heads * span), "p");
    const result *r = compute(false, (kino_tensor *[]){q, k, p, kino_pair_scores(q, k, window), kino_mix(p, k, window),
                                                       kino_mix_transposed(p, q, kino_shape_of(k), window), NULL});
    double *mixed = KINO_NEW(arena, double, QUERIES[ITEMS] * width),
           *back = KINO_NEW(arena, double, KEYS[ITEMS] * width);
    for (int item = 0; item < ITEMS; item++)
        for (int query = QUERIES[item]; query < QUERIES[item + 1]; query++)
            for (int column = 0; column < heads * span; column++) {
                const ptrdiff_t key = KEYS[item] + query - QUERIES[item] + column % span - reach, head = column / span;
                const bool there = key >= KEYS[item] && key < KEYS[item + 1];
                const double weight = r[2].values[query * span * heads + column];
                double score = there ? 0 : KINO_NO_SCORE;
                for (ptrdiff_t d = head * depth; there && d < (head + 1) * depth; d++) {
                    score += (double)r[0].values[query * width + d] * r[1].values[key * width + d];
                    mixed[query * width + d] += weight * r[1].values[key * width + d];
                    back[key * width + d] += weight * r[0].values[query * width + d];
                }
                assert_near(r[3].values[query * span * heads + column], score, 1e-5);
            }
    assert_values(r[4], mixed, QUERIES[ITEMS] * width, 1e-6);
    assert_values(r[5], back, KEYS[ITEMS] * width, 1e-6);
}

TEST(scores_and_mixes_match_plain_loops)
{
    for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++) {
        check_window(isa, 4, 128, 9);
        check_window(isa, 3, 83, 2);
        check_window(isa, 2, 3, 0);
        check_window(isa, 1, 16, 200);
    }
}

RUN_TESTS(CASE(scores_and_mixes_match_plain_loops))
