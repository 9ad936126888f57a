/* Proposals and detection on ActivityNet and THUMOS'14. */
#include "kino/eval/detection.h"
#include "kino/eval/recall.h"
#include "kino/score/showcase.h"
#include "score/benchmarks.h"
#include "score/segment_files.h"

#include <math.h>

enum { UNKNOWN = -1, DROPPED = -2 };

/* The two sets joined: videos are numbered as the result's units, and labels as the truth's. */
typedef struct {
    int videos;
    const kino_segments *truth; /* [videos] */
    kino_segments rows;         /* in their own order; those of unknown videos have UNKNOWN, skipped ones are gone */
    const char *axis;           /* the unit of time */
    int lists;                  /* videos, known or not, that have rows */
} joined;

void kino_add_segments(kino_segment_set *set, const char *video, const kino_segments *segments, kino_arena *arena)
{
    const int number = kino_names_add(arena, &set->videos, video);
    for (size_t i = 0; i < segments->count; i++) {
        KINO_PUSH(arena, &set->rows, segments->items[i]);
        set->rows.items[set->rows.count - 1].video = number;
    }
}

static bool is_skipped(const kino_scoring *job, const char *video)
{
    return (job->available && kino_find_video(job->available, video) < 0) ||
           (job->skip && kino_find_video(job->skip, video) >= 0);
}

/* Adds the truth's videos to the result, and numbers the predicted ones. Returns the instances of each unit. */
static kino_segments *cover_truth(const kino_scoring *job, const kino_segment_set *truth,
                                  const kino_segment_set *predictions, const int *row_counts, int *unit_of,
                                  kino_result *result, kino_arena *arena)
{
    const kino_segment_task *task = job->benchmark->variant;
    const int videos = (int)truth->videos.list.count;
    kino_segments *instances = kino_segments_by_video(&truth->rows, videos, arena);
    for (int v = 0; v < videos; v++) {
        if (!instances[v].count)
            continue;
        kino_unit unit = {.name = kino_format(job->arena, "%s", truth->videos.list.items[v])};
        if (!task->detection && truth->labels.list.count && *truth->labels.list.items[instances[v].items->label])
            unit.group = kino_format(job->arena, "%s", truth->labels.list.items[instances[v].items->label]);
        const int p = kino_find_video(&predictions->videos, unit.name);
        /* THUMOS'14's tool knows a video only by its rows, and leaves out the others. */
        const bool predicted = p >= 0 && (row_counts[p] || !kino_counts_frames(task));
        const bool leave_out = kino_counts_frames(task) && job->published;
        const int u = kino_cover(result, unit, kino_presence_of(is_skipped(job, unit.name), predicted, leave_out));
        if (u >= 0)
            instances[u] = instances[v];
        if (p >= 0)
            unit_of[p] = u >= 0 ? u : DROPPED;
    }
    return instances;
}

static bool join_rows(const kino_scoring *job, const kino_segment_set *truth, const kino_segment_set *predictions,
                      const int *unit_of, kino_result *result, kino_arena *arena, kino_segments *rows, kino_error *err)
{
    const bool detection = ((const kino_segment_task *)job->benchmark->variant)->detection;
    const char *source = job->pred ? job->pred : "the predictions";
    const kino_strings *labels = &predictions->labels.list;
    int *label_of = KINO_NEW(arena, int, labels->count);
    for (size_t i = 0; i < labels->count; i++)
        label_of[i] = kino_names_find(&truth->labels, labels->items[i]);
    *rows = (kino_segments){KINO_NEW(arena, kino_segment, predictions->rows.count), 0, predictions->rows.count};
    long reversed = 0;
    for (size_t i = 0; i < predictions->rows.count; i++) {
        kino_segment row = predictions->rows.items[i];
        const char *video = predictions->videos.list.items[row.video];
        if (!isfinite(row.start) || !isfinite(row.end) || !isfinite(row.score))
            return kino_fail(err, "%s: %s: a time or a score is not finite", source, video);
        if (detection && row.label >= (int)labels->count)
            return kino_fail(err, "%s: %s: a row has no label", source, video);
        if (detection && label_of[row.label] < 0)
            return kino_fail(err, "%s: %s: the label \"%s\" is no class of the truth, which has names such as \"%s\"",
                             source, video, labels->items[row.label], truth->labels.list.items[0]);
        reversed += row.end < row.start;
        row.video = unit_of[row.video];
        row.label = detection ? label_of[row.label] : 0;
        if (row.video != DROPPED)
            rows->items[rows->count++] = row;
    }
    if (reversed)
        kino_add_note(result, "Rows that end before they start: %ld. A segment is [start, end].", reversed);
    return true;
}

