/* How the grounding task opens its data. */
#include "base/text.h"
#include "data/formats/h5.h"
#include "data/formats/npy.h"
#include "models/grounding/grounding.h"
#include "support/support.h"
#include "train/dataset.h"

#include <math.h>
#include <string.h>

static kino_strings overrides;

static kino_named_array rows_of(const char *name, size_t rows, size_t width, float value)
{
    const kino_array array = {2, {rows, width}, .floats = KINO_NEW(arena, float, rows *width)};
    for (size_t i = 0; i < rows * width; i++)
        array.floats[i] = value;
    return (kino_named_array){name, array};
}

/* Its eighth row makes it no copy of another video. */
static kino_named_array fast_stream(const char *name, char video)
{
    const kino_named_array stream = rows_of(name, 9, 4, 3);
    stream.array.floats[28] = video;
    return stream;
}

static void write_npz(const char *name, kino_named_array array)
{
    assert_ok(kino_npz_write(scratch_file(kino_format(arena, "%s.npz", name), ""), &array, 1, &err));
}

static void set_options(const char *settings)
{
    const kino_strings words = kino_split_words(settings, " ", arena);
    for (size_t i = 0; i < words.count; i++)
        KINO_PUSH(arena, &overrides, kino_format(arena, "data.%s", words.items[i]));
}

#define ROW(id, video, rest) "{\"qid\": " #id ", \"vid\": \"" video "\", " rest "}\n"
#define WINDOW "\"duration\": 16, \"relevant_windows\": [[2, 6]]"

/* The videos a, b and c, of 8 clips; and the queries 1 to 4, of as many words. */
static void write_files(void)
{
    for (const char *video = "abc"; *video; video++) {
        write_npz(kino_format(arena, "vid_fast/%c", *video), fast_stream("features", *video));
        write_npz(kino_format(arena, "vid_clip/%c", *video), rows_of("features", 8, 1, -7));
    }
    for (int id = 1; id <= 4; id++)
        write_npz(kino_format(arena, "txt_clip/%d", id), rows_of("last_hidden_state", id, 4, 5));
    scratch_file("train.jsonl", ROW(1, "a", WINDOW) ROW(2, "b", WINDOW) ROW(3, "a", WINDOW));
    scratch_file("test.jsonl", ROW("4", "c", WINDOW));
    overrides = (kino_strings){0};
    KINO_PUSH(arena, &overrides, "model.mean_teacher=true");
    KINO_PUSH(arena, &overrides, "eval.criterion=mAP");
    KINO_PUSH(arena, &overrides, kino_format(arena, "data.root=%s", scratch_path("")));
    set_options("train=train.jsonl test=test.jsonl streams=fast:4,clip:1 text_width=4");
}

static const kino_dataset *try_opening(const char *settings)
{
    set_options(settings);
    kino_setup *setup = kino_default_setup(&kino_grounding_task, overrides, arena, &err);
    const bool wanted[KINO_ROLE_COUNT] = {[KINO_LABELLED] = true, [KINO_TEST] = true};
    return setup && kino_open_dataset(setup, wanted, arena, &err) ? &setup->dataset : NULL;
}

static const kino_dataset *opened(const char *settings)
{
    const kino_dataset *set = try_opening(settings);
    assert_ok(set);
    return set;
}

static const kino_query_detail *detail_of(const kino_example *example) { return example->query->detail; }

TEST(streams_are_scaled_cut_and_joined_in_their_order)
{
    write_files();
    const kino_dataset *set = opened("");
    const kino_example *example = &set->examples[KINO_LABELLED].items[2];
    assert_ptr_equal(example->video, set->examples[KINO_LABELLED].items[0].video);
    assert_true(example->video->features.count == 8 && example->query->tokens->count == 3);
    const float *video = kino_read_rows(&example->video->features, 0, 8, arena, &err);
    assert_near(video[3], 3 / (6 + 1e-5), 1e-7);
    assert_near(video[4], -7 / (7 + 1e-5), 1e-7);
    assert_near(*kino_read_rows(example->query->tokens, 0, 3, arena, &err), 5 / (10 + 1e-5), 1e-7);
    assert_string_equal(set->examples[KINO_TEST].items[0].query->id, "4");
    assert_false(set->examples[KINO_TEST].items[0].query->numeric_id);
}

