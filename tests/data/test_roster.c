#include "support/support.h"

#include "train/roster.h"

#include <stdlib.h>

enum { VIDEOS = 40 };

static kino_roster opened(double labelled_fraction, double held_out, const char *skip)
{
    kino_data_config config = {scratch_path(""), .labelled_fraction = labelled_fraction, .held_out = held_out};
    if (skip)
        KINO_PUSH(arena, &config.skip, skip);
    kino_roster roster;
    assert_ok(kino_roster_open(&config, arena, &roster, &err));
    return roster;
}

static const char *name_of(int video) { return kino_format(arena, "clip%d", video); }

/* Every video is entered twice. The order is i * stride. */
static kino_roster drawn(double labelled_fraction, int stride)
{
    kino_roster roster = opened(labelled_fraction, 0.25, NULL);
    for (int i = 0; i < 2 * VIDEOS; i++)
        assert_ok(kino_roster_add(&roster, name_of(i * stride % VIDEOS), "", KINO_LABELLED, &err));
    assert_ok(kino_roster_draw(&roster, &err));
    return roster;
}

TEST(draws_are_nested_and_ignore_the_order)
{
    const kino_roster few = drawn(0.1, 1), shuffled = drawn(0.1, 7), half = drawn(0.5, 3);
    assert_memory_equal(few.count, ((size_t[]){3, 27, 10, 0}), sizeof few.count);
    assert_memory_equal(half.count, ((size_t[]){15, 15, 10, 0}), sizeof half.count);
    for (int i = 0; i < VIDEOS; i++) {
        const kino_role role = kino_roster_role(&few, name_of(i), KINO_LABELLED);
        assert_int_equal(kino_roster_role(&shuffled, name_of(i), KINO_LABELLED), role);
        if (role != KINO_UNLABELLED)
            assert_int_equal(kino_roster_role(&half, name_of(i), KINO_LABELLED), role);
    }
}

TEST(a_video_has_one_split_unless_overlap_is_allowed)
{
    kino_roster roster = opened(1, 0, NULL);
    assert_ok(kino_roster_add(&roster, "v_a", "", KINO_LABELLED, &err));
    assert_fails(kino_roster_add(&roster, "a", "", KINO_TEST, &err), "a is in both the training and the test data");
    assert_fails(kino_roster_add(&roster, "v_a", "", KINO_HELD_OUT, &err), "the training and the held-out data");
    assert_fails(kino_roster_add(&roster, "v_a", NULL, KINO_UNLABELLED, &err), "both labelled and unlabelled");
    roster.allow_overlap = true;
    assert_ok(kino_roster_add(&roster, "v_a", "", KINO_TEST, &err) && kino_roster_draw(&roster, &err));
    assert_int_equal(kino_roster_role(&roster, "v_a", KINO_LABELLED), KINO_LABELLED);
    assert_int_equal(kino_roster_role(&roster, "v_a", KINO_TEST), KINO_TEST);
}

TEST(skipped_videos_have_no_role_and_must_exist)
{
    scratch_file("skip.txt", "a\nb\n");
    kino_roster roster = opened(1, 0, "skip.txt");
    assert_ok(kino_roster_add(&roster, "a", "", KINO_LABELLED, &err));
    assert_fails(kino_roster_draw(&roster, &err), "data.skip: b is not among");
    assert_ok(kino_roster_add(&roster, "b", "", KINO_TEST, &err) && kino_roster_draw(&roster, &err));
    assert_true(kino_roster_role(&roster, "a", KINO_LABELLED) == KINO_NO_ROLE);
    assert_string_equal(roster.skipped_test.list.items[0], "b");
}
/* A group is drawn as a video of its least name would be. */
TEST(a_group_gets_one_role)
{
    const kino_data_config config = {".", .labelled_fraction = 0.5, .held_out = 0.25};
    kino_annotations alone = {.arena = arena}, grouped = {.arena = arena};
    for (int i = 0; i < VIDEOS; i++) {
        kino_add_video(&alone, name_of(i))->split = KINO_LABELLED;
        for (int copy = 0; copy < 2; copy++) {
            kino_video *video = kino_add_video(&grouped, kino_format(arena, "%s%s", name_of(i), copy ? "" : " again"));
            video->split = KINO_LABELLED;
            video->group = kino_format(arena, "group %d", i);
        }
    }
    kino_roster rosters[2];
    assert_ok(kino_roster_open(&config, arena, &rosters[0], &err) &&
              kino_roster_open(&config, arena, &rosters[1], &err));
    rosters[1].groups_are_copies = true;
    assert_ok(kino_assign_roles(&(kino_dataset){.roster = &rosters[0]}, &alone, &err));
    assert_ok(kino_assign_roles(&(kino_dataset){.roster = &rosters[1]}, &grouped, &err));
    for (size_t i = 0; i < grouped.videos.count; i++)
        assert_int_equal(grouped.videos.items[i].role, alone.videos.items[i / 2].role);
    for (int role = 0; role < KINO_TEST; role++)
        assert_true(rosters[0].count[role] && rosters[1].count[role] == 2 * rosters[0].count[role]);
}

