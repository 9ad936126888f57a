/* `kino predict` from video files, with tiny backbones; and the built-in runs and windows on features of known shape.
 */
#include "data/formats/npy.h"
#include "extract/clips.h"
#include "kino/base.h"

#include <math.h>

static const cJSON *answer_of(outcome done) { return item_at(json_of(done), "answers/0"); }

static const char *spans_of(const cJSON *answer, const char *key, int most)
{
    const char *text = "";
    for (const cJSON *span = item_at(answer, key)->child; span && most--; span = span->next)
        text =
            kino_format(arena, "%s%s%g-%g", text, *text ? " " : "", figure_at(span, "start"), figure_at(span, "end"));
    return text;
}

static double seconds_in(const cJSON *spans)
{
    double sum = 0;
    for (const cJSON *span = spans->child; span; span = span->next)
        sum += figure_at(span, "end") - figure_at(span, "start");
    return sum;
}

static double length_of(const cJSON *path)
{
    return figure_at(json_of(kino("shots '%s' --json", path->valuestring)), "duration");
}

static void assert_same_lists(const cJSON *answer, const cJSON *other, const char *key)
{
    assert_string_equal(kino_json_text(item_at(answer, key), false, arena),
                        kino_json_text(item_at(other, key), false, arena));
}

static void link_configs(void) { shell("ln -s '%s' configs", kino_absolute_path(arena, "configs")); }

static void write_rows(const char *name, size_t rows, size_t width, float *values)
{
    assert_ok(kino_npy_write(scratch_file(name, ""), &(kino_array){2, {rows, width}, .floats = values}, &err));
}

TEST(a_moment_is_the_run_of_clips_around_a_peak)
{
    scratch_file("v.csv", "x,y\n0,1\n0,1\n3,4\n4,3\n1,0\n7,24\n0,1\n0,1\n3,4\n0,1\n");
    scratch_file("q.csv", "5,0\n");
    const outcome done = kino("predict builtin:moments v.csv --query q.csv --rate 0.5 --budget 0.4 recipe=any --json");
    const cJSON *answer = answer_of(done);
    assert_contains(done.err, "builtin:moments is an untrained baseline");
    assert_near(figure_at(json_of(done), "untrained_baseline"), 1, 0);
    assert_string_equal(spans_of(answer, "moments", 10), "4-10 16-18");
    assert_string_equal(spans_of(answer, "highlights", 2), "8-10 6-8");
    assert_string_equal(spans_of(answer, "summary", 10), "4-10 16-18");
    assert_near(figure_at(answer, "highlights/1/score"), 0.8, 1e-4);
    const cJSON *single = answer_of(kino("predict builtin:moments q.csv --query q.csv --rate 1 recipe=any --json"));
    assert_string_equal(spans_of(single, "moments", 10), "0-1");
    assert_misused(kino("predict builtin:moments v.csv --query q.csv recipe=any"), "give --rate or --duration");
    assert_misused(kino("predict builtin:moments v.csv --query ' ' --rate 1 recipe=any"), "--query: is empty");
}

/* Each scene has an axis of its own. Scene 0 takes most of the time, scene 3 is a glimpse, and all repeats 5 times. */
TEST(an_untrained_summary_shows_each_scene_that_lasts)
{
    static const char scenes[] = "0000000000000000000011111111113000000000022222222000000000000";
    enum { STEPS = sizeof scenes - 1 };
    static float rows[5 * STEPS][4];
    for (int step = 0; step < 5 * STEPS; step++)
        rows[step][scenes[step % STEPS] - '0'] = 1;
    write_rows("v.npy", 5UL * STEPS, 4, *rows);
    const cJSON *summary = item_at(
        answer_of(kino("predict builtin:summary v.npy --rate 1 --budget 0.05 --window %d --json", STEPS)), "summary");
    assert_int_equal(cJSON_GetArraySize(summary), 15);
    double shares = 0;
    for (int i = 0; i < 15; i++) {
        const cJSON *shot = cJSON_GetArrayItem(summary, i);
        assert_int_equal((int)figure_at(shot, "start") / STEPS, i / 3);
        assert_int_equal(scenes[(int)figure_at(shot, "start") % STEPS], '0' + i % 3);
        shares += figure_at(shot, "score");
    }
    assert_near(shares, 1, 1e-9);

    summary = item_at(answer_of(kino("predict builtin:summary v.npy --rate 1  --json")), "summary");
    assert_in_range(seconds_in(summary), 38, 45);
    for (const cJSON *shot = summary->child; shot; shot = shot->next)
        for (int step = (int)figure_at(shot, "start") + 1; step < figure_at(shot, "end"); step++)
            assert_int_equal(scenes[step % STEPS], scenes[(step - 1) % STEPS]);
}

