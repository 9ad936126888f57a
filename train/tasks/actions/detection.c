/* The task of action detection. It has the videos and the scorers of proposals, but its models take whole videos of any
 * length and name what they find. */
#include "train/tasks/actions/actions.h"
#include "train/tasks/answers.h"

#include <limits.h>
#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_action_config, field, __VA_ARGS__)
static const kino_option data_options[] = {
    OPTION(classes, .preset = "0", .range = "[0, 100000]", .fixes_weights = true,
           .help =
               "The number of classes, in the order of the annotations' label_id; 0 takes those that occur, by name."),
    OPTION(fixed_fps, .preset = "false",
           .help = "All videos were brought to data.fps before their features were made."),
    OPTION(resize, .preset = "0", .range = "[0, 1048576]", .learned = true,
           .help = "Each video is resized to so many steps; 0 keeps its own."),
    {0},
};
#undef OPTION

#define OPTION(field, ...) KINO_OPTION(kino_action_task, field, __VA_ARGS__)
static const kino_option eval_options[] = {
    OPTION(benchmark, .preset = "thumos", .choices = "thumos|activitynet",
           .help =
               "mAP is the mean over this benchmark's IoUs: 0.3 to 0.7 for thumos, and 0.5 to 0.95 for activitynet."),
    OPTION(detections, .preset = "200", .range = "[1, 100000]", .help = "The most segments that are kept for a video."),
    {0},
};

static const kino_option limit_options[] = {
    KINO_OPTION(kino_window_rules, limits_per, .preset = "0", .range = "[0, inf)",
                .help =
                    "A video of more steps than this keeps more candidates and detections, in proportion; 0 never."),
    {0},
};

static const kino_section sections[] = {
    {"data", kino_data_options, offsetof(kino_action_task, data.common)},
    {"data", kino_action_data_options, offsetof(kino_action_task, data)},
    {"data", data_options, offsetof(kino_action_task, data)},
    {"eval", eval_options, 0},
    {"eval", limit_options, offsetof(kino_action_task, rules)},
    {"eval", kino_detection_options, offsetof(kino_action_task, scoring)},
    {0},
};

/* With an outside classifier's scores the model has one class, which is any action. */
static bool begin(void *self, kino_model_context *model, kino_error *err)
{
    kino_action_task *task = self;
    task->model = model;
    task->data.layout = KINO_LAYOUT_THUMOS;
    task->rules.proposals = task->detections;
    task->takes_root_of_scores = true;
    model->width = task->data.width;
    model->classifies = !*task->data.class_scores;
    if (!model->classifies)
        model->classes = 1;
    return !task->data.fixed_fps || task->data.fps > 0 || kino_fail(err, "data.fixed_fps: needs data.fps");
}

static bool open_evaluators(kino_action_task *task, const kino_request *request, kino_role split, kino_dataset *dataset,
                            kino_error *err)
{
    kino_evaluator *detector = &task->detectors[split];
    *detector = (kino_evaluator){0};
    if (!kino_open_action_evaluator(task, request, split, "activitynet-proposals", dataset->roster,
                                    &dataset->evaluators[split], err))
        return false;
    if (!request->model->classifies && split != KINO_TEST) /* which alone the classifier has scored */
        return true;
    const char *name = task->benchmark == KINO_THUMOS_IOUS ? "thumos-detection" : "activitynet-detection";
    if (!kino_open_action_evaluator(task, request, split, name, dataset->roster, detector, err))
        return false;
    detector->job.settings = &task->scoring;
    return true;
}

static bool open_task(void *self, const kino_request *request, kino_dataset *dataset, kino_error *err)
{
    kino_action_task *task = self;
    if (!kino_open_action_videos(task, request, dataset, err))
        return false;
    if (!request->model->classifies)
        request->model->classes = 1;
    for (kino_role split = KINO_HELD_OUT; split <= KINO_TEST; split++)
        if (request->wanted[split] && dataset->examples[split].count &&
            !open_evaluators(task, request, split, dataset, err))
            return false;
    return true;
}

/* The middle of the resized video's first step lies as far into it as that of the first row did into its own. */
static void add_items(const void *self, kino_item whole, kino_arena *arena, kino_item_list *items)
{
    const int steps = ((const kino_action_task *)self)->data.resize;
    kino_timeline *line = &whole.timeline;
    if (steps) {
        const double frames_per_step = line->frames_per_step * line->steps / steps;
        whole.detail = kino_copy(arena, &line->steps, 1, sizeof line->steps);
        line->first_frame += (frames_per_step - line->frames_per_step) / 2;
        line->frames_per_step = frames_per_step;
        line->steps = steps;
    }
    KINO_PUSH(arena, items, whole);
}

