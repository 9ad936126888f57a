#include "eval/metrics/similarity.h"
#include "eval/retrieve.h"
#include "kino/base.h"
#include "support/support.h"

#include <math.h>

enum { WIDTH = 5 };

static kino_embeddings random_videos(kino_random *random, int videos, const int *offsets, int regions)
{
    const size_t count = (size_t)offsets[videos] * regions;
    float *vectors = KINO_NEW(arena, float, count *WIDTH);
    for (size_t i = 0; i < count * WIDTH; i++)
        vectors[i] = (float)kino_random_normal(random);
    kino_unit_vectors(vectors, count, WIDTH);
    return (kino_embeddings){videos, regions, WIDTH, offsets, vectors};
}

static double part_similarity(const kino_embeddings *a, int i, const kino_embeddings *b, int j)
{
    double mean = 0;
    for (int r = 0; r < a->regions; r++) {
        double best = -1;
        for (int s = 0; s < b->regions; s++) {
            double cosine = 0;
            for (int d = 0; d < WIDTH; d++)
                cosine += a->vectors[(i * a->regions + r) * WIDTH + d] * b->vectors[(j * b->regions + s) * WIDTH + d];
            best = fmax(best, cosine);
        }
        mean += best / a->regions;
    }
    return mean;
}

static double plain_chamfer(const kino_embeddings *a, int q, const kino_embeddings *b, int v, bool backward)
{
    const int *outer = backward ? b->offsets + v : a->offsets + q, *inner = backward ? a->offsets + q : b->offsets + v;
    double mean = 0;
    for (int i = outer[0]; i < outer[1]; i++) {
        double best = -1;
        for (int j = inner[0]; j < inner[1]; j++)
            best = fmax(best, backward ? part_similarity(a, j, b, i) : part_similarity(a, i, b, j));
        mean += best / (outer[1] - outer[0]);
    }
    return mean;
}

TEST(packed_products_equal_the_plain_chamfer)
{
    kino_random random = kino_random_stream(5, "chamfer", 0);
    for (int regions = 1; regions <= 3; regions += 2) {
        const kino_embeddings queries = random_videos(&random, 4, (int[]){0, 1, 4, 304, 306}, regions);
        const kino_embeddings database = random_videos(&random, 3, (int[]){0, 7, 8, 12}, regions);
        float one_way[4][3], symmetric[4][3];
        assert_ok(kino_chamfer(&queries, &database, false, one_way[0], 3, &err));
        assert_ok(kino_chamfer(&queries, &database, true, symmetric[0], 3, &err));
        for (int q = 0; q < 4; q++)
            for (int v = 0; v < 3; v++) {
                const double forward = plain_chamfer(&queries, q, &database, v, false);
                assert_near(one_way[q][v], forward, 1e-6);
                assert_near(symmetric[q][v], (forward + plain_chamfer(&queries, q, &database, v, true)) / 2, 1e-6);
            }
    }
}

TEST(the_nearest_come_highest_and_earliest_first)
{
    const float scores[] = {1, 3, 2, 3, 2};
    int nearest[7];
    assert_int_equal(kino_nearest_videos(scores, 5, 3, nearest), 3);
    assert_memory_equal(nearest, ((int[]){1, 3, 2}), 3 * sizeof(int));
    assert_int_equal(kino_nearest_videos(scores, 5, 7, nearest), 5);
}

/* The query is the first of the videos. */
static bool look_up(void *vectors, bool is_query __attribute__((unused)), int number,
                    kino_arena *own __attribute__((unused)), kino_embedding *out,
                    kino_error *fault __attribute__((unused)))
{
    *out = (kino_embedding){1, .vectors = (const float *)vectors + 2 * (size_t)number};
    return true;
}

static const float *expanded_scores(int expansion, float vectors[3][2])
{
    const char *ids[] = {"query", "b", "c"};
    kino_score_table table = {{ids, 1, 1}, .videos = {ids, 3, 3}};
    assert_ok(kino_retrieve(&(kino_retriever){.width = 2, .expansion = expansion},
                            &(kino_embedding_source){vectors, .embed = look_up}, &table, arena, &err));
    return table.scores;
}

TEST(an_expanded_query_points_along_the_mean_of_itself_and_its_nearest_other_videos)
{
    const float *scores = expanded_scores(2, (float[3][2]){{1, 0}, {0, 1}, {0, 1}});
    assert_near(scores[0], 1 / sqrt(5), 1e-7);
    assert_near(scores[1], 2 / sqrt(5), 1e-7);
    scores = expanded_scores(1, (float[3][2]){{1, 0}, {0, -1}, {0.6F, 0.8F}});
    assert_near(scores[0], 2 / sqrt(5), 1e-6);
    assert_near(scores[1], -1 / sqrt(5), 1e-6);
    assert_near(scores[2], 2 / sqrt(5), 1e-6);
}

RUN_TESTS(CASE(packed_products_equal_the_plain_chamfer), CASE(the_nearest_come_highest_and_earliest_first),
          CASE(an_expanded_query_points_along_the_mean_of_itself_and_its_nearest_other_videos))
