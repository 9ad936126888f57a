/* The eccv16 layout: a group for each video. A user's own file may lack any of the keys. */
#include "base/files.h"
#include "eval/benchmarks/summarization/files.h"

#include <math.h>
#include <string.h>

typedef struct {
    kino_summary_video *video;
    kino_arena *arena;
} target;

static bool take_frames(target to, const kino_array *frames, kino_error *err)
{
    return kino_array_size(frames) == 1 ? kino_set_frames(to.video, frames->doubles[0], err)
                                        : kino_fail(err, "expected one number");
}

static bool take_summaries(target to, const kino_array *marks, kino_error *err)
{
    return kino_set_summaries(to.video, marks, to.arena, err) &&
           (to.video->truth.timeline.frames || kino_set_frames(to.video, (double)marks->shape[1], err));
}

static bool knows_length(target to, kino_error *err)
{
    return to.video->truth.timeline.frames || kino_fail(err, "the video has neither n_frames nor user_summary");
}

static bool take_picks(target to, const kino_array *picks, kino_error *err)
{
    kino_summary_timeline *timeline = &to.video->truth.timeline;
    const size_t steps = kino_array_size(picks);
    if (!knows_length(to, err))
        return false;
    int *whole = KINO_NEW(to.arena, int, steps);
    for (size_t t = 0; t < steps; t++) {
        const double pick = picks->doubles[t];
        if (!(pick > (t ? whole[t - 1] : -1) && pick < timeline->frames) || pick != floor(pick))
            return kino_fail(err, "step %zu is at frame %.10g, but picks are whole and rise from 0 to below %d", t,
                             pick, timeline->frames);
        whole[t] = (int)pick;
    }
    if (timeline->picks && timeline->steps != (int)steps)
        to.video->truth.importance = NULL;
    timeline->picks = whole;
    timeline->steps = (int)steps;
    return steps || kino_fail(err, "is empty");
}

static bool take_shots(target to, const kino_array *points, kino_error *err)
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
    return knows_length(to, err) && kino_set_shots(to.video, bounds, points->shape[0], to.arena, err);
}

static bool check_shot_lengths(target to, const kino_array *lengths, kino_error *err)
{
    const kino_summary_timeline *timeline = &to.video->truth.timeline;
    if (kino_array_size(lengths) != (size_t)timeline->shots)
        return kino_fail(err, "%zu lengths, but change_points has %d shots", kino_array_size(lengths), timeline->shots);
    for (int s = 0; s < timeline->shots; s++)
        if (lengths->doubles[s] != timeline->bounds[s + 1] - timeline->bounds[s])
            return kino_fail(err, "shot %d has %.10g frames, but %d in change_points", s, lengths->doubles[s],
                             timeline->bounds[s + 1] - timeline->bounds[s]);
    return true;
}

static bool take_importance(target to, const kino_array *scores, kino_error *err)
{
    kino_summary_truth *truth = &to.video->truth;
    if (!knows_length(to, err))
        return false;
    if (!truth->timeline.picks)
        kino_pick_regular_steps(&truth->timeline, to.arena);
    if (kino_array_size(scores) != (size_t)truth->timeline.steps)
        return kino_fail(err, "%zu scores, but the video has %d steps", kino_array_size(scores), truth->timeline.steps);
    truth->importance = kino_narrow_scores(scores->doubles, truth->timeline.steps, to.arena, err);
    return truth->importance != NULL;
}

/* In the order in which each is checked against those before it. */
static const struct {
    const char *name;
    bool (*take)(target to, const kino_array *array, kino_error *err);
} datasets[] = {
    {"n_frames", take_frames},     {"user_summary", take_summaries},        {"picks", take_picks},
    {"change_points", take_shots}, {"n_frame_per_seg", check_shot_lengths}, {"gtscore", take_importance},
};

static kino_summary_video *video_of_group(kino_summary_set *set, kino_h5 *file, const char *group, bool alone,
                                          kino_error *err)
{
    const char *key = kino_format(set->arena, "%s/video_name", group), *name = NULL;
    if (kino_h5_kind_of(file, key) == KINO_H5_DATASET && !kino_h5_read_text(file, key, set->arena, &name, err))
        return NULL;
    const char *path = kino_h5_path(file);
    const int known = alone ? kino_find_summary_video(set, name ? name : kino_file_stem(path, set->arena)) : -1;
    if (known >= 0)
        return &set->videos.items[known];
    set->unnumbered &= !name; /* a file that names its videos may number them in its own way */
    kino_summary_video *video =
        kino_number_summe_videos(set, err) ? kino_meet_video(set, path, group, name, err) : NULL;
    if (!video)
        kino_prefix_error(err, "%s", path);
    return video;
}

static bool same_shots(const kino_summary_timeline *a, const kino_summary_timeline *b)
{
    return a->shots == b->shots && (!a->shots || memcmp(a->bounds, b->bounds, (a->shots + 1) * sizeof *a->bounds) == 0);
}

