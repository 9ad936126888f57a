/* Building annotations, and the one check of them. */
#include "kino/annotations.h"
#include "support/support.h"

TEST(a_video_is_added_once_and_found_with_or_without_its_prefix)
{
    kino_annotations all = {.arena = arena};
    char id[] = "v_a";
    kino_add_video(&all, id)->duration = 3;
    id[2] = 'b'; /* the annotations have a copy */
    const kino_video *other = kino_add_video(&all, "b");
    assert_true(other->split == KINO_NO_ROLE && other->role == KINO_NO_ROLE);
    assert_near(kino_add_video(&all, "v_a")->duration, 3, 0);
    assert_int_equal(all.videos.count, 2);
    assert_ptr_equal(kino_find_video(&all, "a"), &all.videos.items[0]);
    assert_ptr_equal(kino_find_video(&all, "v_b"), &all.videos.items[1]);
    assert_null(kino_find_video(&all, "c"));
}

TEST(queries_point_to_their_videos_and_segments_to_their_classes)
{
    kino_annotations all = {.arena = arena};
    kino_add_query(&all, "a", "1", NULL);
    kino_query *query = kino_add_query(&all, "b", NULL, "a dog");
    const char *classes[] = {"run", "jump", "run"};
    for (int i = 0; i < 3; i++)
        kino_add_segment(&all, &query->labels, (kino_segment){i, .end = i + 1}, classes[i]);
    kino_add_segment(&all, &query->labels, (kino_segment){3, 4, .label = 7}, NULL);
    assert_true(query->video == 1 && all.videos.count == 2 && all.classes.list.count == 2);
    for (int i = 0; i < 4; i++) {
        assert_near(query->labels.segments.items[i].start, i, 0);
        assert_int_equal(query->labels.segments.items[i].label, ((int[]){0, 1, 0, 7})[i]);
    }
}

/* Videos of 100 s with a segment each, of which the first few have `odd` in place of a sound one. */
static kino_annotations with_segments(int videos, int faulty, kino_segment odd, bool official)
{
    kino_annotations all = {arena, "a.json", .official = official};
    for (int v = 0; v < videos; v++) {
        kino_video *video = kino_add_video(&all, kino_format(arena, "clip%d", v));
        video->duration = 100;
        kino_add_segment(&all, &video->labels, v < faulty ? odd : (kino_segment){10, .end = 20}, NULL);
    }
    return all;
}

static bool passes(kino_annotations all) { return kino_check_annotations(&all, &err); }

TEST(a_segment_may_end_a_little_after_its_video_but_not_start_there)
{
    assert_ok(passes(with_segments(1, 1, (kino_segment){99, .end = 112}, false)));
    assert_fails(passes(with_segments(1, 1, (kino_segment){99, .end = 112.5}, false)),
                 "a.json: clip0 has a segment from 99 to 112.5 s, but ends at 100 s; times must be seconds");
    assert_fails(passes(with_segments(1, 1, (kino_segment){100, .end = 101}, false)), "but ends at 100 s");
    kino_annotations unknown = with_segments(1, 1, (kino_segment){1e6, .end = 2e6}, false);
    unknown.videos.items->duration = 0;
    assert_ok(passes(unknown));
}

TEST(official_files_may_have_a_few_strays_and_own_files_none)
{
    const kino_segment outside = {200, .end = 300}, backwards = {2, .end = 1};
    assert_ok(passes(with_segments(100, 6, outside, true)));
    assert_fails(passes(with_segments(100, 7, outside, true)),
                 "a.json: 7 of 100 segments lie outside their videos: clip0");
    assert_ok(passes(with_segments(100, 1, backwards, true)));
    assert_fails(passes(with_segments(100, 2, backwards, true)), "2 of 100 segments run backwards");
    assert_fails(passes(with_segments(100, 1, outside, false)), "clip0 has a segment from 200 to 300 s");
    assert_fails(passes(with_segments(100, 1, backwards, false)), "which ends before it starts");
}