/* The first 20 frames take 2 s. Then one stays for 10 s, and 39 more follow. */
static void film_with_a_pause(const char *name)
{
    scratch_video(name, "-f lavfi -i testsrc=s=96x64:r=10:d=6 -f lavfi -i sine=d=16 "
                        "-vf 'setpts=PTS+gt(N\\,20)*10/TB' -vsync vfr -c:v mpeg4 -c:a pcm_s16le");
}

TEST(a_trained_summary_has_real_times_and_plays)
{
    film_with_a_pause("videos/a.mkv");
    clip("videos/b.mp4", "smptebars testsrc2");
    link_configs();
    scratch_file("manifest.csv", "video,split,keep\na,train,0 1\nb,test,0 1\n");
    json_of(kino("extract resnet50 videos step=5 weights=%s -o features.h5 --json", tiny_resnet()));
    json_of(kino("train configs/summarization/own-data.yaml data.root=. data.width=%d model.hidden=8 train.epochs=1 "
                 "eval.budget=0.3 -o run --json",
                 TINY_POOLED));
    const cJSON *whole = answer_of(kino("predict run videos/a.mkv --budget 1 --json"));
    assert_near(figure_at(whole, "duration"), 16, 1e-9);
    assert_near(seconds_in(item_at(whole, "summary")), 16, 1e-9);
    assert_near(figure_at(whole, "times/4"), 2, 1e-9);
    assert_near(figure_at(whole, "times/5"), 12.5, 1e-9);
    assert_same_lists(whole, answer_of(kino("predict run features.h5 --budget 1 --json")), "summary");

    const cJSON *halves = answer_of(kino("predict run videos/a.mkv --budget 1 --window 6 --json"));
    assert_near(seconds_in(item_at(halves, "summary")), 16, 1e-9);

    /* An export keeps the recipe but no path, and a video needs no known extension. */
    shell("cp videos/a.mkv a.recording");
    json_of(kino("export run -o run.safetensors --json"));
    shell("! grep -q '%s' run.safetensors", scratch_path(""));
    json_of(kino("import configs/summarization/own-data.yaml run.safetensors -o again --json"));
    assert_same_lists(whole, answer_of(kino("predict again a.recording --budget 1 weights=%s --json", tiny_resnet())),
                      "scores");

    scratch_file("videos/broken.mp4", "not a video");
    const outcome batch = kino("predict run videos -o out --json");
    assert_int_equal(batch.status, 1);
    assert_contains(batch.err, "videos/broken.mp4: is not a video");
    assert_string_equal(batch.out, file_text(scratch_path("out/answers.json")));
    const cJSON *report = json_of((outcome){0, batch.out, ""});
    assert_string_equal(item_at(report, "failed/0/video")->valuestring, "broken");
    for (const cJSON *answer = item_at(report, "answers/0"); answer; answer = answer->next)
        assert_near(length_of(item_at(answer, "summary_video")), seconds_in(item_at(answer, "summary")), 1e-3);
    assert_contains(run("ffprobe '%s'", scratch_path("out/a/summary.mp4")).err, "Audio: aac");
    assert_contains(file_text(scratch_path("out/b/page.html")), "<a href=\"summary.mp4\">");
    shell("rm videos/broken.mp4 && mv out videos"); /* whose summaries are no new videos */
    assert_int_equal(cJSON_GetArraySize(item_at(json_of(kino("predict run videos --json")), "answers")), 2);
    assert_int_equal(cJSON_GetArraySize(item_at(json_of(kino("shots videos/out --json")), "videos")), 2);
    shell("mkdir both && cp features.h5 videos/b.mp4 both");
    assert_contains(kino("predict run both").err, "has both features and videos");
    assert_misused(kino("predict run videos --rate 2"), "a video file has times of its own");
    assert_misused(kino("predict run videos -o summary.mp4"), "name a folder");
}

