#include "kino/apply/predict.h"

#include "kino/apply/inputs.h"
#include "kino/base/files.h"
#include "kino/base/progress.h"
#include "train/folder.h"

typedef struct {
    const kino_trained *run;
    const kino_prediction_job *job;
    kino_input_format format;
    KINO_LIST(kino_input_videos) inputs;
    size_t video_count;
    KINO_LIST(kino_named_array) queries;
    kino_retriever retriever; /* of a task that answers with embeddings */
} predictor;

static bool read_query(predictor *asker, const char *path, kino_arena *arena, kino_error *err)
{
    if (!kino_exists(path))
        return kino_fail(err, "--query %s: no such file; a query is a file of text features", path);
    kino_input_videos input;
    if (!kino_list_input(path, asker->format.query, arena, &input, err) || !kino_open_input(&input, arena, err))
        return false;
    for (size_t i = 0; i < input.names.count; i++) {
        kino_named_array query = {.name = input.names.items[i]};
        if (!kino_features_load(input.features, (int)i, arena, &query.array, err))
            return false;
        KINO_PUSH(arena, &asker->queries, query);
    }
    return true;
}

static bool read_queries(predictor *asker, kino_arena *arena, kino_error *err)
{
    const kino_strings paths = asker->job->queries;
    if (asker->format.needs_query != (paths.count > 0))
        return kino_fail_usage(err, "predict: the task %s %s --query", asker->run->setup->task->name,
                               paths.count ? "takes no" : "needs a");
    for (size_t i = 0; i < paths.count; i++)
        if (!read_query(asker, paths.items[i], arena, err))
            return false;
    if (!paths.count)
        KINO_PUSH(arena, &asker->queries, (kino_named_array){0});
    return true;
}

static bool open_inputs(predictor *asker, kino_arena *arena, kino_error *err)
{
    const kino_prediction_job *job = asker->job;
    if (job->key)
        asker->format.video.key = job->key;
    for (size_t i = 0; i < job->inputs.count; i++) {
        kino_input_videos input;
        if (!kino_list_input(job->inputs.items[i], asker->format.video, arena, &input, err) ||
            !kino_open_input(&input, arena, err))
            return false;
        KINO_PUSH(arena, &asker->inputs, input);
        asker->video_count += input.names.count;
    }
    if (job->duration > 0 && asker->video_count > 1)
        return kino_fail_usage(err, "--duration is of one video, but there are %zu; give --rate", asker->video_count);
    return true;
}

static cJSON *new_answer(cJSON *answers, const char *video)
{
    cJSON *answer = cJSON_CreateObject();
    cJSON_AddItemToArray(answers, answer);
    cJSON_AddStringToObject(answer, "video", video);
    return answer;
}

/* The retriever reads the video itself, and so need not hold all of it. */
static bool embed_video(const predictor *asker, const kino_input_videos *input, int video, cJSON *answers,
                        kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const int width = asker->retriever.width;
    kino_embedding found;
    if (!kino_embed_video(&asker->retriever, input->features, video, input->names.items[video], &scratch, &found, err))
        return false;
    cJSON *answer = new_answer(answers, input->names.items[video]);
    cJSON_AddNumberToObject(answer, "parts", found.parts);
    cJSON *vectors = cJSON_AddArrayToObject(answer, "vectors");
    for (size_t part = 0; part < (size_t)found.parts; part++)
        cJSON_AddItemToArray(vectors, cJSON_CreateFloatArray(found.vectors + part * width, width));
    return true;
}

static bool answer_video(const predictor *asker, const kino_input_videos *input, int video, cJSON *answers,
                         kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_setup *setup = asker->run->setup;
    kino_question question = {.video = input->names.items[video], .duration = asker->job->duration};
    if (!kino_features_load(input->features, video, &scratch, &question.features, err))
        return false;
    if (asker->job->rate > 0)
        question.duration =
            (double)question.features.shape[0] * KINO_MAX(asker->format.video.row_step, 1) / asker->job->rate;
    for (size_t i = 0; i < asker->queries.count; i++) {
        question.query = asker->queries.items[i].name;
        question.query_features = asker->queries.items[i].array;
        cJSON *answer = new_answer(answers, question.video);
        if (question.query)
            cJSON_AddStringToObject(answer, "query", question.query);
        if (!setup->task->predict(setup->self, asker->run->weights, &question, answer, err))
            return false;
    }
    return true;
}

const char *kino_answering_folder(const char *run_folder, kino_arena *arena)
{
    const kino_run_folder run = {.arena = arena, .folder = run_folder};
    const cJSON *folds = kino_json_find(kino_record_of(&run), "folds");
    if (!cJSON_IsObject(folds) || !folds->child)
        return run_folder;
    const char *first = kino_path_in(&run, folds->child->string);
    kino_warn("each fold has weights of its own, and those of %s answer; name a fold's folder to choose", first);
    return first;
}

bool kino_open_to_predict(const kino_trained *run, kino_input_format *format, kino_error *err)
{
    const kino_setup *setup = run->setup;
    const kino_request request = {.arena = setup->arena,
                                  .seed = (uint64_t)setup->run.seed,
                                  .published = setup->run.protocol == KINO_PROTOCOL_PUBLISHED};
    const bool opened = setup->task->open_to_predict(setup->self, &request, format, err);
    format->video.recipes = format->query.recipes = run->recipes;
    return opened;
}

bool kino_predict(const kino_trained *run, const kino_prediction_job *job, cJSON *answers, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_setup *setup = run->setup;
    const bool embeds = !setup->task->predict;
    if (embeds && !setup->task->retriever)
        return kino_fail(err, "predict: the task %s has no answer for a single video", setup->task->name);
    predictor asker = {.run = run, .job = job};
    if (!kino_open_to_predict(run, &asker.format, err) || !read_queries(&asker, &scratch, err) ||
        !open_inputs(&asker, &scratch, err) ||
        (embeds && !setup->task->retriever(setup->self, run->weights, &scratch, &asker.retriever, err)))
        return false;
    kino_progress progress = kino_progress_start("videos", 0, (long)asker.video_count);
    long done = 0;
    for (size_t i = 0; i < asker.inputs.count; i++)
        for (size_t video = 0; video < asker.inputs.items[i].names.count; video++) {
            kino_progress_show(&progress, done++, "");
            if (!(embeds ? embed_video : answer_video)(&asker, &asker.inputs.items[i], (int)video, answers, err))
                return false;
        }
    kino_progress_clear();
    return true;
}
