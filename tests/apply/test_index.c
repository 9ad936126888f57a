/* `kino index` and `kino search`, with a small untrained VRAG. */
#include "data/formats/h5.h"
#include "data/formats/npy.h"
#include "support/graphs.h"
#include "support/report.h"

#include <math.h>
#include <stdlib.h>

/* Runs in the scratch folder. */
#define kino(...) run("cd %s && kino %s", scratch_path(""), kino_format(arena, __VA_ARGS__))
#define DUMP "regions/fivr_5k.hdf5"

static void make_run(const char *folder, const char *overrides)
{
    assert_int_equal(run("demo-data %s regions", scratch_path("")).status, 0);
    json_of(run("kino train configs/retrieval/demo-vrag.yaml data.root=%s train.epochs=0 threads=1 -o %s --json %s",
                scratch_path("regions"), scratch_path(folder), overrides));
}

static void write_video(const char *name, size_t frames, size_t regions, size_t channels)
{
    const kino_array video = {3, {frames, regions, channels}, random_floats(name, frames * regions * channels), NULL};
    assert_ok(kino_npy_write(scratch_path(name), &video, &err));
}

static const cJSON *file_json(const char *name)
{
    kino_json json;
    assert_ok(kino_json_read(scratch_path(name), arena, &json, &err));
    return json.root;
}

TEST(a_search_gives_the_scores_of_an_evaluation_and_needs_no_run)
{
    const char *levels[] = {"video", "shot"};
    scratch_file("queries.txt", "query_0400\r\nquery_0405\r\n");
    for (size_t i = 0; i < KINO_COUNT(levels); i++) {
        make_run("run", kino_format(arena, "eval.level=%s", levels[i]));
        const cJSON *evaluated = item_at(file_json("run/predictions.json"), "query_0405");
        assert_int_equal(figure_at(json_of(kino("index run " DUMP " -o %s --shard 100 --json", levels[i])), "added"),
                         270);
        assert_int_equal(run("rm -r %s", scratch_path("run")).status, 0);
        const cJSON *found =
            json_of(kino("search %s " DUMP " --only queries.txt --top 3 -o all.json --json", levels[i]));
        assert_string_equal(item_at(found, "answers/1/matches/0/video")->valuestring, "query_0405");
        assert_int_equal(cJSON_GetArraySize(item_at(found, "answers/1/matches")), 3);
        assert_true(figure_at(found, "answers/1/matches/1/score") > figure_at(found, "answers/1/matches/2/score"));
        const cJSON *searched = item_at(file_json("all.json"), "query_0405");
        for (const cJSON *score = evaluated->child; score; score = score->next)
            assert_near(figure_at(searched, score->string), score->valuedouble, 1e-6);
    }
}

TEST(videos_are_added_once)
{
    make_run("run", "");
    write_video("new.npy", 9, 4, 32);
    json_of(kino("index run " DUMP " -o index --json"));
    const cJSON *tally = json_of(kino("index run new.npy " DUMP " -o index --json"));
    assert_true(figure_at(tally, "added") == 1 && figure_at(tally, "already_there") == 270 &&
                figure_at(tally, "videos") == 271);
    assert_contains(kino("search index new.npy").out, "1.0000  new\n");
    assert_refused(kino("index run new.npy new.npy -o index"), "an earlier input has a video called new too");
    assert_refused(kino("search index new.npy --only %s", scratch_file("ids.txt", "old\n")),
                   "no input has the video old");
    assert_refused(kino("index run new.npy -o regions"), "regions: is no index, and holds other files");
    assert_refused(kino("search run new.npy"), "run: is no index");
    write_video("narrow.npy", 9, 4, 31);
    assert_refused(kino("search index narrow.npy"), "narrow: features with 31 channels");
    write_video("wide.npy", 1, 4096, 32);
    assert_refused(kino("search index wide.npy eval.frames_at_once=16384"), "eval.frames_at_once: 16388 frames of");
    assert_int_equal(kino("index run new.npy").status, 2);
}

TEST(indexing_goes_on_after_a_kill_and_after_a_bad_video)
{
    make_run("run", "");
    run("cd %s && exec 2>&1; kino index run " DUMP " -o cut --shard 1 & "
        "while [ ! -e cut/shards/00000003.vectors ] && kill -0 $!; do :; done; kill -KILL $!; wait",
        scratch_path(""));
    scratch_file("cut/shards/00000400.vectors.partial", "half a shard");
    const cJSON *tally = json_of(kino("index run " DUMP " -o cut --json"));
    assert_true(figure_at(tally, "already_there") >= 3 && figure_at(tally, "videos") == 270);
    json_of(kino("index run " DUMP " -o whole --json"));
    json_of(kino("search cut " DUMP " -o cut.json --json"));
    json_of(kino("search whole " DUMP " -o whole.json --json"));
    const cJSON *cut = file_json("cut.json")->child->child, *whole = file_json("whole.json")->child->child;
    for (; cut && whole; cut = cut->next, whole = whole->next) {
        assert_string_equal(cut->string, whole->string);
        assert_near(cut->valuedouble, whole->valuedouble, 1e-6);
    }
    assert_true(!cut && !whole);

    float *values = random_floats("videos", 256);
    values[255] = NAN;
    const kino_array good = {3, {1, 4, 32}, values, NULL}, bad = {3, {2, 4, 32}, values, NULL};
    assert_ok(
        kino_h5_write(scratch_path("some.h5"), (kino_named_array[]){{"a", good}, {"b", bad}, {"c", good}}, 3, &err));
    assert_refused(kino("index run some.h5 -o some"), "some.h5: b");
    tally = json_of(kino("index run some.h5 -o some --json --skip %s", scratch_file("skip.txt", "b\n")));
    assert_true(figure_at(tally, "already_there") == 1 && figure_at(tally, "added") == 1);
}

