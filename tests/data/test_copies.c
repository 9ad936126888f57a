#include "data/triplets.h"
#include "support/support.h"

static kino_copies read_all(const char *first, const char *second)
{
    kino_copies copies = {0};
    assert_ok(kino_read_copies(first, arena, &copies, &err));
    assert_ok(!second || kino_read_copies(second, arena, &copies, &err));
    return copies;
}

static kino_pool_source source_of(const kino_copies *copies, int frames)
{
    int *each = KINO_NEW(arena, int, copies->videos.list.count);
    for (size_t i = 0; i < copies->videos.list.count; i++)
        each[i] = frames;
    return (kino_pool_source){copies, each, KINO_NEW(arena, double, copies->videos.list.count), .min_overlap = 0.8};
}

static const char *annotation(void)
{
    scratch_file("annotation/oath.txt", "a.flv,b.mp4,00:00:10,00:01:40,00:00:00,00:01:30\r\n"
                                        "b.flv,a.flv,00:00:02,00:00:04,00:00:00,00:00:20\r\n"
                                        "a.flv,a.flv,00:00:00,00:00:09,00:00:10,00:00:19\r\n"
                                        "c.flv,a.flv,00:00:00,00:00:20,00:00:00,00:00:20\r\n");
    return scratch_path("annotation");
}

TEST(segments_become_frames_at_each_videos_rate)
{
    const kino_copies copies = read_all(annotation(), NULL);
    assert_int_equal(copies.pairs.count, 2);
    const kino_copied_segment turned = kino_find_pair(&copies, 1, 0)->segments.items[1];
    assert_true(turned.start[0] == 0 && turned.end[0] == 20 && turned.start[1] == 2 && turned.end[1] == 4);

    kino_pool_source source = source_of(&copies, 100);
    scratch_file("rates/oath.a.flv.json", "{\"n-frames\": 1250, \"fps\": 12.5}");
    scratch_file("rates/oath.b.mp4.json", "{\"n-frames\": 2997, \"fps\": 29.97}");
    assert_fails(kino_read_frame_rates(scratch_path("rates"), &copies, (double *)source.fps, &err),
                 "has no file for the video c");
    scratch_file("rates/c.mp4.json", "{\"fps\": 25}");
    assert_ok(kino_read_frame_rates(scratch_path("rates"), &copies, (double *)source.fps, &err));

    /* 12.5 rounds to 12. The short segment goes, and so does the pair that overlaps by a fifth. */
    const kino_triplet_pool pool = kino_pool_of_copies(&source, arena);
    assert_true(pool.count == 2 && pool.items[0].segments.count == 1 && pool.items[1].videos[0] == 1);
    assert_memory_equal(pool.items[0].segments.items, (&(kino_copied_frames){{10, 0}, {100, 90}}), sizeof(int[4]));
    assert_memory_equal(pool.items[1].segments.items, (&(kino_copied_frames){{0, 10}, {90, 100}}), sizeof(int[4]));
}

static const char listed[] = "{\"index\": {\"7\": \"b\", \"8\": \"a\", \"9\": \"d\", \"10\": \"WFhe331Zv84\"},"
                             " \"pool1\": [{\"positive_pair\": [7, 8], \"hard_negatives\": [9, 10]}],"
                             " \"pool2\": [{\"video\": 9, \"hard_negatives\": [8, 7]}]}";

