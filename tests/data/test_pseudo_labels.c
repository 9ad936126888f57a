/* `kino label`, as its users run it. */
#include "support/support.h"

#include "data/formats/h5.h"
#include "data/formats/json.h"
#include "data/formats/npy.h"
#include "kino/base.h"

#include <math.h>

static outcome label(const char *arguments)
{
    return run("cd %s && kino label %s -o out.jsonl", scratch_path(""), arguments);
}

static const char *labels_of(const char *arguments)
{
    const outcome done = label(arguments);
    if (done.status)
        fail_at(__FILE__, __LINE__, "%s", done.err);
    return file_text(scratch_path("out.jsonl"));
}

static void expect_refusal(const char *arguments, int status, const char *message)
{
    const outcome done = label(arguments);
    assert_contains(done.err, message);
    assert_int_equal(done.status, status);
}

static void write_rows(const char *name, size_t rows, size_t width, const float *values)
{
    assert_ok(kino_make_folder(kino_folder_of(arena, scratch_path(name)), &err));
    assert_ok(kino_npy_write(scratch_path(name), &(kino_array){2, {rows, width}, (float *)values, NULL}, &err));
}

/* The cosines with the three concepts are a clip's x and y, and -x. */
static void write_scene(void)
{
    write_rows("clips/v.npy", 4, 2, (float[]){24, 7, 7, 24, 12, 3.5F, -7, 24});
    const kino_named_array bank[] = {{"other", {1, {1}, (float[]){0}, NULL}},
                                     {"pooler_output", {2, {3, 2}, (float[]){2, 0, 0, 3, -1, 0}, NULL}}};
    assert_ok(kino_npz_write(scratch_path("bank.npz"), bank, 2, &err));
    scratch_file("names.txt", "cat\r\ndog, \"small\"\r\nbird\r\n\r\n");
}

#define DOG(windows)                                                                                                  \
    "{\"qid\": 1, \"query\": \"dog, \\\"small\\\"\", \"vid\": \"v\", \"duration\": 8, \"relevant_windows\": " windows \
    ", \"relevant_clip_ids\": [0, 1, 2, 3], \"saliency_scores\": [[5], [19], [5], [19]]}\n"
#define CAT                                                                                                      \
    "{\"qid\": 0, \"query\": \"cat\", \"vid\": \"v\", \"duration\": 8, \"relevant_windows\": [[0, 2], [4, 6]], " \
    "\"relevant_clip_ids\": [0, 1, 2, 3], \"saliency_scores\": [[19], [5], [19], [-6]]}\n"

TEST(the_teacher_writes_the_top_concepts_with_their_levels_and_runs)
{
    write_scene();
    assert_string_equal(labels_of("teacher clips concepts=bank.npz names=names.txt top=2"),
                        DOG("[[2, 4], [6, 8]]") CAT);
}

TEST(the_published_teacher_loses_a_run_at_the_end)
{
    write_scene();
    assert_string_equal(labels_of("teacher clips concepts=bank.npz names=names.txt --published"), DOG("[[2, 4]]") CAT);
    assert_contains(label("teacher clips concepts=bank.npz names=names.txt --published").out, "1 more were dropped");
}

TEST(concepts_and_names_may_come_in_other_forms)
{
    write_scene();
    write_rows("bank/0.npy", 1, 2, (float[]){1, 0});
    write_rows("bank/1.npy", 1, 2, (float[]){0, 1});
    scratch_file("names.json", "[\"cat\", \"dog, \\\"small\\\"\"]");
    scratch_file("names.csv", "LabelName,DisplayName\n/m/1,cat\n/m/2,\"dog, \"\"small\"\"\"\n");
    assert_string_equal(labels_of("teacher clips/v.npy concepts=bank names=names.json"), DOG("[[2, 4], [6, 8]]") CAT);
    assert_string_equal(labels_of("teacher clips concepts=bank names=names.csv"), DOG("[[2, 4], [6, 8]]") CAT);
}

enum { VIDEOS = 70, CLIPS = 6, CONCEPTS = 9, WIDTH = 5 };

