#include "support/support.h"

#include "app/predict/predict.h"
#include "data/formats/json.h"
#include "data/formats/npy.h"
#include "kino/base.h"

enum { VIDEOS = 12, STEPS = 50, WIDTH = 3 };

/* Two steps a second. Each video has one action of 4 s, in which its features are raised. */
static int first_step(int video) { return 2 + 3 * video; }

static void write_data(void)
{
    const char *rows = "video,split,start,end,duration\n";
    assert_ok(kino_make_folder(scratch_path("data/npy"), &err));
    for (int video = 0; video < VIDEOS; video++) {
        kino_random random = kino_random_stream(0, "noise", (uint64_t)video);
        const kino_array features = {2, {STEPS, WIDTH}, kino_alloc(arena, STEPS, WIDTH * sizeof(float)), NULL};
        const int first = first_step(video);
        for (int i = 0; i < STEPS * WIDTH; i++)
            features.floats[i] =
                (float)(0.2 * kino_random_normal(&random) + (i / WIDTH >= first && i / WIDTH < first + 8));
        assert_ok(kino_npy_write(scratch_path(kino_format(arena, "data/npy/c%d.npy", video)), &features, &err));
        rows = kino_format(arena, "%sc%d,%s,%g,%g,25\n", rows, video, video == 9 ? "test" : "train", first / 2.0,
                           first / 2.0 + 4);
    }
    scratch_file("data/manifest.csv", rows);
}

static outcome predict(const char *arguments)
{
    return run("cd '%s' && kino predict run %s", scratch_path(""), arguments);
}

static const cJSON *answers(const char *arguments)
{
    const outcome asked = predict(kino_format(arena, "%s --json", arguments));
    kino_json json;
    assert_string_equal(asked.err, "");
    assert_ok(kino_json_parse("output", asked.out, arena, &json, &err));
    return kino_json_find(json.root, "answers");
}

static double number(const cJSON *item, const char *key) { return kino_json_find(item, key)->valuedouble; }

static void expect_the_evaluated_proposals(const cJSON *proposals)
{
    kino_json json;
    assert_ok(kino_json_read(scratch_path("run/predictions.json"), arena, &json, &err));
    const cJSON *evaluated = kino_json_find(kino_json_find(json.root, "results"), "c9");
    assert_int_equal(cJSON_GetArraySize(proposals), cJSON_GetArraySize(evaluated));
    for (const cJSON *ours = proposals->child, *theirs = evaluated->child; ours;
         ours = ours->next, theirs = theirs->next) {
        assert_near(number(ours, "start"), kino_json_find(theirs, "segment")->child->valuedouble, 0);
        assert_near(number(ours, "end"), kino_json_find(theirs, "segment")->child->next->valuedouble, 0);
        assert_near(number(ours, "score"), number(theirs, "score"), 0);
    }
}

static void expect_refusals(void)
{
    scratch_file("narrow.csv", "1,2\n3,4\n");
    assert_contains(predict("narrow.csv --rate 2").err, "a step has 2 values, but data.width is 3");
    assert_contains(predict("absent.npy --rate 2").err, "absent.npy: no such file");
    assert_contains(predict("c9.npy").err, "give --rate or --duration");
    assert_contains(predict("all.h5 --duration 25").err, "--duration is of one video, but there are 12");
    assert_contains(predict("c9.npy --rate 2 --query c9.npy").err, "the task proposals takes no --query");
    assert_contains(predict("c9.npy --rate 2 model.bins=8").err, "its weights fit no other model");
    assert_int_equal(predict("c9.npy --rate -1").status, 2);
}

