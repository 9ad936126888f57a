/* The annotations of copies, and VRAG's pools and triplets from them. */
#include "models/vrag/triplets.h"
#include "support/support.h"

/* Each video has so many frames. */
static kino_annotations read_all(const char *first, const char *second, int frames)
{
    kino_annotations copies = kino_no_copies(arena);
    assert_ok(kino_read_copies(first, &copies, &err));
    assert_ok(!second || kino_read_copies(second, &copies, &err));
    kino_describe_copies(&copies);
    kino_group_copies(&copies);
    for (size_t v = 0; v < copies.videos.count; v++)
        copies.videos.items[v].features.count = frames;
    return copies;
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
    const kino_annotations copies = read_all(annotation(), NULL, 100);
    assert_int_equal(copies.queries.count, 2);
    const kino_segment *turned = &kino_find_pair(&copies, 1, 0)->labels.segments.items[3];
    assert_true(turned[0].start == 0 && turned[0].end == 20 && turned[1].start == 2 && turned[1].end == 4);
    assert_true(turned[0].video == 0 && turned[1].video == 1);

    scratch_file("rates/oath.a.flv.json", "{\"n-frames\": 1250, \"fps\": 12.5}");
    scratch_file("rates/oath.b.mp4.json", "{\"n-frames\": 2997, \"fps\": 29.97}");
    assert_fails(kino_read_frame_rates(scratch_path("rates"), &copies, &err), "has no file for the video c");
    scratch_file("rates/c.mp4.json", "{\"fps\": 25}");
    assert_ok(kino_read_frame_rates(scratch_path("rates"), &copies, &err));

    /* 12.5 rounds to 12. The short segment goes, and so does the pair that overlaps by a fifth. */
    const kino_triplet_pool pool = kino_pool_of_copies(&copies, false, 0.8, arena);
    assert_true(pool.count == 2 && pool.items[0].segments.count == 1 && pool.items[1].videos[0] == 1);
    assert_memory_equal(pool.items[0].segments.items, (&(kino_copied_frames){{10, 0}, {100, 90}}), sizeof(int[4]));
    assert_memory_equal(pool.items[1].segments.items, (&(kino_copied_frames){{0, 10}, {90, 100}}), sizeof(int[4]));
}

static const char listed[] = "{\"index\": {\"7\": \"b\", \"8\": \"a\", \"9\": \"d\", \"10\": \"WFhe331Zv84\"},"
                             " \"pool1\": [{\"positive_pair\": [7, 8], \"hard_negatives\": [9, 10]}],"
                             " \"pool2\": [{\"video\": 9, \"hard_negatives\": [8, 7]}]}";

/* What trains of the videos a, b, c and d under these roles. No pair does. */
static kino_queries listed_under(const kino_role roles[4])
{
    kino_annotations copies = read_all(annotation(), scratch_file("triplets.json", listed), 100);
    for (int v = 0; v < 4; v++)
        copies.videos.items[v].role = roles[v];
    kino_keep_training_copies(&copies);
    assert_int_equal(copies.queries.count, 0);
    for (size_t v = 0; v < copies.videos.count; v++)
        assert_null(copies.videos.items[v].group);
    return kino_copies_detail_of(&copies)->listed;
}

TEST(listed_negatives_follow_their_videos_and_labels)
{
    const kino_annotations copies = read_all(annotation(), scratch_file("triplets.json", listed), 100);
    const kino_triplet_pool pairs = kino_pool_of_copies(&copies, true, 0.8, arena);
    const kino_triplet_pool videos = kino_pool_of_videos(&copies, true, arena);
    assert_true(pairs.count == 1 && pairs.items[0].videos[0] == 1 && pairs.items[0].segments.items[0].start[1] == 10);
    assert_true(pairs.items[0].negatives.count == 1 && pairs.items[0].negatives.items[0] == 3);
    assert_true(videos.count == 1 && videos.items[0].videos[0] == 3 && videos.items[0].negatives.count == 2);
    assert_memory_equal(kino_families(&copies, arena), ((int[]){0, 0, 0, 3}), sizeof(int[4]));

    const kino_queries unlabelled =
        listed_under((kino_role[]){KINO_UNLABELLED, KINO_UNLABELLED, KINO_UNLABELLED, KINO_UNLABELLED});
    assert_true(unlabelled.count == 1 && unlabelled.items[0].video == 3);
    const kino_queries fewer = listed_under((kino_role[]){KINO_NO_ROLE, KINO_LABELLED, KINO_LABELLED, KINO_UNLABELLED});
    assert_true(fewer.count == 1 && fewer.items[0].video == 2);
    const kino_ints negatives = kino_listed_negatives(fewer.items, arena);
    assert_true(negatives.count == 1 && negatives.items[0] == 0);
}

