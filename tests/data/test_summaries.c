#include "data/formats/h5.h"
#include "data/summaries.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

enum { STEPS = 4 };
static float values[2 * STEPS] = {1, 2, 3, 4, 5, 6, 7, 8}, gtscore[STEPS] = {0.25F, 0.75F, 0.5F, 0.25F};

/* video_1 to video_<count>, of which the last may have other scores. */
static void write_set(const char *name, int count, kino_array last_scores)
{
    KINO_LIST(kino_named_array) arrays = {0};
    for (int v = 1; v <= count; v++) {
        const kino_array scores =
            v == count && last_scores.floats ? last_scores : (kino_array){1, {STEPS}, gtscore, NULL};
        KINO_PUSH(arena, &arrays,
                  (kino_named_array){kino_format(arena, "video_%d/features", v), {2, {STEPS, 2}, values, NULL}});
        KINO_PUSH(arena, &arrays, (kino_named_array){kino_format(arena, "video_%d/gtscore", v), scores});
    }
    assert_ok(kino_h5_write(scratch_path(name), arrays.items, arrays.count, &err));
}

/* Ten videos of SumMe's, and three of OVP's for the other settings. */
static kino_summaries_config usual_config(void)
{
    kino_summaries_config config = {0};
    kino_options_preset(kino_data_options, false, &config.common, arena);
    kino_options_preset(kino_summaries_options, false, &config, arena);
    write_set("eccv16_summe.h5", 10, (kino_array){0});
    write_set("eccv16_ovp.h5", 3, (kino_array){0});
    config.common.root = scratch_path("");
    config.dataset = "eccv16_summe.h5";
    config.width = 2;
    KINO_PUSH(arena, &config.others, "eccv16_ovp.h5");
    return config;
}

static kino_summaries set;

static bool opens(const kino_summaries_config *config)
{
    return kino_summaries_list(config, true, arena, &set, &err) && kino_summaries_load(&set, true, arena, &err);
}

/* Their names, each followed by a space. */
static const char *with_role(kino_role role)
{
    const char *names = "";
    for (size_t v = 0; v < set.videos.count; v++)
        if (set.videos.items[v].role == role)
            names = kino_format(arena, "%s%s ", names, set.videos.items[v].name);
    return names;
}

TEST(drawn_folds_test_every_video_once)
{
    kino_summaries_config config = usual_config();
    int tested[10] = {0};
    for (config.fold = 0; config.fold < 5; config.fold++) {
        config.common.split_seed = config.fold; /* which must not move a video into another fold */
        assert_ok(opens(&config));
        assert_int_equal(set.folds, 5);
        assert_int_equal(set.roster.count[KINO_LABELLED], 8);
        for (int v = 0; v < 10; v++)
            tested[v] += set.videos.items[v].role == KINO_TEST;
    }
    assert_memory_equal(tested, ((int[]){1, 1, 1, 1, 1, 1, 1, 1, 1, 1}), sizeof tested);
    assert_fails(opens(&config), "data.fold: there is no fold 5, only 0 to 4");
}

TEST(targets_are_scaled_from_0_to_1)
{
    kino_summaries_config config = usual_config();
    write_set("eccv16_ovp.h5", 2, (kino_array){1, {STEPS}, (float[]){3, 3, 3, 3}, NULL});
    config.setting = KINO_TRANSFER;
    assert_ok(opens(&config));
    assert_memory_equal(set.videos.items[10].target, ((float[]){0, 1, 0.5F, 0}), sizeof gtscore);
    assert_memory_equal(set.videos.items[11].target, ((float[]){0, 0, 0, 0}), sizeof gtscore);
    assert_null(set.videos.items[0].target);
}

TEST(the_settings_decide_who_trains)
{
    kino_summaries_config config = usual_config();
    config.setting = KINO_TRANSFER;
    assert_ok(opens(&config));
    assert_int_equal(set.folds, 1);
    assert_int_equal(set.roster.count[KINO_TEST], 10);
    assert_string_equal(with_role(KINO_LABELLED), "eccv16_ovp/video_1 eccv16_ovp/video_2 eccv16_ovp/video_3 ");

    config.setting = KINO_AUGMENTED;
    config.common.held_out = 0.5;
    config.common.labelled_fraction = 0.5;
    assert_ok(opens(&config));
    assert_memory_equal(set.roster.count, ((size_t[]){2 + 2, 2 + 1, 4, 2}), sizeof set.roster.count);
    const char *held_out = with_role(KINO_HELD_OUT);
    assert_null(strchr(held_out, '/'));
    assert_ok(kino_summaries_list(&config, false, arena, &set, &err));
    assert_string_equal(with_role(KINO_HELD_OUT), held_out);

    config.others.items[0] = config.dataset;
    assert_fails(opens(&config), "data.others: eccv16_summe.h5 is data.dataset");
}

