/* What a video's files leave out: its steps, its shots, and the summaries and importance that its annotations imply. */
#include "base/finite.h"
#include "base/progress.h"
#include "eval/benchmarks/summarization/files.h"

enum { FRAMES_PER_SHOT = 150 }; /* in the datasets */

void kino_pick_regular_steps(kino_summary_timeline *timeline, kino_arena *arena)
{
    timeline->steps = (timeline->frames + KINO_FRAMES_PER_STEP - 1) / KINO_FRAMES_PER_STEP;
    int *picks = KINO_NEW(arena, int, timeline->steps);
    for (int t = 0; t < timeline->steps; t++)
        picks[t] = KINO_FRAMES_PER_STEP * t;
    timeline->picks = picks;
}

bool kino_cut_into_shots(kino_summary_video *video, const float *features, int width, const kino_kts_choice *shots,
                         const char *place, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_summary_timeline *timeline = &video->truth.timeline;
    const bool fixed = shots->source == KINO_FIXED_SHOTS;
    const int usual = fixed ? (timeline->frames - 1) / FRAMES_PER_SHOT : timeline->steps - 1;
    const kino_kts_settings settings = {fixed, shots->change_points < 0 ? usual : shots->change_points,
                                        .vmax = shots->vmax, .unit_rows = shots->unit_rows,
                                        .max_length = shots->longest};
    kino_change_points found;
    if (!kino_kts(features, timeline->steps, width, &settings, &scratch, &found, err))
        return kino_fail_at(err, "%s", place);
    if (!fixed && found.count && found.count == KINO_MIN(settings.count, timeline->steps - 1))
        kino_warn("%s: KTS used all %d change points that it may; a higher vmax gives fewer", place, found.count);

    double *bounds = KINO_NEW(&scratch, double, found.count + 2);
    for (int i = 0; i < found.count; i++)
        bounds[i + 1] = timeline->picks[found.points[i]];
    bounds[found.count + 1] = timeline->frames;
    video->segmented = video->recut = true;
    return kino_set_shots(video, bounds, found.count + 1, arena, err);
}

static bool segment(kino_summary_video *video, const kino_kts_choice *shots, kino_arena *arena, kino_error *err)
{
    if (!video->features_file)
        return kino_fail(err, "%s: %s: KTS needs features; add an HDF5 file that has them as another --truth",
                         video->path, video->id);
    KINO_SCOPED_ARENA(scratch);
    const int steps = video->truth.timeline.steps;
    kino_array features;
    if (!kino_h5_read(video->features_file, video->features_key, KINO_AS_FLOAT, &scratch, &features, err))
        return false;
    const char *place = kino_format(&scratch, "%s: %s", kino_h5_path(video->features_file), video->features_key);
    if (features.rank < 2 || features.shape[0] != (size_t)steps)
        return kino_fail(err, "%s: the shape is %s, but the video has %d steps", place,
                         kino_array_shape_text(&features, &scratch), steps);
    const size_t width = kino_array_width(&features);
    const size_t bad = kino_first_not_finite(features.floats, steps * width);
    if (bad < steps * width)
        return kino_fail(err, "%s: step %zu has a value that is not finite", place, bad / width);
    return kino_cut_into_shots(video, features.floats, (int)width, shots, place, arena, err);
}

static void summarize_ratings(kino_summary_truth *truth, kino_arena *arena)
{
    const size_t frames = truth->annotated_frames = truth->timeline.frames;
    kino_summary *summaries = KINO_NEW(arena, kino_summary, truth->annotators = truth->raters);
    for (int u = 0; u < truth->raters; u++)
        summaries[u] = kino_summarize_ratings(&truth->timeline, truth->ratings + u * frames, arena);
    truth->summaries = summaries;
}

/* TVSum's mean rating, moved from 1..5 to 0..1, or the share of SumMe's annotators who keep the frame. */
static const float *importance_of(const kino_summary_truth *truth, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_summary_timeline *timeline = &truth->timeline;
    double *sums = KINO_NEW(&scratch, double, timeline->frames);
    for (int u = 0; u < truth->annotators && !truth->raters; u++)
        kino_summary_tally(&truth->summaries[u], timeline->frames, sums);
    float *importance = KINO_NEW(arena, float, timeline->steps);
    for (int t = 0; t < timeline->steps; t++) {
        double sum = sums[timeline->picks[t]];
        for (size_t u = 0; u < (size_t)truth->raters; u++)
            sum += truth->ratings[u * timeline->frames + timeline->picks[t]];
        importance[t] = (float)(truth->raters ? (sum / truth->raters - 1) / 4 : sum / truth->annotators);
    }
    return importance;
}

bool kino_complete_summary_video(const kino_summary_set *set, kino_summary_video *video, const kino_kts_choice *shots,
                                 kino_error *err)
{
    kino_summary_truth *truth = &video->truth;
    if (!truth->annotators && !truth->raters)
        return kino_fail(err, "%s: %s: has no user_summary; add its annotations as another --truth", video->path,
                         video->id);
    if (!truth->timeline.picks)
        kino_pick_regular_steps(&truth->timeline, set->arena);
    const bool wants_kts = shots->source != KINO_STORED_SHOTS || (!truth->timeline.shots && video->features_file);
    if (wants_kts && !segment(video, shots, set->arena, err))
        return false;
    if (!truth->annotators && !truth->timeline.shots)
        return kino_fail(err,
                         "%s: %s: ratings become summaries only with shots; add shot_TVSum.mat or the HDF5 file as "
                         "another --truth",
                         video->path, video->id);
    /* TVSum's summaries are made of shots, so new shots mean new summaries. */
    if (truth->raters && (!truth->annotators || video->recut))
        summarize_ratings(truth, set->arena);
    if (!truth->importance && (truth->raters || set->dataset == KINO_SUMME))
        truth->importance = importance_of(truth, set->arena);
    return true;
}