/* Class c has sizes[c] videos. Gives how many of each got the role. */
static const size_t *spread(kino_data_config config, const int *sizes, int classes, kino_role role)
{
    kino_roster roster;
    config.root = ".";
    assert_ok(kino_roster_open(&config, arena, &roster, &err));
    for (int c = 0, video = 0; c < classes; c++)
        for (int i = 0; i < sizes[c]; i++)
            assert_ok(kino_roster_add(&roster, name_of(video++), kino_format(arena, "%d", c), KINO_LABELLED, &err));
    if (!kino_roster_draw(&roster, &err))
        return NULL;
    size_t *counts = KINO_NEW(arena, size_t, classes + 1);
    for (size_t i = 0; i < roster.entries.count; i++)
        counts[strtol(roster.entries.items[i].label, NULL, 10)] += roster.entries.items[i].role == role;
    counts[classes] = roster.count[role];
    return counts;
}

#define assert_spread(counts, ...) \
    assert_memory_equal(counts, ((size_t[]){__VA_ARGS__}), sizeof((size_t[]){__VA_ARGS__}))

TEST(a_share_is_of_all_videos_and_reaches_every_class_that_it_can)
{
    const int skewed[] = {70, 20, 9, 1};
    assert_spread(spread((kino_data_config){.labelled_fraction = 0.04}, skewed, 4, KINO_LABELLED), 1, 1, 1, 1, 4);
    assert_spread(spread((kino_data_config){.labelled_fraction = 0.31}, skewed, 4, KINO_LABELLED), 21, 6, 3, 1, 31);
    assert_int_equal(spread((kino_data_config){.labelled_fraction = 0.02}, skewed, 4, KINO_LABELLED)[4], 2);
    assert_fails(spread((kino_data_config){.labelled_fraction = 0.004}, skewed, 4, KINO_LABELLED),
                 "data.labelled_fraction: 0.004 of 100 training videos is none");
    const kino_data_config tenth_held_out = {.labelled_fraction = 1, .held_out = 0.1};
    assert_spread(spread(tenth_held_out, skewed, 4, KINO_HELD_OUT), 7, 2, 1, 0, 10);

    const int singles[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    assert_int_equal(spread((kino_data_config){.labelled_fraction = 0.1}, singles, 10, KINO_LABELLED)[10], 1);
    assert_int_equal(spread(tenth_held_out, singles, 10, KINO_HELD_OUT)[10], 1);
    const kino_data_config former = {.labelled_fraction = 0.02, .draw = KINO_DRAW_PER_CLASS};
    assert_spread(spread(former, skewed, 4, KINO_LABELLED), 1, 1, 1, 1, 4);
}

/* Ten groups of four videos, of which the last has no labels. */
static kino_annotations with_drawn_split(int seed, int stride)
{
    kino_annotations manifest = {arena, .path = "manifest.csv"};
    for (int i = 0; i < VIDEOS; i++) {
        const int number = i * stride % VIDEOS;
        kino_video *video = kino_add_video(&manifest, name_of(number));
        video->group = kino_format(arena, "person %d", number / 4);
        video->annotated = number % 4 < 3;
    }
    kino_roster roster = opened(1, 0, NULL);
    roster.config.split_seed = seed;
    assert_ok(kino_draw_split(&roster, &manifest, &err));
    assert_contains(roster.drawn_test, "6 of its 30 were drawn");
    return manifest;
}

TEST(a_missing_split_is_drawn_in_whole_groups)
{
    const kino_annotations first = with_drawn_split(0, 1), shuffled = with_drawn_split(0, 7),
                           other = with_drawn_split(1, 1);
    int moved = 0;
    for (int i = 0; i < VIDEOS; i++) {
        const kino_role split = first.videos.items[i].split, of_group = first.videos.items[i - i % 4].split;
        const kino_role without_labels = of_group == KINO_TEST ? KINO_NO_ROLE : KINO_UNLABELLED;
        assert_true(split == (i % 4 < 3 ? of_group : without_labels));
        assert_true(kino_find_video(&shuffled, name_of(i))->split == split);
        moved += other.videos.items[i].split != split;
    }
    assert_true(moved);
}

RUN_TESTS(CASE(a_share_is_of_all_videos_and_reaches_every_class_that_it_can),
          CASE(a_missing_split_is_drawn_in_whole_groups), CASE(a_group_gets_one_role),
          CASE(draws_are_nested_and_ignore_the_order), CASE(a_video_has_one_split_unless_overlap_is_allowed),
          CASE(skipped_videos_have_no_role_and_must_exist))
