/* VRAG's mining of hard negatives. */
#include "models/vrag/triplets.h"
#include "support/support.h"

#include <math.h>

enum { VIDEOS = 8, MOST = 3 };

/* On a circle: 0 and 1 are copies, as are 2 and 3; the rest are distractors. */
static kino_mining circle(uint64_t seed)
{
    static const double angles[VIDEOS] = {0, 0.5, 0.1, 0.12, -0.2, -0.3, -0.4, -0.45};
    static const int families[VIDEOS] = {0, 0, 2, 2, 4, 5, 6, 7};
    static float vectors[VIDEOS][2];
    for (int i = 0; i < VIDEOS; i++) {
        vectors[i][0] = (float)cos(angles[i]);
        vectors[i][1] = (float)sin(angles[i]);
    }
    return (kino_mining){VIDEOS, 2, vectors[0], families, .nearest = 2, .most = MOST, .seed = seed};
}

/* Fills negatives [count, MOST], padded with -1, for pairs [count, 2]. */
static void mine(const kino_mining *mining, const int *pairs, size_t count, int *negatives)
{
    kino_triplet_pool pool = {0};
    for (size_t i = 0; i < count; i++)
        KINO_PUSH(arena, &pool, (kino_pool_entry){.videos = {pairs[2 * i], pairs[2 * i + 1]}});
    float *table = KINO_NEW(arena, float, count *MOST);
    assert_ok(kino_mine_negatives(mining, &pool, table, &err));
    for (size_t i = 0; i < count * MOST; i++)
        negatives[i] = (int)table[i] - 1;
}

TEST(an_anchor_without_nearer_distractors_takes_its_nearest_unrelated_videos)
{
    const kino_mining mining = circle(0);
    int got[3][MOST];
    mine(&mining, (const int[]){1, 0, 2, 3, 5, 5}, 3, got[0]);
    assert_memory_equal(got[0], ((int[]){3, 2, -1}), sizeof got[0]);
    assert_memory_equal(got[1], ((int[]){0, 4, -1}), sizeof got[1]);
    assert_true(got[2][0] + got[2][1] == 4 + 6 && got[2][2] == -1);
}

TEST(nearer_distractors_are_sampled_evenly)
{
    int times[VIDEOS] = {0};
    for (uint64_t seed = 0; seed < 400; seed++) {
        const kino_mining mining = circle(seed);
        int got[MOST];
        mine(&mining, (const int[]){0, 1}, 1, got);
        for (int i = 0; i < MOST; i++)
            times[got[i]]++;
    }
    for (int video = 0; video < VIDEOS; video++)
        assert_near(times[video], video < 4 ? 0 : 300, video < 4 ? 0 : 35);
}

TEST(standardizing_centres_a_vector_and_scales_it_to_length_one)
{
    float vector[] = {1, 1, 3, 3};
    kino_standardize(vector, 4);
    assert_memory_equal(vector, ((float[]){-0.5F, -0.5F, 0.5F, 0.5F}), sizeof vector);
}

RUN_TESTS(CASE(an_anchor_without_nearer_distractors_takes_its_nearest_unrelated_videos),
          CASE(nearer_distractors_are_sampled_evenly), CASE(standardizing_centres_a_vector_and_scales_it_to_length_one))
