/* Runs keep to the recipe of their data, and an index takes videos. */
#include "data/formats/npy.h"
#include "extract/clips.h"

#include <math.h>

static void collection(void)
{
    clip("videos/a.mp4", "testsrc smptebars");
    clip("videos/b.mp4", "testsrc2 rgbtestsrc yuvtestsrc");
    clip("videos/c.mp4", "pal75bars");
    shell("cd videos && cp a.mp4 a2.mp4 && cp b.mp4 b2.mp4 && cp c.mp4 c2.mp4");
}

#define TRAIN_VRAG                                                                                          \
    "train configs/retrieval/vrag-own-data.yaml data.root=. model.hidden=8 model.keys=8 model.embedding=8 " \
    "train.epochs=0 "                                                                                       \
    "train.pools=augmented"

static void export_without_recipe(const char *file, const char *video)
{
    const kino_array rows = stored(file, kino_format(arena, "%s/features", video));
    assert_ok(kino_npy_write(scratch_file(kino_format(arena, "plain/%s.npy", video), ""), &rows, &err));
}

TEST(a_model_refuses_features_of_another_recipe)
{
    collection();
    shell("ln -s '%s' configs", kino_absolute_path(arena, "configs"));
    const char *weights = tiny_resnet();
    scratch_file("manifest.csv", "video,split,group\na,train,a\na2,train,a\nc,train,\nb,test,b\nb2,test,b\n");
    json_of(kino("extract resnet50-vrag videos weights=%s -o features.h5 --json", weights));
    json_of(kino("extract resnet50-visil videos weights=%s -o other.h5 --json", weights));
    json_of(kino(TRAIN_VRAG " -o run --json"));
    assert_contains(file_text(scratch_path("run/run.json")), "\"resnet50-vrag rate=0 step=0 resize=pillow-bilinear");
    json_of(kino("index run features.h5 -o index --json"));

    const char *uses[] = {"eval run data.features=other.h5",
                          "predict run other.h5",
                          "index run other.h5 -o second",
                          "search index other.h5",
                          TRAIN_VRAG " data.features=other.h5 train.init=run -o tuned",
                          TRAIN_VRAG " data.test_features=other.h5 -o mixed"};
    for (size_t i = 0; i < KINO_COUNT(uses); i++) {
        assert_refused(kino("%s", uses[i]), "has features of the recipe \"resnet50-visil");
        json_of(kino("%s recipe=any --json", uses[i]));
    }
    assert_refused(kino("eval run recipe=clip"), "recipe=clip: run was trained on features of the recipe");

    /* Videos go through the run's own recipe, with the weights that it names, and no others. */
    assert_string_equal(
        kino_json_text(item_at(json_of(kino("predict run videos/a.mp4 --json")), "answers/0/vectors"), false, arena),
        kino_json_text(item_at(json_of(kino("predict run features.h5 --json")), "answers/0/vectors"), false, arena));
    assert_int_equal(figure_at(json_of(kino("index run videos -o index --json")), "already_there"), 6);
    const cJSON *found = json_of(kino("search index videos/c.mp4 --json"));
    assert_near(figure_at(found, "answers/0/matches/0/score"), 1, 1e-5);
    assert_true(figure_at(found, "answers/0/matches/0/start") == 0 && figure_at(found, "answers/0/matches/0/end") == 2);
    shell("mv %s moved.safetensors", weights);
    assert_refused(kino("search index videos/c.mp4"), "name them with weights=");
    assert_refused(kino("search index videos/c.mp4 weights=%s", tiny_googlenet()), "but the recipe resnet50-vrag has");
    json_of(kino("search index videos/c.mp4 weights=moved.safetensors --json"));

    for (const char *const *video = (const char *[]){"a", "a2", "b", "b2", "c", "c2", NULL}; *video; video++)
        export_without_recipe("features.h5", *video);
    const outcome unknown = kino("eval run data.features=plain");
    assert_int_equal(unknown.status, 0);
    assert_contains(unknown.err, "does not say how it was made");
    json_of(kino(TRAIN_VRAG " data.features=plain -o foreign --json"));
    assert_refused(kino("eval foreign data.features=features.h5"), "trained on features from elsewhere");
    assert_refused(kino("index foreign videos -o third"), "has features from elsewhere");
    json_of(kino("eval foreign data.features=features.h5 recipe=resnet50-vrag --json"));
    json_of(kino("index foreign videos/c.mp4 recipe=resnet50-vrag weights=moved.safetensors -o third --json"));
    assert_refused(kino("search third other.h5"), "has features of the recipe \"resnet50-visil");
}

