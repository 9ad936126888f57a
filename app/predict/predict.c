#include "app/predict/predictor.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "train/interrupt.h"
#include "train/layout.h"

typedef KINO_LIST(kino_subject) subjects;

static bool list_files(const char *input, kino_arena *arena, subjects *all, kino_error *err)
{
    kino_video_files files = {0};
    if (!kino_list_videos(input, arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        KINO_PUSH(arena, all, (kino_subject){.name = files.items[i].id, .path = files.items[i].path});
    return true;
}

static bool list_features(const kino_predictor *asker, const char *input, subjects *all, kino_error *err)
{
    kino_input_videos *videos = KINO_NEW(asker->arena, kino_input_videos, 1);
    if (!kino_list_input(input, asker->format.video, asker->arena, videos, err) ||
        !kino_open_input(videos, asker->arena, err))
        return false;
    for (size_t i = 0; i < videos->names.count; i++)
        KINO_PUSH(asker->arena, all,
                  (kino_subject){videos->names.items[i], .features = videos->features, .number = (int)i});
    return true;
}

static bool open_inputs(kino_predictor *asker, subjects *all, kino_error *err)
{
    const kino_prediction_job *job = asker->job;
    if (job->key)
        asker->format.video.key = job->key;
    bool has_files = false;
    for (size_t i = 0; i < job->inputs.count; i++) {
        const char *input = job->inputs.items[i];
        const bool is_video = kino_names_videos(input);
        has_files |= is_video;
        if (is_video ? !list_files(input, asker->arena, all, err) : !list_features(asker, input, all, err))
            return false;
    }
    if (has_files && (job->duration > 0 || job->rate > 0))
        return kino_fail_usage(err, "--rate and --duration are for features; a video file has times of its own");
    if (job->duration > 0 && all->count > 1)
        return kino_fail_usage(err, "--duration is of one video, but there are %zu; give --rate", all->count);
    if (job->clips && !has_files)
        return kino_fail_usage(err, "--clips: are cut from video files, and these are features");
    asker->extractor = has_files ? kino_extractor_of_run(asker->run, false, asker->arena, err) : NULL;
    return asker->extractor || !has_files;
}

static cJSON *new_answer(cJSON *answers, const kino_subject *video)
{
    cJSON *answer = kino_json_append(answers);
    cJSON_AddStringToObject(answer, "video", video->name);
    if (video->path)
        cJSON_AddStringToObject(answer, "file", video->path);
    return answer;
}

/* The retriever reads the video itself, and so need not hold all of it. */
static bool embed(const kino_predictor *asker, const kino_subject *video, cJSON *answers, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const int width = asker->retriever.width;
    kino_embedding found;
    if (!kino_embed_video(&asker->retriever, video->features, video->number, video->name, &scratch, &found, err))
        return false;
    cJSON *answer = new_answer(answers, video);
    cJSON_AddNumberToObject(answer, "parts", found.parts);
    cJSON *vectors = cJSON_AddArrayToObject(answer, "vectors");
    for (size_t part = 0; part < (size_t)found.parts; part++)
        cJSON_AddItemToArray(vectors, cJSON_CreateFloatArray(found.vectors + part * width, width));
    return true;
}

static bool ask(const kino_predictor *asker, const kino_subject *video, cJSON *answers, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_setup *setup = asker->run->setup;
    const kino_prediction_job *job = asker->job;
    kino_question question = {.video = video->name,
                              .duration = job->duration,
                              .budget = job->budget,
                              .window = job->window,
                              .longest_seen = asker->run->longest_seen};
    kino_row_times times = {0};
    if (!kino_features_load(video->features, video->number, &scratch, &question.features, err))
        return false;
    if (job->rate > 0)
        question.duration = (double)question.features.shape[0] * KINO_MAX(asker->format.video.row_step, 1) / job->rate;
    if (question.duration == 0 && !kino_features_times(video->features, video->number, &scratch, &times, err))
        return false;
    if (times.rows)
        question.duration = times.duration;
    if (asker->format.needs_duration && !(question.duration > 0))
        return kino_fail_usage(err, "%s: its features have no times; give --rate or --duration", video->name);
    for (size_t i = 0; i < asker->queries.count; i++) {
        question.query = asker->queries.items[i].name;
        question.query_features = asker->queries.items[i].array;
        cJSON *answer = new_answer(answers, video);
        if (question.query)
            cJSON_AddStringToObject(answer, "query", question.query);
        if (!setup->task->predict(setup->self, asker->run->weights, &question, answer, err))
            return false;
        if (times.rows)
            kino_move_to_bounds(answer, kino_step_bounds(asker, &times, &scratch), times.rows);
    }
    return true;
}

/* A video's answers join the list all together, or not at all. */
static bool answer_video(kino_predictor *asker, kino_subject video, cJSON *answers, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *own = cJSON_AddArrayToObject(kino_json_new(&scratch), "answers");
    if (video.path) {
        kino_catch_interrupts(&scratch); /* so that no temporary or partial file stays */
        video.features = kino_extract_features(asker->extractor, video.path, asker->format.video, &scratch,
                                               &(kino_row_times){0}, err);
    }
    const bool embeds = !asker->run->setup->task->predict;
    if (!video.features || !(embeds ? embed : ask)(asker, &video, own, err) || !kino_not_interrupted(err) ||
        (asker->job->folder && !embeds && !kino_write_answer_files(asker, &video, own->child, err)))
        return false;
    while (own->child)
        cJSON_AddItemToArray(answers, cJSON_DetachItemViaPointer(own, own->child));
    return true;
}

static void note_failure(const kino_predictor *asker, const kino_subject *video, const kino_error *err)
{
    kino_note("kino: %s", kino_printable(err->message, asker->arena));
    cJSON_AddStringToObject(new_answer(asker->job->failures, video), "error", err->message);
}

const char *kino_answering_folder(const char *run_folder, kino_arena *arena)
{
    const cJSON *folds = kino_json_find(kino_record_of(run_folder, arena), "folds");
    if (!cJSON_IsObject(folds) || !folds->child)
        return run_folder;
    const char *first = kino_join_path(arena, run_folder, folds->child->string);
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
    if (embeds && (!setup->task->retriever || run->untrained))
        return kino_fail(err, "predict: the task %s has no answer for a single video%s", setup->task->name,
                         run->untrained ? "; use it with `kino index`" : "");
    kino_predictor asker = {.run = run, .job = job, .arena = &scratch};
    subjects all = {0};
    if (!kino_open_to_predict(run, &asker.format, err) || !open_inputs(&asker, &all, err) ||
        !kino_read_queries(&asker, err) ||
        (embeds && !setup->task->retriever(setup->self, run->weights, &scratch, &asker.retriever, err)) ||
        (job->folder && !kino_make_folder(job->folder, err)))
        return false;
    kino_progress_bar progress = kino_progress_start("videos", 0, (long)all.count);
    for (size_t i = 0; i < all.count; i++) {
        kino_progress_show(&progress, (long)i, "");
        if (answer_video(&asker, all.items[i], answers, err))
            continue;
        if (!job->failures || !all.items[i].path || all.count == 1 || err->status != KINO_STATUS_FAILED)
            return false;
        note_failure(&asker, &all.items[i], err);
    }
    kino_progress_clear();
    return true;
}
