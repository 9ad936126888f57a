#include "summarization.h"

#include "kino/task.h"

#define OPTION(field, ...) KINO_OPTION(summarization_batching, field, .preset = "1", .range = "[1, 1024]", __VA_ARGS__)
static const kino_option batching_options[] = {
    OPTION(batch, .help = "labelled videos in a step"),
    OPTION(unlabelled_batch, .help = "unlabelled videos in a step, with the mean teacher"),
    {0},
};

static const kino_section sections[] = {
    {"data", kino_data_options, offsetof(summarization_task, data.common)},
    {"data", kino_summaries_options, offsetof(summarization_task, data)},
    {"model", kino_vasnet_options, offsetof(summarization_task, model)},
    {"model", kino_mean_teacher_options, offsetof(summarization_task, teacher)},
    {"train", batching_options, offsetof(summarization_task, batching)},
    {"train", kino_semi_train_options, offsetof(summarization_task, semi)},
    {"eval", kino_semi_eval_options, offsetof(summarization_task, semi)},
    {"eval", kino_summary_options, offsetof(summarization_task, scoring)},
    {0},
};

static bool check_options(const summarization_task *task, kino_error *err)
{
    if (task->model.ignore_itself && task->model.aperture == 1)
        return kino_fail(err, "model.aperture: 1 with model.ignore_itself leaves nothing to attend to");
    return kino_check_semi(&task->semi, task->teacher.mean_teacher, err);
}

static bool divide(void *self, kino_arena *arena, kino_parts *parts, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const summarization_task *task = self;
    kino_summaries set;
    if (!check_options(task, err) || !kino_summaries_list(&task->data, true, &scratch, &set, err))
        return false;
    for (int fold = 0; task->data.fold < 0 && set.folds > 1 && fold < set.folds; fold++) {
        kino_subrun part = {.name = kino_format(arena, "fold%d", fold)};
        KINO_PUSH(arena, &part.overrides, kino_format(arena, "data.fold=%d", fold));
        KINO_PUSH(arena, &parts->folds, part);
    }
    return true;
}

static void plan_batches(summarization_task *task, kino_findings *findings)
{
    const kino_request *request = &task->request;
    const int labelled = (int)task->videos[KINO_LABELLED].count, unlabelled = (int)task->videos[KINO_UNLABELLED].count;
    const int batch = KINO_MIN(task->batching.batch, labelled);
    task->samplers[KINO_LABELLED] = kino_sampler_new(request->seed, "labelled", labelled, batch, request->arena);
    if (task->teacher.mean_teacher && unlabelled)
        task->samplers[KINO_UNLABELLED] =
            kino_sampler_new(request->seed, "unlabelled", unlabelled,
                             KINO_MIN(task->batching.unlabelled_batch, unlabelled), request->arena);

    const kino_roster *roster = &task->set.roster;
    size_t annotated = 0;
    for (size_t i = 0; i < roster->entries.count; i++)
        annotated += roster->entries.items[i].label && roster->entries.items[i].role != KINO_HELD_OUT;
    findings->steps_per_epoch =
        KINO_MAX((long)kino_epoch_items(&task->semi, labelled, annotated) / task->batching.batch, 1);
    for (int i = 0; i < labelled; i++)
        KINO_PUSH(request->arena, &findings->labelled, task->videos[KINO_LABELLED].items[i]->name);
}

static const char *summarise(const summarization_task *task)
{
    size_t videos[KINO_ROLE_COUNT];
    for (int role = 0; role < KINO_ROLE_COUNT; role++)
        videos[role] = task->videos[role].count;
    const char *trains = kino_format(task->request.arena, "%s%s on %d labelled + %d unlabelled a step",
                                     task->own_model.network ? task->own_model.name : "VASNet",
                                     task->teacher.mean_teacher ? " + mean teacher" : "",
                                     task->samplers[KINO_LABELLED].batch, task->samplers[KINO_UNLABELLED].batch);
    return kino_describe_roles(&task->request, videos, trains);
}

static bool check_roles(const summarization_task *task, kino_error *err)
{
    const kino_request *request = &task->request;
    if (request->training && !task->videos[KINO_LABELLED].count)
        return kino_fail(err, "%s: there is no labelled video to train on", task->set.path);
    if (request->splits[KINO_SPLIT_TEST] && !task->videos[KINO_TEST].count)
        return kino_fail(err, "%s: there is no test video", task->set.path);
    if (request->splits[KINO_SPLIT_HELD_OUT] && !task->videos[KINO_HELD_OUT].count)
        return kino_fail(err, "data.held_out: no video is held out, but eval.split or train.keep asks for those");
    return true;
}