static bool opens_split(kino_summaries_config config, const char *name, const char *text)
{
    config.splits = scratch_file(name, text);
    return opens(&config);
}

TEST(every_split_format_names_the_same_fold)
{
    kino_summaries_config config = usual_config();
    const char *files[][2] = {
        {"a.json", "[{\"train_keys\": [\"video_1\", \"eccv16_summe/video_2\"], \"test_keys\": [\"video_3\"]}]"},
        {"a.yml", "- test_keys: [../x/eccv16_summe.h5/video_3]\n  train_keys: [video_1, video_2]\n"},
        {"a.txt", "SumMe/split0/video_1,video_2/video_3\r\n"},
    };
    for (size_t i = 0; i < KINO_COUNT(files); i++) {
        assert_ok(opens_split(config, files[i][0], files[i][1]));
        assert_string_equal(with_role(KINO_LABELLED), "video_1 video_2 ");
        assert_string_equal(with_role(KINO_TEST), "video_3 ");
    }
    const char *with_ovp = "- {test_keys: [video_3], train_keys: [video_1, eccv16_ovp.h5/video_3]}";
    assert_fails(opens_split(config, "b.yml", with_ovp), "fold 0: eccv16_ovp.h5/video_3 is not of data.dataset, and");
    config.setting = KINO_AUGMENTED;
    assert_ok(opens_split(config, "b.yml", with_ovp));
    assert_string_equal(with_role(KINO_LABELLED), "video_1 eccv16_ovp/video_3 ");
}

TEST(a_fault_of_any_fold_shows_in_the_first)
{
    kino_summaries_config config = usual_config();
    const char *missing = "SumMe/0/video_1/video_2\nSumMe/1/video_11/video_3\n";
    assert_fails(opens_split(config, "a.txt", missing), "the video video_11 is missing");
    assert_fails(opens_split(config, "a.txt", "SumMe/0/video_1/video_2\nSumMe/1/video_3/video_3\n"),
                 "a.txt: fold 1: video_3 is in both the training and the test data");
    KINO_PUSH(arena, &config.common.skip, "video_11");
    assert_ok(opens_split(config, "a.txt", missing));

    config.common.skip.count = 0;
    write_set(config.dataset, 10, (kino_array){1, {STEPS - 1}, gtscore, NULL});
    assert_fails(opens(&config), "video_10/gtscore: 3 scores, but the features have 4 steps");
    write_set(config.dataset, 10, (kino_array){1, {STEPS}, (float[]){0, NAN, 0, 0}, NULL});
    assert_fails(opens(&config), "video_10/gtscore: score 1 is not finite");
    config.width = 3;
    assert_fails(opens(&config), "data.width is 3");
}

static bool opens_manifest(const char *name, const char *text)
{
    kino_summaries_config config = usual_config();
    KINO_PUSH(arena, &config.features, config.dataset);
    config.dataset = scratch_file(name, text);
    config.folds = 2;
    return opens(&config);
}

TEST(a_manifest_gives_each_step_its_share_of_votes)
{
    const char *files[][2] = {
        {"m.csv",
         "video,keep,split\nvideo_1,0 0.75,train\nvideo_1,0 0.5 1 1.5,train\nvideo_2,1 2,test\nvideo_3,,unlabelled\n"},
        {"m.csv", "video,annotator,start,end,split\nvideo_1,b,0,0.5,train\nvideo_1,a,0,0.75,train\nvideo_2,b,1,2,test\n"
                  "video_1,b,1,1.5,train\nvideo_3,,,,unlabelled\n"},
        {"m.jsonl", "{\"video\": \"video_1\", \"keep\": [[0, 0.75]], \"split\": \"train\"}\n"
                    "{\"video\": \"video_1\", \"keep\": [[0, 0.5], [1, 1.5]], \"split\": \"train\"}\n"
                    "{\"video\": \"video_2\", \"keep\": [[1, 2]], \"split\": \"test\"}\n"
                    "{\"video\": \"video_3\", \"split\": \"unlabelled\"}\n"},
    };
    for (size_t i = 0; i < KINO_COUNT(files); i++) {
        assert_ok(opens_manifest(files[i][0], files[i][1]));
        assert_int_equal(set.folds, 1);
        assert_memory_equal(set.videos.items[0].target, ((float[]){1, 0.25F, 0.5F, 0}), sizeof gtscore);
        assert_string_equal(with_role(KINO_TEST), "video_2 ");
        assert_string_equal(with_role(KINO_UNLABELLED), "video_3 ");
    }
    assert_ok(opens_manifest("m.csv", "video,keep\nvideo_1,0 1\nvideo_2,1 2\nvideo_3,\n"));
    assert_int_equal(set.folds, 2);
    assert_memory_equal(set.roster.count, ((size_t[]){1, 1, 0, 1}), sizeof set.roster.count);
}

