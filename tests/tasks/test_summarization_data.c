/* Which videos the summarization task opens, in which roles and with which targets. */
#include "base/text.h"
#include "models/importance/importance.h"
#include "support/support.h"
#include "train/dataset.h"
#include "train/tasks/summarization/summarization.h"

#include <math.h>
#include <string.h>

enum { STEPS = 4, FRAMES = 15 * STEPS };
static float kept[FRAMES] = {1, 1}, values[2 * STEPS] = {1, 2, 3, 4, 5, 6, 7, 8},
             gtscore[STEPS] = {0.25F, 0.75F, 0.5F, 0.25F};

/* video_1 to video_<count>, of which the last may have other scores. */
static void write_set(const char *name, int count, kino_array last_scores)
{
    KINO_LIST(kino_named_array) arrays = {0};
    for (int v = 1; v <= count; v++) {
        const kino_array scores =
            v == count && last_scores.floats ? last_scores : (kino_array){1, {STEPS}, gtscore, NULL};
        float *own = kino_copy(arena, values, 1, sizeof values);
        own[2 * STEPS - 1] = (float)strlen(name) + (float)v / 16;
        KINO_PUSH(arena, &arrays,
                  (kino_named_array){kino_format(arena, "video_%d/features", v), {2, {STEPS, 2}, own, NULL}});
        KINO_PUSH(arena, &arrays, (kino_named_array){kino_format(arena, "video_%d/gtscore", v), scores});
        KINO_PUSH(arena, &arrays,
                  (kino_named_array){kino_format(arena, "video_%d/user_summary", v), {2, {1, FRAMES}, kept, NULL}});
    }
    assert_ok(kino_h5_write(scratch_path(name), arrays.items, arrays.count, &err));
}

/* Ten videos of SumMe's, and three of OVP's for the other settings. */
static void write_usual_sets(void)
{
    write_set("eccv16_summe.h5", 10, (kino_array){0});
    write_set("eccv16_ovp.h5", 3, (kino_array){0});
}

static kino_setup *setup;

static void load(const char *overrides)
{
    const char *usual = "data.dataset=eccv16_summe.h5 data.others=eccv16_ovp.h5 data.width=2";
    const char *words = kino_format(arena, "data.root=%s %s %s", scratch_path(""), usual, overrides);
    setup = kino_default_setup(&kino_summarization_task, kino_split_words(words, " ", arena), arena, &err);
    assert_ok(setup);
}

static bool opens(const char *overrides)
{
    load(overrides);
    return kino_open_dataset(setup, (bool[KINO_ROLE_COUNT]){[KINO_LABELLED] = true, [KINO_TEST] = true}, arena, &err);
}

/* 0 for a run that is one fold. */
static size_t folds(void)
{
    kino_run_parts parts;
    assert_ok(kino_divide_run(setup, &parts, &err));
    return parts.folds.count;
}

/* Their names, each followed by a space. */
static const char *with_role(kino_role role)
{
    const kino_examples *examples = &setup->dataset.examples[role];
    const char *names = "";
    for (size_t e = 0; e < examples->count; e++)
        names = kino_format(arena, "%s%s ", names, examples->items[e].video->id);
    return names;
}

static const float *target_of(size_t labelled)
{
    float *target = KINO_NEW(arena, float, STEPS);
    kino_importance_target(setup->dataset.examples[KINO_LABELLED].items[labelled].video->labels.curve, target);
    return target;
}

#define assert_roles(roster, ...) assert_memory_equal((roster)->count, ((size_t[]){__VA_ARGS__}), sizeof(roster)->count)

TEST(drawn_folds_test_every_video_once)
{
    write_usual_sets();
    kino_names tested = {0};
    for (int fold = 0; fold < 5; fold++) {
        /* The seed of the split must not move a video into another fold. */
        assert_ok(opens(kino_format(arena, "data.fold=%d data.split_seed=%d", fold, fold)));
        assert_roles(setup->dataset.roster, 8, 0, 0, 2);
        for (int e = 0; e < 2; e++)
            kino_names_add(arena, &tested, setup->dataset.examples[KINO_TEST].items[e].video->id);
    }
    assert_int_equal(tested.list.count, 10);
    assert_fails(opens("data.fold=5"), "data.fold: there is no fold 5, only 0 to 4");
    load("");
    assert_int_equal(folds(), 5);
}

TEST(targets_are_scaled_from_0_to_1)
{
    write_usual_sets();
    assert_ok(opens("data.setting=transfer"));
    assert_memory_equal(target_of(0), ((float[]){0, 1, 0.5F, 0}), sizeof gtscore);
    write_set("eccv16_ovp.h5", 2, (kino_array){1, {STEPS}, (float[]){3, 3, 3, 3}, NULL});
    assert_fails(opens("data.setting=transfer"), "video_2: all its 4 steps are equally important");
}