TEST(hdf5_caches_hold_the_same_data)
{
    write_files();
    const uint64_t from_folders = opened("")->fingerprint;
    const kino_named_array words[] = {rows_of("q1", 1, 4, 5), rows_of("q2", 2, 4, 5), rows_of("q3", 3, 4, 5),
                                      rows_of("q4", 4, 4, 5)};
    const kino_named_array fast[] = {fast_stream("a", 'a'), fast_stream("b", 'b'), fast_stream("c", 'c')};
    const kino_named_array clip[] = {rows_of("a", 8, 1, -7), rows_of("b", 8, 1, -7), rows_of("c", 8, 1, -7)};
    assert_ok(kino_h5_write(scratch_path("words.hdf5"), words, 4, &err));
    assert_ok(kino_h5_write(scratch_path("fast.hdf5"), fast, 3, &err));
    assert_ok(kino_h5_write(scratch_path("clip.hdf5"), clip, 3, &err));
    assert_true(opened("video={stream}.hdf5")->fingerprint == from_folders);
    assert_int_equal(opened("text=words.hdf5 text_prefix=q")->examples[KINO_TEST].items[0].query->tokens->count, 4);
}

TEST(each_corpus_has_its_own_features_and_clips)
{
    write_files();
    scratch_file("more.jsonl", ROW(1, "a", "\"duration\": 8, \"relevant_windows\": [[3, 3]]"));
    write_npz("narrations/1", rows_of("features", 7, 4, 1));
    const kino_dataset *set =
        opened("train=train.jsonl,more.jsonl text=txt_clip,narrations,txt_clip clip_seconds=2,1,2 min_seconds=0,2,0 "
               "kinds=interval,point,curve");
    const kino_example *more = &set->examples[KINO_LABELLED].items[3];
    const kino_corpus *corpus = detail_of(more)->corpus;
    assert_true(more->query->tokens->count == 7 && corpus->kind == KINO_POINT_LABELS);
    assert_true(corpus->clip_seconds == 1 && corpus->min_seconds == 2);
    assert_true(detail_of(&opened("one_clip_length=true")->examples[KINO_LABELLED].items[3])->corpus->clip_seconds ==
                2);
}

TEST(curves_become_grades)
{
    write_files();
    scratch_file("train.jsonl",
                 ROW(1, "a", WINDOW ", \"relevant_clip_ids\": [2, 1], \"saliency_scores\": [[1, 2], [4, 4]]")
                     ROW(2, "a", "\"label\": [[1, 2], [5, 4], [3, 3]]") ROW(3, "a", "\"label\": [-1, 1, 0]"));
    const kino_example *queries = opened("")->examples[KINO_LABELLED].items;
    const float *listed = detail_of(&queries[0])->grades;
    assert_true(isnan(listed[0]) && listed[1] == 4 && listed[2] == 1.5);
    assert_memory_equal(detail_of(&queries[1])->grades, ((float[]){-1.5F, 1.5F, 0}), 3 * sizeof(float));
    assert_memory_equal(detail_of(&queries[2])->grades, ((float[]){0, 1, 0}), 3 * sizeof(float));
    assert_true(queries[0].steps == 8 && queries[1].steps == 3);
}

TEST(a_video_loses_the_labels_of_all_its_queries)
{
    write_files();
    const kino_dataset *set = opened("labelled_fraction=0.5");
    const kino_examples *labelled = &set->examples[KINO_LABELLED], *unlabelled = &set->examples[KINO_UNLABELLED];
    assert_true(labelled->count * unlabelled->count == 2 && set->with_every_label == 3);
    assert_ptr_not_equal(labelled->items[0].video, unlabelled->items[0].video);
    assert_int_equal(unlabelled->items[0].query->labels.segments.count, 0);
}

TEST(a_manifest_has_a_row_for_each_window)
{
    write_files();
    scratch_file("queries.csv", "Video;Query ID;start;end;split\na;1;2;4,5;train\nb;2;;;unlabelled\na;1;8;9;train\n"
                                "c;3;0;4;test\n");
    const kino_dataset *set = opened("train= test= manifest=queries.csv");
    const kino_segments *truth = &set->examples[KINO_LABELLED].items[0].query->labels.segments;
    assert_true(truth->count == 2 && truth->items[0].end == 4.5 && truth->items[1].start == 8);
    assert_int_equal(set->examples[KINO_UNLABELLED].count, 1);
    assert_near(set->evaluators[KINO_TEST].truth->queries.items->labels.segments.items->end, 4, 0);
    scratch_file("queries.csv", "video,query_id,start,end,split\na,1,2,4,train\nb,1,2,4,train\nc,1,0,4,test\n");
    assert_int_equal(opened("")->examples[KINO_LABELLED].count, 2);
}

TEST(only_official_files_may_have_a_rare_reversed_window)
{
    write_files();
    const char *rows = ROW(1, "a", "\"relevant_windows\": [[4, 2]]");
    for (int i = 0; i < 100; i++)
        rows = kino_format(arena, "%s" ROW(2, "b", "\"relevant_windows\": [[2, 6.%02d]]"), rows, i);
    scratch_file("train.jsonl", rows);
    assert_fails(try_opening(""), "a has a segment from 4 to 2 s, which ends before it starts");
    assert_int_equal(opened("benchmark=charades")->examples[KINO_LABELLED].count, 101);
}

