/* Proposals and detection on ActivityNet and THUMOS'14. Videos and classes are matched by name, and a video of the
 * truth without instances takes no part. */
#include "data/spelling.h"
#include "data/video_names.h"
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/proposals/joined.h"
#include "eval/coverage.h"
#include "eval/drawn_examples.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_detection_settings, field, __VA_ARGS__)
const kino_option kino_detection_options[] = {
    OPTION(thresholds, .preset = "", .range = "(0, 1]", .help = "The IoUs to score at, in place of the benchmark's."),
    OPTION(drop_repeats, .preset = "false",
           .help = "Drop true actions that repeat another or have no length, as OpenTAD and ActionFormer do."),
    {0},
};

/* What a predicted video is, if it is no unit of the result. */
enum { UNKNOWN = -1, DROPPED = -2 };

static bool is_skipped(const kino_scoring *job, const char *video)
{
    return (job->available && kino_find_id(job->available, video) < 0) ||
           (job->skip && kino_find_id(job->skip, video) >= 0);
}

/* Recall is broken down by the class of each video's first instance that is not ambiguous. */
static const char *group_of(const kino_annotations *truth, const kino_segments *instances, kino_arena *arena)
{
    const char *name = "";
    for (size_t i = 0; truth->classes.list.count && i < instances->count && (i == 0 || kino_is_ambiguous(name)); i++)
        name = truth->classes.list.items[instances->items[i].label];
    return *name ? kino_format(arena, "%s", name) : NULL;
}

/* OpenTAD's rule: an instance goes if it has no length, or if an earlier one that stays has its class and, to a
 * millisecond, its ends. */
static kino_segments without_repeats(const kino_segments *instances, kino_arena *arena)
{
    const double tolerance = 1e-3;
    kino_segments kept = {0};
    for (const kino_segment *one = instances->items; one < instances->items + instances->count; one++) {
        bool stays = one->end > one->start;
        for (size_t i = 0; stays && i < kept.count; i++)
            stays = kept.items[i].label != one->label || fabs(kept.items[i].start - one->start) > tolerance ||
                    fabs(kept.items[i].end - one->end) > tolerance;
        if (stays)
            KINO_PUSH(arena, &kept, *one);
    }
    return kept;
}

/* The instances that count in each of the truth's videos. */
static const kino_segments *list_instances(const kino_scoring *job, const kino_annotations *truth, kino_result *result,
                                           kino_arena *arena)
{
    const kino_action_rules *rules = job->benchmark->variant;
    const bool drops = rules->detection && ((const kino_detection_settings *)job->settings)->drop_repeats;
    kino_segments *instances = KINO_NEW(arena, kino_segments, truth->videos.count);
    long repeats = 0;
    for (size_t v = 0; v < truth->videos.count; v++) {
        const kino_segments *all = &truth->videos.items[v].labels.segments;
        const kino_segments distinct = rules->detection ? without_repeats(all, arena) : *all;
        instances[v] = drops ? distinct : *all;
        repeats += (long)(all->count - distinct.count);
    }
    if (repeats && drops)
        kino_add_count(result, "true_actions_dropped", repeats);
    else if (repeats)
        kino_add_note(result,
                      "True actions that repeat another or have no length: %ld. Each counts, as in ActivityNet's tool; "
                      "drop_repeats=true leaves them out, as OpenTAD and ActionFormer do.",
                      repeats);
    return instances;
}

/* Adds the truth's videos to the result, and gives the predicted ones their units. */
static void cover_truth(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                        int *unit_of, kino_joined_segments *both, kino_result *result, kino_arena *arena)
{
    const kino_segments *instances_of = list_instances(job, truth, result, arena);
    double *counts = KINO_NEW(job->arena, double, truth->videos.count);
    for (const kino_video *video = truth->videos.items; video < truth->videos.items + truth->videos.count; video++) {
        const kino_segments *instances = &instances_of[video - truth->videos.items];
        if (!instances->count)
            continue;
        const kino_unit unit = {kino_format(job->arena, "%s", video->id),
                                .group = both->rules->detection ? NULL : group_of(truth, instances, job->arena)};
        const int p = kino_find_id(&predictions->ids, video->id);
        const kino_segments rows = p < 0 ? (kino_segments){0} : predictions->videos.items[p].labels.segments;
        /* THUMOS'14's tool knows a video only by its rows, and leaves out the others. */
        const bool predicted = both->rules->in_frames ? rows.count > 0 : p >= 0;
        const bool leave_out = (both->rules->in_frames && job->published) || kino_may_have_trained(video);
        const int u = kino_cover(result, unit, kino_presence_of(is_skipped(job, video->id), predicted, leave_out));
        if (p >= 0)
            unit_of[p] = u >= 0 ? u : DROPPED;
        if (u < 0)
            continue;
        both->truth[u] = *instances;
        both->predicted[u] = rows;
        counts[u] = (double)instances->count;
    }
    both->videos = (int)result->units.count;
    both->instances = counts;
}