TEST(the_settings_decide_who_trains)
{
    write_usual_sets();
    assert_ok(opens("data.setting=transfer"));
    assert_int_equal(folds(), 0);
    assert_roles(setup->dataset.roster, 3, 0, 0, 10);
    assert_string_equal(with_role(KINO_LABELLED), "eccv16_ovp/video_1 eccv16_ovp/video_2 eccv16_ovp/video_3 ");

    assert_ok(opens("data.setting=augmented data.held_out=0.5 data.labelled_fraction=0.5"));
    assert_roles(setup->dataset.roster, 4, 3, 4, 2);
    assert_int_equal(setup->info.steps_per_epoch, 7);
    const char *held_out = with_role(KINO_HELD_OUT);
    assert_null(strchr(held_out, '/'));
    assert_ok(kino_open_dataset(setup, (bool[KINO_ROLE_COUNT]){[KINO_HELD_OUT] = true}, arena, &err));
    assert_string_equal(with_role(KINO_HELD_OUT), held_out);

    assert_fails(opens("data.setting=augmented data.others=eccv16_summe.h5"),
                 "data.others: eccv16_summe.h5 is data.dataset");
}

static bool opens_split(const char *name, const char *text, const char *overrides)
{
    return opens(kino_format(arena, "data.splits=%s %s", scratch_file(name, text), overrides));
}

TEST(every_split_format_names_the_same_fold)
{
    write_usual_sets();
    const char *files[][2] = {
        {"a.json", "[{\"train_keys\": [\"video_1\", \"eccv16_summe/video_2\"], \"test_keys\": [\"video_3\"]}]"},
        {"a.yml", "- test_keys: [../x/eccv16_summe.h5/video_3]\n  train_keys: [video_1, video_2]\n"},
        {"a.txt", "SumMe/split0/video_1,video_2/video_3\r\n"},
    };
    for (size_t i = 0; i < KINO_COUNT(files); i++) {
        assert_ok(opens_split(files[i][0], files[i][1], ""));
        assert_string_equal(with_role(KINO_LABELLED), "video_1 video_2 ");
        assert_string_equal(with_role(KINO_TEST), "video_3 ");
    }
    assert_fails(opens_split("tvsum_splits.json", files[0][1], ""), "belongs to another dataset than data.benchmark");
    const char *with_ovp = "- {test_keys: [video_3], train_keys: [video_1, eccv16_ovp.h5/video_3]}";
    assert_fails(opens_split("b.yml", with_ovp, ""), "fold 0: eccv16_ovp.h5/video_3 is not of data.dataset, and");
    assert_ok(opens_split("b.yml", with_ovp, "data.setting=augmented"));
    assert_string_equal(with_role(KINO_LABELLED), "video_1 eccv16_ovp/video_3 ");
}

TEST(a_fault_of_any_fold_shows_in_the_first)
{
    write_usual_sets();
    const char *missing = "SumMe/0/video_1/video_2\nSumMe/1/video_11/video_3\n";
    assert_fails(opens_split("a.txt", missing, ""), "the video video_11 is missing");
    assert_fails(opens_split("a.txt", "SumMe/0/video_1/video_2\nSumMe/1/video_3/video_3\n", ""),
                 "a.txt: fold 1: video_3 is in both the training and the test data");
    assert_ok(opens_split("a.txt", missing, "data.skip=video_11"));

    write_set("eccv16_summe.h5", 10, (kino_array){1, {STEPS - 1}, gtscore, NULL});
    assert_fails(opens(""), "video_10/gtscore: 3 scores, but the features have 4 steps");
    write_set("eccv16_summe.h5", 10, (kino_array){1, {STEPS}, (float[]){0, NAN, 0, 0}, NULL});
    assert_fails(opens(""), "video_10/gtscore: score 1 is nan, not a number");
    assert_fails(opens("data.width=3"), "data.width is 3");
}

/* The public OVP and YouTube files have no frames or shots. */
TEST(a_set_that_only_trains_needs_its_features_and_gtscore_alone)
{
    write_usual_sets();
    const kino_named_array arrays[] = {{"v/features", {2, {STEPS, 2}, values, NULL}},
                                       {"v/gtscore", {1, {STEPS}, gtscore, NULL}}};
    assert_ok(kino_h5_write(scratch_path("eccv16_ovp.h5"), arrays, 2, &err));
    assert_ok(opens("data.setting=transfer"));
    assert_ok(kino_h5_write(scratch_path("eccv16_ovp.h5"), arrays, 1, &err));
    assert_fails(opens("data.setting=transfer"), "eccv16_ovp.h5: v: has no gtscore");
}

