#include "base/text.h"
#include "data/formats/h5.h"
#include "data/formats/npy.h"
#include "data/grounding.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

static kino_grounding_config config;

static kino_named_array rows_of(const char *name, size_t rows, size_t width, float value)
{
    const kino_array array = {2, {rows, width}, .floats = KINO_NEW(arena, float, rows *width)};
    for (size_t i = 0; i < rows * width; i++)
        array.floats[i] = value;
    return (kino_named_array){name, array};
}

static void write_npz(const char *name, kino_named_array array)
{
    assert_ok(kino_npz_write(scratch_file(kino_format(arena, "%s.npz", name), ""), &array, 1, &err));
}

static void set_options(const char *settings)
{
    const kino_strings words = kino_split_words(settings, " ", arena);
    for (size_t i = 0; i < words.count; i++) {
        const kino_strings sides = kino_split_text(words.items[i], "=", arena);
        const char *key = sides.items[0], *value = sides.items[1];
        const kino_option *option = kino_grounding_options;
        while (strcmp(option->name, key) != 0)
            option++;
        assert_ok(kino_option_set(option, value, &config, arena, &err));
    }
}

#define ROW(id, video, rest) "{\"qid\": " #id ", \"vid\": \"" video "\", " rest "}\n"
#define WINDOW "\"duration\": 16, \"relevant_windows\": [[2, 6]]"

/* The videos a, b and c, of 8 clips; and the queries 1 to 4, of as many words. */
static void write_files(void)
{
    for (const char *video = "abc"; *video; video++) {
        write_npz(kino_format(arena, "vid_fast/%c", *video), rows_of("features", 9, 4, 3));
        write_npz(kino_format(arena, "vid_clip/%c", *video), rows_of("features", 8, 1, -7));
    }
    for (int id = 1; id <= 4; id++)
        write_npz(kino_format(arena, "txt_clip/%d", id), rows_of("last_hidden_state", id, 4, 5));
    scratch_file("train.jsonl", ROW(1, "a", WINDOW) ROW(2, "b", WINDOW) ROW(3, "a", WINDOW));
    scratch_file("test.jsonl", ROW("4", "c", WINDOW));
    config = (kino_grounding_config){.common = {scratch_path(""), .labelled_fraction = 1}};
    kino_options_preset(kino_grounding_options, false, &config, arena);
    set_options("train=train.jsonl test=test.jsonl streams=fast:4,clip:1 text_width=4");
}

static const kino_grounding_set *try_opening(const char *settings)
{
    set_options(settings);
    return kino_grounding_open(&config, (bool[]){true, true, true, true}, arena, &err);
}

static const kino_grounding_set *opened(const char *settings)
{
    const kino_grounding_set *set = try_opening(settings);
    assert_ok(set);
    return set;
}

TEST(streams_are_scaled_cut_and_joined_in_their_order)
{
    write_files();
    const kino_grounding_set *set = opened("");
    const kino_grounding_query *query = set->queries[KINO_LABELLED].items[2];
    assert_ptr_equal(query->video, set->queries[KINO_LABELLED].items[0]->video);
    assert_true(query->video->clips.rows == 8 && query->tokens->rows == 3);
    const float *video = kino_grounding_read(&query->video->clips, arena, &err);
    assert_near(video[3], 3 / (6 + 1e-5), 1e-7);
    assert_near(video[4], -7 / (7 + 1e-5), 1e-7);
    assert_near(*kino_grounding_read(query->tokens, arena, &err), 5 / (10 + 1e-5), 1e-7);
    assert_string_equal(set->queries[KINO_TEST].items[0]->id, "\"4\"");
}

TEST(hdf5_caches_hold_the_same_data)
{
    write_files();
    const uint64_t from_folders = opened("")->fingerprint;
    const kino_named_array words[] = {rows_of("q1", 1, 4, 5), rows_of("q2", 2, 4, 5), rows_of("q3", 3, 4, 5),
                                      rows_of("q4", 4, 4, 5)};
    const kino_named_array fast[] = {rows_of("a", 9, 4, 3), rows_of("b", 9, 4, 3), rows_of("c", 9, 4, 3)};
    const kino_named_array clip[] = {rows_of("a", 8, 1, -7), rows_of("b", 8, 1, -7), rows_of("c", 8, 1, -7)};
    assert_ok(kino_h5_write(scratch_path("words.hdf5"), words, 4, &err));
    assert_ok(kino_h5_write(scratch_path("fast.hdf5"), fast, 3, &err));
    assert_ok(kino_h5_write(scratch_path("clip.hdf5"), clip, 3, &err));
    assert_true(opened("video={stream}.hdf5")->fingerprint == from_folders);
    assert_int_equal(opened("text=words.hdf5 text_prefix=q")->queries[KINO_TEST].items[0]->tokens->rows, 4);
}