/* Checks and counts the rows, and enters the unknown videos in the coverage. */
static bool count_rows(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                       int *unit_of, kino_joined_segments *both, kino_result *result, kino_error *err)
{
    kino_reversals reversals = {0};
    size_t strays = 0;
    long negatives = 0;
    for (size_t p = 0; p < predictions->videos.count; p++) {
        const kino_video *video = &predictions->videos.items[p];
        const kino_segments *rows = &video->labels.segments;
        for (const kino_segment *row = rows->items; row < rows->items + rows->count; row++)
            if (!isfinite(row->start) || !isfinite(row->end) || !isfinite(row->score))
                return kino_fail(err, "%s: a time or a score is not finite", video->id);
        kino_count_reversals(&reversals, video->id, rows);
        const kino_video *listed = unit_of[p] == UNKNOWN ? kino_find_video(truth, video->id) : NULL;
        const bool is_negative = listed && listed->annotated; /* a manifest says that it has no actions */
        if (unit_of[p] == UNKNOWN && !is_negative)
            kino_tally_add(result, &result->coverage.unknown, video->id);
        if (unit_of[p] == UNKNOWN && is_skipped(job, video->id))
            unit_of[p] = DROPPED;
        negatives += unit_of[p] == UNKNOWN && is_negative;
        strays += unit_of[p] == UNKNOWN && !is_negative ? rows->count : 0;
        both->rows += unit_of[p] == DROPPED ? 0 : rows->count;
        both->lists += unit_of[p] != DROPPED && rows->count;
    }
    if (negatives)
        kino_add_count(result, "videos_without_actions", negatives);
    if (strays)
        kino_add_note(result, "The %zu rows of unknown videos count %s, as in the official tool.", strays,
                      both->rules->detection ? "as false positives" : "towards the number of proposals");
    return kino_check_reversals(job, &reversals, result, err);
}

/* All detections in one list, in the order of their file, with their units and the truth's classes. A class that the
 * truth lacks has no AP, so its rows are left out. A file with no other rows must spell its labels in another way. */
static bool join_detections(const kino_annotations *truth, const kino_annotations *predictions, const int *unit_of,
                            kino_segments *rows, kino_result *result, kino_arena *arena, kino_error *err)
{
    const kino_strings *names = &predictions->classes.list;
    int *class_of = KINO_NEW(arena, int, names->count), *taken = KINO_NEW(arena, int, predictions->videos.count);
    kino_names spellings = {0}; /* numbered as the classes, of which no two are spelt alike */
    for (size_t c = 0; c < truth->classes.list.count; c++)
        kino_names_add(arena, &spellings, kino_plain_spelling(truth->classes.list.items[c], arena));
    for (size_t i = 0; i < names->count; i++)
        class_of[i] = kino_names_find(&spellings, kino_plain_spelling(names->items[i], arena));
    kino_ints order = predictions->detail ? *(const kino_ints *)predictions->detail : (kino_ints){0};
    for (size_t p = 0; !predictions->detail && p < predictions->videos.count; p++)
        for (size_t i = 0; i < predictions->videos.items[p].labels.segments.count; i++)
            KINO_PUSH(arena, &order, (int)p);

    *rows = (kino_segments){KINO_NEW(arena, kino_segment, order.count), .capacity = order.count};
    kino_tally foreign = {0};
    for (const int *p = order.items; p < order.items + order.count; p++) {
        const kino_video *video = &predictions->videos.items[*p];
        const kino_segment row = video->labels.segments.items[taken[*p]++];
        if ((size_t)row.label >= names->count)
            return kino_fail(err, "%s: a row has no label", video->id);
        if (class_of[row.label] < 0)
            kino_tally_add(result, &foreign, names->items[row.label]);
        else if (unit_of[*p] != DROPPED)
            rows->items[rows->count++] =
                (kino_segment){row.start, row.end, row.score, unit_of[*p], class_of[row.label]};
    }
    if (!foreign.count)
        return true;
    if (predictions->path && (size_t)foreign.count == order.count)
        return kino_fail(err,
                         "no label is a class of the truth: they are such as \"%s\", and its classes such as \"%s\"",
                         foreign.first[0], truth->classes.list.items[0]);
    kino_add_count(result, "rows_of_other_classes", foreign.count);
    kino_add_note(result, "Detections of classes that no scored video has, such as \"%s\", are left out: %ld.",
                  foreign.first[0], foreign.count);
    return true;
}