static bool read_group(kino_summary_set *set, kino_h5 *file, const char *group, bool alone, kino_error *err)
{
    if (kino_h5_kind_of(file, group) != KINO_H5_GROUP)
        return kino_fail(err, "%s: %s: expected a group for each video", kino_h5_path(file), group);
    const target to = {video_of_group(set, file, group, alone, err), set->arena};
    if (!to.video)
        return false;
    const kino_summary_truth before = to.video->truth;
    for (size_t i = 0; i < KINO_COUNT(datasets); i++) {
        KINO_SCOPED_ARENA(scratch);
        const char *key = kino_format(&scratch, "%s/%s", group, datasets[i].name);
        kino_array array;
        if (kino_h5_kind_of(file, key) == KINO_H5_ABSENT)
            continue;
        if (!kino_h5_read(file, key, KINO_AS_DOUBLE, &scratch, &array, err))
            return false;
        if (!datasets[i].take(to, &array, err))
            return kino_fail_at(err, "%s: %s", kino_h5_path(file), key);
    }
    if (to.video->truth.summaries != before.summaries)
        to.video->recut = false;
    else if (before.summaries && !same_shots(&before.timeline, &to.video->truth.timeline))
        to.video->recut = true;
    const char *features = kino_format(set->arena, "%s/features", group);
    if (kino_h5_kind_of(file, features) == KINO_H5_DATASET) {
        to.video->features_file = file;
        to.video->features_key = features;
    }
    return true;
}

bool kino_read_summary_h5(kino_summary_set *set, const char *path, kino_error *err)
{
    kino_h5 *file = kino_h5_open(path, set->arena, err);
    kino_strings groups;
    if (!file || !kino_h5_list(file, "/", set->arena, &groups, err))
        return false;
    kino_sort_naturally(&groups);
    for (size_t i = 0; i < groups.count; i++)
        if (!read_group(set, file, groups.items[i], groups.count == 1, err))
            return false;
    return true;
}

static const kino_element floats = {'f', sizeof(float), false}, integers = {'i', sizeof(int), false};

typedef struct {
    kino_h5_writer *file;
    const char *group;
} writer;

static bool put(writer out, const char *name, kino_array shape, kino_element type, const void *values, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_h5_put(out.file, kino_join_path(&scratch, out.group, name), &shape, type, values, err);
}

static bool put_shots(writer out, const kino_summary_timeline *timeline, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t shots = timeline->shots;
    int *ends = kino_alloc(&scratch, 2 * shots, sizeof *ends), *lengths = KINO_NEW(&scratch, int, shots);
    for (size_t s = 0; s < shots; s++) {
        ends[2 * s] = timeline->bounds[s];
        ends[2 * s + 1] = timeline->bounds[s + 1] - 1;
        lengths[s] = timeline->bounds[s + 1] - timeline->bounds[s];
    }
    return put(out, "change_points", (kino_array){2, .shape = {shots, 2}}, integers, ends, err) &&
           put(out, "n_frame_per_seg", (kino_array){1, .shape = {shots}}, integers, lengths, err);
}

static bool put_summaries(writer out, const kino_summary_truth *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t frames = truth->annotated_frames;
    float *marks = kino_alloc(&scratch, truth->annotators * frames, sizeof *marks);
    for (int u = 0; u < truth->annotators; u++)
        for (size_t i = 0; i < truth->summaries[u].count; i++)
            for (int frame = truth->summaries[u].items[i].start; frame < truth->summaries[u].items[i].end; frame++)
                marks[u * frames + frame] = 1;
    return put(out, "user_summary", (kino_array){2, .shape = {truth->annotators, frames}}, floats, marks, err);
}

bool kino_put_summary_truth(kino_h5_writer *file, const char *group, const kino_summary_truth *truth, kino_error *err)
{
    const writer out = {file, group};
    const kino_summary_timeline *timeline = &truth->timeline;
    const kino_array each_step = {1, .shape = {timeline->steps}};
    return put(out, "n_frames", (kino_array){0}, integers, &timeline->frames, err) &&
           put(out, "picks", each_step, integers, timeline->picks, err) &&
           (!truth->importance || put(out, "gtscore", each_step, floats, truth->importance, err)) &&
           (!timeline->shots || put_shots(out, timeline, err)) &&
           (!truth->annotators || put_summaries(out, truth, err));
}

bool kino_write_summary_h5(const char *path, const kino_summary_video *videos, const kino_array *features, size_t count,
                           kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_h5_writer *file = kino_h5_create(path, &scratch, err);
    for (size_t v = 0; file && v < count; v++)
        if (!kino_put_summary_truth(file, videos[v].id, &videos[v].truth, err) ||
            (features && !put((writer){file, videos[v].id}, "features", features[v], floats, features[v].floats, err)))
            return false;
    return file && kino_h5_commit(file, err);
}
