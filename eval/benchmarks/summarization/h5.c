/* The eccv16 layout: a group for each video. A user's own file may lack any of the keys. */
#include "base/files.h"
#include "eval/benchmarks/summarization/files.h"

#include <math.h>
#include <string.h>

static bool take_frames(kino_summary_detail *video, const kino_array *frames, kino_arena *arena __attribute__((unused)),
                        kino_error *err)
{
    return kino_array_size(frames) == 1 ? kino_set_frames(video, frames->doubles[0], err)
                                        : kino_fail(err, "expected one number");
}

static bool take_summaries(kino_summary_detail *video, const kino_array *marks, kino_arena *arena, kino_error *err)
{
    return kino_set_summaries(video, marks, arena, err) &&
           (video->truth.timeline.frames || kino_set_frames(video, (double)marks->shape[1], err));
}

static bool take_picks(kino_summary_detail *video, const kino_array *picks, kino_arena *arena, kino_error *err)
{
    kino_summary_timeline *timeline = &video->truth.timeline;
    const size_t steps = kino_array_size(picks);
    int *whole = KINO_NEW(arena, int, steps);
    for (size_t t = 0; t < steps; t++) {
        const double pick = picks->doubles[t];
        if (!(pick > (t ? whole[t - 1] : -1) && pick < timeline->frames) || pick != floor(pick))
            return kino_fail(err, "step %zu is at frame %.10g, but picks are whole and rise from 0 to below %d", t,
                             pick, timeline->frames);
        whole[t] = (int)pick;
    }
    if (timeline->picks && timeline->steps != (int)steps)
        video->truth.importance = NULL;
    timeline->picks = whole;
    timeline->steps = (int)steps;
    return steps || kino_fail(err, "is empty");
}

static bool take_shots(kino_summary_detail *video, const kino_array *points, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (points->rank != 2 || points->shape[1] != 2)
        return kino_fail(err, "the shape is %s, not [shots, 2]", kino_array_shape_text(points, &scratch));
    double *bounds = KINO_NEW(&scratch, double, points->shape[0] + 1);
    for (size_t s = 0; s < points->shape[0]; s++) {
        if (points->doubles[2 * s] != bounds[s])
            return kino_fail(err,
                             "shot %zu starts at frame %.10g, not at %.10g: a row is a shot's first and last frame", s,
                             points->doubles[2 * s], bounds[s]);
        bounds[s + 1] = points->doubles[2 * s + 1] + 1;
    }
    return kino_set_shots(video, bounds, points->shape[0], arena, err);
}

static bool check_shot_lengths(kino_summary_detail *video, const kino_array *lengths,
                               kino_arena *arena __attribute__((unused)), kino_error *err)
{
    const kino_summary_timeline *timeline = &video->truth.timeline;
    if (kino_array_size(lengths) != (size_t)timeline->shots)
        return kino_fail(err, "%zu lengths, but change_points has %d shots", kino_array_size(lengths), timeline->shots);
    for (int s = 0; s < timeline->shots; s++)
        if (lengths->doubles[s] != timeline->bounds[s + 1] - timeline->bounds[s])
            return kino_fail(err, "shot %d has %.10g frames, but %d in change_points", s, lengths->doubles[s],
                             timeline->bounds[s + 1] - timeline->bounds[s]);
    return true;
}

static bool take_importance(kino_summary_detail *video, const kino_array *scores, kino_arena *arena, kino_error *err)
{
    kino_summary_truth *truth = &video->truth;
    if (!truth->timeline.picks)
        kino_pick_regular_steps(&truth->timeline, arena);
    if (kino_array_size(scores) != (size_t)truth->timeline.steps)
        return kino_fail(err, "%zu scores, but the video has %d steps", kino_array_size(scores), truth->timeline.steps);
    if (!kino_check_scores(scores->doubles, truth->timeline.steps, err))
        return false;
    truth->importance = kino_narrow_scores(scores->doubles, truth->timeline.steps, arena);
    return true;
}