TEST(a_querys_windows_are_held_to_its_video)
{
    kino_annotations all = with_segments(2, 0, (kino_segment){0}, false);
    kino_add_segment(&all, &kino_add_query(&all, "clip1", "q", NULL)->labels, (kino_segment){3000, .end = 4000}, NULL);
    assert_fails(passes(all), "clip1 has a segment from 3000 to 4000 s");
}

TEST(a_videos_steps_must_cover_its_duration)
{
    const kino_annotations all = with_segments(3, 0, (kino_segment){0}, false);
    kino_video *videos = all.videos.items;
    videos[0].fps = 30;
    videos[1].timeline = videos[2].timeline = (kino_timeline){200, .duration = 100, .frames_per_step = 15, .fps = 30};
    kino_timeline *line = &videos[0].timeline;
    *line = (kino_timeline){180, .duration = 100, .frames_per_step = 15, .fps = 30, .rate_key = "data.rate"};
    assert_ok(passes(all));
    line->steps = 178; /* 89 s, and a slack of 10.9 s */
    assert_fails(passes(all), "clip0 lasts 100 s, but its 178 steps of features cover 89 s at 2 a second");
    assert_contains(err.message, "check data.rate");
    line->steps = 400;
    assert_fails(passes(all), "cover 200 s");

    line->steps = videos[1].timeline.steps = 193; /* what a window loses, and 2% */
    assert_ok(passes(all));
    line->steps = videos[1].timeline.steps = 192;
    assert_fails(passes(all), "2 of 3 videos do not fit their features");
    line->steps = videos[1].timeline.steps = 207;
    assert_fails(passes(all), "2 of 3 videos do not fit their features");
}

/* The duration of 100 s alone gives each its rate. All but the first have `usual` steps. */
static kino_annotations with_steps(int first, int usual)
{
    const kino_annotations all = with_segments(4, 0, (kino_segment){0}, false);
    for (int v = 0; v < 4; v++) {
        all.videos.items[v].features.count = v ? usual : first;
        assert_ok(kino_time_video(&all.videos.items[v], (kino_step_rate){0}, &err));
    }
    return all;
}

TEST(cut_features_are_told_from_another_frame_rate)
{
    assert_ok(passes(with_steps(250, 300)) && passes(with_steps(600, 300)) && passes(with_steps(290, 300)));
    assert_fails(passes(with_steps(150, 300)),
                 "clip0 lasts 100 s and has 150 steps of features, but most videos have 3 ");
    const kino_annotations told = with_steps(150, 300);
    told.videos.items->fps = 1.5;
    assert_ok(passes(told));
}

TEST(minutes_are_told_from_opening_titles_even_in_one_split)
{
    assert_ok(passes(with_segments(10, 10, (kino_segment){0, .end = 5}, false)));
    const kino_annotations all = with_segments(10, 3, (kino_segment){0.5, .end = 0.75}, true);
    assert_ok(passes(all));
    for (int v = 0; v < 10; v++)
        all.videos.items[v].split = v < 3 ? KINO_TEST : KINO_LABELLED;
    assert_fails(passes(all), "3 of 3 videos have labels only at their very start: clip0 lasts 100 s, but its last "
                              "segment ends at 0.75 s");
}

RUN_TESTS(CASE(cut_features_are_told_from_another_frame_rate),
          CASE(minutes_are_told_from_opening_titles_even_in_one_split),
          CASE(a_video_is_added_once_and_found_with_or_without_its_prefix),
          CASE(queries_point_to_their_videos_and_segments_to_their_classes),
          CASE(a_segment_may_end_a_little_after_its_video_but_not_start_there),
          CASE(official_files_may_have_a_few_strays_and_own_files_none), CASE(a_querys_windows_are_held_to_its_video),
          CASE(a_videos_steps_must_cover_its_duration))
