/* The team of threads that shrinks while it waits for cores. */
#include "support/support.h"

#include "base/crowding.h"

static int after(kino_crowding *state, double waited, double now)
{
    kino_review_crowding(state, 6, waited, now);
    return kino_uncrowded_threads(state, 6);
}

TEST(a_team_halves_while_it_waits_and_grows_back)
{
    kino_crowding team = {0};
    assert_int_equal(after(&team, 0.1, 100), 6);
    assert_int_equal(after(&team, 0.5, 100.1), 3);
    assert_int_equal(after(&team, 0.5, 100.2), 2);
    assert_int_equal(after(&team, 0.5, 100.3), 1);
    assert_int_equal(after(&team, 0.0, 100.4), 1);
    assert_int_equal(after(&team, 0.5, 110.0), 1);
    assert_int_equal(after(&team, 0.0, 110.1), 2);
    assert_int_equal(after(&team, 0.0, 110.2), 3);
    assert_int_equal(after(&team, 0.0, 110.3), 6);
}

TEST(tries_that_fail_grow_rare)
{
    kino_crowding team = {0};
    int threads = 6, crowded = 0;
    for (int review = 0; review < 1000; review++) {
        crowded += threads > 3;
        threads = after(&team, threads > 3 ? 0.5 : 0, 100 + 0.1 * review);
        assert_true(threads >= 3);
    }
    assert_in_range(crowded, 25, 40);
}

/* A map this large takes Winograd's kernels too. */
TEST(fewer_threads_than_the_work_is_cut_for_change_no_bit)
{
    assert_int_equal(run("demo-data %s thumos14", scratch_path("data")).status, 0);
    for (int limit = 1; limit <= 3; limit++)
        assert_int_equal(run("OMP_THREAD_LIMIT=%d kino train configs/proposals/demo.yaml data.root=%s threads=3 "
                             "model.hidden_2d=16 train.batch=16 train.max_steps=2 -o %s%d",
                             limit, scratch_path("data/thumos14"), scratch_path("run"), limit)
                             .status,
                         0);
    for (int limit = 1; limit < 3; limit++)
        assert_int_equal(
            run("cd %s && cmp run3/model.safetensors run%d/model.safetensors", scratch_path(""), limit).status, 0);
}

RUN_TESTS(CASE(a_team_halves_while_it_waits_and_grows_back), CASE(tries_that_fail_grow_rare),
          CASE(fewer_threads_than_the_work_is_cut_for_change_no_bit))
