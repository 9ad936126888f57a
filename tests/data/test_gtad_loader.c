/* The windows, labels and times of G-TAD's own loader, against its rules written in frames. */
#include "data/action_sets.h"

#include "data/formats/npy.h"

#include <math.h>

enum { T = 20, D = 8, CELLS = D * (2 * T - D + 1) / 2 };

static void put_video(const char *name, size_t steps)
{
    kino_random random = kino_random_stream(0, name, 0);
    float *values = KINO_NEW(arena, float, steps);
    for (size_t t = 0; t < steps; t++)
        values[t] = (float)kino_random_normal(&random);
    assert_ok(kino_make_folder(scratch_path("f"), &err));
    assert_ok(kino_npy_write(scratch_path(kino_format(arena, "f/%s.npy", name)),
                             &(kino_array){2, {steps, 1}, values, NULL}, &err));
}

static const kino_setup *open_set(const char *files, bool gtad)
{
    const char *options =
        kino_format(arena, "features=f width=1 model.network=gtad model.durations=%d gtad_loader=%s %s", D,
                    gtad ? "true" : "false", files);
    const kino_setup *set = open_set_at(scratch_path(""), options, T, true);
    assert_ok(set);
    return set;
}

/* The last is ambiguous. */
static const double actions[][2] = {{12, 44}, {93, 104}, {161, 190}};

static const kino_setup *open_thumos(bool gtad)
{
    put_video("a", 40);
    put_video("near", 34);
    put_video("off", 35);
    scratch_file("train.csv", "video,type,start,end,startFrame,endFrame\n"
                              "a,A,1.2,4.4,12,44\na,A,9.3,10.4,93,104\na,Ambiguous,16.1,19,161,190\n");
    scratch_file("test.csv", "video,type,start,end,startFrame,endFrame\nnear,A,1,2,10,20\noff,A,1,2,10,20\n");
    return open_set("layout=thumos train=train.csv test=test.csv", gtad);
}

static const char *starts_of(const kino_setup *set, kino_role role)
{
    const char *text = "";
    for (size_t i = 0; i < set->dataset.examples[role].count; i++)
        text = kino_format(arena, "%s%d ", text, set->dataset.examples[role].items[i].first);
    return text;
}

TEST(ambiguous_rows_train_and_a_short_rest_gets_no_window)
{
    assert_string_equal(starts_of(open_thumos(false), KINO_LABELLED), "0 10 ");
    assert_string_equal(starts_of(open_thumos(true), KINO_LABELLED), "0 10 20 ");
    assert_string_equal(starts_of(open_thumos(false), KINO_TEST), "0 10 14 0 10 15 ");
    assert_string_equal(starts_of(open_thumos(true), KINO_TEST), "0 10 0 10 15 ");
}

static double overlap(double low, double high, double from, double to)
{
    return fmax(fmin(high, to) - fmax(low, from), 0);
}

static void expect_labels(const kino_setup *set, const kino_item *item)
{
    float boundaries[2][T] = {0}, iou[CELLS] = {0};
    label_item(set, item, boundaries[0], boundaries[1], iou);
    const double first = 5 * item->first - 2.5, origin = trunc(first);
    double expected_boundaries[2][T] = {0}, expected_iou[CELLS] = {0};
    for (size_t a = 0; a < KINO_COUNT(actions); a++) {
        if (overlap(first, first + 5 * T, actions[a][0], actions[a][1]) == 0)
            continue;
        for (int i = 0; i < 2 * T; i++) {
            const double frame = 5 * (item->first + i % T), at = actions[a][i / T];
            double *label = &expected_boundaries[i / T][i % T];
            *label = fmax(*label, overlap(frame - 2.5, frame + 2.5, at - 7.5, at + 7.5) / 5);
        }
        const double from = fmax(actions[a][0] - origin, 0), to = fmin(actions[a][1] - origin, 5 * T);
        for (int d = 0, cell = 0; d < D; d++)
            for (int s = 0; s + d < T; s++, cell++) {
                const double shared = overlap(5 * s, 5 * (s + d + 1), from, to);
                expected_iou[cell] = fmax(expected_iou[cell], shared / (5 * (d + 1) + to - from - shared));
            }
    }
    for (int i = 0; i < 2 * T; i++)
        assert_near(boundaries[i / T][i % T], expected_boundaries[i / T][i % T], 1e-6);
    for (int cell = 0; cell < CELLS; cell++)
        assert_near(iou[cell], expected_iou[cell], 1e-6);
}

TEST(labels_are_centred_on_frames_and_the_map_starts_at_a_whole_one)
{
    const kino_setup *set = open_thumos(true);
    const kino_item_list windows = items_of(set, "a");
    for (size_t i = 0; i < windows.count; i++)
        expect_labels(set, &windows.items[i]);
}

TEST(activitynet_times_span_the_whole_duration)
{
    put_video("v_a", T);
    put_video("v_b", T);
    const char *video = "{\"v_%s\": {\"duration_second\": 10, \"duration_frame\": 100, \"feature_frame\": 96, "
                        "\"annotations\": [{\"segment\": [1, 2], \"label\": \"A\"}]}}";
    scratch_file("train.json", kino_format(arena, video, "a"));
    scratch_file("test.json", kino_format(arena, video, "b"));
    for (int gtad = 0; gtad < 2; gtad++) {
        const kino_setup *set = open_set("layout=activitynet train=train.json test=test.json", gtad);
        assert_near(seconds_at(set, items_of(set, "v_b").items, T), gtad ? 10 : 9.6, 1e-12);
    }
}

RUN_TESTS(CASE(ambiguous_rows_train_and_a_short_rest_gets_no_window),
          CASE(labels_are_centred_on_frames_and_the_map_starts_at_a_whole_one),
          CASE(activitynet_times_span_the_whole_duration))
