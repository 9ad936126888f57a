#include "proposals.h"

#include "base/files.h"
#include "base/text.h"
#include "eval/metrics/proposals.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(proposals_truth_files, field, __VA_ARGS__)
const kino_option kino_proposals_truth_options[] = {
    OPTION(proposal_truth, .preset = "", .help = "the test truth for AR, under data.root; by default data.test"),
    OPTION(detection_truth, .preset = "", .help = "the same for mAP, which is scored if data.class_scores is set"),
    {0},
};

/* A user's own videos are scored in seconds, by ActivityNet's rules, in either layout. */
static bool is_thumos(const proposals_task *task)
{
    return task->data.layout == KINO_LAYOUT_THUMOS && !*task->data.manifest;
}

static void truth_from_annotations(const proposals_task *task, kino_split split, bool in_frames,
                                   kino_segment_set *truth)
{
    kino_arena *arena = task->request.arena;
    for (size_t v = 0; v < task->set->videos.count; v++) {
        const kino_action_video *video = &task->set->videos.items[v];
        if (video->role != kino_role_of(split))
            continue;
        kino_segments instances = {0};
        for (size_t i = 0; i < video->actions.count; i++) {
            const kino_action *action = &video->actions.items[i];
            KINO_PUSH(arena, &instances,
                      (kino_segment){in_frames ? action->start_frame : action->start,
                                     in_frames ? action->end_frame : action->end,
                                     .label = kino_names_add(arena, &truth->labels, action->label)});
        }
        kino_add_segments(truth, video->result_name, &instances, arena);
    }
}

static bool open_judge(const proposals_task *task, kino_split split, bool detection, proposals_judge *judge,
                       kino_error *err)
{
    kino_arena *arena = task->request.arena;
    const char *name =
        kino_format(arena, "%s-%s", is_thumos(task) ? "thumos" : "activitynet", detection ? "detection" : "proposals");
    judge->job = kino_new_scoring(kino_find_benchmark(name, err), task->request.published, arena);
    const kino_strings skipped = split == KINO_SPLIT_TEST ? task->set->skipped_test : (kino_strings){0};
    kino_names *skip = KINO_NEW(arena, kino_names, 1);
    for (size_t i = 0; i < skipped.count; i++)
        kino_names_add(arena, skip, skipped.items[i]);
    judge->job.skip = skip;

    const char *file = detection ? task->truth_files.detection_truth : task->truth_files.proposal_truth;
    if (split == KINO_SPLIT_TEST && file[0]) {
        KINO_PUSH(arena, &judge->job.truth, kino_data_file(&task->data.common, file, arena));
        return kino_read_segment_truth(&judge->job, &judge->truth, err);
    }
    truth_from_annotations(task, split, is_thumos(task) && !detection, &judge->truth);
    judge->truth.subset = split == KINO_SPLIT_TEST ? NULL : "held out";
    if (!judge->truth.rows.count)
        return kino_fail(err, "%s: the videos to score have no annotations",
                         split != KINO_SPLIT_TEST ? "data.held_out"
                         : *task->data.test       ? task->data.test
                                                  : task->data.manifest);
    /* The scorer counts a skipped video only if it has an instance, and never looks at that. */
    for (size_t i = 0; i < skipped.count; i++)
        kino_add_segments(&judge->truth, skipped.items[i], &(kino_segments){&(kino_segment){.end = 1}, 1, 1}, arena);
    return true;
}

bool kino_proposals_open_judges(proposals_task *task, kino_split split, kino_error *err)
{
    const bool detect = split == KINO_SPLIT_TEST && task->data.class_scores[0];
    return open_judge(task, split, false, &task->judges[split].proposals, err) &&
           (!detect || open_judge(task, split, true, &task->judges[split].detections, err));
}

