/* Proposals and detection on ActivityNet and THUMOS'14. */
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/proposals/joined.h"
#include "eval/coverage.h"
#include "eval/showcase.h"

#include <math.h>

void kino_add_segments(kino_segment_set *set, const char *video, const kino_segments *segments, kino_arena *arena)
{
    const int number = kino_names_add(arena, &set->videos, video);
    for (size_t i = 0; i < segments->count; i++) {
        KINO_PUSH(arena, &set->rows, segments->items[i]);
        set->rows.items[set->rows.count - 1].video = number;
    }
}

/* No truth has durations, so the axis ends with the last row. */
static void show_video(const void *data, int video, kino_showcase *showcase)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_joined_segments *both = data;
    kino_segments rows = {0};
    for (const kino_segment *row = both->rows.items; row < both->rows.items + both->rows.count; row++)
        if (row->video == video) {
            KINO_PUSH(&scratch, &rows, *row);
            showcase->length = fmax(showcase->length, row->end);
        }
    showcase->axis = both->axis;
    kino_show_segments(showcase, "truth", KINO_TRUE_TRACK, &both->truth[video]);
    kino_show_top_segments(showcase, &rows, KINO_MAX(5, 2 * both->truth[video].count));
}

bool kino_score_segments(const kino_scoring *job, const kino_segment_set *truth, const kino_segment_set *predictions,
                         kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_segment_task *task = job->benchmark->variant;
    kino_joined_segments both;
    *result = kino_start_result(job);
    if (truth->subset)
        result->subset = kino_format(job->arena, "%s", truth->subset);
    if (task->detection && !truth->labels.list.count)
        return kino_fail(err, "detection needs a truth with labels");
    if (!kino_join_segments(job, truth, predictions, result, &scratch, &both, err))
        return false;
    if (!task->thumos && job->truth.count && !truth->subset && result->coverage.missing.count)
        kino_add_note(
            result, "The truth names no subsets, so all its videos count. Add video_info_new.csv as a second --truth.");
    if (task->detection)
        kino_add_detection_figures(task, &both, &truth->labels.list, result);
    else
        kino_add_recall_figures(task, &both, result, &scratch);
    kino_add_showcases(result, task->detection ? "recall" : task->thumos ? "AR@50" : "AUC", show_video, &both);
    return true;
}

static bool score_files(const kino_scoring *job, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_segment_set truth, predictions;
    return kino_read_segment_truth(job, &truth, err) &&
           kino_read_segment_predictions(job, &scratch, &predictions, err) &&
           kino_score_segments(job, &truth, &predictions, result, err);
}

#define ACTIVITYNET                                                                          \
    .truth = "the official JSON; or anet_anno_action.json together with video_info_new.csv", \
    .subset = "validation unless given", .units = "videos", .score_files = score_files
#define THUMOS .subset = "test unless given", .units = "videos", .score_files = score_files
#define RESULTS(more) "JSON: {\"results\": {video: [{\"segment\": [start, end], \"score\"" more "}]}}, in seconds"

const kino_benchmark kino_activitynet_proposals = {
    .name = "activitynet-proposals",
    .figures = "AR@1 to AR@100 and AUC",
    .pred = RESULTS(""),
    .variant = &(const kino_segment_task){.detection = false},
    ACTIVITYNET,
};

const kino_benchmark kino_activitynet_detection = {
    .name = "activitynet-detection",
    .figures = "mAP at IoU 0.5 to 0.95",
    .pred = RESULTS(", \"label\""),
    .variant = &(const kino_segment_task){.detection = true},
    ACTIVITYNET,
};

const kino_benchmark kino_thumos_proposals = {
    .name = "thumos-proposals",
    .figures = "AR@50 to AR@1000",
    .truth = "thumos14_test_groundtruth.csv, test_Annotation.csv or thumos14.json",
    .pred = "CSV with the columns video-name, f-init, f-end and score, in frames",
    .variant = &(const kino_segment_task){.thumos = true},
    THUMOS,
};

const kino_benchmark kino_thumos_detection = {
    .name = "thumos-detection",
    .figures = "mAP at IoU 0.3 to 0.7",
    .truth = "thumos_gt.json, thumos14.json, test_Annotation.csv or thumos14_test_groundtruth.csv",
    .pred = RESULTS(", \"label\""),
    .variant = &(const kino_segment_task){.thumos = true, .detection = true},
    THUMOS,
};