TEST(faults_are_named)
{
    const char *faults[][3] = {
        {"streams=fast:1,clip:4", NULL, "vid_fast/a.npz: features: a row has 4 values, but the stream fast has 1"},
        {"streams=fast", NULL, "data.streams: 'fast' is not a name and a width"},
        {"text_width=5", NULL, "txt_clip/1.npz"},
        {"video=vid_fast", NULL, "needs a {stream}"},
        {"clip_seconds=1,2,3", NULL, "data.clip_seconds has 3 values"},
        {"clip_seconds=1", NULL, "a lasts 16 s, but its 8 steps of features cover 8 s"},
        {"kinds=dots", NULL, "data.kinds: \"dots\" is not one of point|interval|curve"},
        {"", ROW(9, "a", WINDOW), "txt_clip: the query 9 is missing"},
        {"", ROW(1, "z", WINDOW), "vid_fast: the video z is missing"},
        {"", ROW(1, "c", WINDOW), "test.jsonl: line 1: c is in both the training and the test data"},
        {"", ROW(1, "a", "\"relevant_windows\": [[50, 150]]"), "a has a segment from 50 to 150 s, but ends at 16 s"},
        {"", ROW(1, "a", "\"relevant_windows\": []"), "train.jsonl: line 1: the query 1 has neither"},
        {"", ROW(1, "a", "\"relevant_windows\": [[4, 2]]"), "which ends before it starts"},
        {"", ROW(1, "a", WINDOW ", \"relevant_clip_ids\": [-1], \"saliency_scores\": [1]"), "clip -1 is not among"},
    };
    write_files();
    const size_t good = overrides.count;
    for (size_t i = 0; i < KINO_COUNT(faults); i++) {
        overrides.count = good;
        if (faults[i][1])
            scratch_file("train.jsonl", faults[i][1]);
        assert_fails(try_opening(faults[i][0]), faults[i][2]);
    }
    scratch_file("train.jsonl", ROW(1, "a", WINDOW));
    scratch_file("txt_clip/1.npz", "no zip");
    assert_fails(try_opening(""), "txt_clip/1.npz");
}

#define TEN_MARKS "1, 1, 1, 1, 1, 1, 1, 1, 1, 1"

TEST(the_splits_may_stay_in_the_authors_code)
{
    write_files();
    for (const char *video = "abc"; *video; video++)
        write_npz(kino_format(arena, "txt_clip/%c", *video), rows_of("features", 2, 4, 5));
    const char *one = "{\"domain\": \"d\", \"match\": [1], \"anno\": [[" TEN_MARKS ", " TEN_MARKS "]]}";
    scratch_file("anno.json", kino_format(arena, "{\"a\": %s, \"b\": %s, \"c\": %s}", one, one, one));
    assert_fails(try_opening("benchmark=youtube-highlights train=anno.json test= splits=splits.json checkout=code"),
                 "set data.checkout");
    scratch_file(
        "code/main/config_hl.py",
        "# It's code.\nYOUTUBE_SPLITS = {\n    'd': {\n        'train': ['b'],\n        'val': ['a']\n    }\n}\n\n"
        "TVSUM_SPLITS = {\r\n    'd': {'train': ['a', 'gone', 'c'], 'val': ['b']}\r\n}");
    assert_string_equal(opened("benchmark=youtube-highlights")->examples[KINO_TEST].items[0].video->id, "a");
    assert_int_equal(opened("benchmark=tvsum-highlights")->examples[KINO_LABELLED].count, 2);
    scratch_file("splits.json", "{\"d\": {\"train\": [\"a\"], \"val\": [\"c\"]}}");
    assert_string_equal(opened("")->examples[KINO_TEST].items[0].video->id, "c");
    scratch_file("own.py", "\nTVSUM_SPLITS = {\n    'd': dict()\n}\n");
    assert_fails(try_opening("splits=own.py"), "own.py: line 3");
    assert_fails(try_opening("benchmark=youtube-highlights"), "own.py: has no YOUTUBE_SPLITS");
}

RUN_TESTS(CASE(streams_are_scaled_cut_and_joined_in_their_order), CASE(hdf5_caches_hold_the_same_data),
          CASE(each_corpus_has_its_own_features_and_clips), CASE(curves_become_grades),
          CASE(a_video_loses_the_labels_of_all_its_queries), CASE(a_manifest_has_a_row_for_each_window),
          CASE(only_official_files_may_have_a_rare_reversed_window), CASE(faults_are_named),
          CASE(the_splits_may_stay_in_the_authors_code))