/* As PyTorch's linear interpolate does without align_corners. */
static const float *resize(const float *rows, int count, size_t width, int steps, kino_arena *arena)
{
    float *const resized = KINO_NEW(arena, float, steps *width), *out = resized;
    for (int t = 0; t < steps; t++, out += width) {
        const double at = fmin(fmax((t + 0.5) * count / steps - 0.5, 0), count - 1);
        const float *before = rows + (size_t)floor(at) * width, *after = rows + (size_t)ceil(at) * width;
        const float share = (float)(at - floor(at));
#pragma omp simd
        for (size_t c = 0; c < width; c++)
            out[c] = (1 - share) * before[c] + share * after[c];
    }
    return resized;
}

static bool read_item(const void *self __attribute__((unused)), kino_item *item, kino_arena *arena, kino_error *err)
{
    const kino_rows *rows = &item->video->features;
    const int steps = item->timeline.steps, count = item->detail ? *(const int *)item->detail : steps;
    item->features = kino_read_rows(rows, item->first, count, arena, err);
    if (item->features && count != steps)
        item->features = resize(item->features, count, rows->width, steps, arena);
    return item->features;
}

/* The detections' mAP, and then their AR whatever their classes. Both are of the same videos. */
static bool score(const void *self, kino_role split, const kino_evaluator *recall, const kino_annotations *found,
                  const char *folder, kino_result *result, kino_error *err)
{
    const kino_action_task *task = self;
    kino_evaluator detector = task->detectors[split];
    if (!detector.truth)
        return kino_evaluate_actions(task, recall, found, folder, result, err);
    detector.job.arena = recall->job.arena;
    if (!kino_evaluate_actions(task, &detector, found, folder, result, err))
        return false;
    if (recall->job.only && kino_find_metric(result, recall->job.only))
        return true;
    kino_result recalled;
    if (!kino_evaluate_actions(task, recall, found, NULL, &recalled, err))
        return false;
    for (size_t i = 0; i < recalled.metrics.count; i++) {
        const kino_metric *metric = &recalled.metrics.items[i];
        kino_add_metric(result, (kino_metric){metric->name, metric->value, .minor = metric->minor});
    }
    for (size_t i = 0; i < recalled.curves.count; i++)
        KINO_PUSH(result->arena, &result->curves, recalled.curves.items[i]);
    return true;
}

/* A video is one item, unless the user asks for windows, or it would be resized from more steps than any in training.
 */
static kino_examples windows(const void *self, const kino_new_video *input, kino_arena *arena)
{
    const bool is_limited = ((const kino_action_task *)self)->data.resize && input->longest_seen;
    const int length = input->window ? input->window : is_limited ? input->longest_seen : INT_MAX;
    kino_examples parts = {0};
    kino_add_overlapping_windows((kino_example){input->video, .steps = input->video->timeline.steps}, length, arena,
                                 &parts);
    return parts;
}

static bool answer(const void *self, const kino_new_video *input, kino_labels found, kino_arena *arena,
                   kino_answer *shown, kino_error *err __attribute__((unused)))
{
    const kino_action_task *task = self;
    kino_add_list(shown, "actions", kino_best_actions(task, input->video, &found.segments, task->detections, arena),
                  arena);
    return true;
}

/* ActionFormer's recipe for THUMOS'14. It is the task's, so that a user's model trains by the same one. */
static const char *const defaults[] = {
    "data.frames_per_step=1",    "eval.criterion=mAP",
    "train.epochs=35",           "train.batch=2",
    "train.optimizer=adamw",     "train.lr=0.0001",
    "train.weight_decay=0.05",   "train.decay_on=matrices",
    "train.clip_norm=1",         "train.schedule=cosine",
    "train.warmup_epochs=5",     "train.warmup_by=from_zero",
    "train.final_lr=1e-8",       "train.average=true",
    "augment.crop=2304",         "augment.crop_share=0.9",
    "augment.min_inside=0.5",    "published train.ema_warmup=0",
    "published train.keep=last", NULL,
};

const kino_task kino_detection_task = {
    .name = "detection",
    .summary = "action detection: segments with their classes",
    .size = sizeof(kino_action_task),
    .sections = sections,
    .defaults = defaults,
    .shared = offsetof(kino_action_task, rules),
    .begin = begin,
    .open = open_task,
    .items = add_items,
    .read = read_item,
    .score = score,
    .open_to_predict = kino_open_actions_to_predict,
    .windows = windows,
    .answer = answer,
};
