/* `kino predict`: each video, under each query, goes through the run's windows, its model and its merging. */
#include "app/predict/predictor.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "train/dataset.h"
#include "train/inference.h"
#include "train/layout.h"
#include "train/scaling.h"

static bool open_inputs(kino_predictor *asker, kino_chosen_videos *all, kino_error *err)
{
    const kino_prediction_job *job = asker->job;
    if (job->key)
        asker->format.video.key = job->key;
    kino_fit_row_step(asker);
    kino_names only = {0};
    if (job->video)
        kino_names_add(asker->arena, &only, job->video);
    const kino_video_choice choice = {job->inputs, .only = job->video ? &only : NULL};
    if (!kino_choose_videos(&choice, asker->format.video, asker->arena, all, err))
        return false;
    if (job->video && !all->count)
        return kino_fail(err, "%s: has no video %s", job->inputs.items[0], job->video);
    if (job->one_video && all->count > 1)
        return kino_fail_usage(err, "%s: has %zu videos; choose one, as in --video %s", job->inputs.items[0],
                               all->count, all->items->name);
    const bool has_files = kino_has_video_files(*all);
    if (has_files && (job->duration > 0 || job->rate > 0))
        return kino_fail_usage(err, "--rate and --duration are for features; a video file has times of its own");
    if (job->duration > 0 && all->count > 1)
        return kino_fail_usage(err, "--duration is of one video, but there are %zu; give --rate", all->count);
    if (job->clips && !has_files)
        return kino_fail_usage(err, "--clips: are cut from video files, and these are features");
    asker->extractor = has_files ? kino_extractor_of_run(asker->run, false, asker->arena, err) : NULL;
    return asker->extractor || !has_files;
}

static cJSON *new_answer(cJSON *answers, const kino_chosen_video *video)
{
    cJSON *answer = kino_json_append(answers);
    cJSON_AddStringToObject(answer, "video", video->name);
    if (video->path)
        cJSON_AddStringToObject(answer, "file", video->path);
    return answer;
}

/* The retriever reads the video itself, and so need not hold all of it. */
static bool embed(const kino_predictor *asker, const kino_chosen_video *video, cJSON *answers, kino_error *err)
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

static bool answer_input(const kino_trained *run, const kino_new_video *input, kino_arena *arena, kino_answer *answer,
                         kino_error *err)
{
    kino_setup *setup = run->setup;
    const kino_task *task = setup->task;
    const kino_labels *found = &(kino_labels){0};
    if (task->windows) {
        setup->context.width = input->video->features.width;
        setup->context.text_width = input->query ? input->query->tokens->width : 0;
        const kino_examples windows = task->windows(setup->self, input, arena);
        if (!kino_scale_windows(setup, &windows, arena, err))
            return false;
        found = kino_predict_examples(setup, run->weights, &windows, arena, err);
    }
    *answer = (kino_answer){0};
    return found && task->answer(setup->self, input, *found, arena, answer, err);
}

static kino_rows rows_in(const kino_array *array)
{
    return (kino_rows){array->floats, .count = (int)kino_array_rows(array), .width = (int)kino_array_width(array)};
}

/* `times` has rows only if the features record their own, and the user has given no others. */
static bool load_video(const kino_predictor *asker, const kino_chosen_video *subject, kino_arena *arena,
                       kino_video *video, kino_row_times *times, kino_error *err)
{
    const kino_prediction_job *job = asker->job;
    kino_array features;
    if (!kino_features_load(subject->features, subject->number, arena, &features, err))
        return false;
    *video = (kino_video){subject->name, .split = KINO_TEST, .role = KINO_TEST, .duration = job->duration,
                          .features = rows_in(&features)};
    if (job->rate > 0)
        video->duration = (double)features.shape[0] * KINO_MAX(asker->format.video.row_step, 1) / job->rate;
    if (video->duration == 0 && !kino_features_times(subject->features, subject->number, arena, times, err))
        return false;
    if (times->rows)
        video->duration = times->duration;
    kino_step_rate rate = asker->format.rate;
    rate.is_fallback = true;
    if (video->duration == 0 && rate.fps == 0)
        return kino_fail_usage(err, "%s: its features do not record their times; give --rate or --duration", video->id);
    return kino_time_video(video, rate, err);
}

