/* Scores a split's proposals, and its detections where the model or an outside classifier gives classes. */
#include "base/text.h"
#include "data/video_names.h"
#include "eval/metrics/proposals.h"
#include "train/tasks/actions/actions.h"
#include "train/validation.h"

#include <math.h>

/* A video's id in the benchmark's truth and results. */
static const char *key_of(const kino_action_task *task, const kino_video *video)
{
    const bool has_prefix = task->data.layout == KINO_LAYOUT_ACTIVITYNET && kino_action_detail_of(video)->has_prefix;
    return has_prefix ? kino_without_video_prefix(video->id) : video->id;
}

/* Skipped test videos are there for the coverage. They come last, so that they leave the classes their order. */
static bool take_truth(const kino_action_task *task, kino_role split, const kino_action_rules *rules,
                       kino_annotations *truth, kino_error *err)
{
    const kino_annotations *all = &task->annotations;
    const kino_video *const first = all->videos.items, *const end = first + all->videos.count;
    for (const kino_video *video = first; video < end; video++)
        if (video->role == split)
            kino_add_instances(rules, all, video, key_of(task, video), truth);
    if (!truth->classes.list.count) { /* as ActivityNet's own test videos, which only its server can score */
        *truth = (kino_annotations){.arena = truth->arena};
        return split == KINO_TEST || kino_fail(err, "data.held_out: the videos to score have no annotations");
    }
    for (const kino_video *video = first; split == KINO_TEST && video < end; video++)
        if (video->split == KINO_TEST && video->role == KINO_NO_ROLE)
            kino_add_instances(rules, all, video, key_of(task, video), truth);
    return true;
}

bool kino_open_action_evaluator(const kino_action_task *task, const kino_request *request, kino_role split,
                                const char *benchmark, const kino_roster *roster, kino_evaluator *evaluator,
                                kino_error *err)
{
    kino_arena *arena = request->arena;
    kino_scoring job = kino_new_scoring(kino_find_benchmark(benchmark, err), request->published, arena);
    job.skip = &roster->skipped_test;
    const kino_action_rules *rules = job.benchmark->variant;
    const char *file = rules->detection ? task->detection_truth : task->proposal_truth;
    if (split == KINO_TEST && file && *file)
        KINO_PUSH(arena, &job.truth, kino_data_file(&task->data.common, file, arena));
    kino_annotations *truth = kino_copy(arena, &(kino_annotations){.arena = arena}, 1, sizeof *truth);
    if (job.truth.count ? !kino_read_truth(&job, arena, truth, err) : !take_truth(task, split, rules, truth, err))
        return false;
    *evaluator = (kino_evaluator){job, truth, .segments = task->rules.proposals};
    return true;
}

/* A user's own videos are scored in seconds, by ActivityNet's rules, in either layout. */
bool kino_open_action_evaluators(kino_action_task *task, const kino_request *request, kino_role split,
                                 kino_dataset *dataset, kino_error *err)
{
    const bool detects = request->model->classifies || (split == KINO_TEST && *task->data.class_scores);
    task->detectors[split] = (kino_evaluator){0};
    const bool thumos = task->data.layout == KINO_LAYOUT_THUMOS && !*task->data.manifest;
    const char *recall = thumos ? "thumos-proposals" : "activitynet-proposals";
    const char *detection = thumos ? "thumos-detection" : "activitynet-detection";
    return kino_open_action_evaluator(task, request, split, recall, dataset->roster, &dataset->evaluators[split],
                                      err) &&
           (!detects ||
            kino_open_action_evaluator(task, request, split, detection, dataset->roster, &task->detectors[split], err));
}

static kino_segments best_of(const kino_segments *found, int most, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const int *order = kino_rank_segments(found, KINO_EARLIER_FIRST, &scratch);
    const size_t count = KINO_MIN(found->count, (size_t)most);
    const kino_segments best = {KINO_NEW(arena, kino_segment, count), count, count};
    for (size_t i = 0; i < count; i++)
        best.items[i] = found->items[order[i]];
    return best;
}