/* The first `count` at most, from steps to frames or seconds. */
static kino_segments in_video_time(const proposals_task *task, const kino_action_video *video,
                                   const kino_segments *steps, size_t count, bool in_frames, kino_arena *arena)
{
    double (*convert)(const kino_action_set *, const kino_action_clip *, double) =
        in_frames ? kino_actions_frame : kino_actions_seconds;
    kino_segments times = {0};
    for (size_t i = 0; i < KINO_MIN(count, steps->count); i++) {
        const kino_segment *found = &steps->items[i];
        KINO_PUSH(arena, &times,
                  (kino_segment){convert(task->set, video->clips, rint(found->start)),
                                 convert(task->set, video->clips, rint(found->end)), .score = found->score});
    }
    return times;
}

/* Each proposal once for each of the video's top classes. */
static kino_segments classified(const kino_action_video *video, const kino_segments *proposals, kino_names *labels,
                                kino_arena *arena)
{
    const int classes = (int)video->classes.count;
    double *scores = KINO_NEW(arena, double, classes);
    for (int i = 0; i < classes; i++)
        scores[i] = video->classes.items[i].score;
    kino_segments rows = kino_classify_proposals(proposals, scores, classes, classes, arena);
    for (size_t i = 0; i < rows.count; i++)
        rows.items[i].label = kino_names_add(arena, labels, video->classes.items[rows.items[i].label].label);
    return rows;
}

static void round_detections(kino_segments *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        kino_segment *row = &rows->items[i];
        row->start = rint(row->start * 10) / 10;
        row->end = rint(row->end * 10) / 10;
        row->score = rint(row->score * 1e6) / 1e6;
    }
}

static bool judge_split(const proposals_task *task, kino_split split, bool detection, const kino_segments *found,
                        const char *folder, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const proposals_judge *judge = detection ? &task->judges[split].detections : &task->judges[split].proposals;
    kino_segment_set predictions = {0};
    for (size_t v = 0; v < task->set->videos.count; v++) {
        const kino_action_video *video = &task->set->videos.items[v];
        if (video->role != kino_role_of(split))
            continue;
        kino_segments rows =
            in_video_time(task, video, &found[v], detection ? task->decoding.detections : task->decoding.proposals,
                          is_thumos(task) && !detection, &scratch);
        if (detection)
            rows = classified(video, &rows, &predictions.labels, &scratch);
        if (detection && task->decoding.round_detections)
            round_detections(&rows);
        kino_add_segments(&predictions, video->result_name, &rows, &scratch);
    }
    const kino_benchmark *benchmark = judge->job.benchmark;
    const char *name = kino_format(&scratch, "predictions%s%s", detection && !is_thumos(task) ? ".detections" : "",
                                   kino_segments_extension(benchmark));
    return (!folder || kino_write_segments(benchmark, &predictions, kino_join_path(&scratch, folder, name), err)) &&
           kino_score_segments(&judge->job, &judge->truth, &predictions, result, err);
}

/* The detection truth may hold other videos than the proposals', so its figures come with counts of their own. */
static void add_detection_figures(kino_result *result, const kino_result *detection)
{
    for (size_t i = 0; i < detection->metrics.count; i++) {
        const kino_metric *metric = &detection->metrics.items[i];
        if (kino_starts_with(metric->name, "mAP"))
            kino_add_metric(result, (kino_metric){metric->name, metric->value, .minor = metric->minor});
    }
    kino_add_count(result, "detection_scored", detection->coverage.scored);
    kino_add_count(result, "detection_missing", detection->coverage.missing.count);
    kino_add_count(result, "detection_unknown", detection->coverage.unknown.count);
    for (size_t i = 0; i < detection->notes.count; i++)
        kino_add_note(result, "Detection: %s", detection->notes.items[i]);
}

bool kino_proposals_evaluate(void *self, kino_weights *weights, kino_split split, const char *folder,
                             kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const proposals_task *task = self;
    const kino_segments *found = kino_proposals_predict(task, weights, split, &scratch, err);
    if (!found || !judge_split(task, split, false, found, folder, result, err))
        return false;
    if (!task->judges[split].detections.job.benchmark)
        return true;
    kino_result detection;
    if (!judge_split(task, split, true, found, folder, &detection, err))
        return false;
    add_detection_figures(result, &detection);
    return true;
}
