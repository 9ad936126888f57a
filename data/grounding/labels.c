/* Anchors and windows are computed and compared as floats, since a window's end often falls on an anchor. */
#include "data/grounding_labels.h"

#include <math.h>

float kino_clip_anchor(const kino_clip_timeline *timeline, int clip)
{
    const float offset = timeline->shifted_anchor ? (float)(timeline->clip_seconds / 2) : 0.5F;
    return ((float)clip + offset) / (float)timeline->clips;
}

static kino_time_window widened(kino_time_window window, const kino_clip_timeline *timeline)
{
    const double least = timeline->min_seconds, centre = (window.start + window.end) / 2;
    if (window.end - window.start >= least)
        return window;
    return (kino_time_window){fmax(0, centre - least / 2), fmax(least, fmin(timeline->duration, centre + least / 2))};
}

static float as_fraction(double seconds, const kino_clip_timeline *timeline)
{
    return (float)seconds / (float)(timeline->clips * timeline->clip_seconds);
}

static void assign(kino_unified_labels *labels, size_t clip, kino_time_window window,
                   const kino_clip_timeline *timeline)
{
    labels->foreground[clip] = 1;
    labels->window[2 * clip] = as_fraction(window.start, timeline);
    labels->window[2 * clip + 1] = as_fraction(window.end, timeline);
}

/* A clip belongs to the last window that holds its anchor. If none does, the first window gets the clip at its start.
 */
static void label_windows(const kino_query_truth *truth, const kino_clip_timeline *timeline,
                          kino_unified_labels *labels)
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

kino_unified_labels kino_unify_labels(const kino_query_truth *truth, const kino_clip_timeline *timeline,
                                      kino_arena *arena)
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

static int *pairs_of(int higher, int lower, int second_higher, int second_lower, kino_arena *arena)
{
    return kino_copy(arena, (int[]){higher, lower, second_higher, second_lower}, 4, sizeof(int));
}

/* Two of the numbers below `count`; they differ unless there is only one. */
static void draw_two(int count, kino_random *random, int drawn[2])
{
    drawn[0] = (int)kino_random_below(random, count);
    drawn[1] = (drawn[0] + 1 + (int)kino_random_below(random, KINO_MAX(count - 1, 1))) % count;
}

static int *pairs_from_window(kino_time_window window, const kino_clip_timeline *timeline, kino_random *random,
                              kino_arena *arena)
{
    const int last = (int)fmax(fmin(floor(window.end / timeline->clip_seconds), timeline->clips) - 1, 0);
    const int first = (int)fmax(fmin(window.start / timeline->clip_seconds, last), 0), length = last - first + 1;
    if (length == timeline->clips)
        return NULL;
    int inside[2], outside[2];
    draw_two(length, random, inside);
    draw_two(timeline->clips - length, random, outside);
    return pairs_of(first + inside[0], outside[0] + (outside[0] >= first ? length : 0), first + inside[1],
                    outside[1] + (outside[1] >= first ? length : 0), arena);
}

/* Of equal grades the last is the highest and the first the lowest. If every clip is relevant, that pair counts twice.
 */
static int *pairs_from_curve(const kino_query_truth *truth, int clips, kino_random *random, kino_arena *arena)
{
    kino_ints relevant = {0}, others = {0};
    for (int clip = 0; clip < clips; clip++) {
        kino_ints *list = is_relevant(truth, clip) ? &relevant : &others;
        KINO_PUSH(arena, list, clip);
    }
    if (!relevant.count)
        return NULL;
    int highest = relevant.items[0], lowest = highest;
    for (const int *clip = relevant.items; clip < relevant.items + relevant.count; clip++) {
        highest = truth->curve[*clip] >= truth->curve[highest] ? *clip : highest;
        lowest = truth->curve[*clip] < truth->curve[lowest] ? *clip : lowest;
    }
    if (!others.count)
        return pairs_of(highest, lowest, highest, lowest, arena);
    const int any_relevant = relevant.items[kino_random_below(random, relevant.count)];
    return pairs_of(highest, lowest, any_relevant, others.items[kino_random_below(random, others.count)], arena);
}

kino_drawn_moments kino_draw_moments(const kino_query_truth *truth, const kino_clip_timeline *timeline, int most,
                                     kino_random *random, kino_arena *arena)
{
    const int count = KINO_MIN(truth->window_count, most);
    kino_drawn_moments drawn = {KINO_NEW(arena, float, 2 * (size_t)count), .window_count = count};
    int *order = KINO_NEW(arena, int, truth->window_count);
    kino_random_permutation(random, order, truth->window_count);
    for (size_t i = 0; i < (size_t)count; i++) {
        const kino_time_window window = widened(truth->windows[order[i]], timeline);
        drawn.windows[2 * i] = as_fraction(window.start, timeline);
        drawn.windows[2 * i + 1] = as_fraction(window.end, timeline);
    }
    if (truth->curve_clips)
        drawn.pairs = pairs_from_curve(truth, timeline->clips, random, arena);
    else if (truth->window_count)
        drawn.pairs = pairs_from_window(widened(truth->windows[0], timeline), timeline, random, arena);
    return drawn;
}
