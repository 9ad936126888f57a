/* What earlier builds stored must open whole, and what a newer one stored is refused by name. */
#include "data/features/extracted.h"
#include "data/formats/h5_stored.h"
#include "support/report.h"
#include "support/videos.h"

#include <string.h>

/* Runs in the scratch folder. */
#define shell(...) run("cd %s && %s", scratch_path("."), kino_format(arena, __VA_ARGS__))

static const struct {
    const char *folder, *input;
} runs[] = {
    {"proposals", "data/features.h5 --rate 1"},
    {"summarization", "data/features.h5"},
    {"grounding", "data/features.h5 --query data/text/q0.csv"},
    {"vrag", "data/features.h5"},
    {"multi-embed", "data/frames/v0.npy"},
};

static void unpack(void)
{
    assert_int_equal(run("tar -xzf tests/reliability/kept/0.1.0.tar.gz -C %s", scratch_path(".")).status, 0);
}

static const cJSON *stored_json(const char *folder, const char *name)
{
    kino_json json;
    assert_ok(kino_json_read(kino_join_path(arena, scratch_path(folder), name), arena, &json, &err));
    return json.root;
}

TEST(kept_runs_give_the_figures_that_they_gave_then)
{
    unpack();
    for (size_t i = 0; i < KINO_COUNT(runs); i++) {
        const cJSON *then = item_at(stored_json(runs[i].folder, "run.json"), "metrics");
        const cJSON *now = item_at(json_of(shell("kino eval %s data.root=data --json", runs[i].folder)), "metrics");
        for (const cJSON *figure = then->child; figure; figure = figure->next)
            if (cJSON_IsNumber(figure))
                assert_near(figure_at(now, figure->string), figure->valuedouble, 1e-4);
        item_at(json_of(shell("kino predict %s %s --json", runs[i].folder, runs[i].input)), "answers/0/video");
        assert_int_equal(shell("kino report %s && test -s %s/report.html", runs[i].folder, runs[i].folder).status, 0);
    }
}

TEST(kept_runs_resume_and_say_that_the_build_has_changed)
{
    unpack();
    for (size_t i = 0; i < KINO_COUNT(runs); i++) {
        const char *folder = runs[i].folder;
        const outcome resumed =
            shell("kino train %s/config.yaml data.root=data train.max_steps=0 -o %s", folder, folder);
        assert_int_equal(resumed.status, 0);
        assert_contains(resumed.err, "resuming after step 3 of 4\nanother build of Kino began this run");
        assert_null(strstr(cJSON_GetStringValue(item_at(stored_json(folder, "run.json"), "machine/device")), "int16"));
    }
    assert_contains(file_text(scratch_path("vrag/metrics.jsonl")), "{\"step\":2,\"epoch\":0,\"of\":\"epoch\"");
}

TEST(a_kept_index_is_searched_and_added_to)
{
    unpack();
    const cJSON *then = item_at(stored_json("vrag", "predictions.json"), "v5");
    json_of(shell("kino search index data/features.h5 -o found.json --json"));
    for (const cJSON *score = then->child; score; score = score->next)
        assert_near(figure_at(item_at(stored_json(".", "found.json"), "v5"), score->string), score->valuedouble, 1e-5);
    assert_int_equal(figure_at(json_of(shell("kino index vrag data/text/q0.csv -o index --json")), "videos"), 9);
}

/* A run's key has the code in it, so that no table mixes two builds. */
TEST(a_kept_sweep_is_reported_and_its_runs_outlast_a_new_one)
{
    unpack();
    assert_int_equal(shell("kino report sweep && cp -r sweep/runs old").status, 0);
    assert_contains(file_text(scratch_path("sweep/report.html")), "kept row");
    assert_contains(shell("kino sweep table.yaml data.root=data -o sweep").err, "are kept but not used: 2");
    assert_int_equal(shell("for run in old/*; do diff -r $run sweep/runs/${run#old/} || exit; done").status, 0);
}