TEST(a_skipped_video_is_not_read_even_if_it_comes_first)
{
    make_run("run", "");
    scratch_file("videos/a.npy", "damaged");
    write_video("videos/b.npy", 9, 4, 32);
    assert_refused(kino("index run videos -o index"), "a.npy");
    const cJSON *tally = json_of(kino("index run videos -o index --json --skip %s", scratch_file("skip.txt", "a\n")));
    assert_int_equal(figure_at(tally, "added"), 1);
}

TEST(an_index_refuses_other_models_formats_and_damage)
{
    make_run("run", "");
    make_run("other", "seed=1");
    write_video("a.npy", 9, 4, 32);
    json_of(kino("index run a.npy -o index --json"));
    json_of(kino("index other a.npy -o second --json"));
    assert_refused(kino("index other a.npy -o index"), "index: holds the embeddings of another model");
    assert_refused(kino("index run a.npy eval.level=shot -o index"), "made with eval.level=video");
    assert_refused(kino("search index a.npy eval.level=shot"), "made with eval.level=video");

    const char *faults[][2] = {
        {"cp second/shards/00000001.vectors index/shards/2.vectors",
         "2.vectors: holds the embeddings of another model"},
        {"head -c 200 index/shards/00000001.vectors >index/shards/2.vectors", "2.vectors: is cut short or damaged"},
        {": >index/shards/2.vectors", "2.vectors: is cut short or damaged"},
        {"rm index/shards/*", "index: holds no videos yet"},
        {"cp other/model.safetensors index/model", "index: holds the embeddings of another model"},
        {"echo '{\"format\": 3}' >index/index.json", "is of format 3, and this Kino reads format 2"},
    };
    for (size_t i = 0; i < KINO_COUNT(faults); i++) {
        assert_int_equal(run("cd %s && %s", scratch_path(""), faults[i][0]).status, 0);
        assert_refused(kino("search index a.npy"), faults[i][1]);
    }
}

/* Through GNU time where there is one, since a child of this process would start with its memory. */
static double peak_megabytes(const char *arguments)
{
    const outcome done = run("cd %s && ASAN_OPTIONS=quarantine_size_mb=0 /usr/bin/time -f %%M -o peak kino %s",
                             scratch_path(""), arguments);
    if (done.status == 127)
        skip_on_this_machine();
    assert_int_equal(done.status, 0);
    return strtod(file_text(scratch_path("peak")), NULL) / 1024;
}

TEST(memory_does_not_grow_with_the_length_of_a_video)
{
    enum { FRAMES = 7200, REGIONS = 64, CHANNELS = 32 }; /* 56 MB */
    make_run("run", "eval.frames_at_once=32");
    float *values = kino_alloc(arena, FRAMES, sizeof(float[REGIONS][CHANNELS]));
    for (size_t i = 0; i < (size_t)FRAMES * REGIONS * CHANNELS; i++)
        values[i] = (float)(i % 3);
    for (size_t i = 0; i < 2; i++) {
        const kino_named_array video = {i ? "long" : "short", {3, {i ? FRAMES : 100, REGIONS, CHANNELS}, values, NULL}};
        assert_ok(kino_h5_write(scratch_path(i ? "long.h5" : "short.h5"), &video, 1, &err));
    }
    assert_true(peak_megabytes("index run long.h5 -o index") < peak_megabytes("index run short.h5 -o index") + 8);
    assert_true(peak_megabytes("predict run long.h5") < peak_megabytes("predict run short.h5") + 8);
}

TEST(changed_features_are_reported)
{
    make_run("run", "");
    scratch_file("videos/a.npy", "");
    write_video("videos/a.npy", 9, 4, 32);
    write_video("other.npy", 9, 4, 32);
    json_of(kino("index run videos -o index --json"));
    assert_int_equal(run("cd %s && cp other.npy videos/a.npy && mv other.npy videos", scratch_path("")).status, 0);
    const outcome done = kino("index run videos -o index");
    assert_int_equal(done.status, 1);
    assert_contains(done.err, "videos: is not the video that the index has as a");
    assert_contains(done.out, "1 were added");
}

RUN_TESTS(CASE(a_search_gives_the_scores_of_an_evaluation_and_needs_no_run), CASE(videos_are_added_once),
          CASE(indexing_goes_on_after_a_kill_and_after_a_bad_video),
          CASE(a_skipped_video_is_not_read_even_if_it_comes_first),
          CASE(an_index_refuses_other_models_formats_and_damage), CASE(memory_does_not_grow_with_the_length_of_a_video),
          CASE(changed_features_are_reported))