TEST(listed_negatives_follow_their_videos_and_labels)
{
    const kino_copies copies = read_all(annotation(), scratch_file("triplets.json", listed));
    kino_pool_source source = source_of(&copies, 100);
    source.listed = true;
    const kino_triplet_pool pairs = kino_pool_of_copies(&source, arena), videos = kino_pool_of_videos(&source, arena);
    assert_true(pairs.count == 1 && pairs.items[0].videos[0] == 1 && pairs.items[0].segments.items[0].start[1] == 10);
    assert_true(pairs.items[0].negatives.count == 1 && pairs.items[0].negatives.items[0] == 3);
    assert_true(videos.count == 1 && videos.items[0].videos[0] == 3 && videos.items[0].negatives.count == 2);
    assert_memory_equal(kino_families(&copies, arena), ((int[]){0, 0, 0, 3}), sizeof(int[4]));

    const bool all[] = {true, true, true, true}, none[4] = {0}, without_a[] = {false, true, true, true};
    const kino_copies unlabelled = kino_some_copies(&copies, all, none, arena);
    assert_true(!unlabelled.pairs.count && unlabelled.listed.count == 1 && unlabelled.listed.items[0].videos[0] == 3);
    const kino_copies fewer = kino_some_copies(&copies, without_a, all, arena);
    assert_true(!fewer.pairs.count && fewer.listed.count == 1 && fewer.listed.items[0].videos[0] == 2);
    assert_true(fewer.listed.items[0].negatives.count == 1 && fewer.listed.items[0].negatives.items[0] == 0);
}