TEST(faulty_annotations_are_named)
{
    const char *cases[][3] = {
        {"a.txt", "a,b,00:00:01,00:00:02,00:00:03,00:00:04\na,b,0:1,00:00:02,00:00:03,00:00:04\n",
         "a.txt: line 2: '0:1' is no time"},
        {"a.json", "{\"index\": [\"a\"], \"video_pairs\": [{\"videos\": [0, 4]}]}", "4 is not in the index"},
        {"a.json", "{\"index\": [\"a\"], \"video_pairs\": [{\"videos\": [0]}]}", "a pair needs two videos"},
    };
    kino_annotations copies = kino_no_copies(arena);
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        assert_fails(kino_read_copies(scratch_file(cases[i][0], cases[i][1]), &copies, &err), cases[i][2]);
}

TEST(vcdb_has_its_published_counts)
{
    const kino_annotations copies = read_all(shared_path("data/retrieval/vcdb/vcdb.pickle"), NULL, 10);
    assert_int_equal(copies.videos.count, 100310 - 4 - 2);
    assert_int_equal(copies.queries.count, 5583);
    assert_int_equal(kino_pool_of_copies(&copies, false, 0.8, arena).count, 2 * 1087);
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
        kino_video videos[3] = {0};
        for (int i = 0; i < 3; i++)
            videos[i].features.count = frames[i] = 1 + (int)kino_random_below(&random, seed % 5 ? 300 : 8);
        for (int side = 0; side < 2; side++) {
            copied.start[side] = (int)kino_random_below(&random, KINO_MAX(frames[side] - 4, 1));
            copied.end[side] =
                frames[side] - (int)kino_random_below(&random, KINO_MAX(frames[side] - copied.start[side] - 4, 1));
        }
        const bool pair = seed % 2;
        const kino_pool_entry entry = {{0, pair}, {&copied, pair, 1}, {&(int){2}, 1, 1}};
        const kino_triplet got = kino_draw_triplet(&entry, videos, longest, &random);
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
    const char *path = scratch_file("m.csv", "Video;Group;Split\na;x;train\nb;x;train\nc;x;train\nd;;train\n"
                                             "e;x;unlabelled\nf;y;val\ng;z;test\nh;z;test\ni;w;test\n");
    kino_annotations copies = kino_no_copies(arena), manifest;
    assert_ok(kino_read_manifest(path, KINO_GROUP_MANIFEST, NULL, arena, &manifest, &err));
    kino_pair_groups(&manifest, &copies);
    assert_true(copies.queries.count == 3 && copies.videos.items[5].split == KINO_HELD_OUT);
    for (size_t v = 0; v < copies.videos.count; v++)
        assert_int_equal(copies.videos.items[v].split != KINO_NO_ROLE, v < 6);
    assert_ok(kino_read_manifest(path, KINO_GROUP_MANIFEST, NULL, arena, &manifest, &err));
    assert_true(manifest.queries.count == 5 && manifest.queries.items[3].video == 6 &&
                manifest.queries.items[4].video == 7);

    const char *cases[][2] = {
        {"video,split,group\na,train,x\na,train,y\n", "line 3: the video a comes twice"},
        {"video,split,group\na,train,x\nb,test,x\n", "line 3: the group x has videos in two splits"},
        {"video,split,group,query\na,test,,yes\n", "line 2: the query a has no group"},
        {"video,split,group,query\na,test,x,maybe\n", "'maybe' is neither yes nor no"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        assert_fails(
            kino_read_manifest(scratch_file("m.csv", cases[i][0]), KINO_GROUP_MANIFEST, NULL, arena, &manifest, &err),
            cases[i][1]);
}

RUN_TESTS(CASE(segments_become_frames_at_each_videos_rate), CASE(listed_negatives_follow_their_videos_and_labels),
          CASE(faulty_annotations_are_named), CASE(vcdb_has_its_published_counts),
          CASE(clips_lie_in_their_videos_and_positives_overlap_their_anchors),
          CASE(an_epoch_repeats_entries_only_where_a_pool_is_too_small), CASE(a_manifest_pairs_the_videos_of_a_group))