static bool opens_manifest(const char *name, const char *text)
{
    write_usual_sets();
    return opens(
        kino_format(arena, "data.dataset=%s data.features=eccv16_summe.h5 data.folds=2", scratch_file(name, text)));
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
        assert_int_equal(folds(), 0);
        assert_memory_equal(target_of(0), ((float[]){1, 0.25F, 0.5F, 0}), sizeof gtscore);
        assert_string_equal(with_role(KINO_TEST), "video_2 ");
        assert_string_equal(with_role(KINO_UNLABELLED), "video_3 ");
    }
    assert_ok(opens_manifest("m.csv", "video,keep\nvideo_1,0 1\nvideo_2,1 2\nvideo_3,\n"));
    assert_int_equal(folds(), 2);
    assert_roles(setup->dataset.roster, 1, 1, 0, 1);
}

TEST(a_manifests_faults_are_named)
{
    const char *faults[][2] = {
        {"video_2,1,test", "line 3: keep has 1 numbers"},
        {"video_2,1 0.5,test", "line 3: there is a part from 1 to 0.5"},
        {"video_2,0 1 0.5 2,test", "line 3: there is a part from 0.5 to 2"},
        {"video_2,,test", "line 3: video_2 keeps nothing"},
        {"video_1,0 1,test", "line 3: video_1 is in both the splits train and test"},
        {"video_2,0 30,test", "video_2 has a segment from 0 to 30 s, but ends at 2 s; times must be seconds; if they "
                              "are right, check data.rate"},
        {"video_77,0 1,test", "the video video_77 is missing"},
    };
    for (size_t i = 0; i < KINO_COUNT(faults); i++)
        assert_fails(
            opens_manifest("m.csv", kino_format(arena, "video,keep,split\nvideo_1,0 1,train\n%s\n", faults[i][0])),
            faults[i][1]);
    assert_fails(opens_manifest("m.csv", "video,start,end\nvideo_1,0,1\nvideo_1,0.5,2\n"),
                 "line 3: there is a part from 0.5 to 2");
    assert_fails(opens_manifest("m.csv", "video,start\nvideo_1,0\n"), "needs the columns 'start' and 'end', or 'keep'");
}

TEST(the_public_split_files_have_the_published_sizes)
{
    const char *folder = kino_absolute_path(arena, shared_path("data/summarization/splits"));
    const struct {
        const char *file, *target, *other;
        const char *setting;
        size_t train, test;
    } splits[] = {
        {"summe_splits.json", "summe", "tvsum", "canonical", 20, 5},
        {"SumMe_splits.txt", "summe", "tvsum", "canonical", 20, 5},
        {"tvsum_random_non_overlap_splits.json", "tvsum", "summe", "canonical", 40, 10},
        {"summe_aug_splits.json", "summe", "tvsum", "augmented", 159, 5},
        {"tvsum_aug_splits.json", "tvsum", "summe", "augmented", 154, 10},
        {"summe_trans.yml", "summe", "tvsum", "transfer", 139, 25},
        {"tvsum_trans.yml", "tvsum", "summe", "transfer", 114, 50},
    };
    for (size_t i = 0; i < KINO_COUNT(splits); i++) {
        const char *names[] = {splits[i].target, splits[i].other, "ovp", "youtube"};
        for (size_t n = 0; n < KINO_COUNT(names); n++)
            names[n] = kino_format(arena, "eccv16_dataset_%s_google_pool5.h5", names[n]);
        write_set(names[0], 1, (kino_array){0});
        load(kino_format(
            arena, "data.benchmark=%s data.dataset=%s data.others=%s,%s,%s data.setting=%s data.splits=%s/%s",
            splits[i].target, names[0], names[1], names[2], names[3], splits[i].setting, folder, splits[i].file));
        kino_roster roster;
        kino_annotations videos;
        int count;
        assert_ok(kino_roster_open(setup->data, arena, &roster, &err));
        assert_ok(kino_list_summary_videos(setup->self, true, &roster, &videos, &count, &err));
        assert_int_equal(count, 5);
        assert_roles(&roster, splits[i].train, 0, 0, splits[i].test);
    }
}

RUN_TESTS(CASE(drawn_folds_test_every_video_once), CASE(targets_are_scaled_from_0_to_1),
          CASE(the_settings_decide_who_trains), CASE(every_split_format_names_the_same_fold),
          CASE(a_fault_of_any_fold_shows_in_the_first),
          CASE(a_set_that_only_trains_needs_its_features_and_gtscore_alone),
          CASE(a_manifest_gives_each_step_its_share_of_votes), CASE(a_manifests_faults_are_named),
          CASE(the_public_split_files_have_the_published_sizes))