static bool join(const kino_scoring *job, const kino_segment_set *truth, const kino_segment_set *predictions,
                 kino_result *result, kino_arena *arena, joined *out, kino_error *err)
{
    const kino_strings *videos = &predictions->videos.list;
    int *row_counts = KINO_NEW(arena, int, videos->count), *unit_of = KINO_NEW(arena, int, videos->count);
    for (size_t i = 0; i < predictions->rows.count; i++)
        row_counts[predictions->rows.items[i].video]++;
    for (size_t p = 0; p < videos->count; p++)
        unit_of[p] = UNKNOWN;
    *out = (joined){.truth = cover_truth(job, truth, predictions, row_counts, unit_of, result, arena)};
    out->axis = kino_counts_frames(job->benchmark->variant) ? "frames" : "seconds";
    out->videos = (int)result->units.count;
    for (size_t p = 0; p < videos->count; p++) {
        if (unit_of[p] == UNKNOWN) {
            kino_tally_add(result, &result->coverage.unknown, videos->items[p]);
            unit_of[p] = is_skipped(job, videos->items[p]) ? DROPPED : UNKNOWN;
        }
        out->lists += unit_of[p] != DROPPED && row_counts[p];
    }
    if (!kino_check_result(job, result, err) ||
        !join_rows(job, truth, predictions, unit_of, result, arena, &out->rows, err))
        return false;
    long strays = 0;
    for (size_t i = 0; i < out->rows.count; i++)
        strays += out->rows.items[i].video == UNKNOWN;
    if (strays)
        kino_add_note(result, "The %ld rows of unknown videos count %s, as in the official tool.", strays,
                      ((const kino_segment_task *)job->benchmark->variant)->detection
                          ? "as false positives"
                          : "towards the number of proposals");
    return true;
}

static const double *instance_counts(const joined *both, kino_result *result)
{
    double *counts = kino_unit_values(result);
    for (int v = 0; v < both->videos; v++)
        counts[v] = (double)both->truth[v].count;
    return counts;
}