TEST(own_data_trains_and_the_run_predicts_without_it)
{
    write_data();
    const outcome trained = run(
        "kino train configs/proposals/own-data.yaml 'data.root=%s' -o '%s' data.features=npy data.width=3 threads=1 "
        "model.length=16 model.durations=12 model.bins=4 model.hidden_1d=8 model.hidden_2d=8 model.hidden_3d=8 "
        "train.batch=4 train.lr=0.01 train.lr_drops=100 train.epochs=60",
        scratch_path("data"), scratch_path("run"));
    assert_contains(trained.out, "Scored 1 of 1 videos");
    assert_int_equal(
        run("cd '%s' && kino pack data/npy -o all.h5 && mv data/npy/c9.npy . && rm -r data", scratch_path("")).status,
        0);

    const cJSON *proposals = kino_json_find(answers("c9.npy --duration 25")->child, "proposals");
    assert_near(number(proposals->child, "start"), first_step(9) / 2.0, 0.5);
    assert_near(number(proposals->child, "end"), first_step(9) / 2.0 + 4, 0.5);
    expect_the_evaluated_proposals(proposals);
    const cJSON *many = answers("all.h5 c9.npy --rate 2");
    assert_int_equal(cJSON_GetArraySize(many), VIDEOS + 1);
    expect_the_evaluated_proposals(kino_json_find(cJSON_GetArrayItem(many, VIDEOS - 1), "proposals"));
    assert_contains(predict("c9.npy data.fps=2 eval.proposals=3 --rows 1").out, "  ... and 2 more\n");
    expect_refusals();
}

static bool open_matcher(void *self __attribute__((unused)), const kino_request *request __attribute__((unused)),
                         kino_input_format *format, kino_error *fault __attribute__((unused)))
{
    static const char *streams[] = {"slow", "fast"};
    *format = (kino_input_format){.video = {.streams = {streams, 2, 2}, .width = 2, .row_step = 2, .unit_rows = true},
                                  .query = {.width = 1},
                                  .needs_query = true};
    return true;
}

static bool match(const void *self __attribute__((unused)), const kino_new_video *input,
                  kino_labels found __attribute__((unused)), kino_arena *own, kino_answer *answer,
                  kino_error *fault __attribute__((unused)))
{
    const double product = input->video->features.values[1] * input->query->tokens->values[0];
    answer->scores = (kino_curve){kino_copy(own, &product, 1, sizeof product), 1, 1};
    return true;
}

TEST(each_query_is_put_to_each_video)
{
    const kino_task task = {.name = "matcher", .open_to_predict = open_matcher, .answer = match};
    const kino_trained trained = {.setup = &(kino_setup){.arena = arena, .task = &task},
                                  .recipes = &(kino_recipes){.arena = arena}};
    const char *slow = scratch_file("a.csv", "1\n1\n1\n1\n"), *fast = scratch_file("b.csv", "-9\n9\n9\n9\n");
    const char *input = kino_format(arena, "%s,%s", slow, fast), *query = "texts/absent.npz";
    scratch_file("queries/p.csv", "2\n");
    scratch_file("queries/q.csv", "3\n");
    cJSON *list = cJSON_AddArrayToObject(kino_json_new(arena), "answers");
    kino_prediction_job job = {.inputs = {&input, 1, 1}, .rate = 8};
    assert_fails(kino_predict(&trained, &job, list, &err), "the task matcher needs a --query");
    job.queries = (kino_strings){&query, 1, 1};
    assert_fails(kino_predict(&trained, &job, list, &err), "absent.npz: no such file of text features");
    query = scratch_path("queries");
    assert_ok(kino_predict(&trained, &job, list, &err));
    assert_int_equal(cJSON_GetArraySize(list), 2);
    assert_string_equal(kino_json_find(list->child->next, "query")->valuestring, "q");
    assert_near(kino_json_find(list->child->next, "scores")->child->valuedouble, -3, 1e-5);
    assert_near(number(list->child, "duration"), 0.5, 0);
    input = scratch_file("joined.csv", "1,-9\n");
    assert_fails(kino_predict(&trained, &job, list, &err), "the model takes 2 streams, like slow and fast");
}

RUN_TESTS(CASE(own_data_trains_and_the_run_predicts_without_it), CASE(each_query_is_put_to_each_video))
