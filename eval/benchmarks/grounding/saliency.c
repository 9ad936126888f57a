/* QVHighlights' highlight detection. Three annotators mark clips of 2 s, whatever the rate of the features. In a user's
 * own data, the highlights are the clips inside the windows. */
#include "eval/benchmarks/grounding/moments.h"
#include "eval/metrics/highlights.h"

#include <math.h>

enum { CLIP_SECONDS = KINO_MARKED_SECONDS, ANNOTATORS = 3, LONGEST_SECONDS = 7200 /* its videos last 150 s */ };

/* Each new step has the mean over its time. One that is not rated for at least half of that is not rated at all.
 * Steps that keep within a quarter of each other to the end stay as they are. */
static kino_curve resample(kino_curve curve, double old_seconds, double new_seconds, kino_arena *arena)
{
    const double ratio = new_seconds / old_seconds; /* old steps in a new one */
    if (fabs(ratio - 1) * curve.steps < 0.25)
        return curve;
    const int steps = (int)fmin(ceil(curve.steps / ratio - 1e-9), 1 << 24);
    const size_t annotators = curve.annotators;
    double *values = KINO_NEW(arena, double, steps *annotators);
    for (int step = 0; step < steps; step++) {
        const double start = step * ratio, end = fmin(start + ratio, curve.steps);
        for (size_t a = 0; a < annotators; a++) {
            double sum = 0, rated = 0;
            for (int old = (int)start; old < end; old++) {
                const double value = curve.values[old * annotators + a], share = fmin(end, old + 1) - fmax(start, old);
                sum += isnan(value) ? 0 : share * value;
                rated += isnan(value) ? 0 : share;
            }
            values[step * annotators + a] = 2 * rated >= end - start ? sum / rated : NAN;
        }
    }
    return (kino_curve){values, steps, curve.annotators};
}

kino_curve kino_saliency_of_clips(const kino_moment_rules *rules, const kino_video *video, kino_curve predicted,
                                  kino_arena *arena)
{
    const kino_timeline *line = &video->timeline;
    if (rules->traits.mark_seconds == 0 || !line->steps)
        return predicted;
    return resample(predicted, line->frames_per_step / line->fps, rules->traits.mark_seconds, arena);
}

/* A teacher's rows have one mark for each step of their own corpus. */
kino_curve kino_marks_of_steps(const kino_grounding_traits *traits, const kino_labels *labels, double step_seconds,
                               kino_arena *arena)
{
    const bool are_of_clips =
        traits->mark_seconds > 0 && labels->segments.count && labels->curve.annotators == ANNOTATORS;
    return are_of_clips ? resample(labels->curve, traits->mark_seconds, step_seconds, arena) : labels->curve;
}

static bool check_marks(const kino_annotations *truth, const kino_query_pair *both, kino_error *err)
{
    const kino_curve *marks = &both->truth->labels.curve;
    const double duration = both->video->duration;
    if (duration == 0 || duration > LONGEST_SECONDS || (marks->steps && marks->annotators != ANNOTATORS))
        return kino_fail(err,
                         "%s: qid %s: highlights need a duration of up to %d s, and saliency_scores of %d annotators",
                         truth->path, both->truth->id, LONGEST_SECONDS, ANNOTATORS);
    return marks->steps <= duration / CLIP_SECONDS ||
           kino_fail(err, "%s: qid %s: clip %d is not among those of a video of %g s", truth->path, both->truth->id,
                     marks->steps - 1, duration);
}

/* Every clip of the video; one that is not rated has marks of 0. */
static kino_curve marks_of(const kino_query_pair *both, kino_arena *arena)
{
    const kino_curve *rated = &both->truth->labels.curve;
    const int clips = (int)(both->video->duration / CLIP_SECONDS);
    double *marks = kino_alloc(arena, clips, ANNOTATORS * sizeof *marks);
    for (int i = 0; i < rated->steps * ANNOTATORS; i++)
        marks[i] = isnan(rated->values[i]) ? 0 : rated->values[i];
    return (kino_curve){marks, clips, ANNOTATORS};
}

