/* Anchors and windows are computed and compared as floats, since a window's end often falls on an anchor. */
#include "kino/data/grounding_labels.h"

#include <math.h>

float kino_clip_anchor(const kino_timeline *timeline, int clip)
{
    const float offset = timeline->shifted_anchor ? (float)(timeline->clip_seconds / 2) : 0.5F;
    return ((float)clip + offset) / (float)timeline->clips;
}

static kino_time_window widened(kino_time_window window, const kino_timeline *timeline)
{
    const double least = timeline->min_seconds, centre = (window.start + window.end) / 2;
    if (window.end - window.start >= least)
        return window;
    return (kino_time_window){fmax(0, centre - least / 2), fmax(least, fmin(timeline->duration, centre + least / 2))};
}

static float as_fraction(double seconds, const kino_timeline *timeline)
{
    return (float)seconds / (float)(timeline->clips * timeline->clip_seconds);
}

static void assign(kino_unified_labels *labels, size_t clip, kino_time_window window, const kino_timeline *timeline)
{
    labels->foreground[clip] = 1;
    labels->window[2 * clip] = as_fraction(window.start, timeline);
    labels->window[2 * clip + 1] = as_fraction(window.end, timeline);
}

/* A clip belongs to the last window that holds its anchor. If none does, the first window gets the clip at its start.
 */
static void label_windows(const kino_query_truth *truth, const kino_timeline *timeline, kino_unified_labels *labels)
{
    bool any = false;
    for (int i = 0; i < truth->window_count; i++) {
        const kino_time_window window = widened(truth->windows[i], timeline);
        const float start = as_fraction(window.start, timeline), end = as_fraction(window.end, timeline);
        for (int clip = 0; clip < timeline->clips; clip++) {
            const float anchor = kino_clip_anchor(timeline, clip);
            if (start <= anchor && anchor <= end) {
                assign(labels, clip, window, timeline);
                any = true;
            }
        }
    }
    const kino_time_window first = widened(truth->windows[0], timeline);
    if (!any)
        assign(labels, (size_t)fmax(0, fmin(first.start / timeline->clip_seconds, timeline->clips - 1)), first,
               timeline);
}

static bool is_relevant(const kino_query_truth *truth, int clip)
{
    return clip < truth->curve_clips && !isnan(truth->curve[clip]);
}

/* The relevant clips, or if every clip is relevant, those of the highest grade. */
static kino_ints curve_positives(const kino_query_truth *truth, int clips, kino_arena *arena)
{
    kino_ints relevant = {0}, highest = {0};
    for (int clip = 0; clip < clips; clip++) {
        if (!is_relevant(truth, clip))
            continue;
        KINO_PUSH(arena, &relevant, clip);
        if (highest.count && truth->curve[clip] > truth->curve[highest.items[0]])
            highest.count = 0;
        if (!highest.count || truth->curve[clip] == truth->curve[highest.items[0]])
            KINO_PUSH(arena, &highest, clip);
    }
    return (int)relevant.count == clips ? highest : relevant;
}

kino_unified_labels kino_unify_labels(const kino_query_truth *truth, const kino_timeline *timeline, kino_arena *arena)
{
    const int clips = timeline->clips;
    kino_unified_labels labels = {.foreground = KINO_NEW(arena, float, clips),
                                  .window = KINO_NEW(arena, float, 2 * (size_t)clips),
                                  .grade = KINO_NEW(arena, float, clips)};
    if (truth->window_count)
        label_windows(truth, timeline, &labels);
    for (int clip = 0; clip < clips; clip++) {
        if (is_relevant(truth, clip))
            labels.grade[clip] = truth->curve[clip];
        if (!truth->curve_clips)
            labels.grade[clip] = labels.foreground[clip];
        if (!truth->window_count)
            labels.foreground[clip] = labels.grade[clip] > 0;
    }
    if (truth->window_count && truth->curve_clips)
        labels.positives = curve_positives(truth, clips, arena);
    else
        for (int clip = 0; clip < clips; clip++)
            if (labels.foreground[clip])
                KINO_PUSH(arena, &labels.positives, clip);
    return labels;
}