TEST(text_is_encoded_as_in_training_and_moments_are_cut)
{
    clip("videos/a.mp4", "testsrc smptebars testsrc2");
    clip("videos/b.mp4", "smptebars rgbtestsrc testsrc");
    link_configs();
    scratch_file("queries.csv", "video,split,query_id,query,start,end,duration\na,train,q1,the <b>bars</b>,2,4,6\n"
                                "b,test,q2,a clock,4,6,6\n");
    const char *weights = tiny_clip_with_merges();
    json_of(kino("extract clip videos weights=%s -o clip.h5 --json", weights));
    json_of(kino("extract clip-text queries.csv weights=%s -o text.h5 --json", weights));
    json_of(kino("train configs/grounding/own-data.yaml data.root=. data.video=clip.h5 data.text=text.h5 "
                 "data.streams=clip:%d data.text_width=%d model.width=16 model.ffn=16 train.epochs=1 -o run --json",
                 TINY_CLIP, TINY_TOKENS));
    const cJSON *from_features = answer_of(kino("predict run clip.h5 --query text.h5 --json"));
    const cJSON *answer = answer_of(kino("predict run videos/a.mp4 --query 'the <b>bars</b>' -o out --clips 1 --json"));
    assert_string_equal(spans_of(answer, "moments", 10), spans_of(from_features, "moments", 10));
    assert_near(figure_at(answer, "highlights/0/score"), figure_at(from_features, "highlights/0/score"), 1e-5);
    assert_near(length_of(item_at(answer, "moments/0/clip")),
                figure_at(answer, "moments/0/end") - figure_at(answer, "moments/0/start"), 1e-3);
    assert_string_equal(run("ls '%s'", scratch_path("out/a-the-b-bars-b")).out,
                        "highlights-1.mp4\nmoments-1.mp4\npage.html\nsummary.mp4\n");
    const char *page = file_text(scratch_path(item_at(answer, "page")->valuestring));
    assert_contains(page, "the &#60;b&#62;bars");
    assert_contains(page, "<img alt=\"\" src=\"data:image/jpeg;base64,");

    shell("mkdir bars"); /* a word that is also a folder's name */
    const cJSON *baseline =
        answer_of(kino("predict builtin:moments videos/a.mp4 --query bars weights=%s -o out --json", weights));
    assert_int_equal(cJSON_GetArraySize(item_at(baseline, "highlights")), 3);
    assert_contains(file_text(scratch_path("out/a-bars/page.html")), "untrained baseline");
    json_of(kino("predict builtin:moments videos/a.mp4 --query on/off weights=%s --json", weights));
    assert_refused(kino("predict builtin:moments videos/a.mp4 --query bars/q1 weights=%s", weights), "no such file");
}

TEST(proposals_come_from_a_video_and_a_run_without_a_recipe_refuses_one)
{
    clip("videos/a.mp4", "testsrc smptebars testsrc2");
    clip("videos/b.mp4", "testsrc2 smptebars testsrc");
    link_configs();
    scratch_file("manifest.csv", "video,split,start,end,duration\na,train,2,4,6\nb,test,2,4,6\n");
    json_of(kino("extract resnet50 videos weights=%s -o features.h5 --json", tiny_resnet()));
    const char *train = kino_format(arena,
                                    "train configs/proposals/own-data.yaml data.root=. data.width=%d model.length=4 "
                                    "model.durations=4 model.bins=4 model.hidden_1d=8 model.hidden_2d=8 "
                                    "model.hidden_3d=8 train.batch=2 train.epochs=1 --json",
                                    TINY_POOLED);
    json_of(kino("%s -o run", train));
    const kino_array rows = stored("features.h5", "a/features");
    write_rows("plain/a.npy", 6, TINY_POOLED, rows.floats);
    write_rows("plain/b.npy", 6, TINY_POOLED, stored("features.h5", "b/features").floats);
    assert_string_equal(
        spans_of(answer_of(kino("predict run videos/a.mp4 --json")), "proposals", 100),
        spans_of(answer_of(kino("predict run plain/a.npy --rate 1 recipe=any --json")), "proposals", 100));
    json_of(kino("%s data.features=plain -o elsewhere", train));
    assert_refused(kino("predict elsewhere videos/a.mp4"), "has features from elsewhere");
}

static double highlight_at(const cJSON *answer, double start)
{
    const cJSON *clip = item_at(answer, "highlights")->child;
    while (fabs(figure_at(clip, "start") - start) > 1e-9)
        clip = clip->next;
    return figure_at(clip, "score");
}