TEST(a_kept_sweep_goes_on_with_its_weights)
{
    unpack();
    assert_int_equal(shell("cp -r sweep old && rm sweep/jobs/5*/result.json").status, 0);
    const outcome ran = shell("kino sweep table.yaml data.root=data -o sweep --keep-runs");
    assert_contains(ran.err, "2 run again because another build made the stored runs; their weights are kept");
    assert_contains(ran.out, "- Trained by another build of Kino");
    assert_string_equal(shell("cat sweep/jobs/*/log.txt | grep -c 'resuming after step 3 of 3'").out, "2\n");
    assert_string_equal(shell("sed -n 2p sweep/table.csv | cut -d, -f6,7").out,
                        shell("sed -n 2p old/table.csv | cut -d, -f6,7").out);
    assert_int_equal(shell("for run in old/runs/*; do diff -r $run sweep/${run#old/} || exit; done").status, 0);
    assert_contains(shell("kino report old && cat old/report.html").out, "On the test videos");
}

TEST(a_kept_file_of_extracted_features_is_read_and_added_to)
{
    unpack();
    assert_contains(shell("kino inspect extracted.h5").out, "keyframes");
    scratch_video("other.mp4", "-f lavfi -i testsrc=s=32x32:r=2:d=1");
    const cJSON *tally = json_of(shell("kino extract keyframes clip.mp4 other.mp4 size=8 -o extracted.h5 --json"));
    assert_true(figure_at(tally, "added") == 1 && figure_at(tally, "already_there") == 1);
}

static void assert_too_new(const char *file, const char *command, const char *message)
{
    unpack();
    shell("LC_ALL=C sed -i -E '0,/format\\\\?\":\\s*[12]/s/(format\\\\?\":\\s*)[12]/\\19/' %s", file);
    assert_refused(shell("kino %s", command), message);
}

TEST(each_newer_format_is_refused_by_name)
{
    const char *resume = "train vrag/config.yaml data.root=data -o vrag";
    assert_too_new("vrag/run.json", resume, "run.json: has format 9, which needs a newer Kino");
    assert_too_new("vrag/run.json", "eval vrag", "run.json: has format 9");
    assert_too_new("vrag/run.json", "report vrag", "run.json: has format 9");
    assert_too_new("vrag/state.safetensors", resume, "state.safetensors: has format 9");
    assert_too_new("vrag/model.safetensors", "predict vrag data/features.h5", "model.safetensors: has format 9");
    assert_too_new("index/index.json", "search index data/features.h5", "index: is of format 9");
    assert_too_new("sweep/table.json", "report sweep", "table.json: has format 9");
    assert_too_new("sweep/table.json", "sweep table.yaml data.root=data -o sweep", "table.json: has format 9");
}

TEST(a_file_of_features_has_a_version_too)
{
    unpack();
    assert_int_equal(shell("kino pack data/text -o packed.h5").status, 0);
    assert_string_equal(
        kino_h5_attribute(kino_h5_open(scratch_path("packed.h5"), arena, &err), "/", KINO_FORMAT_ATTRIBUTE, arena),
        KINO_EXTRACTED_FORMAT);
    json_of(shell("kino predict vrag packed.h5 --json"));

    kino_h5_writer *writer = kino_h5_revise(scratch_path("data/features.h5"), arena, &err);
    assert_ok(writer && kino_h5_put_attribute(writer, "/", KINO_FORMAT_ATTRIBUTE, "9", &err) &&
              kino_h5_commit(writer, &err));
    assert_refused(shell("kino predict vrag data/features.h5"), "features.h5: is of format 9");
}

RUN_TESTS(CASE(kept_runs_give_the_figures_that_they_gave_then),
          CASE(kept_runs_resume_and_say_that_the_build_has_changed), CASE(a_kept_index_is_searched_and_added_to),
          CASE(a_kept_sweep_is_reported_and_its_runs_outlast_a_new_one), CASE(a_kept_sweep_goes_on_with_its_weights),
          CASE(a_kept_file_of_extracted_features_is_read_and_added_to), CASE(each_newer_format_is_refused_by_name),
          CASE(a_file_of_features_has_a_version_too))
