/* A user's model of retrieval, from the public headers alone: a linear map of a video's mean step, trained to bring
 * copies together. */
#include "kino/kino.h"
#include "support/report.h"

#include <string.h>

enum { WIDTH = 16 };

static kino_tensor *embeddings(kino_graph *graph, const char *input, int videos, int width)
{
    return kino_linear(kino_input(graph, input, kino_matrix(videos, width)), "map", .out = WIDTH);
}

static bool mean_step(const kino_rows *video, float *mean, kino_error *fault)
{
    KINO_SCOPED_ARENA(scratch);
    const float *rows = kino_read_rows(video, 0, video->count, &scratch, fault);
    for (int d = 0; rows && d < video->width; d++) {
        mean[d] = 0;
        for (size_t t = 0; t < (size_t)video->count; t++)
            mean[d] += rows[t * video->width + d] / (float)video->count;
    }
    return rows;
}

static bool plan(kino_model_context *model, long *steps_per_epoch, kino_error *fault __attribute__((unused)))
{
    *steps_per_epoch = (long)model->training->queries.count;
    return true;
}

static kino_tensor *objective(const kino_model_context *model, kino_graph *graph)
{
    kino_tensor *v = embeddings(graph, "triplet", 3, model->width);
    return kino_triplet_loss(kino_items(v, 0, 1), kino_items(v, 1, 1), kino_items(v, 2, 1), 0.5F);
}

static bool fill(kino_model_context *model, kino_progress progress, kino_batch *batch, kino_error *fault)
{
    const kino_annotations *training = model->training;
    kino_random random = kino_random_stream(model->seed, "triplet", (uint64_t)progress.step);
    const kino_query *pair = &training->queries.items[kino_random_below(&random, training->queries.count)];
    const int videos[] = {pair->video, pair->labels.segments.items->video,
                          (int)kino_random_below(&random, training->videos.count)};
    for (size_t i = 0; i < 3; i++)
        if (!mean_step(&training->videos.items[videos[i]].features,
                       kino_batch_floats(batch, "triplet") + i * model->width, fault))
            return false;
    return true;
}

static bool embed(void *weights, const kino_rows *video, kino_arena *own, kino_embedding *out, kino_error *fault)
{
    KINO_SCOPED_ARENA(scratch);
    kino_graph *graph = kino_graph_new(&scratch, weights, KINO_INFERENCE);
    kino_tensor *v = kino_output(embeddings(graph, "video", 1, video->width), "embedding");
    kino_plan *compiled = kino_compile(graph, fault);
    kino_batch *batch = compiled ? kino_batch_new(graph, &scratch) : NULL;
    if (!batch || !mean_step(video, kino_batch_floats(batch, "video"), fault))
        return false;
    kino_run(compiled, batch, 0);
    *out = (kino_embedding){1, .vectors = kino_copy(own, kino_read(compiled, v, NULL), WIDTH, sizeof(float))};
    return true;
}

static bool retriever(kino_model_context *model __attribute__((unused)), kino_weights *weights,
                      kino_arena *own __attribute__((unused)), kino_retriever *out,
                      kino_error *fault __attribute__((unused)))
{
    *out = (kino_retriever){weights, WIDTH, .embed = embed};
    return true;
}

static const kino_model linear = {"linear", .objective = objective, .retriever = retriever,
                                  .own_batches = &(const kino_own_batches){.plan = plan, .fill = fill}};

static int command(const kino_model *model, const char *line)
{
    const kino_task task = kino_derive_task(&kino_retrieval_task, .name = "own", .own_model = model);
    KINO_LIST(char *) words = {0};
    for (char *rest = kino_format(arena, "kino %s threads=1", line), *word; (word = strtok_r(rest, " ", &rest));)
        KINO_PUSH(arena, &words, word);
    KINO_PUSH(arena, &words, NULL);
    return kino_main((int)words.count - 1, words.items, (const kino_task *[]){&task, NULL});
}

static double figure_in(const char *file, const char *path)
{
    kino_json json;
    assert_ok(kino_json_read(scratch_path(file), arena, &json, &err));
    return figure_at(json.root, path);
}

static int train(const kino_model *model, const char *folder, int epochs)
{
    return command(
        model,
        kino_format(arena,
                    "train configs/retrieval/demo-vrag.yaml task=own train.lr=0.02 data.root=%s train.epochs=%d -o %s",
                    scratch_path("regions"), epochs, scratch_path(folder)));
}

TEST(it_learns_and_serves_an_index)
{
    assert_int_equal(run("demo-data %s regions", scratch_path("")).status, 0);
    assert_int_equal(train(&linear, "untrained", 0), 0);
    assert_int_equal(train(&linear, "run", 30), 0);
    assert_true(figure_in("run/run.json", "metrics/DSVR") > figure_in("untrained/run.json", "metrics/DSVR") + 0.3);

    const char *videos = scratch_path("regions/fivr_5k.hdf5"), *index = scratch_path("index");
    assert_int_equal(command(&linear, kino_format(arena, "index %s %s -o %s", scratch_path("run"), videos, index)), 0);
    assert_int_equal(
        command(&linear, kino_format(arena, "search %s %s --only %s -o %s", index, videos,
                                     scratch_file("only.txt", "query_0400\n"), scratch_path("found.json"))),
        0);
    assert_near(figure_in("found.json", "query_0400/video_0401"),
                figure_in("run/predictions.json", "query_0400/video_0401"), 1e-6);

    kino_model lacking = linear;
    lacking.retriever = NULL;
    assert_int_equal(train(&lacking, "refused", 1), KINO_STATUS_FAILED);
}

RUN_TESTS(CASE(it_learns_and_serves_an_index))
