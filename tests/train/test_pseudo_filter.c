/* The filter of self-training, on predictions that are written out here. */
#include "support/support.h"

#include "train/pseudo_labels.h"

#include <math.h>

static const kino_task plain_task;

static kino_labels segments(const kino_segment *items, size_t count)
{
    return (kino_labels){.segments = {kino_copy(arena, items, count, sizeof *items), count, count}};
}
#define SEGMENTS(...) segments((kino_segment[]){__VA_ARGS__}, KINO_COUNT(((kino_segment[]){__VA_ARGS__})))
#define ACTION(start, end, score, class) ((kino_segment){start, end, score, .label = (class)})

static kino_labels curve(const double *values, int steps)
{
    return (kino_labels){.curve = {kino_copy(arena, values, steps, sizeof *values), steps, 1}};
}

static void add_video(kino_setup *setup, kino_role role, int steps, kino_labels labels)
{
    const kino_video video = {.labels = labels, .timeline = {steps, steps, .frames_per_step = 1, .fps = 1}};
    KINO_PUSH(arena, &setup->dataset.examples[role],
              (kino_example){kino_copy(arena, &video, 1, sizeof video), .steps = steps});
}

/* Classes 0 and 1 come together, and class 2 alone. The unlabelled videos are alike, so one of each is expected. */
static kino_setup two_recipes(void)
{
    kino_setup setup = {.task = &plain_task, .context = {.classifies = true, .classes = 3}};
    add_video(&setup, KINO_LABELLED, 100, SEGMENTS(ACTION(0, 10, 0, 0), ACTION(20, 30, 0, 1)));
    add_video(&setup, KINO_LABELLED, 100, SEGMENTS(ACTION(0, 10, 0, 2)));
    add_video(&setup, KINO_UNLABELLED, 100, SEGMENTS(ACTION(10, 20, 0, 0), ACTION(40, 50, 0, 1)));
    add_video(&setup, KINO_UNLABELLED, 100, SEGMENTS(ACTION(60, 70, 0, 2)));
    return setup;
}

/* The first video's class 2 is wrong, but scores above the second's, which is right. */
static const kino_labels *filtered(const kino_setup *setup)
{
    const kino_labels found[] = {
        SEGMENTS(ACTION(10, 20, 0.9, 0), ACTION(12, 24, 0.3, 0), ACTION(40, 50, 0.8, 1), ACTION(80, 90, 0.4, 2)),
        SEGMENTS(ACTION(60, 70, 0.3, 2), ACTION(0, 10, 0.35, 1)),
    };
    return kino_filter_predictions(setup, found, arena);
}

TEST(each_class_keeps_as_many_as_the_labelled_videos_suggest)
{
    kino_setup setup = two_recipes();
    const kino_labels *kept = filtered(&setup);
    assert_int_equal(kept[0].segments.count, 3);
    assert_int_equal(kept[1].segments.count, 0);
    const kino_segment best = kept[0].segments.items[0];
    assert_near(best.start, 10.5, 1e-12); /* its neighbour has a quarter of the vote */
    assert_near(best.end, 21, 1e-12);
    assert_near(best.score, 0.9 / 0.7, 1e-12);
    const kino_pseudo_summary summary = kino_measure_pseudo_labels(&setup, kept);
    assert_near(summary.count, 3, 0);
    assert_near(summary.precision, 2.0 / 3, 1e-12);
    assert_int_equal(kino_pseudo_labelled_examples(&setup, kept, arena).count, 1);

    setup.pseudo.context = 2;
    kept = filtered(&setup);
    assert_int_equal(kept[1].segments.count, 1);
    assert_near(kino_measure_pseudo_labels(&setup, kept).precision, 1, 0);
}

TEST(a_share_or_a_threshold_pays_no_heed_to_classes)
{
    kino_setup setup = two_recipes();
    setup.pseudo = (kino_pseudo_config){.filter = KINO_KEEP_BY_SHARE, .share = 4.0 / 3};
    assert_int_equal(filtered(&setup)[1].segments.items[0].label, 1);
    setup.pseudo = (kino_pseudo_config){.filter = KINO_KEEP_BY_THRESHOLD, .threshold = 0.5};
    const kino_pseudo_summary summary = kino_measure_pseudo_labels(&setup, filtered(&setup));
    assert_near(summary.precision, 1, 0);
    assert_near(summary.recall, 2.0 / 3, 1e-12);
}

TEST(scores_below_zero_are_logits)
{
    kino_setup setup = two_recipes();
    const kino_labels found[] = {SEGMENTS(ACTION(10, 20, 0, 0), ACTION(12, 24, -log(5), 0)),
                                 SEGMENTS(ACTION(60, 70, -log(3), 2))};
    const kino_labels *kept = kino_filter_predictions(&setup, found, arena);
    assert_near(kept[0].segments.items[0].start, 10.5, 1e-12); /* 1/2 against 1/6 */
    assert_near(kept[1].segments.items[0].score, 2.0 / 3, 1e-12);
}

TEST(the_surer_query_keeps_its_best_window)
{
    kino_setup setup = two_recipes();
    setup.context.classifies = false;
    for (kino_role role = KINO_LABELLED; role <= KINO_UNLABELLED; role++)
        for (kino_example *example = setup.dataset.examples[role].items, *end = example + 2; example < end; example++)
            example->query = kino_copy(arena, &(kino_query){.labels = example->video->labels}, 1, sizeof(kino_query));
    const kino_labels found[] = {SEGMENTS(ACTION(10, 20, 0.3, 0), ACTION(70, 80, 0.2, 0)),
                                 SEGMENTS(ACTION(60, 68, 0.1, 0), ACTION(60, 70, 0.4, 0))};
    const kino_labels *kept = kino_filter_predictions(&setup, found, arena);
    assert_int_equal(kept[0].segments.count, 0);
    assert_int_equal(kept[1].segments.count, 1);
    assert_near(kept[1].segments.items[0].end, 70, 0);
}

TEST(the_surer_curve_is_kept_with_the_labelled_values)
{
    kino_setup setup = {.task = &plain_task};
    add_video(&setup, KINO_LABELLED, 4, curve((double[]){0, 0, 5, 0}, 4));
    add_video(&setup, KINO_UNLABELLED, 4, curve((double[]){1, 0, 0, 0}, 4));
    add_video(&setup, KINO_UNLABELLED, 4, curve((double[]){0, 1, 1, 0}, 4));
    const kino_labels found[] = {curve((double[]){0.5, 0.4, 0.4, 0.4}, 4), curve((double[]){-3, 2, 1, -1}, 4)};
    const kino_labels *kept = kino_filter_predictions(&setup, found, arena);
    assert_null(kept[0].curve.values);
    assert_memory_equal(kept[1].curve.values, ((double[]){0, 5, 0, 0}), 4 * sizeof(double));
    const kino_pseudo_summary summary = kino_measure_pseudo_labels(&setup, kept);
    assert_near(summary.precision, 1, 0);
    assert_near(summary.recall, 1.0 / 3, 1e-12);
}

RUN_TESTS(CASE(each_class_keeps_as_many_as_the_labelled_videos_suggest),
          CASE(a_share_or_a_threshold_pays_no_heed_to_classes), CASE(scores_below_zero_are_logits),
          CASE(the_surer_query_keeps_its_best_window), CASE(the_surer_curve_is_kept_with_the_labelled_values))