/* In the order in which each is checked against those before it. */
static const struct {
    const char *name;
    bool (*take)(kino_summary_detail *video, const kino_array *array, kino_arena *arena, kino_error *err);
    bool needs_length;
} datasets[] = {
    {"n_frames", take_frames, false},
    {"user_summary", take_summaries, false},
    {"picks", take_picks, true},
    {"change_points", take_shots, true},
    {"n_frame_per_seg", check_shot_lengths, false},
    {"gtscore", take_importance, true},
};

/* A group that is `alone` in its file may be a known video under the file's name. */
static kino_summary_detail *video_of_group(kino_annotations *truth, kino_h5 *file, const char *group, bool alone,
                                           kino_error *err)
{
    const char *path = kino_h5_path(file), *key = kino_format(truth->arena, "%s/video_name", group), *name = NULL;
    if (kino_h5_kind_of(file, key) == KINO_H5_DATASET && !kino_h5_read_text(file, key, truth->arena, &name, err))
        return NULL;
    const kino_video *known = kino_find_summary_video(truth, name ? name : kino_file_stem(path, truth->arena));
    if (alone && known)
        return known->detail;
    if (name) /* a file that names its videos may number them in its own way */
        ((kino_summary_set *)truth->detail)->unnumbered = false;
    kino_summary_detail *video =
        kino_number_summe_videos(truth, err) ? kino_meet_video(truth, path, group, name, err) : NULL;
    if (!video)
        kino_prefix_error(err, "%s", path);
    return video;
}

static bool same_shots(const kino_summary_timeline *a, const kino_summary_timeline *b)
{
    return a->shots == b->shots && (!a->shots || memcmp(a->bounds, b->bounds, (a->shots + 1) * sizeof *a->bounds) == 0);
}

static bool read_group(kino_annotations *truth, kino_h5 *file, const char *group, bool alone, kino_error *err)
{
    if (kino_h5_kind_of(file, group) != KINO_H5_GROUP)
        return kino_fail(err, "%s: %s: expected a group for each video", kino_h5_path(file), group);
    kino_summary_detail *video = video_of_group(truth, file, group, alone, err);
    if (!video)
        return false;
    const kino_summary_truth before = video->truth;
    for (size_t i = 0; i < KINO_COUNT(datasets); i++) {
        KINO_SCOPED_ARENA(scratch);
        const char *key = kino_format(&scratch, "%s/%s", group, datasets[i].name);
        kino_array array;
        if (kino_h5_kind_of(file, key) == KINO_H5_ABSENT)
            continue;
        if (datasets[i].needs_length && !video->truth.timeline.frames)
            return kino_fail(err, "%s: %s: the video has neither n_frames nor user_summary", kino_h5_path(file), key);
        if (!kino_h5_read(file, key, KINO_AS_DOUBLE, &scratch, &array, err))
            return false;
        if (!datasets[i].take(video, &array, truth->arena, err))
            return kino_fail_at(err, "%s: %s", kino_h5_path(file), key);
    }
    if (video->truth.summaries != before.summaries)
        video->recut = false;
    else if (before.summaries && !same_shots(&before.timeline, &video->truth.timeline))
        video->recut = true;
    const char *features = kino_format(truth->arena, "%s/features", group);
    if (kino_h5_kind_of(file, features) == KINO_H5_DATASET) {
        video->features_file = file;
        video->features_key = features;
    }
    return true;
}

bool kino_read_summary_h5(kino_annotations *truth, const char *path, kino_error *err)
{
    kino_h5 *file = kino_h5_open(path, truth->arena, err);
    kino_strings groups;
    if (!file || !kino_h5_list(file, "/", truth->arena, &groups, err))
        return false;
    kino_sort_naturally(&groups);
    for (size_t i = 0; i < groups.count; i++)
        if (!read_group(truth, file, groups.items[i], groups.count == 1, err))
            return false;
    return true;
}

