/* What a video's files leave out: its steps, its shots, and the summaries and importance that its annotations imply. */
#include "base/finite.h"
#include "base/progress.h"
#include "eval/benchmarks/summarization/files.h"
#include "eval/benchmarks/summarization/shot_cache.h"

#include <math.h>

enum { FRAMES_PER_SHOT = 150 }; /* in the datasets */

void kino_pick_regular_steps(kino_summary_timeline *timeline, kino_arena *arena)
{
    timeline->steps = (timeline->frames + KINO_FRAMES_PER_STEP - 1) / KINO_FRAMES_PER_STEP;
    int *picks = KINO_NEW(arena, int, timeline->steps);
    for (int t = 0; t < timeline->steps; t++)
        picks[t] = KINO_FRAMES_PER_STEP * t;
    timeline->picks = picks;
}

kino_kts_settings kino_kts_of(const kino_summary_settings *settings, int longest)
{
    const bool fixed = settings->shots == KINO_FIXED_SHOTS;
    return (kino_kts_settings){fixed, settings->change_points, settings->vmax, settings->unit_rows,
                               .max_length = fixed ? 0 : longest};
}

bool kino_add_shot_ends(const kino_video *video, int first, int steps, kino_kts_settings kts, kino_arena *arena,
                        kino_ints *ends, kino_error *err)
{
    if (kts.max_length == 1 || steps == 1) {
        for (int step = 1; step <= steps; step++)
            KINO_PUSH(arena, ends, first + step);
        return true;
    }
    if (kts.count < 0)
        kts.count = (steps - 1) / (kts.fixed ? FRAMES_PER_SHOT / KINO_FRAMES_PER_STEP : 1);
    const kino_rows *features = &video->features;
    kino_change_points found;
    if (!kino_cached_kts(features->values + (size_t)first * features->width, steps, features->width, &kts, arena,
                         &found, err))
        return kino_fail_at(err, "%s", video->id);
    if (!kts.fixed && found.count && found.count == KINO_MIN(kts.count, steps - 1))
        kino_warn("%s: KTS used all %d change points that it may; a higher vmax gives fewer", video->id, found.count);
    for (int i = 0; i < found.count; i++)
        KINO_PUSH(arena, ends, first + found.points[i]);
    KINO_PUSH(arena, ends, first + steps);
    return true;
}

bool kino_cut_into_shots(kino_summary_detail *video, const float *features, int width, kino_kts_settings kts,
                         const char *place, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_summary_timeline *timeline = &video->truth.timeline;
    const kino_video rows = {place, .features = {features, .width = width}};
    kino_ints ends = {0};
    if (kts.fixed && kts.count < 0) /* by the frames, since the steps need not be 15 apart */
        kts.count = (timeline->frames - 1) / FRAMES_PER_SHOT;
    if (!kino_add_shot_ends(&rows, 0, timeline->steps, kts, &scratch, &ends, err))
        return false;
    double *bounds = KINO_NEW(&scratch, double, ends.count + 1);
    for (size_t s = 0; s < ends.count; s++)
        bounds[s + 1] = s + 1 < ends.count ? timeline->picks[ends.items[s]] : timeline->frames;
    video->segmented = video->recut = true;
    return kino_set_shots(video, bounds, ends.count, arena, err);
}

static bool cut_by_stored_features(kino_summary_detail *video, kino_kts_settings kts, kino_arena *arena,
                                   kino_error *err)
{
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
    return kino_cut_into_shots(video, features.floats, (int)width, kts, place, arena, err);
}

kino_curve kino_kept_shares(const kino_labels *labels, double parts_per_second, int parts, kino_arena *arena)
{
    const size_t annotators = labels->curve.annotators;
    double *shares = KINO_NEW(arena, double, parts *annotators);
    for (const kino_segment *kept = labels->segments.items; kept < labels->segments.items + labels->segments.count;
         kept++) {
        const double start = fmin(kept->start * parts_per_second, parts),
                     end = fmin(kept->end * parts_per_second, parts);
        for (int part = (int)start; part < end; part++)
            shares[part * annotators + kept->label] += fmin(end, part + 1) - fmax(start, part);
    }
    return (kino_curve){shares, parts, (int)annotators};
}

/* A manifest's video gets 15 frames for each step, and KTS's shots. None is longer than a summary may be, since it
 * could never be chosen. */
static bool lay_on_frames(kino_video *video, const kino_summary_settings *settings, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const int steps = video->features.count, frames = KINO_FRAMES_PER_STEP * steps;
    const kino_curve kept =
        kino_kept_shares(&video->labels, video->timeline.fps * KINO_FRAMES_PER_STEP, frames, &scratch);
    kino_summary *summaries = KINO_NEW(arena, kino_summary, kept.annotators);
    double *marks = KINO_NEW(&scratch, double, frames);
    for (int u = 0; u < kept.annotators; u++) {
        for (size_t frame = 0; frame < (size_t)frames; frame++)
            marks[frame] = kept.values[frame * kept.annotators + u];
        summaries[u] = kino_summary_of_marks(marks, frames, arena);
    }
    kino_summary_detail *detail = video->detail = KINO_NEW(arena, kino_summary_detail, 1);
    detail->truth = (kino_summary_truth){{.frames = frames}, kept.annotators, .annotated_frames = frames, summaries};
    kino_pick_regular_steps(&detail->truth.timeline, arena);
    const float *features = kino_read_rows(&video->features, 0, steps, &scratch, err);
    const kino_kts_settings kts = kino_kts_of(settings, (int)(settings->budget * steps));
    return features && kino_cut_into_shots(detail, features, video->features.width, kts, video->id, arena, err);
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

bool kino_complete_summary_video(const kino_annotations *truth, kino_video *video,
                                 const kino_summary_settings *settings, kino_error *err)
{
    if (!video->detail && !lay_on_frames(video, settings, truth->arena, err))
        return false;
    kino_summary_detail *detail = video->detail;
    kino_summary_truth *labels = &detail->truth;
    if (detail->complete)
        return true;
    detail->path = detail->path ? detail->path : truth->path;
    if (!labels->annotators && !labels->raters)
        return kino_fail(err, "%s: %s: has no user_summary; add its annotations as another --truth", detail->path,
                         video->id);
    if (!labels->timeline.picks)
        kino_pick_regular_steps(&labels->timeline, truth->arena);

    const bool asks_for_kts = settings->shots != KINO_STORED_SHOTS && !detail->segmented;
    if (asks_for_kts && !detail->features_file)
        return kino_fail(err, "%s: %s: KTS needs features; add an HDF5 file that has them as another --truth",
                         detail->path, video->id);
    if (detail->features_file && (asks_for_kts || !labels->timeline.shots) &&
        !cut_by_stored_features(detail, kino_kts_of(settings, 0), truth->arena, err))
        return false;
    if (!labels->annotators && !labels->timeline.shots)
        return kino_fail(err,
                         "%s: %s: ratings become summaries only with shots; add shot_TVSum.mat or the HDF5 file as "
                         "another --truth",
                         detail->path, video->id);

    /* TVSum's summaries are made of shots, so new shots mean new summaries. */
    if (labels->raters && (!labels->annotators || detail->recut))
        summarize_ratings(labels, truth->arena);
    if (!labels->importance && (labels->raters || ((const kino_summary_set *)truth->detail)->dataset == KINO_SUMME))
        labels->importance = importance_of(labels, truth->arena);
    detail->complete = true;
    return true;
}