TEST(weights_from_the_hub_are_found_again_while_they_are_cached)
{
    clip("a.mp4", "testsrc");
    scratch_file("hub/models--us--net/refs/main", "0123456789012345678901234567890123456789");
    shell("cd hub/* && to=snapshots/$(cat refs/main) && mkdir -p $to && cp %s $to/model.safetensors && echo {} "
          ">$to/config.json",
          tiny_resnet());
    const char *with_cache = kino_format(arena, "cd %s && HF_HUB_OFFLINE=1 HF_HUB_CACHE=$PWD/hub", scratch_path(""));
    json_of(run("%s kino index builtin:copies a.mp4 weights=us/net -o index --json", with_cache));
    json_of(run("%s kino search index a.mp4 --json", with_cache));
    assert_refused(run("%s/other kino search index a.mp4", with_cache), "the weights us/net; name them with weights=");
}

static void assert_stretch(const cJSON *match, const char *start, const char *end, double from, double to)
{
    assert_near(figure_at(match, start), from, 0.51);
    assert_near(figure_at(match, end), to, 0.51);
}

TEST(the_builtin_run_finds_a_copy_and_its_seconds)
{
    collection();
    clip("query.mp4", "rgbtestsrc");
    scratch_file("videos/broken.mp4", "");
    const char *weights = tiny_resnet(), *regions[] = {"mean", "chamfer"};
    for (size_t i = 0; i < KINO_COUNT(regions); i++) {
        const outcome made = kino("index builtin:copies videos/a.mp4 videos/broken.mp4 videos/b.mp4 weights=%s "
                                  "eval.regions=%s -o %s",
                                  weights, regions[i], regions[i]);
        assert_int_equal(made.status, 1);
        assert_contains(made.out, "2 were added");
        assert_contains(made.err, "is an untrained baseline");
        const cJSON *found = json_of(kino("search %s query.mp4 --json", regions[i]));
        const cJSON *match = item_at(found, "answers/0/matches/0");
        assert_true(figure_at(found, "untrained_baseline"));
        assert_string_equal(item_at(match, "video")->valuestring, "b");
        assert_near(figure_at(match, "score"), 1, 1e-3);
        assert_stretch(match, "start", "end", 2, 4);
        assert_stretch(match, "query_start", "query_end", 0, 2);
    }
    assert_refused(kino("search mean --query bars"), "reads no text");
    assert_misused(kino("index builtin:vrag videos -o none"), "is no built-in run; there are builtin:copies");
    shell("cp query.mp4 videos/a.mp4");
    assert_contains(kino("index builtin:copies videos/a.mp4 -o mean").err, "is not the video that the index has as a");
    json_of(kino("extract resnet50-vrag query.mp4 weights=%s -o vrag.h5 --json", weights));
    assert_refused(kino("index builtin:copies vrag.h5 -o mean"), "the index mean takes those of the recipe");
}

