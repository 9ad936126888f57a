/* The task of temporal action proposals: its options, the sizes of its batches, and its answer for a new video. */
#include "train/auto.h"
#include "train/tasks/actions/actions.h"
#include "train/tasks/answers.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_action_config, field, __VA_ARGS__)
static const kino_option data_options[] = {
    OPTION(layout, .choices = "activitynet|thumos",
           .help = "Rescale each video to one window (activitynet), or cut it into windows (thumos)."),
    OPTION(output_span, .preset = "features", .published = "snippets", .choices = "features|snippets",
           .reproduces_bug = true,
           .help = "Under data.layout=activitynet, outputs span the frames that have features, as labels do, or whole "
                   "snippets of 16."),
    {0},
};

const kino_option kino_action_data_options[] = {
    OPTION(features,
           .help = "The streams to join, each an HDF5 file, a folder of a file per video, or a glob of them."),
    OPTION(width, .range = "[1, 1048576]", .fixes_weights = true, .may_be_auto = true,
           .help = "The values in a step, over all streams."),
    OPTION(row_step, .preset = "1", .range = "[1, inf)", .may_be_auto = true,
           .help = "The rows of the features in a step."),
    OPTION(average_rows, .preset = "false", .learned = true,
           .help = "A step is the mean of its rows, and not the first."),
    OPTION(frames_per_step, .preset = "5", .range = "(0, inf)", .may_be_auto = true,
           .help = "The frames from one step to the next, unless videos are rescaled."),
    OPTION(frame_offset, .preset = "0", .help = "The frame of the first step, unless videos are rescaled."),
    OPTION(fps, .preset = "0", .range = "[0, inf)",
           .help = "The frame rate of the videos for which no file gives one."),
    OPTION(manifest, .preset = "",
           .help = "Your own videos and actions, as CSV or JSON lines, in place of data.train and data.test."),
    OPTION(empty_videos, .preset = "unlabelled", .choices = "unlabelled|negative",
           .help = "A manifest's training video without actions is one that nobody labelled, or is all background."),
    OPTION(train, .preset = "", .help = "The annotations of the training videos, JSON or CSV."),
    OPTION(test, .preset = "", .help = "The annotations of the test videos, JSON or CSV."),
    OPTION(train_subset, .preset = "", .help = "The subset of data.train to take; empty for the layout's usual one."),
    OPTION(test_subset, .preset = "", .help = "The subset of data.test to take; empty for the layout's usual one."),
    OPTION(video_info, .preset = "", .help = "The files that add each video's subset, duration and frame rate."),
    OPTION(labelled_list, .preset = "",
           .help = "A table whose column labelled_<percent> decides the labelled videos, in place of the draw."),
    OPTION(unlabelled_list, .preset = "", .help = "A list of further videos, which have no labels."),
    OPTION(unlabelled_subset, .preset = "", .help = "A subset of data.train whose videos are added without labels."),
    OPTION(class_scores, .preset = "", .help = "An outside classifier's scores of the test videos, for detection."),
    OPTION(top_classes, .preset = "2", .range = "[1, inf)",
           .help = "Each proposal is copied for so many of its video's best classes."),
    {0},
};
#undef OPTION

#define OPTION(field, ...) KINO_OPTION(kino_action_task, field, __VA_ARGS__)
static const kino_option train_options[] = {
    OPTION(scarce_batch, .preset = "0", .published = "8", .range = "[0, 4096]",
           .help = "This replaces train.batch with 20% of the labels or fewer; 0 for no change."),
    {0},
};

static const kino_option limit_options[] = {
    KINO_OPTION(kino_window_rules, proposals, .preset = "100", .range = "[1, 100000]",
                .help = "So many proposals are kept for each video."),
    {0},
};

static const kino_option eval_options[] = {
    OPTION(detections, .preset = "100", .range = "[1, 100000]",
           .help = "So many of a video's best proposals are given classes and scored as detections."),
    OPTION(round_detections, .preset = "false",
           .help = "Round the detections' times to 0.1 s and their scores to 6 decimals."),
    OPTION(proposal_truth, .preset = "", .help = "The test truth for AR, under data.root; by default data.test."),
    OPTION(detection_truth, .preset = "",
           .help = "The test truth for mAP, which is scored where there are classes; by default data.test."),
    {0},
};

static const kino_section sections[] = {
    {"data", kino_data_options, offsetof(kino_action_task, data.common)},
    {"data", data_options, offsetof(kino_action_task, data)},
    {"data", kino_action_data_options, offsetof(kino_action_task, data)},
    {"train", train_options, 0},
    {"eval", limit_options, offsetof(kino_action_task, rules)},
    {"eval", eval_options, 0},
    {0},
};

static bool begin(void *self, kino_model_context *model, kino_error *err __attribute__((unused)))
{
    kino_action_task *task = self;
    task->model = model;
    task->rules.rescales = task->data.layout == KINO_LAYOUT_ACTIVITYNET;
    model->width = task->data.width;
    return true;
}

/* Unless it is given, the unlabelled batch follows the share of such videos: a multiple of 4, from 4 to 24. */
static void size_batches(const kino_action_task *task, const size_t videos[KINO_ROLE_COUNT], kino_batching *batching)
{
    const double unlabelled_per_labelled = (double)videos[KINO_UNLABELLED] / (double)videos[KINO_LABELLED];
    if (task->scarce_batch && round(100 / (1 + unlabelled_per_labelled)) <= 20)
        batching->batch = task->scarce_batch;
    if (!batching->unlabelled_batch)
        batching->unlabelled_batch = (int)fmin(fmax(4 * rint(batching->batch * unlabelled_per_labelled / 4), 4), 24);
}

static bool open_task(void *self, const kino_request *request, kino_dataset *dataset, kino_error *err)
{
    kino_action_task *task = self;
    if (!kino_open_action_videos(task, request, dataset, err))
        return false;
    kino_settle_batch(request->setup);
    size_batches(task, dataset->roster->count, &dataset->batching);
    for (kino_role split = KINO_HELD_OUT; split <= KINO_TEST; split++)
        if (request->wanted[split] && dataset->examples[split].count &&
            !kino_open_action_evaluators(task, request, split, dataset, err))
            return false;
    return true;
}

bool kino_open_actions_to_predict(void *self, const kino_request *request __attribute__((unused)),
                                  kino_input_format *format, kino_error *err __attribute__((unused)))
{
    const kino_action_config *data = &((const kino_action_task *)self)->data;
    format->video =
        (kino_feature_config){.width = data->width, .row_step = data->row_step, .average_rows = data->average_rows};
    format->rate = (kino_step_rate){data->frame_offset, data->frames_per_step, .fps = data->fps};
    return true;
}

static bool answer(const void *self, const kino_new_video *input, kino_labels found, kino_arena *arena,
                   kino_answer *shown, kino_error *err __attribute__((unused)))
{
    const kino_action_task *task = self;
    const kino_segments best = kino_best_actions(task, input->video, &found.segments, task->rules.proposals, arena);
    kino_add_list(shown, "proposals", best, arena);
    return true;
}

const kino_task kino_proposals_task = {
    .name = "proposals",
    .summary = "temporal action proposals, and detection with an outside classifier",
    .size = sizeof(kino_action_task),
    .sections = sections,
    .shared = offsetof(kino_action_task, rules),
    .begin = begin,
    .open = open_task,
    .items = kino_action_items,
    .read = kino_read_action_item,
    .retime = kino_retime_action_item,
    .score = kino_score_actions,
    .open_to_predict = kino_open_actions_to_predict,
    .windows = kino_windows_of_new_video,
    .answer = answer,
};