TEST(each_corpus_has_its_own_features_and_clips)
{
    write_files();
    scratch_file("more.jsonl", ROW(1, "a", "\"duration\": 8, \"relevant_windows\": [[3, 3]]"));
    write_npz("narrations/1", rows_of("features", 7, 4, 1));
    const kino_grounding_query *more =
        opened("train=train.jsonl,more.jsonl text=txt_clip,narrations,txt_clip clip_seconds=2,1,2 min_seconds=0,2,0 "
               "kinds=interval,point,curve")
            ->queries[KINO_LABELLED]
            .items[3];
    const kino_clip_timeline timeline = kino_query_timeline(more);
    assert_true(more->tokens->rows == 7 && more->corpus->kind == KINO_POINT_LABELS);
    assert_true(timeline.clip_seconds == 1 && timeline.min_seconds == 2);
    assert_true(opened("one_clip_length=true")->queries[KINO_LABELLED].items[3]->corpus->clip_seconds == 2);
}

TEST(curves_become_grades)
{
    write_files();
    scratch_file("train.jsonl",
                 ROW(1, "a", WINDOW ", \"relevant_clip_ids\": [2, 1], \"saliency_scores\": [[1, 2], [4, 4]]")
                     ROW(2, "a", "\"label\": [[1, 2], [5, 4], [3, 3]]") ROW(3, "a", "\"label\": [-1, 1, 0]"));
    kino_grounding_query *const *queries = opened("")->queries[KINO_LABELLED].items;
    const float *listed = queries[0]->truth.curve;
    assert_true(isnan(listed[0]) && listed[1] == 4 && listed[2] == 1.5);
    assert_memory_equal(queries[1]->truth.curve, ((float[]){-1.5F, 1.5F, 0}), 3 * sizeof(float));
    assert_memory_equal(queries[2]->truth.curve, ((float[]){0, 1, 0}), 3 * sizeof(float));
    assert_true(kino_query_timeline(queries[0]).clips == 8 && kino_query_timeline(queries[1]).clips == 3);
}

TEST(a_video_loses_the_labels_of_all_its_queries)
{
    write_files();
    config.common.labelled_fraction = 0.5;
    const kino_grounding_set *set = opened("");
    const kino_grounding_queries *labelled = &set->queries[KINO_LABELLED], *unlabelled = &set->queries[KINO_UNLABELLED];
    assert_true(labelled->count * unlabelled->count == 2 && set->queries_with_every_label == 3);
    assert_ptr_not_equal(labelled->items[0]->video, unlabelled->items[0]->video);
    assert_int_equal(unlabelled->items[0]->truth.window_count, 0);
}

TEST(a_manifest_has_a_row_for_each_window)
{
    write_files();
    scratch_file("queries.csv", "Video;Query ID;start;end;split\na;1;2;4,5;train\nb;2;;;unlabelled\na;1;8;9;train\n"
                                "c;3;0;4;test\n");
    const kino_grounding_set *set = opened("train= test= manifest=queries.csv");
    const kino_query_truth *truth = &set->queries[KINO_LABELLED].items[0]->truth;
    assert_true(truth->window_count == 2 && truth->windows[0].end == 4.5 && truth->windows[1].start == 8);
    assert_int_equal(set->queries[KINO_UNLABELLED].count, 1);
    assert_contains(set->truth[KINO_TEST].items[0], "\"relevant_windows\":[[0,4]]");
    scratch_file("queries.csv", "video,query_id,start,end,split\na,1,2,4,train\nb,1,2,4,train\n");
    assert_fails(try_opening(""), "queries.csv: line 3: the query 1 has another video or split on line 2");
}

TEST(a_rare_reversed_window_is_borne)
{
    write_files();
    const char *rows = ROW(1, "a", "\"relevant_windows\": [[4, 2]]");
    for (int i = 0; i < 100; i++)
        rows = kino_format(arena, "%s" ROW(2, "b", WINDOW), rows);
    scratch_file("train.jsonl", rows);
    assert_int_equal(opened("")->queries[KINO_LABELLED].count, 101);
}