/* Each second is a little brighter than the one before, so the excerpt's neighbours are nearly like it. */
TEST(an_excerpt_is_not_stretched_over_its_neighbours)
{
    scratch_video("fade.mkv", "-f lavfi -i testsrc=s=96x64:r=1:d=16 -vf fade=in:0:16 -c:v ffv1");
    scratch_video("excerpt.mkv", "-i fade.mkv -vf trim=9:12 -c:v ffv1");
    json_of(kino("index builtin:copies fade.mkv weights=%s -o index --json", tiny_resnet()));
    const cJSON *match = item_at(json_of(kino("search index excerpt.mkv --json")), "answers/0/matches/0");
    assert_stretch(match, "start", "end", 9, 12);
}

static double cosine(const float *a, const float *b, size_t count)
{
    double ab = 0, aa = 0, bb = 0;
    for (size_t i = 0; i < count; i++) {
        ab += (double)a[i] * b[i];
        aa += (double)a[i] * a[i];
        bb += (double)b[i] * b[i];
    }
    return ab / sqrt(aa * bb);
}

TEST(a_sentence_scores_its_best_frames_cosine)
{
    clip("videos/b.mp4", "testsrc2 rgbtestsrc yuvtestsrc");
    const char *weights = tiny_clip_with_merges();
    json_of(kino("extract clip videos weights=%s -o clip.h5 --json", weights));
    json_of(kino("extract clip-text %s weights=%s -o text.h5 --json", scratch_file("q.txt", "the bars"), weights));
    const kino_array frames = stored("clip.h5", "b/features"), sentence = stored("text.h5", "0/pooler_output");
    double best = -1, second = 0;
    for (size_t row = 0; row < frames.shape[0]; row++) {
        const double score = cosine(frames.floats + row * TINY_CLIP, sentence.floats, TINY_CLIP);
        second = score > best ? 2 * (double)row + 1 : second;
        best = fmax(best, score);
    }
    const char *inputs[] = {"clip.h5", kino_format(arena, "videos weights=%s", weights)};
    for (size_t i = 0; i < KINO_COUNT(inputs); i++) {
        json_of(kino("index builtin:text %s -o index%zu --json", inputs[i], i));
        const cJSON *match =
            item_at(json_of(kino("search index%zu --query 'the bars' --json", i)), "answers/0/matches/0");
        assert_near(figure_at(match, "score"), best, 1e-5);
        assert_true(figure_at(match, "start") < second && second < figure_at(match, "end"));
        assert_true(figure_at(match, "end") - figure_at(match, "start") < 5);
    }
}

TEST(labels_in_seconds_follow_the_features_own_times)
{
    clip("videos/a.mp4", "testsrc smptebars testsrc2 rgbtestsrc yuvtestsrc");
    clip("videos/b.mp4", "smptebars testsrc testsrc2 rgbtestsrc yuvtestsrc");
    shell("ln -s '%s' configs", kino_absolute_path(arena, "configs"));
    json_of(kino("extract clip videos step=10 weights=%s -o features.h5 --json", tiny_clip()));
    scratch_file("manifest.csv", "video,split,keep,start,end\na,train,1 2,1,2\nb,test,8 9,8,9\n");
    json_of(kino("train configs/summarization/own-data.yaml data.root=. data.width=32 model.hidden=8 train.epochs=1 "
                 "-o summaries --json"));
    const kino_array kept = stored("summaries/predictions.truth.h5", "b/user_summary");
    for (size_t frame = 0; frame < 150; frame++) /* 15 to a step, and a step to a second */
        assert_true(kept.floats[frame] == (frame / 15 == 8));
    json_of(kino("train configs/proposals/own-data.yaml data.root=. data.width=32 model.length=8 model.durations=4 "
                 "train.epochs=0 -o proposals --json"));
}

RUN_TESTS(CASE(a_model_refuses_features_of_another_recipe),
          CASE(weights_from_the_hub_are_found_again_while_they_are_cached),
          CASE(the_builtin_run_finds_a_copy_and_its_seconds), CASE(an_excerpt_is_not_stretched_over_its_neighbours),
          CASE(a_sentence_scores_its_best_frames_cosine), CASE(labels_in_seconds_follow_the_features_own_times))