TEST(faulty_annotations_are_named)
{
    const char *cases[][3] = {
        {"a.txt", "a,b,00:00:01,00:00:02,00:00:03,00:00:04\na,b,0:1,00:00:02,00:00:03,00:00:04\n",
         "a.txt: line 2: '0:1' is no time"},
        {"a.json", "{\"index\": [\"a\"], \"video_pairs\": [{\"videos\": [0, 4]}]}", "4 is not in the index"},
        {"a.json", "{\"index\": [\"a\"], \"video_pairs\": [{\"videos\": [0]}]}", "a pair needs two videos"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        assert_fails(kino_read_copies(scratch_file(cases[i][0], cases[i][1]), arena, &(kino_copies){0}, &err),
                     cases[i][2]);
}

TEST(vcdb_has_its_published_counts)
{
    const kino_copies copies = read_all(shared_path("data/retrieval/vcdb/vcdb.pickle"), NULL);
    const kino_pool_source source = source_of(&copies, 10);
    assert_int_equal(copies.videos.list.count, 100310 - 4 - 2);
    assert_int_equal(copies.pairs.count, 5583);
    assert_int_equal(kino_pool_of_copies(&source, arena).count, 2 * 1087);
}

static int shared_frames(kino_clip clip, int start, int end)
{
    return KINO_MIN(clip.first + clip.count, end) - KINO_MAX(clip.first, start);
}

static void check_inside(kino_clip clip, const int *frames, int longest)
{
    const int span = (clip.count - 1) * clip.step + 1;
    assert_true(clip.first >= 0 && clip.count >= 1 && span <= longest && clip.first + span <= frames[clip.video]);
}

/* The two clips show some of the same moments of the segment, whatever the speed of each side. */
static void check_copies(kino_triplet got, const kino_copied_frames *copied)
{
    const kino_clip clips[] = {got.anchor, got.positive};
    double from[2], to[2];
    for (int side = 0; side < 2; side++) {
        const double length = copied->end[side] - copied->start[side];
        assert_true(shared_frames(clips[side], copied->start[side], copied->end[side]) >= KINO_MIN(length, 5));
        from[side] = (clips[side].first - copied->start[side]) / length;
        to[side] = from[side] + clips[side].count / length;
    }
    assert_true(KINO_MAX(from[0], from[1]) < KINO_MIN(to[0], to[1]));
}

TEST(clips_lie_in_their_videos_and_positives_overlap_their_anchors)
{
    int fast = 0, longest_seen = 0;
    for (uint64_t seed = 0; seed < 20000; seed++) {
        kino_random random = kino_random_stream(seed, "test", 0);
        const int longest = seed % 3 ? 64 : 5 + (int)kino_random_below(&random, 20);
        int frames[3];
        kino_copied_frames copied;
        for (int i = 0; i < 3; i++)
            frames[i] = 1 + (int)kino_random_below(&random, seed % 5 ? 300 : 8);
        for (int side = 0; side < 2; side++) {
            copied.start[side] = (int)kino_random_below(&random, KINO_MAX(frames[side] - 4, 1));
            copied.end[side] =
                frames[side] - (int)kino_random_below(&random, KINO_MAX(frames[side] - copied.start[side] - 4, 1));
        }
        const bool pair = seed % 2;
        const kino_pool_entry entry = {{0, pair}, {&copied, pair, 1}, {&(int){2}, 1, 1}};
        const kino_triplet got = kino_draw_triplet(&entry, frames, longest, &random);
        assert_true(got.anchor.video == 0 && got.positive.video == pair && got.negative.video == 2);
        check_inside(got.anchor, frames, longest);
        check_inside(got.positive, frames, longest);
        check_inside(got.negative, frames, longest);
        assert_true(got.negative.count >= KINO_MIN(frames[2], 5));
        if (pair)
            check_copies(got, &copied);
        else
            assert_true(shared_frames(got.positive, got.anchor.first, got.anchor.first + got.anchor.count) >= 1);
        fast += got.positive.step > 1;
        longest_seen = KINO_MAX(longest_seen, got.anchor.count);
    }
    assert_near(fast, 5000, 200);
    assert_int_equal(longest_seen, 64);
}

TEST(an_epoch_repeats_entries_only_where_a_pool_is_too_small)
{
    kino_pool_entry entries[23] = {0};
    const kino_triplet_pool pools[2] = {{entries, 3, 3}, {entries + 3, 20, 20}};
    kino_random random = kino_random_stream(0, "test", 0);
    const kino_pool_entry **drawn = kino_draw_entries(pools, 15, &random, arena);
    int times[23] = {0}, small_early = 0;
    for (int i = 0; i < 30; i++) {
        times[drawn[i] - entries]++;
        small_early += i < 15 && drawn[i] < entries + 3;
    }
    assert_int_equal(times[0] + times[1] + times[2], 15);
    assert_in_range(small_early, 3, 12);
    for (int i = 3; i < 23; i++)
        assert_true(times[i] <= 1);
}

TEST(a_manifest_pairs_the_videos_of_a_group)
{
    kino_grouped_videos videos;
    kino_copies copies = {0};
    assert_ok(kino_read_groups(scratch_file("m.csv", "Video;Group;Split\na;x;train\nb;x;train\nc;x;train\nd;;train\n"
                                                     "e;x;unlabelled\nf;y;val\ng;z;test\nh;z;test\ni;w;test\n"),
                               arena, &videos, &err));
    kino_add_groups(&videos, arena, &copies);
    assert_true(copies.videos.list.count == 6 && copies.pairs.count == 3 && copies.held_out.list.count == 1);
    assert_true(videos.items[6].query && videos.items[7].query && !videos.items[8].query);

    const char *cases[][2] = {
        {"video,split,group\na,train,x\na,test,y\n", "line 3: the video a comes twice"},
        {"video,split,group\na,train,x\nb,test,x\n", "line 3: the group x has videos in two splits"},
        {"video,split,group,query\na,test,,yes\n", "line 2: the query a has no group"},
        {"video,split,group,query\na,test,x,maybe\n", "'maybe' is neither yes nor no"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        assert_fails(kino_read_groups(scratch_file("m.csv", cases[i][0]), arena, &videos, &err), cases[i][1]);
}

RUN_TESTS(CASE(segments_become_frames_at_each_videos_rate), CASE(listed_negatives_follow_their_videos_and_labels),
          CASE(faulty_annotations_are_named), CASE(vcdb_has_its_published_counts),
          CASE(clips_lie_in_their_videos_and_positives_overlap_their_anchors),
          CASE(an_epoch_repeats_entries_only_where_a_pool_is_too_small), CASE(a_manifest_pairs_the_videos_of_a_group))