TEST(faults_are_named)
{
    const char *faults[][3] = {
        {"streams=fast:1,clip:4", NULL, "vid_fast/a.npz: features: a row has 4 values, but the stream fast has 1"},
        {"streams=fast", NULL, "data.streams: 'fast' is not a name and a width"},
        {"text_width=5", NULL, "txt_clip/1.npz"},
        {"video=vid_fast", NULL, "needs a {stream}"},
        {"clip_seconds=1,2,3", NULL, "data.clip_seconds has 3 values"},
        {"clip_seconds=1", NULL, "data.clip_seconds is 1, but most videos do not fit that"},
        {"kinds=dots", NULL, "'dots' is not point, interval or curve"},
        {"", ROW(9, "a", WINDOW), "txt_clip: the query 9 is missing"},
        {"", ROW(1, "z", WINDOW), "vid_fast: the video z is missing"},
        {"", ROW(1, "c", WINDOW), "test.jsonl: line 1: c is in both the training and the test data"},
        {"test=", ROW(1, "a", "\"relevant_windows\": [[50, 150]]"), "a has 8 clips and a window that ends at 150 s"},
        {"", ROW(1, "a", "\"relevant_windows\": []"), "train.jsonl: line 1: the query has neither"},
        {"", ROW(1, "a", "\"relevant_windows\": [[4, 2]]"), "end before they start: 1, such as one of a"},
        {"", ROW(1, "a", WINDOW ", \"relevant_clip_ids\": [-1], \"saliency_scores\": [1]"), "clip -1 is not among"},
    };
    write_files();
    const kino_grounding_config good = config;
    for (size_t i = 0; i < KINO_COUNT(faults); i++) {
        config = good;
        if (faults[i][1])
            scratch_file("train.jsonl", faults[i][1]);
        assert_fails(try_opening(faults[i][0]), faults[i][2]);
    }
    scratch_file("train.jsonl", ROW(1, "a", WINDOW));
    scratch_file("txt_clip/1.npz", "no zip");
    assert_fails(try_opening(""), "txt_clip/1.npz");
}

TEST(the_splits_may_stay_in_the_authors_code)
{
    write_files();
    for (const char *video = "abc"; *video; video++)
        write_npz(kino_format(arena, "txt_clip/%c", *video), rows_of("features", 2, 4, 5));
    scratch_file("anno.json", "{\"a\": {\"domain\": \"d\", \"match\": [1]}, \"b\": {\"domain\": \"d\", \"match\": [1]},"
                              " \"c\": {\"domain\": \"d\", \"match\": [1]}}");
    assert_fails(try_opening("train=anno.json test= splits=splits.json checkout=code"), "set data.checkout");
    scratch_file(
        "code/main/config_hl.py",
        "# It's code.\nYOUTUBE_SPLITS = {\n    'd': {\n        'train': ['b'],\n        'val': ['a']\n    }\n}\n\n"
        "TVSUM_SPLITS = {\r\n    'd': {'train': ['a', 'gone', 'c'], 'val': ['b']}\r\n}");
    assert_string_equal(opened("benchmark=youtube-highlights")->queries[KINO_TEST].items[0]->video->name, "a");
    assert_int_equal(opened("benchmark=tvsum-highlights")->queries[KINO_LABELLED].count, 2);
    scratch_file("splits.json", "{\"d\": {\"train\": [\"a\"], \"val\": [\"c\"]}}");
    assert_string_equal(opened("")->queries[KINO_TEST].items[0]->video->name, "c");
    scratch_file("own.py", "\nTVSUM_SPLITS = {\n    'd': dict()\n}\n");
    assert_fails(try_opening("splits=own.py"), "own.py: line 3");
    assert_fails(try_opening("benchmark=youtube-highlights"), "own.py: has no YOUTUBE_SPLITS");
}

RUN_TESTS(CASE(streams_are_scaled_cut_and_joined_in_their_order), CASE(hdf5_caches_hold_the_same_data),
          CASE(each_corpus_has_its_own_features_and_clips), CASE(curves_become_grades),
          CASE(a_video_loses_the_labels_of_all_its_queries), CASE(a_manifest_has_a_row_for_each_window),
          CASE(a_rare_reversed_window_is_borne), CASE(faults_are_named), CASE(the_splits_may_stay_in_the_authors_code))