TEST(a_manifests_faults_are_named)
{
    const char *faults[][2] = {
        {"video_2,1,test", "line 3: keep has 1 numbers"},
        {"video_2,1 0.5,test", "line 3: keep has a part from 1 to 0.5"},
        {"video_2,0 1 0.5 2,test", "line 3: keep has a part from 0.5 to 2"},
        {"video_2,,test", "line 3: video_2 keeps nothing"},
        {"video_1,0 1,test", "line 3: video_1 is in both the training and the test data"},
        {"video_2,0 30,test", "video_2 keeps second 30, but its 4 steps last 2 seconds at data.rate=2"},
        {"video_77,0 1,test", "the video video_77 is missing"},
    };
    for (size_t i = 0; i < KINO_COUNT(faults); i++)
        assert_fails(
            opens_manifest("m.csv", kino_format(arena, "video,keep,split\nvideo_1,0 1,train\n%s\n", faults[i][0])),
            faults[i][1]);
    assert_fails(opens_manifest("m.csv", "video,start,end\nvideo_1,0,1\nvideo_1,0.5,2\n"),
                 "line 3: the video has a part from 0.5 to 2");
    assert_fails(opens_manifest("m.csv", "video,start\nvideo_1,0\n"), "needs the columns 'start' and 'end', or 'keep'");
}

TEST(the_public_split_files_have_the_published_sizes)
{
    const char *folder = kino_absolute_path(arena, shared_path("data/summarization/splits"));
    const struct {
        const char *file, *target, *other;
        unsigned setting;
        size_t train, test;
    } splits[] = {
        {"summe_splits.json", "summe", "tvsum", KINO_CANONICAL, 20, 5},
        {"SumMe_splits.txt", "summe", "tvsum", KINO_CANONICAL, 20, 5},
        {"tvsum_random_non_overlap_splits.json", "tvsum", "summe", KINO_CANONICAL, 40, 10},
        {"summe_aug_splits.json", "summe", "tvsum", KINO_AUGMENTED, 159, 5},
        {"tvsum_aug_splits.json", "tvsum", "summe", KINO_AUGMENTED, 154, 10},
        {"summe_trans.yml", "summe", "tvsum", KINO_TRANSFER, 139, 25},
        {"tvsum_trans.yml", "tvsum", "summe", KINO_TRANSFER, 114, 50},
    };
    for (size_t i = 0; i < KINO_COUNT(splits); i++) {
        kino_summaries_config config = usual_config();
        const char *names[] = {splits[i].target, splits[i].other, "ovp", "youtube"};
        for (size_t n = 0; n < KINO_COUNT(names); n++)
            names[n] = kino_format(arena, "eccv16_dataset_%s_google_pool5.h5", names[n]);
        write_set(config.dataset = names[0], 1, (kino_array){0});
        config.others = (kino_strings){names + 1, 3, 3};
        config.setting = splits[i].setting;
        config.splits = kino_join_path(arena, folder, splits[i].file);
        assert_ok(kino_summaries_list(&config, true, arena, &set, &err));
        assert_int_equal(set.folds, 5);
        assert_memory_equal(set.roster.count, ((size_t[]){splits[i].train, 0, 0, splits[i].test}),
                            sizeof set.roster.count);
    }
}

RUN_TESTS(CASE(drawn_folds_test_every_video_once), CASE(targets_are_scaled_from_0_to_1),
          CASE(the_settings_decide_who_trains), CASE(every_split_format_names_the_same_fold),
          CASE(a_fault_of_any_fold_shows_in_the_first), CASE(a_manifest_gives_each_step_its_share_of_votes),
          CASE(a_manifests_faults_are_named), CASE(the_public_split_files_have_the_published_sizes))