/* No truth has durations, so the axis ends with the last row. */
static void show_video(const void *data, int video, kino_showcase *showcase)
{
    KINO_SCOPED_ARENA(scratch);
    const joined *both = data;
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

/* Proposals. */

static void add_recall_curve(const kino_recall_curves *curves, const double *weights, kino_result *result)
{
    double *recall = KINO_NEW(result->arena, double, curves->points), instances = 0;
    for (size_t v = 0; v < result->units.count; v++)
        instances += weights[v];
    for (size_t v = 0; v < result->units.count; v++)
        for (int j = 0; j < curves->points; j++)
            recall[j] += 100 * weights[v] / instances * curves->recall[v * curves->points + j];
    const double *an = kino_copy(result->arena, curves->an, curves->points, sizeof *an);
    KINO_PUSH(result->arena, &result->curves, (kino_curve){"AR-AN", "AN", "AR", an, recall, curves->points});
}

static void add_recall(const kino_segment_task *task, const joined *both, kino_result *result, kino_arena *arena)
{
    static const int activitynet_points[] = {1, 5, 10, 50, 100}, thumos_points[] = {50, 100, 200, 500, 1000};
    const kino_segments *lists = kino_segments_by_video(&both->rows, both->videos, arena);
    const double mean_rows = (double)both->rows.count / both->lists, *weights = instance_counts(both, result);
    const kino_recall_curves curves =
        task->thumos ? kino_thumos_recall(both->truth, lists, both->videos, mean_rows, arena)
                     : kino_activitynet_recall(both->truth, lists, both->videos, both->rows.count, arena);
    for (size_t i = 0; i < KINO_COUNT(thumos_points); i++) {
        const int an = task->thumos ? thumos_points[i] : activitynet_points[i];
        double *recall = kino_unit_values(result);
        for (int v = 0; v < both->videos; v++)
            recall[v] =
                100 * (task->thumos ? kino_recall_at(&curves, v, an) : curves.recall[v * curves.points + an - 1]);
        if (!isnan(recall[0]))
            kino_add_metric(
                result, (kino_metric){kino_format(result->arena, "AR@%d", an), .of_unit = recall, .weight = weights});
    }
    if (!task->thumos) {
        double *auc = kino_unit_values(result);
        for (int v = 0; v < both->videos; v++)
            auc[v] = 100 * kino_recall_auc(&curves, v);
        kino_add_metric(result, (kino_metric){"AUC", .of_unit = auc, .weight = weights});
    } else if (result->metrics.count < KINO_COUNT(thumos_points)) {
        kino_add_note(result, "A video has %.6g proposals on average, so AR is known only for AN from %.6g to that.",
                      mean_rows, curves.an[0]);
    }
    add_recall_curve(&curves, weights, result);
}

/* Detection. */

typedef struct {
    const kino_class_matches *matches;
    int classes, thresholds;
} detections;

/* At one threshold, or for the index past the last their mean. */
static double class_ap(const detections *all, int label, int threshold, const int *times)
{
    if (threshold < all->thresholds)
        return 100 * kino_detection_ap(&all->matches[label], threshold, times);
    double sum = 0;
    for (int t = 0; t < all->thresholds; t++)
        sum += class_ap(all, label, t, times);
    return sum / all->thresholds;
}

static double mean_ap(const void *data, int threshold, const int *times)
{
    const detections *all = data;
    double sum = 0, present = 0;
    for (int label = 0; label < all->classes; label++) {
        const double ap = class_ap(all, label, threshold, times);
        sum += isnan(ap) ? 0 : ap;
        present += !isnan(ap);
    }
    return sum / present;
}

/* The share of instances that are claimed, averaged over the thresholds: unlike mAP, it exists for a single video. */
static void add_detection_recall(const detections *all, const joined *both, kino_result *result)
{
    const double *instances = instance_counts(both, result);
    double *recall = KINO_NEW(result->arena, double, both->videos);
    for (int label = 0; label < all->classes; label++)
        for (size_t i = 0; i < all->matches[label].rows.count; i++) {
            const kino_verdict *row = &all->matches[label].rows.items[i];
            if (row->hits)
                recall[row->video] += 100.0 * __builtin_popcount(row->hits) / all->thresholds / instances[row->video];
        }
    kino_add_metric(result, (kino_metric){"recall", .of_unit = recall, .weight = instances});
}

static void add_detection(const kino_segment_task *task, const joined *both, const kino_strings *labels,
                          kino_result *result)
{
    kino_arena *arena = result->arena;
    const kino_thresholds thresholds =
        task->thumos ? (kino_thresholds){5, {0.3, 0.4, 0.5, 0.6, 0.7}} : kino_activitynet_thresholds();
    detections *all = KINO_NEW(arena, detections, 1);
    *all = (detections){.classes = (int)labels->count, .thresholds = thresholds.count};
    all->matches = kino_match_detections(both->truth, both->videos, &both->rows, all->classes, &thresholds, arena);
    for (int t = 0; t <= thresholds.count; t++) {
        const char *name = t < thresholds.count ? kino_format(arena, "mAP@%g", thresholds.at[t]) : "mAP";
        const bool minor = !task->thumos && t % 5 != 0 && t != thresholds.count - 1; /* all but 0.5, 0.75 and 0.95 */
        kino_add_metric(result, (kino_metric){name, .minor = minor, .pooled = mean_ap, .data = all, .which = t});
        for (int label = 0; label < all->classes; label++)
            if (all->matches[label].instances.count)
                KINO_PUSH(
                    arena, &result->classes,
                    (kino_figure){kino_format(arena, "%s", labels->items[label]), name, class_ap(all, label, t, NULL)});
    }
    add_detection_recall(all, both, result);
}

bool kino_score_segments(const kino_scoring *job, const kino_segment_set *truth, const kino_segment_set *predictions,
                         kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_segment_task *task = job->benchmark->variant;
    joined both;
    *result = kino_start_result(job);
    if (truth->subset)
        result->subset = kino_format(job->arena, "%s", truth->subset);
    if (task->detection && !truth->labels.list.count)
        return kino_fail(err, "detection needs a truth with labels");
    if (!join(job, truth, predictions, result, &scratch, &both, err))
        return false;
    if (!task->thumos && job->truth.count && !truth->subset && result->coverage.missing.count)
        kino_add_note(
            result, "The truth names no subsets, so all its videos count. Add video_info_new.csv as a second --truth.");
    if (task->detection)
        add_detection(task, &both, &truth->labels.list, result);
    else
        add_recall(task, &both, result, &scratch);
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
    .subset = "validation unless given", .units = "videos", .score = score_files
#define THUMOS .subset = "test unless given", .units = "videos", .score = score_files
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
