/* Settles what a step is, where the options leave that to the data: how many rows of features, and how many frames. */
#include "data/frames_per_row.h"
#include "train/auto.h"
#include "train/tasks/actions/actions.h"

#include <math.h>

/* A model without a longest segment does best where the median action lasts about so many steps. */
static const double USUAL_STEPS = 16;
/* An action that is this many times the longest segment still has an IoU of 0.8 with it. */
static const double OVERHANG = 1.25;

/* Copies of the labelled videos, with every row of their features. No values are read. */
static bool open_labelled(const kino_action_task *task, kino_annotations *labelled, kino_error *err)
{
    kino_arena *arena = labelled->arena;
    kino_strings ids = {0};
    for (size_t v = 0; v < task->annotations.videos.count; v++)
        if (task->annotations.videos.items[v].role == KINO_LABELLED) {
            KINO_PUSH(arena, &labelled->videos, task->annotations.videos.items[v]);
            KINO_PUSH(arena, &ids, task->annotations.videos.items[v].id);
        }
    kino_feature_config config = kino_data_features(&task->data.common, task->data.features, task->data.width);
    config.lazy = true;
    const kino_features *store = kino_features_open(&config, ids, arena, err);
    for (int v = 0; store && v < (int)ids.count; v++)
        if (!kino_measured_rows(store, v, &labelled->videos.items[v].features, err))
            return false;
    return store;
}

static bool settle_row_step(const kino_action_task *task, kino_annotations *labelled, double frames_per_row,
                            kino_error *err)
{
    kino_step_rate rate = kino_action_rate(&task->data);
    rate.frames_per_step = frames_per_row;
    for (size_t v = 0; v < labelled->videos.count; v++)
        if (!kino_time_video(&labelled->videos.items[v], rate, err))
            return false;
    const kino_data_sizes rows = kino_measure_labels(labelled);
    const int longest = task->model->longest_segment;
    const double wanted =
        longest ? ceil(rows.long_segment / (OVERHANG * longest)) : round(rows.median_segment / USUAL_STEPS);
    /* Labels that outlast the videos are refused later, by a message that speaks of single rows. */
    const double step = rows.long_segment > 2 * rows.longest_video ? 1 : fmax(wanted, 1);
    kino_settle(task->model, "data.row_step", step, "the median action lasts %.3g rows, and 95%% at most %.3g",
                rows.median_segment, rows.long_segment);
    return true;
}

bool kino_settle_action_steps(const kino_action_task *task, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_model_context *model = task->model;
    if (!kino_is_auto(model, "data.frames_per_step")) {
        kino_settle(model, "data.row_step", 1, "data.frames_per_step is given, and counts from one step to the next");
        return true;
    }
    if (kino_rescales_videos(task) || task->data.resize)
        kino_settle(model, "data.row_step", 1, "whole videos are rescaled");

    kino_annotations labelled = {.arena = &scratch};
    kino_frames_per_row row;
    if (!open_labelled(task, &labelled, err) ||
        !kino_find_frames_per_row(labelled.videos.items, labelled.videos.count, task->data.fps, &row, err))
        return false;
    if (kino_is_auto(model, "data.row_step") && !settle_row_step(task, &labelled, row.frames, err))
        return false;
    kino_settle(model, "data.frames_per_step", row.frames * task->data.row_step, "a row is %g frame%s: %s", row.frames,
                row.frames == 1 ? "" : "s", row.source);
    return true;
}