static bool open_task(void *self, const kino_request *request, kino_findings *findings, kino_error *err)
{
    summarization_task *task = self;
    kino_summaries *set = &task->set;
    task->request = *request;
    if (!check_options(task, err) || !kino_summaries_list(&task->data, request->training, request->arena, set, err))
        return false;
    for (const kino_summaries_video *video = set->videos.items; video < set->videos.items + set->videos.count; video++)
        if (video->role != KINO_NO_ROLE)
            KINO_PUSH(request->arena, &task->videos[video->role], video);
    if (!check_roles(task, err) || !kino_summaries_load(set, request->training, request->data_arena, err) ||
        !kino_summarization_open_judge(task, err))
        return false;

    if (request->training)
        plan_batches(task, findings);
    for (int role = 0; role < KINO_ROLE_COUNT; role++)
        findings->longest_seen = KINO_MAX(findings->longest_seen, kino_summarization_longest(task->videos[role]));
    findings->skipped = (long)set->roster.skipped_training.list.count;
    findings->fingerprint = set->fingerprint;
    findings->generated = kino_data_is_generated(&task->data.common);
    findings->summary = summarise(task);
    return true;
}

int kino_summarization_longest(summarization_videos videos)
{
    int longest = 0;
    for (size_t i = 0; i < videos.count; i++)
        longest = KINO_MAX(longest, videos.items[i]->steps);
    return longest;
}

static kino_objective objective(void *self, kino_graph *graph)
{
    const summarization_task *task = self;
    int videos = 0, longest = 0;
    for (kino_role role = KINO_LABELLED; role <= KINO_UNLABELLED && task->samplers[role].batch; role++) {
        videos += task->samplers[role].batch;
        longest = KINO_MAX(longest, kino_summarization_longest(task->videos[role]));
    }
    kino_tensor *x = kino_vasnet_features(graph, videos, longest, task->data.width);
    kino_tensor *loss = task->own_model.network ? kino_importance_loss(task->own_model, &task->teacher, x)
                                                : kino_vasnet_loss(&task->model, &task->teacher, x);
    return (kino_objective){loss, task->teacher.mean_teacher};
}

/* After the videos before it. */
static bool fill_video(const summarization_task *task, const kino_summaries_video *video, int place, kino_batch *batch,
                       kino_error *err)
{
    int *offsets = kino_batch_integers(batch, "offsets");
    const size_t first = offsets[place];
    offsets[place + 1] = offsets[place] + video->steps;
    kino_batch_floats(batch, "labelled")[place] = video->target != NULL;
    for (int t = 0; t < video->steps; t++)
        kino_batch_floats(batch, "target")[first + t] = video->target ? video->target[t] : 0;
    KINO_SCOPED_ARENA(scratch);
    const float *cached = kino_features_cached(video->features, video->place);
    float *read = cached ? NULL : kino_alloc(&scratch, video->steps, task->data.width * sizeof *read);
    if (read && !kino_summaries_read(video, read, err))
        return false;
    kino_batch_put(batch, "features",
                   (kino_piece){read ? read : cached, video->steps, task->data.width, (int)first, .lasting = !read});
    return true;
}

static bool fill(void *self, kino_progress moment, kino_batch *batch, kino_error *err)
{
    summarization_task *task = self;
    int place = 0;
    for (kino_role role = KINO_LABELLED; role <= KINO_UNLABELLED && task->samplers[role].batch; role++) {
        const int *drawn = kino_sampler_batch(&task->samplers[role], moment.step);
        for (int i = 0; i < task->samplers[role].batch; i++)
            if (!fill_video(task, task->videos[role].items[drawn[i]], place++, batch, err))
                return false;
    }
    kino_feed_epoch(moment.epoch, batch);
    return true;
}

static bool open_to_predict(void *self, const kino_request *request, kino_input_format *format, kino_error *err)
{
    summarization_task *task = self;
    task->request = *request;
    format->video.width = task->data.width;
    return check_options(task, err);
}

const kino_task kino_summarization_task = {
    .name = "summarization",
    .summary = "video summaries with VASNet",
    .size = sizeof(summarization_task),
    .sections = sections,
    .divide = divide,
    .open = open_task,
    .objective = objective,
    .fill = fill,
    .validate = kino_summarization_validate,
    .evaluate = kino_summarization_evaluate,
    .open_to_predict = open_to_predict,
    .predict = kino_summarization_answer,
    .exchange = &kino_summarization_exchange,
    .slot = {offsetof(summarization_task, own_model), kino_vasnet_options},
};