bool kino_read_gtscore(kino_h5 *file, const char *group, kino_video *video, kino_arena *arena, kino_error *err)
{
    const char *key = kino_format(arena, "%s/gtscore", group);
    const int steps = video->features.count;
    kino_array scores;
    if (kino_h5_kind_of(file, key) == KINO_H5_ABSENT)
        return true;
    if (!kino_h5_read(file, key, KINO_AS_DOUBLE, arena, &scores, err))
        return false;
    if (kino_array_size(&scores) != (size_t)steps)
        return kino_fail(err, "%s: %s: %zu scores, but the features have %d steps", kino_h5_path(file), key,
                         kino_array_size(&scores), steps);
    if (!kino_check_scores(scores.doubles, steps, err))
        return kino_fail_at(err, "%s: %s", kino_h5_path(file), key);
    for (int t = 0; t < steps; t++) /* as the authors' code takes them */
        scores.doubles[t] = (float)scores.doubles[t];
    video->labels.curve = (kino_curve){scores.doubles, steps, .annotators = 1};
    return true;
}

static const kino_element floats = {'f', sizeof(float), false}, integers = {'i', sizeof(int), false};

bool kino_put_summary_truth(kino_h5_writer *file, const char *group, const kino_summary_truth *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_summary_timeline *timeline = &truth->timeline;
    const size_t steps = timeline->steps, shots = timeline->shots, frames = truth->annotated_frames;
    int *ends = KINO_NEW(&scratch, int, 2 * shots), *lengths = KINO_NEW(&scratch, int, shots);
    for (size_t s = 0; s < shots; s++) {
        ends[2 * s] = timeline->bounds[s];
        ends[2 * s + 1] = timeline->bounds[s + 1] - 1;
        lengths[s] = timeline->bounds[s + 1] - timeline->bounds[s];
    }
    float *marks = kino_alloc(&scratch, truth->annotators * frames, sizeof *marks);
    for (int u = 0; u < truth->annotators; u++)
        for (size_t i = 0; i < truth->summaries[u].count; i++)
            for (int frame = truth->summaries[u].items[i].start; frame < truth->summaries[u].items[i].end; frame++)
                marks[u * frames + frame] = 1;

    const struct {
        const char *name;
        kino_array shape;
        kino_element type;
        const void *values; /* NULL if the truth lacks them */
    } arrays[] = {
        {"n_frames", {0}, integers, &timeline->frames},
        {"picks", {1, .shape = {steps}}, integers, timeline->picks},
        {"gtscore", {1, .shape = {steps}}, floats, truth->importance},
        {"change_points", {2, .shape = {shots, 2}}, integers, shots ? ends : NULL},
        {"n_frame_per_seg", {1, .shape = {shots}}, integers, shots ? lengths : NULL},
        {"user_summary", {2, .shape = {truth->annotators, frames}}, floats, truth->annotators ? marks : NULL},
    };
    for (size_t i = 0; i < KINO_COUNT(arrays); i++) {
        const char *key = kino_join_path(&scratch, group, arrays[i].name);
        if (arrays[i].values && !kino_h5_put(file, key, &arrays[i].shape, arrays[i].type, arrays[i].values, err))
            return false;
    }
    return true;
}

bool kino_write_summary_h5(const char *path, const kino_annotations *truth, bool with_features, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_h5_writer *file = kino_h5_create(path, &scratch, err);
    for (const kino_video *video = truth->videos.items; file && video < truth->videos.items + truth->videos.count;
         video++) {
        const kino_summary_detail *detail = video->detail;
        const char *key = kino_join_path(&scratch, video->id, "features");
        const kino_array shape = {2, .shape = {video->features.count, video->features.width}};
        if ((detail && !kino_put_summary_truth(file, video->id, &detail->truth, err)) ||
            (with_features && !kino_h5_put(file, key, &shape, floats, video->features.values, err)))
            return false;
    }
    return file && kino_h5_commit(file, err);
}
