/* The public annotation files, where they are at hand. */
#include "data/action_sets.h"

#include "data/formats/h5.h"
#include "data/formats/json.h"
#include "data/formats/table.h"

static const kino_setup *thumos(const char *options)
{
    const char *base = "layout=thumos features=tem_scores.h5 width=3 class_scores=uNet_test.npy";
    const kino_setup *set =
        open_set_at(shared_path("data/proposals/thumos14"), kino_format(arena, "%s %s", base, options), 128, true);
    assert_ok(set);
    return set;
}

TEST(thumos_from_each_of_its_files)
{
    const kino_setup *tables =
        thumos("train=val_Annotation.csv test=test_Annotation.csv video_info=thumos14_test_groundtruth.csv");
    expect_roles(tables, 200, 0, 0, 213);
    assert_int_equal(tables->dataset.examples[KINO_LABELLED].count, 2234);
    expect_roles(thumos("train=thumos14.json test=thumos14.json"), 200, 0, 0, 212);
    const kino_setup *json = thumos("train=thumos_gt.json test=thumos_gt.json video_info=thumos14.json");
    expect_roles(json, 200, 0, 0, 210);
    for (size_t i = 0; i < annotations_of(json)->videos.count; i++) {
        const kino_video *video = &annotations_of(json)->videos.items[i];
        if (video->role == KINO_TEST)
            assert_string_equal(best_class_of(json, video->id), best_class_of(tables, video->id));
    }
}

/* ActivityNet's features are not at hand, so every video gets one value. */
static const char *stand_in_features(const char *root)
{
    kino_table table;
    assert_ok(kino_table_read(kino_join_path(arena, root, "video_info_new.csv.gz"),
                              (kino_column[]){{"video", false}, {0}}, KINO_HEADER_REQUIRED, arena, &table, &err));
    kino_named_array *videos = KINO_NEW(arena, kino_named_array, table.rows);
    float *values = KINO_NEW(arena, float, table.rows);
    for (size_t row = 0; row < table.rows; row++) {
        values[row] = 1 + (float)row / (float)table.rows;
        videos[row] = (kino_named_array){kino_table_text(&table, row, 0), {2, {1, 1}, &values[row], NULL}};
    }
    assert_ok(kino_h5_write(scratch_path("f.h5"), videos, table.rows, &err));
    return scratch_path("f.h5");
}

static void expect_positives(const float *labels, const cJSON *steps)
{
    const cJSON *next = steps->child;
    for (int t = 0; t < 100; t++) {
        const bool positive = next && next->valueint == t;
        assert_int_equal(labels[t] > 0.5F, positive);
        next = positive ? next->next : next;
    }
}

static void expect_labels(const kino_setup *set, const kino_item *item, const cJSON *expected)
{
    float start[100] = {0}, end[100] = {0}, iou[5050] = {0};
    label_item(set, item, start, end, iou);
    double sum = 0;
    int above_9 = 0, above_7 = 0;
    for (size_t i = 0; i < KINO_COUNT(iou); i++) {
        sum += iou[i];
        above_9 += iou[i] > 0.9F;
        above_7 += iou[i] > 0.7F;
    }
    assert_near(sum, kino_json_find(expected, "iou_sum")->valuedouble, 1e-5);
    assert_int_equal(above_9, kino_json_find(expected, "iou_above_0_9")->valueint);
    assert_int_equal(above_7, kino_json_find(expected, "iou_above_0_7")->valueint);
    expect_positives(start, kino_json_find(expected, "start_positive"));
    expect_positives(end, kino_json_find(expected, "end_positive"));
}

TEST(activitynet_has_the_labels_of_the_authors_loader)
{
    const char *root = shared_path("data/proposals/activitynet");
    const char *options = kino_format(arena,
                                      "layout=activitynet features=%s width=1 train=anet_anno_action.json "
                                      "test=anet_anno_action.json video_info=video_info_new.csv "
                                      "class_scores=spot_best_score.json",
                                      stand_in_features(root));
    const kino_setup *set = open_set_at(root, options, 100, true);
    assert_ok(set);
    expect_roles(set, 9649, 0, 0, 4728);
    kino_json expected;
    assert_ok(kino_json_read(shared_path("data/proposals/expected.json"), arena, &expected, &err));
    const cJSON *videos = kino_json_find(expected.root, "labels_from_the_sstap_loader"), *video;
    assert_int_equal(cJSON_GetArraySize(videos), 5);
    cJSON_ArrayForEach(video, videos)
        expect_labels(set, items_of(set, video->string).items, video);
}

RUN_TESTS(CASE(thumos_from_each_of_its_files), CASE(activitynet_has_the_labels_of_the_authors_loader))
