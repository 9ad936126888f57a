/* `kino train TASK/own-data data.root=DIR` with nothing else, and what `predict` and `search` then give. */
#include "support/graphs.h"
#include "support/report.h"

#include "base/text.h"
#include "data/formats/npy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define kino(...) run("cd %s && kino %s", scratch_path(""), kino_format(arena, __VA_ARGS__))

enum { VIDEOS = 20, WIDTH = 6, SECONDS = 40, EVENT_SECONDS = 6 };

static int start_of(int video) { return 2 + video * 7 % 30; }

static void save(const char *name, kino_array array)
{
    assert_ok(kino_npy_write(scratch_file(kino_format(arena, "%s.npy", name), ""), &array, &err));
}

/* Far from unit scale. One event raises the first channel in even videos, and the second in odd ones. */
static kino_array features_of(int video, int rate)
{
    const size_t rows = (size_t)SECONDS * rate;
    float *values = random_floats(kino_format(arena, "video %d", video), rows * WIDTH);
    for (size_t i = 0; i < rows * WIDTH; i++) {
        const int second = (int)(i / WIDTH) / rate - start_of(video);
        const bool is_raised = second >= 0 && second < EVENT_SECONDS && (int)(i % WIDTH) == video % 2;
        values[i] = 1000 * (0.3F * values[i] + 2.0F * is_raised);
    }
    return (kino_array){2, {rows, WIDTH}, .floats = values};
}

/* There is no column `split`, and nothing states a width or a rate. */
static void write_events(const char *manifest, int rate)
{
    const char *rows = "video,start,end,duration,label,query_id\n";
    for (int v = 0; v < VIDEOS; v++) {
        save(kino_format(arena, "data/features/v%d", v), features_of(v, rate));
        save(kino_format(arena, "data/text/q%d", v), (kino_array){2, {2, 3}, .floats = random_floats("words", 6)});
        rows = kino_format(arena, "%sv%d,%d,%d,%d,%s,q%d\n", rows, v, start_of(v), start_of(v) + EVENT_SECONDS, SECONDS,
                           v % 2 ? "=odd" : "even", v);
    }
    scratch_file(kino_format(arena, "data/%s", manifest), rows);
}

static outcome train(const char *task, const char *overrides)
{
    return kino("train %s/own-data data.root=data threads=1 %s -o run --json", task, overrides);
}

TEST(moments_need_only_the_root)
{
    write_events("queries.csv", 8);
    const outcome trained = train("grounding", "model.width=16 model.ffn=16 model.layers=1 train.max_steps=150");
    assert_true(figure_at(json_of(trained), "metrics/mIoU") > 50);
    assert_contains(trained.err, "data.streams=[\"features:6\"]");
    assert_contains(trained.err, "data.text_width=3 ");
    assert_contains(trained.err, "data.row_step=3 "); /* 320 rows become about 128 clips */
    assert_contains(trained.err, "data.clip_seconds=[0.375]");
    const cJSON *found = json_of(kino("predict run data/features/v3.npy --query data/text/q3.npy --json"));
    assert_near(figure_at(found, "answers/0/moments/0/start"), start_of(3), 2);
}

TEST(summaries_need_only_the_root)
{
    write_events("manifest.csv", 2);
    const cJSON *trained =
        json_of(train("summarization", "model.hidden=16 train.lr=0.003 train.max_steps=300 data.fold=0"));
    assert_true(figure_at(trained, "metrics/F") > figure_at(trained, "baselines/random/F") + 30);
}

TEST(detections_have_names_a_threshold_a_table_and_any_rate)
{
    write_events("manifest.csv", 2);
    const outcome trained = train("detection", "model.width=16 train.epochs=10 train.steps_per_epoch=20");
    assert_true(figure_at(json_of(trained), "metrics/mAP") > 50);
    assert_contains(trained.err, "classes, with their labelled actions: =odd (8), even (8)");
    assert_contains(file_text(scratch_path("run/report.html")), "<title>=odd: ");
    const cJSON *all = item_at(json_of(kino("predict run data/features/v3.npy --rate 2 --json")), "answers/0/actions");
    const double between = (figure_at(all, "0/score") + figure_at(all, "1/score")) / 2;
    assert_string_equal(item_at(all, "0/class")->valuestring, "=odd");

    const outcome table = kino("predict run data/features/v3.npy --rate 2 --threshold %g --csv -o out", between);
    assert_string_equal(
        table.out,
        kino_format(arena, "video,query,list,start,end,score,class,duration\nv3,,actions,%.9g,%.9g,%.9g,'=odd,40\n",
                    figure_at(all, "0/start"), figure_at(all, "0/end"), figure_at(all, "0/score")));
    assert_string_equal(file_text(scratch_path("out/answers.csv")), table.out);
    assert_contains(file_text(scratch_path("out/v3/page.html")),
                    kino_format(arena, "=odd · score %.3f", figure_at(all, "0/score")));

    save("fast", features_of(3, 24));
    const cJSON *fast = item_at(json_of(kino("predict run fast.npy --rate 24 --json")), "answers/0");
    assert_contains(item_at(fast, "resampled")->valuestring, "from 24 steps a second to the run's 2");
    assert_near(figure_at(fast, "actions/0/start"), start_of(3), 1);
    assert_near(figure_at(fast, "actions/0/end"), start_of(3) + EVENT_SECONDS, 1);
}