static void drop_below(double threshold, kino_answer *answer)
{
    for (size_t list = 0; list < answer->lists.count; list++) {
        kino_segments *segments = &answer->lists.items[list].segments;
        size_t kept = 0;
        for (size_t i = 0; i < segments->count; i++)
            if (segments->items[i].score >= threshold)
                segments->items[kept++] = segments->items[i];
        segments->count = kept;
    }
}

static bool ask(const kino_predictor *asker, const kino_chosen_video *subject, cJSON *answers, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video video;
    kino_row_times times = {0};
    if (!load_video(asker, subject, &scratch, &video, &times, err))
        return false;
    const double *bounds = times.rows ? kino_step_bounds(asker, &times, &scratch) : NULL;
    const int given_steps = video.timeline.steps;
    if (!kino_resample_video(asker, &video, &scratch, err))
        return false;
    const int steps = video.timeline.steps;
    if (asker->format.most_steps && steps > asker->format.most_steps)
        return kino_fail(err, "%s has %d steps, over the limit of %d", video.id, steps, asker->format.most_steps);
    if (bounds && steps != given_steps)
        bounds = kino_resampled_bounds(bounds, given_steps, steps, &scratch);

    for (const kino_named_array *asked = asker->queries.items; asked < asker->queries.items + asker->queries.count;
         asked++) {
        const kino_rows tokens = rows_in(&asked->array);
        const kino_query query = {asked->name, .tokens = &tokens};
        const kino_new_video input = {&video, asked->name ? &query : NULL, asker->job->budget, asker->job->window,
                                      asker->run->longest_seen};
        kino_answer answer;
        if (!answer_input(asker->run, &input, &scratch, &answer, err))
            return false;
        cJSON *object = new_answer(answers, subject);
        if (asked->name)
            cJSON_AddStringToObject(object, "query", asked->name);
        if (steps != given_steps)
            cJSON_AddStringToObject(object, "resampled",
                                    kino_format(&scratch, "from %.4g steps a second to the run's %.4g",
                                                given_steps / video.timeline.duration,
                                                steps / video.timeline.duration));
        if (asker->job->threshold) {
            cJSON_AddNumberToObject(object, "threshold", *asker->job->threshold);
            drop_below(*asker->job->threshold, &answer);
        }
        kino_answer_to_json(&answer, &video.timeline, bounds, asker->run->classes, object);
    }
    return true;
}

/* A video's answers join the list all together, or not at all. */
static bool answer_video(kino_predictor *asker, kino_chosen_video video, cJSON *answers, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *own = cJSON_AddArrayToObject(kino_json_new(&scratch), "answers");
    if (video.path) {
        kino_catch_interrupts(&scratch); /* so that no temporary or partial file stays */
        video.features = kino_extract_features(asker->extractor, video.path, asker->format.video, &scratch,
                                               &(kino_row_times){0}, err);
    }
    const bool embeds = !asker->run->setup->task->answer;
    if (!video.features || !kino_admit_store(asker->run->setup, video.features, video.number, 1, video.name, err))
        return false;
    if (!(embeds ? embed : ask)(asker, &video, own, err) || !kino_not_interrupted(err) ||
        (asker->job->folder && !embeds && !kino_write_answer_files(asker, &video, own->child, err)))
        return false;
    while (own->child)
        cJSON_AddItemToArray(answers, cJSON_DetachItemViaPointer(own, own->child));
    return true;
}

static void note_failure(const kino_predictor *asker, const kino_chosen_video *video, const kino_error *err)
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
    const bool opened = kino_open_without_data(run->setup, format, err);
    format->video.recipes = format->query.recipes = run->recipes;
    return opened;
}

bool kino_predict(const kino_trained *run, const kino_prediction_job *job, cJSON *answers, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_setup *setup = run->setup;
    const bool embeds = !setup->task->answer;
    if (embeds && (!setup->model || !setup->model->retriever || run->untrained))
        return kino_fail(err, "predict: the task %s has no answer for a single video%s", setup->task->name,
                         run->untrained ? "; use it with `kino index`" : "");
    kino_predictor asker = {.run = run, .job = job, .arena = &scratch};
    kino_chosen_videos all = {0};
    if (!kino_open_to_predict(run, &asker.format, err) || !open_inputs(&asker, &all, err) ||
        !kino_read_queries(&asker, err) ||
        (embeds && !kino_open_retriever(setup, run->weights, &scratch, &asker.retriever, err)) ||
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