static double summed_cosines(const float *clips, const float *idea)
{
    double sum = 0;
    for (const float *clip = clips; clip < clips + (ptrdiff_t)CLIPS * WIDTH; clip += WIDTH) {
        double both = 0, first = 0, second = 0;
        for (int i = 0; i < WIDTH; i++) {
            both += clip[i] * idea[i];
            first += clip[i] * clip[i];
            second += idea[i] * idea[i];
        }
        sum += both / sqrt(first * second);
    }
    return sum;
}

TEST(the_summed_clips_choose_what_the_summed_cosines_would)
{
    static float values[VIDEOS * CLIPS + CONCEPTS][WIDTH];
    kino_random random = kino_random_stream(0, "teacher", 0);
    for (size_t i = 0; i < sizeof values / sizeof(float); i++)
        values[i / WIDTH][i % WIDTH] = (float)kino_random_normal(&random);
    kino_named_array videos[VIDEOS];
    for (int v = 0; v < VIDEOS; v++)
        videos[v] =
            (kino_named_array){kino_format(arena, "%02d", v), {2, {CLIPS, WIDTH}, values[CONCEPTS + v * CLIPS], NULL}};
    assert_ok(kino_h5_write(scratch_path("clips.h5"), videos, VIDEOS, &err));
    write_rows("bank.npy", CONCEPTS, WIDTH, values[0]);
    scratch_file("names.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni");

    kino_json_rows rows;
    const char *labels = labels_of("teacher clips.h5 concepts=bank.npy names=names.txt top=3");
    assert_ok(kino_json_read_lines(scratch_file("labels.jsonl", labels), arena, &rows, &err));
    assert_int_equal(rows.count, 3 * VIDEOS);
    for (size_t row = 0; row < rows.count; row++) {
        const float *clips = videos[row / 3].array.floats;
        const double own = summed_cosines(clips, values[kino_json_find(rows.items[row].root, "qid")->valueint]);
        size_t better = 0;
        for (int idea = 0; idea < CONCEPTS; idea++)
            better += summed_cosines(clips, values[idea]) > own;
        assert_int_equal(better, row % 3);
    }
}

TEST(the_teacher_names_what_does_not_fit_and_keeps_the_old_file)
{
    write_scene();
    const char *old = labels_of("teacher clips concepts=bank.npz names=names.txt");
    scratch_file("two.txt", "cat\ndog\n");
    write_rows("wide.npy", 3, 3, (float[9]){1});
    expect_refusal("teacher clips", 2, "needs concepts=FILE and names=FILE");
    expect_refusal("teacher clips concept=bank.npz", 2, "did you mean concepts?");
    expect_refusal("teacher clips concepts=bank.npz names=two.txt", 1, "3 rows, but each of the 2 concepts");
    expect_refusal("teacher clips concepts=wide.npy names=names.txt", 1, "a clip has 2 values and a concept 3");
    write_rows("clips/w.npy", 1, 2, (float[]){NAN, 1});
    expect_refusal("teacher clips concepts=bank.npz names=names.txt", 1, "w.npy: row 0, column 0");
    assert_string_equal(file_text(scratch_path("out.jsonl")), old);
    assert_false(kino_exists(scratch_path("out.jsonl.partial")));
}

#define ROW(qid, query, video, duration, window)                                                       \
    "{\"qid\": \"" qid "\", \"query\": \"" query "\", \"vid\": \"" video "\", \"duration\": " duration \
    ", \"relevant_windows\": [[" window "]]}\n"

/* The gaps are 6 s and 2 s, so their mean is 4 s. */
TEST(a_narration_is_as_long_as_its_videos_gap_over_the_corpuss)
{
    scratch_file(
        "n.csv",
        "video;time;text;duration\na;12;third;20\nb;5;one;7\na;0;first;\na;6;second;\nb;7;two;\nc;3;alone;9\n");
    const char *expected[] = {ROW("a_0", "third", "a", "20", "11.25, 12.75"), ROW("b_0", "one", "b", "7", "4.75, 5.25"),
                              ROW("a_1", "first", "a", "20", "0, 0.75"), ROW("b_1", "two", "b", "7", "6.75, 7"),
                              ROW("c_0", "alone", "c", "9", "2.5, 3.5")};
    const char *labels = labels_of("narrations n.csv");
    for (size_t i = 0; i < KINO_COUNT(expected); i++)
        assert_contains(labels, expected[i]);
    assert_contains(labels_of("narrations n.csv corpus_gap=2"), "[[10.5, 13.5]]");
}