/* Videos 2k and 2k + 1 are copies, with noise of their own. */
TEST(copies_need_only_the_root_and_their_pairs_are_listed_once)
{
    enum { FRAMES = 8, CHANNELS = 32 };
    const char *rows = "video,group\n";
    for (int v = 0; v < VIDEOS; v++) {
        float *values = random_floats(kino_format(arena, "video %d", v), (size_t)FRAMES * CHANNELS);
        const float *scene = random_floats(kino_format(arena, "scene %d", v / 2), CHANNELS);
        for (int i = 0; i < FRAMES * CHANNELS; i++)
            values[i] = scene[i % CHANNELS] + 0.05F * values[i];
        save(kino_format(arena, "data/features/v%02d", v), (kino_array){2, {FRAMES, CHANNELS}, .floats = values});
        rows = kino_format(arena, "%sv%02d,g%d\n", rows, v, v / 2);
    }
    scratch_file("data/manifest.csv", rows);
    assert_near(figure_at(json_of(train("retrieval", "train.max_steps=4")), "metrics/mAP"), 1, 1e-9);

    json_of(kino("index builtin:copies data/features -o index --json"));
    const cJSON *pairs = item_at(json_of(kino("search index --pairs --threshold 0.9 --json")), "pairs");
    assert_int_equal(cJSON_GetArraySize(pairs), VIDEOS / 2);
    int met = 0;
    for (const cJSON *pair = pairs->child; pair; pair = pair->next) {
        const long a = strtol(item_at(pair, "query")->valuestring + 1, NULL, 10);
        assert_int_equal(strtol(item_at(pair, "video")->valuestring + 1, NULL, 10), a ^ 1);
        assert_true(!pair->next || figure_at(pair, "score") >= figure_at(pair->next, "score"));
        met |= 1 << a / 2;
    }
    assert_int_equal(met, (1 << VIDEOS / 2) - 1);
    assert_string_equal(kino("search index --pairs --threshold 2 --csv").out,
                        "query,video,score,query_start,query_end,start,end\n");
    assert_contains(kino("search index --pairs").err, "it needs --threshold");
}

TEST(every_config_says_what_its_root_should_hold)
{
    static const char only_bases[] = "summarization/vasnet|grounding/univtg|grounding/highlights";
    const cJSON *configs = item_at(json_of(kino("configs --json")), "configs");
    assert_true(cJSON_GetArraySize(configs) > 50);
    for (const cJSON *config = configs->child; config; config = config->next) {
        const char *name = config->string;
        if (strstr(name, "tables/") || kino_is_one_of(name, only_bases))
            continue;
        const outcome refused = kino("train %s data.root=nowhere -o run", name);
        if (refused.status != 1 || !(strstr(refused.err, "\n[1] ") || strstr(refused.err, "`kino-demo-data DIR")))
            fail_at(__FILE__, __LINE__, "%s: %s", name, refused.err);
    }
    assert_contains(kino("train detection/thumos14 data.root=. -o run").err, "\n  annotations/\n    thumos14.json ");
}

TEST(detection_without_a_column_of_labels_says_so)
{
    write_events("manifest.csv", 2);
    assert_int_equal(run("sed -i 1s/label/Behaviour/ '%s'", scratch_path("data/manifest.csv")).status, 0);
    assert_contains(train("detection", "model.width=16 train.max_steps=1").err, "all actions are of one class");
}

RUN_TESTS(CASE(detection_without_a_column_of_labels_says_so), CASE(moments_need_only_the_root),
          CASE(summaries_need_only_the_root), CASE(detections_have_names_a_threshold_a_table_and_any_rate),
          CASE(copies_need_only_the_root_and_their_pairs_are_listed_once),
          CASE(every_config_says_what_its_root_should_hold))