/* The frames of a rescaled video's features may outlast it, and published code lets its segments do so too. */
kino_segments kino_best_actions(const kino_action_task *task, const kino_video *video, const kino_segments *found,
                                int most, kino_arena *arena)
{
    const double end = kino_rescales_videos(task) ? INFINITY : video->timeline.duration;
    const kino_segments best = best_of(found, kino_most_for_video(&task->rules, most, video->timeline.steps), arena);
    for (kino_segment *row = best.items; row < best.items + best.count; row++) {
        row->start = fmin(fmax(row->start, 0), end);
        row->end = fmin(fmax(row->end, 0), end);
    }
    return best;
}

/* The start of a step gets that step's frame exactly. */
static double frame_at(const kino_timeline *line, double seconds)
{
    const double position = kino_position_at(line, seconds), step = rint(position);
    return line->first_frame + line->frames_per_step * (fabs(position - step) < 1e-6 ? step : position);
}

static kino_segments proposals_of(const kino_action_task *task, const kino_video *video, bool in_frames,
                                  kino_arena *arena)
{
    if (!in_frames)
        return kino_best_actions(task, video, &video->labels.segments, task->rules.proposals, arena);
    const kino_segments best = best_of(&video->labels.segments, task->rules.proposals, arena);
    for (kino_segment *row = best.items; row < best.items + best.count; row++) {
        row->start = frame_at(&video->timeline, row->start);
        row->end = frame_at(&video->timeline, row->end);
    }
    return best;
}

static kino_segments detections_of(const kino_action_task *task, const kino_video *video, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const int most = KINO_MIN(task->detections, task->rules.proposals);
    const bool has_classes = task->model->classifies;
    kino_segments rows = kino_best_actions(task, video, &video->labels.segments, most, has_classes ? arena : &scratch);
    if (!has_classes)
        rows = kino_classify_proposals(&rows, &kino_find_video(&task->class_scores, video->id)->labels.segments, arena);
    for (size_t i = 0; !has_classes && task->takes_root_of_scores && i < rows.count; i++)
        rows.items[i].score = sqrt(rows.items[i].score);
    for (kino_segment *row = rows.items; task->round_detections && row < rows.items + rows.count; row++) {
        row->start = rint(row->start * 10) / 10;
        row->end = rint(row->end * 10) / 10;
        row->score = rint(row->score * 1e6) / 1e6;
    }
    return rows;
}

bool kino_evaluate_actions(const kino_action_task *task, const kino_evaluator *evaluator, const kino_annotations *found,
                           const char *folder, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_action_rules *rules = evaluator->job.benchmark->variant;
    kino_annotations predictions = {&scratch,
                                    .classes = task->model->classifies ? found->classes : task->class_scores.classes};
    for (const kino_video *video = found->videos.items; video < found->videos.items + found->videos.count; video++)
        kino_add_video(&predictions, key_of(task, video))->labels.segments =
            rules->detection ? detections_of(task, video, &scratch)
                             : proposals_of(task, video, rules->in_frames, &scratch);
    return kino_run_evaluator(evaluator, &predictions, folder, result, err);
}

bool kino_score_actions(const void *self, kino_role split, const kino_evaluator *evaluator,
                        const kino_annotations *found, const char *folder, kino_result *result, kino_error *err)
{
    const kino_action_task *task = self;
    const char *only = evaluator->job.only;
    if (!kino_evaluate_actions(task, evaluator, found, folder, result, err))
        return false;
    kino_evaluator detector = task->detectors[split];
    if (!detector.truth || (only && kino_find_metric(result, only)))
        return true;
    kino_result detection;
    detector.job.arena = evaluator->job.arena;
    if (!kino_evaluate_actions(task, &detector, found, folder, &detection, err))
        return false;

    /* The detection truth may hold other videos than the proposals', so its figures come with counts of their own. */
    for (size_t i = 0; i < detection.metrics.count; i++) {
        const kino_metric *metric = &detection.metrics.items[i];
        if (kino_starts_with(metric->name, "mAP"))
            kino_add_metric(result, (kino_metric){metric->name, metric->value, .minor = metric->minor});
    }
    kino_add_count(result, "detection_scored", detection.coverage.scored);
    kino_add_count(result, "detection_missing", detection.coverage.missing.count);
    kino_add_count(result, "detection_unknown", detection.coverage.unknown.count);
    for (size_t i = 0; i < detection.notes.count; i++)
        kino_add_note(result, "Detection: %s", detection.notes.items[i]);
    return true;
}
