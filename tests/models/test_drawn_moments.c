/* The targets of a model that predicts a set of moments. */
#include "models/grounding/set_prediction.h"
#include "support/queries.h"

#include <math.h>

enum { DRAWS = 200 };
static const query_video timeline = {.clips = 6, .clip_seconds = 2, .duration = 11};

static kino_set_target draw(query_truth truth, int most, int visit)
{
    kino_random random = kino_random_stream(0, "labels", visit);
    const kino_item item = labelled_item(truth, timeline);
    return kino_draw_set_target(&item, most, &random, arena);
}

/* A bit for each clip that ever stands at this place of the pairs. */
static unsigned clips_drawn(query_truth truth, int place)
{
    unsigned seen = 0;
    for (int visit = 0; visit < DRAWS; visit++)
        seen |= 1U << draw(truth, 5, visit).pairs[place];
    return seen;
}

TEST(too_many_windows_are_drawn_from_without_repeats)
{
    const query_truth truth = {(kino_segment[]){WINDOW(0, 3), WINDOW(3, 6), WINDOW(6, 9)}, .window_count = 3};
    assert_int_equal(draw(truth, 5, 0).window_count, 3);
    unsigned seen = 0;
    for (int visit = 0; visit < DRAWS; visit++) {
        const kino_set_target drawn = draw(truth, 2, visit);
        assert_int_equal(drawn.window_count, 2);
        assert_true(drawn.windows[0] != drawn.windows[2]);
        assert_near(drawn.windows[1] - drawn.windows[0], 0.25, 0);
        seen |= 1U << (int)(4 * drawn.windows[2]);
    }
    assert_int_equal(seen, 0b111);
}

TEST(marks_give_a_hard_pair_and_an_easy_one)
{
    query_truth truth = {(kino_segment[]){WINDOW(2, 10)}, (float[]){NAN, 1, 3, 1, 3, NAN, 9}, 1, .graded = 7};
    const unsigned expected[] = {0b010000, 0b000010, 0b011110, 0b100001};
    for (int place = 0; place < 4; place++)
        assert_int_equal(clips_drawn(truth, place), expected[place]);
    truth.grades = (float[]){2, 1, 3, 2, 2, 2, 9};
    assert_memory_equal(draw(truth, 5, 0).pairs, ((int[]){2, 1, 2, 1}), 4 * sizeof(int));
}

TEST(without_marks_two_clips_inside_meet_two_outside)
{
    query_truth truth = {(kino_segment[]){WINDOW(3, 9), WINDOW(10, 12)}, .window_count = 2};
    for (int place = 0; place < 4; place++)
        assert_int_equal(clips_drawn(truth, place), place % 2 ? 0b110001 : 0b001110);
    for (int visit = 0; visit < DRAWS; visit++) {
        const int *pairs = draw(truth, 5, visit).pairs;
        assert_true(pairs[0] != pairs[2] && pairs[1] != pairs[3]);
    }
    truth.windows = (kino_segment[]){WINDOW(40, 50), WINDOW(0, 1)};
    assert_int_equal(clips_drawn(truth, 2), 0b100000);
    truth.windows = (kino_segment[]){WINDOW(0, 12), WINDOW(0, 1)};
    assert_null(draw(truth, 5, 0).pairs);
}

RUN_TESTS(CASE(too_many_windows_are_drawn_from_without_repeats), CASE(marks_give_a_hard_pair_and_an_easy_one),
          CASE(without_marks_two_clips_inside_meet_two_outside))
