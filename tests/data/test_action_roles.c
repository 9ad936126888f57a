/* Splits and fingerprints, on the data of demo-data: 80 + 24 and 160 + 48 videos in four equal classes. */
#include "data/action_sets.h"

static void generate(void)
{
    assert_int_equal(run("cd %s && demo-data . thumos14 && demo-data . activitynet", scratch_path("")).status, 0);
}

static const kino_setup *thumos_at(const char *folder, const char *options, bool training)
{
    const char *base = "layout=thumos features=features.h5 width=16 train=val_Annotation.csv test=test_Annotation.csv "
                       "video_info=thumos14_test_groundtruth.csv class_scores=uNet_test.npy";
    return open_set_at(scratch_path(folder), kino_format(arena, "%s %s", base, options), 128, training);
}

static const kino_setup *thumos(const char *options)
{
    const kino_setup *set = thumos_at("thumos14", options, true);
    assert_ok(set);
    return set;
}

static const kino_setup *activitynet(const char *options)
{
    const char *base = "layout=activitynet features=csv_mean_100 width=16 train=anet_anno_action.json "
                       "test=anet_anno_action.json video_info=video_info_new.csv class_scores=cuhk_val_simp_share.json";
    return open_set_at(scratch_path("activitynet"), kino_format(arena, "%s %s", base, options), 100, true);
}

TEST(fractions_are_nested_and_leak_no_label)
{
    generate();
    const kino_setup *smaller = thumos("held_out=0.1 labelled_fraction=0.05");
    expect_roles(smaller, 4, 68, 8, 24);
    for (int tenths = 1; tenths <= 10; tenths++) {
        const kino_setup *larger = thumos(kino_format(arena, "held_out=0.1 labelled_fraction=%g", tenths / 10.0));
        assert_int_equal(larger->dataset.roster->count[KINO_LABELLED], (72 * tenths + 5) / 10);
        for (size_t i = 0; i < annotations_of(larger)->videos.count; i++) {
            const kino_video *before = &annotations_of(smaller)->videos.items[i],
                             *after = &annotations_of(larger)->videos.items[i];
            assert_true(before->role == after->role ||
                        (before->role == KINO_UNLABELLED && after->role == KINO_LABELLED));
            assert_int_equal(!after->labels.segments.count, after->role == KINO_UNLABELLED);
        }
        for (size_t i = 0; i < larger->dataset.examples[KINO_UNLABELLED].count; i++)
            assert_int_equal(larger->dataset.examples[KINO_UNLABELLED].items[i].video->labels.segments.count, 0);
        smaller = larger;
    }
}

TEST(a_small_share_is_held_out_and_evaluated_alone)
{
    generate();
    const kino_setup *set = thumos_at("thumos14", "held_out=0.02", false);
    assert_ok(set);
    expect_roles(set, 0, 0, 2, 24);
    expect_roles(thumos("held_out=0.95"), 4, 0, 76, 24);
    assert_fails(thumos_at("thumos14", "held_out=0.001", true), "data.held_out: 0.001 of 80");
}

TEST(the_fingerprint_follows_the_data_alone)
{
    generate();
    const uint64_t fingerprint = thumos("labelled_fraction=0.5")->info.fingerprint;
    run("cd %s && cp -r thumos14 moved && cd moved && { head -1 val_Annotation.csv; tail -n +2 val_Annotation.csv | "
        "tac; } | tr , ';' | gzip >val_Annotation.csv.gz && rm val_Annotation.csv GENERATED",
        scratch_path(""));
    const kino_setup *moved = thumos_at("moved", "labelled_fraction=0.5 cache=0", true);
    assert_ok(moved);
    assert_true(moved->info.fingerprint == fingerprint && !moved->info.generated && thumos("")->info.generated);
    assert_true(thumos("labelled_fraction=0.5 split_seed=1")->info.fingerprint != fingerprint);
    run("sed -i '2s/$/0/' %s", scratch_path("thumos14/test_Annotation.csv"));
    assert_true(thumos("labelled_fraction=0.5")->info.fingerprint != fingerprint);
}

TEST(a_wrong_rate_of_steps_is_refused)
{
    generate();
    assert_fails(thumos_at("thumos14", "row_step=5", true), "check data.frames_per_step");
    assert_fails(thumos_at("thumos14", "frames_per_step=8", true), "check data.frames_per_step");
}

TEST(the_authors_lists_decide_instead_of_the_draw)
{
    generate();
    run("cd %s && sed '2,11s/training/&_unlabel/' video_info_new.csv >withheld.csv && "
        "awk -F, '{print $1 \",\" (NR == 1 ? \"labelled_7\" : NR < 5)}' video_info_new.csv >splits.csv",
        scratch_path("activitynet"));
    const kino_setup *set = activitynet("video_info=withheld.csv");
    assert_ok(set);
    expect_roles(set, 150, 10, 0, 48);
    assert_int_equal(set->dataset.examples[KINO_UNLABELLED].items[0].video->labels.segments.count, 0);
    assert_fails(activitynet("video_info=withheld.csv labelled_fraction=0.5"), "labelled_fraction must be 1");
    assert_ok(set = activitynet("labelled_list=splits.csv labelled_fraction=0.07"));
    expect_roles(set, 3, 157, 0, 48);
    assert_int_equal(annotations_of(set)->videos.items[2].role, KINO_LABELLED);
    assert_int_equal(set->info.labelled.count, 3);
    assert_fails(activitynet("labelled_list=splits.csv labelled_fraction=0.2"), "no column 'labelled_20'");
}

TEST(the_generator_repeats_itself_and_spares_real_data)
{
    generate();
    assert_int_equal(
        run("cd %s && demo-data again thumos14 && diff -r thumos14 again/thumos14", scratch_path("")).status, 0);
    run("rm %s", scratch_path("thumos14/GENERATED"));
    assert_contains(run("demo-data %s", scratch_path("")).err, "holds files that were not generated");
}

RUN_TESTS(CASE(fractions_are_nested_and_leak_no_label), CASE(a_small_share_is_held_out_and_evaluated_alone),
          CASE(the_fingerprint_follows_the_data_alone), CASE(a_wrong_rate_of_steps_is_refused),
          CASE(the_authors_lists_decide_instead_of_the_draw), CASE(the_generator_repeats_itself_and_spares_real_data))