TEST(subrip_webvtt_and_manifests_give_the_same_captions)
{
    write_rows("clips/my.talk.npy", 35, 1, (float[35]){0});
    scratch_file("srt/my.talk.srt",
                 "\xEF\xBB\xBF"
                 "1\r\n00:00:01,500 --> 00:00:04,000\r\n{\\an8}<i>salt</i> &\r\n pepper\r\n\r\n"
                 "2\r\n00:01:02,250 --> 00:01:30,000\r\n1 < 2\r\n\r\n3\r\n01:00:00,000 --> 01:00:01,000\r\ntoo late");
    scratch_file("my.talk.en-GB.vtt",
                 "WEBVTT\n\nNOTE a remark\n\nintro\n00:01.500 --> 00:04.000 align:start\n \n<v Ann>salt &amp; "
                 "<00:02.000>pepper\n\n00:05.000 --> 00:06.000\n\n01:02.25 --> 01:30.0\n1 &lt; 2\n");
    scratch_file("c.jsonl",
                 "{\"vid\": \"my.talk\", \"start\": 1.5, \"end\": 4, \"caption\": \"salt & pepper\"}\n"
                 "{\"vid\": \"my.talk\", \"start\": 62.25, \"end\": 90, \"caption\": \"1 < 2\", \"duration\": 70}\n");
    const char *expected = ROW("my.talk_0", "salt & pepper", "my.talk", "70", "1.5, 4")
        ROW("my.talk_1", "1 < 2", "my.talk", "70", "62.25, 70");
    assert_string_equal(labels_of("captions srt features=clips"), expected);
    assert_string_equal(labels_of("captions my.talk.en-GB.vtt features=clips"), expected);
    assert_string_equal(labels_of("captions c.jsonl"), expected);
    assert_contains(label("captions srt features=clips --json").out, "\"dropped\":\t1");
}

TEST(bad_times_are_named_with_their_line)
{
    scratch_file("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nfine\n\n2\n00:00:0x,000 --> 00:00:04,000\nbroken\n");
    scratch_file("b.srt", "1\n00:00:01,000 --> 00:00:02,000\nfine\n");
    scratch_file("reversed.csv", "video,start,end,text\na,3,2,x\n");
    scratch_file("twice.csv", "video,time,text,duration\na,3,x,10\na,4,y,11\n");
    scratch_file("ms.csv", "video,start,end,text,duration\na,3000,4000,x,10\n");
    expect_refusal("captions a.srt", 1, "a.srt: line 6: expected times");
    expect_refusal("captions b.srt", 1, "b: the video's duration is unknown");
    expect_refusal("captions reversed.csv", 1, "line 2: the caption ends before it starts");
    expect_refusal("narrations twice.csv", 1, "line 3: a lasts 11 s here, but 10 s");
    expect_refusal("captions ms.csv", 1, "times must be in seconds");
    scratch_file("out.jsonl", "{}");
    expect_refusal("captions out.jsonl", 2, "would replace their input");
    expect_refusal("captions ./out.jsonl", 2, "would replace their input");
    expect_refusal("teacher clips names=out.jsonl", 2, "would replace their input");
    expect_refusal("subtitles b.srt", 2, "teacher, narrations or captions");
}

TEST(subtitles_without_any_times_are_refused)
{
    const outcome done =
        run("kino label captions '%s' -o '%s'", scratch_file("talk.srt", "Some words.\n"), scratch_path("out.jsonl"));
    assert_contains(done.err, "talk.srt: has text, but no times");
}

RUN_TESTS(CASE(subtitles_without_any_times_are_refused),
          CASE(the_teacher_writes_the_top_concepts_with_their_levels_and_runs),
          CASE(the_published_teacher_loses_a_run_at_the_end), CASE(concepts_and_names_may_come_in_other_forms),
          CASE(the_summed_clips_choose_what_the_summed_cosines_would),
          CASE(the_teacher_names_what_does_not_fit_and_keeps_the_old_file),
          CASE(a_narration_is_as_long_as_its_videos_gap_over_the_corpuss),
          CASE(subrip_webvtt_and_manifests_give_the_same_captions), CASE(bad_times_are_named_with_their_line))