/* The last clip may be cut short, and then has a score but no mark. */
static void note_misfits(kino_query_pairs pairs, kino_result *result)
{
    const kino_query_pair *first = NULL;
    long misfits = 0;
    for (const kino_query_pair *both = pairs.items; both < pairs.items + pairs.count; both++) {
        const double clips = both->video->duration / CLIP_SECONDS;
        const int scores = both->predicted.curve.steps;
        if (scores && (scores < floor(clips) || scores > ceil(clips)) && !misfits++)
            first = both;
    }
    if (first)
        kino_add_note(result,
                      "Queries whose saliency is cut or padded to their clips of %d s: %ld, such as %s with %d scores "
                      "for %d clips.",
                      CLIP_SECONDS, misfits, first->truth->id, first->predicted.curve.steps,
                      (int)(first->video->duration / CLIP_SECONDS));
}

bool kino_add_saliency_figures(const kino_scoring *job, const kino_annotations *truth, kino_query_pairs pairs,
                               kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    static const char *const suffixes[KINO_HIGHLIGHT_LEVELS] = {"-Fair", "-Good", ""};
    kino_saliency_figures *figures = KINO_NEW(&arena, kino_saliency_figures, pairs.count);
    bool has_marks = !pairs.count; /* a query may have none */
    for (size_t q = 0; q < pairs.count; q++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_query_pair *both = &pairs.items[q];
        if (!check_marks(truth, both, err))
            return false;
        const kino_curve marks = marks_of(both, &scratch);
        figures[q] = kino_score_saliency(&marks, both->predicted.curve.values, both->predicted.curve.steps);
        has_marks |= both->truth->labels.curve.steps > 0;
    }
    if (!has_marks)
        return kino_fail(err, "%s: has no saliency_scores to score highlights against", truth->path);
    for (int level = 0; level < KINO_HIGHLIGHT_LEVELS; level++) {
        double *ap = kino_unit_values(result), *hit = kino_unit_values(result);
        for (size_t q = 0; q < pairs.count; q++) {
            ap[q] = 100 * figures[q].ap[level];
            hit[q] = 100 * figures[q].hit[level];
        }
        kino_add_moment_metric(job, result, kino_format(job->arena, "HL-mAP%s", suffixes[level]), ap);
        kino_add_moment_metric(job, result, kino_format(job->arena, "Hit1%s", suffixes[level]), hit);
    }
    note_misfits(pairs, result);
    return true;
}

/* A window marks the clips whose centres it holds, or else the one at its own centre. */
static kino_curve marks_of_windows(const kino_query_pair *both, kino_arena *arena)
{
    const int clips = both->predicted.curve.steps;
    const kino_segments *windows = &both->truth->labels.segments;
    double *marks = KINO_NEW(arena, double, clips);
    for (const kino_segment *window = windows->items; window < windows->items + windows->count; window++) {
        const double start = window->start / both->clip_seconds, end = window->end / both->clip_seconds;
        for (int clip = 0; clip < clips; clip++)
            if ((clip + 0.5 >= start && clip + 0.5 <= end) || clip == floor((start + end) / 2))
                marks[clip] = KINO_FAIR_MARK;
    }
    return (kino_curve){marks, clips, .annotators = 1};
}

void kino_add_window_highlights(const kino_scoring *job, kino_query_pairs pairs, kino_result *result)
{
    double *ap = kino_unit_values(result), *hit = kino_unit_values(result);
    for (size_t q = 0; q < pairs.count; q++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_curve marks = marks_of_windows(&pairs.items[q], &scratch), *scores = &pairs.items[q].predicted.curve;
        const kino_saliency_figures figures = kino_score_saliency(&marks, scores->values, scores->steps);
        ap[q] = 100 * figures.ap[0];
        hit[q] = 100 * figures.hit[0];
    }
    kino_add_moment_metric(job, result, "HL-mAP", ap);
    kino_add_moment_metric(job, result, "Hit1", hit);
}

void kino_show_saliency(const kino_query_pair *pair, kino_drawn_example *example)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_curve marks = marks_of(pair, &scratch), *scores = &pair->predicted.curve;
    kino_show_marks(example, &marks, CLIP_SECONDS);
    kino_show_curve(example, "saliency", KINO_PREDICTED_TRACK, scores->values, scores->steps, CLIP_SECONDS);
}