/* Trained on 40 clips, the model takes 60 as the windows 0-40 and 20-60. */
TEST(a_long_video_goes_through_in_windows_as_long_as_those_of_training)
{
    static float rows[60][4];
    kino_random random = kino_random_stream(0, "rows", 0);
    for (int i = 0; i < 60 * 4; i++)
        rows[i / 4][i % 4] = (float)kino_random_normal(&random);
    write_rows("long.npy", 60, 4, rows[0]);
    write_rows("clip/a.npy", 40, 4, rows[0]);
    write_rows("clip/b.npy", 40, 4, rows[20]);
    write_rows("text/q1.npy", 3, 4, rows[1]);
    write_rows("text/q2.npy", 3, 4, rows[2]);
    link_configs();
    scratch_file("queries.csv", "video,split,query_id,start,end,duration\na,train,q1,2,8,80\nb,test,q2,4,6,80\n");
    json_of(kino("train configs/grounding/own-data.yaml data.root=. data.streams=clip:4 data.text_width=4 "
                 "model.width=16 model.ffn=16 train.epochs=1 -o run --json"));
    const cJSON *answers = item_at(json_of(kino("predict run long.npy clip --query text/q1.npy --json")), "answers");
    const cJSON *whole = answers->child, *first = whole->next, *second = first->next;
    assert_near(highlight_at(whole, 10), highlight_at(first, 10), 1e-5);
    assert_near(highlight_at(whole, 50), (highlight_at(first, 50) + highlight_at(second, 10)) / 2, 1e-5);
    assert_near(highlight_at(whole, 118), highlight_at(second, 78), 1e-5);
    const bool later = figure_at(second, "moments/0/score") > figure_at(first, "moments/0/score");
    assert_near(figure_at(whole, "moments/0/end"), figure_at(later ? second : first, "moments/0/end") + 40 * later,
                1e-3);
}

/* Trained on 12 steps, the model takes 18 as the windows 0-12 and 6-18. */
TEST(a_long_video_is_not_resized_to_one_clip)
{
    static float rows[18][4];
    kino_random random = kino_random_stream(0, "rows", 0);
    for (int i = 0; i < 18 * 4; i++)
        rows[i / 4][i % 4] = (float)kino_random_normal(&random);
    write_rows("long.npy", 18, 4, rows[0]);
    write_rows("plain/a.npy", 12, 4, rows[0]);
    write_rows("plain/b.npy", 12, 4, rows[6]);
    scratch_file("manifest.csv", "video,split,start,end,duration\na,train,2,4,12\nb,test,2,4,12\n");
    json_of(kino("train proposals/own-data data.root=. data.features=plain data.layout=activitynet data.width=4 "
                 "model.length=4 model.durations=4 model.bins=4 model.hidden_1d=8 model.hidden_2d=8 model.hidden_3d=8 "
                 "data.video_mean=0 train.epochs=1 -o run --json"));
    const cJSON *answers =
        item_at(json_of(kino("predict run long.npy plain --rate 1 eval.nms_threshold=1 --json")), "answers");
    const cJSON *whole = item_at(answers, "0/proposals");
    assert_near(figure_at(answers, "0/duration"), 18, 0);
    assert_int_equal(cJSON_GetArraySize(whole), 2 * cJSON_GetArraySize(item_at(answers, "1/proposals")));
    for (const cJSON *found = item_at(answers, "2/proposals/0"); found; found = found->next) {
        int matches = 0;
        for (const cJSON *span = whole->child; span; span = span->next)
            matches += fabs(figure_at(span, "start") - figure_at(found, "start") - 6) < 1e-9 &&
                       fabs(figure_at(span, "end") - figure_at(found, "end") - 6) < 1e-9 &&
                       figure_at(span, "score") == figure_at(found, "score");
        assert_true(matches);
    }
}

RUN_TESTS(CASE(a_moment_is_the_run_of_clips_around_a_peak), CASE(an_untrained_summary_shows_each_scene_that_lasts),
          CASE(a_trained_summary_has_real_times_and_plays), CASE(text_is_encoded_as_in_training_and_moments_are_cut),
          CASE(proposals_come_from_a_video_and_a_run_without_a_recipe_refuses_one),
          CASE(a_long_video_goes_through_in_windows_as_long_as_those_of_training),
          CASE(a_long_video_is_not_resized_to_one_clip))