/* Few truths have durations, so the axis ends with the last row. */
static void show_video(const void *data, int video, kino_drawn_example *example)
{
    const kino_joined_segments *both = data;
    const kino_segments *rows = &both->predicted[video];
    for (size_t i = 0; i < rows->count; i++)
        example->length = fmax(example->length, rows->items[i].end);
    example->axis = both->rules->in_frames ? "frames" : "seconds";
    kino_show_segments(example, "truth", KINO_TRUE_TRACK, &both->truth[video]);
    if (both->rules->detection)
        kino_name_segments(example, both->true_classes);
    kino_show_top_segments(example, rows, KINO_MAX(5, 2 * both->truth[video].count));
    if (both->rules->detection)
        kino_name_segments(example, both->predicted_classes);
}

static bool score(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                  kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_action_rules *rules = job->benchmark->variant;
    if (rules->detection && !truth->classes.list.count)
        return kino_fail(err, "detection needs a truth with labels");
    if (rules->detection && !(kino_check_spellings(truth, err) && kino_check_classes_named(truth, err)))
        return false;
    kino_joined_segments both = {rules, .truth = KINO_NEW(&scratch, kino_segments, truth->videos.count),
                                 .predicted = KINO_NEW(&scratch, kino_segments, truth->videos.count),
                                 .true_classes = &truth->classes.list, .predicted_classes = &predictions->classes.list};
    int *unit_of = KINO_NEW(&scratch, int, predictions->videos.count);
    for (size_t p = 0; p < predictions->videos.count; p++)
        unit_of[p] = UNKNOWN;
    cover_truth(job, truth, predictions, unit_of, &both, result, &scratch);
    const char *source = job->pred ? job->pred : "the predictions";
    if (!count_rows(job, truth, predictions, unit_of, &both, result, err))
        return kino_fail_at(err, "%s", source);
    if (!kino_check_result(job, result, err))
        return false;
    const char *subset = truth->videos.items->subset;
    if (subset)
        result->subset = kino_format(job->arena, "%s", subset);
    else if (truth->official && !rules->thumos && job->truth.count && result->coverage.missing.count)
        kino_add_note(
            result, "The truth names no subsets, so all its videos count. Add video_info_new.csv as a second --truth.");

    kino_segments rows;
    const kino_detection_settings *settings = job->settings;
    if (!rules->detection)
        kino_add_recall_figures(&both, result);
    else if (!join_detections(truth, predictions, unit_of, &rows, result, &scratch, err))
        return kino_fail_at(err, "%s", source);
    else if (!kino_add_detection_figures(&both, &rows, &truth->classes.list, &settings->thresholds, result, err))
        return false;
    result->names_classes = rules->detection;
    if (rules->detection && !job->only)
        kino_add_confusions(&both, &truth->classes, &predictions->classes.list, result);
    kino_draw_examples(result, rules->detection ? "recall" : rules->thumos ? "AR@50" : "AUC", show_video, &both);
    return true;
}

#define FUNCTIONS                                                                                              \
    .units = "videos", .read_truth = kino_read_action_truth, .read_predictions = kino_read_action_predictions, \
    .write_predictions = kino_write_action_predictions, .score = score
#define ACTIVITYNET                                                                                         \
    .truth = "the official JSON; anet_anno_action.json together with video_info_new.csv; or your manifest", \
    .subset = "validation unless given; of a manifest, test", FUNCTIONS
#define DETECTION .options = kino_detection_options, .settings_size = sizeof(kino_detection_settings)
#define THUMOS .subset = "test unless given", FUNCTIONS
#define RESULTS(more) "JSON: {\"results\": {video: [{\"segment\": [start, end], \"score\"" more "}]}}, in seconds"

const kino_benchmark kino_activitynet_proposals = {
    .name = "activitynet-proposals",
    .figures = "AR@1 to AR@100 and AUC",
    .pred = RESULTS(""),
    .variant = &(const kino_action_rules){.detection = false},
    ACTIVITYNET,
};

const kino_benchmark kino_activitynet_detection = {
    .name = "activitynet-detection",
    .figures = "mAP at IoU 0.5 to 0.95",
    .pred = RESULTS(", \"label\"") "; or ActionFormer's eval_results.pkl",
    .variant = &(const kino_action_rules){.detection = true},
    DETECTION,
    ACTIVITYNET,
};

const kino_benchmark kino_thumos_proposals = {
    .name = "thumos-proposals",
    .figures = "AR@50 to AR@1000",
    .truth = "thumos14_test_groundtruth.csv, test_Annotation.csv or thumos14.json",
    .pred = "CSV with the columns video-name, f-init, f-end and score, in frames",
    .variant = &(const kino_action_rules){.thumos = true, .in_frames = true},
    THUMOS,
};

const kino_benchmark kino_thumos_detection = {
    .name = "thumos-detection",
    .figures = "mAP at IoU 0.3 to 0.7",
    .truth = "thumos_gt.json, thumos14.json, test_Annotation.csv, thumos14_test_groundtruth.csv or your manifest",
    .pred = RESULTS(", \"label\"") "; or ActionFormer's eval_results.pkl",
    .variant = &(const kino_action_rules){.thumos = true, .detection = true},
    DETECTION,
    THUMOS,
};
