/* The one check of annotations. Times in another unit, a wrong rate of steps or features that are cut short would
 * misplace labels and show in nothing but the figures, so whatever contradicts a video's length is refused.
 *
 * The benchmarks' own files have such faults too: windows of Charades-STA that run backwards or past the end, videos of
 * THUMOS'14 that are longer than their features. There a fault counts only where it is frequent. The videos are judged
 * together and then split by split, since a mistake often touches the file of one split alone. */
#include "data/check.h"

#include "data/spelling.h"

#include <math.h>
#include <stdlib.h>

/* One video's features may end before or after it, by up to this share and so many steps. */
static const double SLACK_SHARE = 0.1, SLACK_STEPS = 4;
/* Most videos' features may do so only by this share; and by a padded step, or by the steps that a window loses. */
static const double DRIFT_SHARE = 0.02, OFFICIAL_DRIFT_SHARE = 0.05, PADDED_STEPS = 1, LOST_STEPS = 3;

enum { MISFIT, DRIFTING, ODD_RATE, REVERSED, OUTSIDE, MOSTLY_EARLY, VERY_EARLY, FAULTS };

/* The share of what is examined that may have a fault, in a user's files and in official ones. */
static const struct {
    const char *what; /* in the plural */
    double own_share, official_share;
    size_t official_extra; /* and so many more, for a small file */
} KINDS[FAULTS] = {
    [MISFIT] = {"videos do not fit their features", 0, 0.05, 0},
    [DRIFTING] = {"videos do not fit their features", 0.5, 0.5, 1},
    [ODD_RATE] = {"videos do not have the usual rate", 0, 1, 0},
    [REVERSED] = {"segments run backwards", 0, 0.01, 0},
    [OUTSIDE] = {"segments lie outside their videos", 0, 0.05, 1},
    [MOSTLY_EARLY] = {"videos have labels only at their very start", 0.5, 0.5, 1},
    [VERY_EARLY] = {"videos have labels only at their very start", 0, 0.05, 1},
};

typedef struct {
    size_t found, examined; /* videos or segments */
    kino_error first;
} fault;

#define count_fault(kind, ...)                                               \
    do {                                                                     \
        if ((kind)->found++ == 0)                                            \
            kino_set_error(&(kind)->first, KINO_STATUS_FAILED, __VA_ARGS__); \
    } while (0)

/* What all the segments of one video, and of its queries, come to. */
typedef struct {
    double last_end, seconds;
    int count;
    bool ends_differ;
} extent;

/* Without features, a step is taken to last half a second. */
static double step_of(const kino_video *video)
{
    return video->timeline.steps ? video->timeline.frames_per_step / video->timeline.fps : 0.5;
}

/* 0 if it is not known. */
static double length_of(const kino_video *video)
{
    return video->duration > 0 ? video->duration : video->timeline.duration;
}

/* The time at which its steps end. */
static double covered_by(const kino_video *video) { return kino_seconds_at(&video->timeline, video->timeline.steps); }

double kino_slack_of(const kino_video *video)
{
    const double seconds = video->timeline.steps ? video->timeline.steps * step_of(video) : video->duration;
    return SLACK_SHARE * seconds + SLACK_STEPS * step_of(video);
}

bool kino_falls_short(int steps, int clips) { return clips - steps > SLACK_SHARE * steps + SLACK_STEPS; }

static const char *hint_for(const kino_video *video, kino_arena *arena)
{
    const char *key = video->timeline.rate_key;
    return kino_format(arena, "times must be seconds%s%s", key ? "; if they are right, check " : "", key ? key : "");
}

static void count_misfit(const kino_video *video, fault *kind)
{
    KINO_SCOPED_ARENA(scratch);
    const int steps = video->timeline.steps;
    count_fault(kind, "%s lasts %g s, but its %d steps of features cover %g s at %g a second; %s", video->id,
                length_of(video), steps, covered_by(video), 1 / step_of(video), hint_for(video, &scratch));
}

static void examine_length(const kino_video *video, bool official, fault faults[FAULTS])
{
    const double length = length_of(video), missing = length - covered_by(video);
    const bool is_only_inferred = video->duration == 0 && fabs(missing) < 1e-6; /* from the steps themselves */
    if (is_only_inferred)
        return;
    faults[MISFIT].examined++;
    faults[DRIFTING].examined++;
    if (fabs(missing) > kino_slack_of(video))
        count_misfit(video, &faults[MISFIT]);
    const double at_the_end = (missing > 0 ? LOST_STEPS : PADDED_STEPS) * step_of(video);
    const double rounding = length == round(length) ? 1 : 0; /* it may be given in whole seconds */
    if (fabs(missing) > (official ? OFFICIAL_DRIFT_SHARE : DRIFT_SHARE) * length + fmax(at_the_end, rounding))
        count_misfit(video, &faults[DRIFTING]);
}

/* Whether nothing but its given duration says what rate its steps have. Cut features then only look slower. */
static bool is_stretched(const kino_video *video)
{
    const kino_timeline *line = &video->timeline;
    return line->steps && video->fps == 0 && video->duration > 0 &&
           fabs(line->steps * step_of(video) - video->duration) < 1e-6;
}

static bool has_rate(const kino_video *video, double rate, double share, double steps)
{
    return fabs(video->timeline.steps - rate * video->duration) <= share * video->timeline.steps + steps;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The steps in a second that at least half of the stretched videos have. It is 0 if there is none, or if all have been
 * resized to one number of steps. */
static double usual_rate(const kino_annotations *annotations)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_video *const first = annotations->videos.items, *const end = first + annotations->videos.count;
    kino_numbers rates = {0};
    int steps = 0;
    bool were_resized = true;
    for (const kino_video *video = first; video < end; video++)
        if (is_stretched(video) && video->timeline.steps > LOST_STEPS) { /* fewer steps tell no rate */
            were_resized &= !steps || video->timeline.steps == steps;
            steps = video->timeline.steps;
            KINO_PUSH(&scratch, &rates, 1 / step_of(video));
        }
    if (were_resized || rates.count < 3)
        return 0;
    qsort(rates.items, rates.count, sizeof *rates.items, ascending);
    const double median = rates.items[rates.count / 2];
    size_t agreeing = 0;
    for (const kino_video *video = first; video < end; video++)
        agreeing += is_stretched(video) && has_rate(video, median, DRIFT_SHARE, LOST_STEPS);
    return 2 * agreeing >= rates.count ? median : 0;
}

/* A step for every n-th frame gives other rates to videos of other frame rates. Half the usual rate is more likely
 * half a video than a slower camera, so it needs an fps. */
static void examine_rate(const kino_video *video, double usual, fault *odd)
{
    static const double ratios[] = {24 / 30., 25 / 30., 30 / 25., 30 / 24., 50 / 30., 2, 60 / 25., 60 / 24.};
    bool is_explained = has_rate(video, usual, SLACK_SHARE, SLACK_STEPS);
    for (size_t i = 0; i < KINO_COUNT(ratios); i++)
        is_explained |= has_rate(video, usual * ratios[i], DRIFT_SHARE, PADDED_STEPS);
    odd->examined++;
    if (!is_explained)
        count_fault(
            odd,
            "%s lasts %g s and has %d steps of features, but most videos have %.3g steps a second; its features "
            "are cut short or its duration is wrong, unless a column fps gives it a rate of its own",
            video->id, video->duration, video->timeline.steps, usual);
}

/* The slowest and the fastest of a split's stretched videos. */
typedef struct {
    const kino_video *slowest, *fastest;
    size_t count;
} rate_range;

/* Cameras differ from video to video. Where every video of one split is far slower than all of another, the two were
 * extracted differently, or one of them was cut. */
static bool check_rates_of_splits(const kino_annotations *annotations, kino_error *err)
{
    static const double FAR = 1.5;
    enum { FEWEST = 3 };
    rate_range ranges[KINO_ROLE_COUNT] = {0};
    const kino_video *const first = annotations->videos.items, *const end = first + annotations->videos.count;
    for (const kino_video *video = first; video < end; video++) {
        if (video->split == KINO_NO_ROLE || !is_stretched(video))
            continue;
        rate_range *own = &ranges[video->split];
        if (!own->count || step_of(video) > step_of(own->slowest))
            own->slowest = video;
        if (!own->count || step_of(video) < step_of(own->fastest))
            own->fastest = video;
        own->count++;
    }
    for (const rate_range *slow = ranges; slow < ranges + KINO_ROLE_COUNT; slow++)
        for (const rate_range *fast = ranges; fast < ranges + KINO_ROLE_COUNT; fast++)
            if (slow->count >= FEWEST && fast->count >= FEWEST && step_of(slow->fastest) > FAR * step_of(fast->slowest))
                return kino_fail(
                    err,
                    "%s: %s and the rest of its split have at most %.3g steps of features a second, but %s "
                    "and the rest of its split at least %.3g; the features are cut short or were made at "
                    "two rates, unless a column fps gives each video its own",
                    annotations->path ? annotations->path : "the annotations", slow->fastest->id,
                    1 / step_of(slow->fastest), fast->slowest->id, 1 / step_of(fast->slowest));
    return true;
}

static void examine_segments(const kino_video *video, const kino_segments *segments, extent *all, fault faults[FAULTS])
{
    KINO_SCOPED_ARENA(scratch);
    const double length = length_of(video);
    const double last_start = video->timeline.steps ? covered_by(video) + SLACK_STEPS * step_of(video) : INFINITY;
    faults[REVERSED].examined += segments->count;
    faults[OUTSIDE].examined += segments->count;
    for (const kino_segment *segment = segments->items; segment < segments->items + segments->count; segment++) {
        if (segment->end < segment->start)
            count_fault(&faults[REVERSED], "%s has a segment from %g to %g s, which ends before it starts", video->id,
                        segment->start, segment->end);
        else if (length > 0 && (segment->start >= length || segment->end > length + kino_slack_of(video)))
            count_fault(&faults[OUTSIDE], "%s has a segment from %g to %g s, but ends at %g s; %s", video->id,
                        segment->start, segment->end, length, hint_for(video, &scratch));
        else if (segment->start > last_start)
            count_fault(&faults[OUTSIDE], "%s has a segment from %g to %g s, but its features end at %g s", video->id,
                        segment->start, segment->end, covered_by(video));
        all->ends_differ |= all->count && segment->end != all->last_end;
        all->last_end = fmax(all->last_end, segment->end);
        all->seconds += segment->end - segment->start;
        all->count++;
    }
}

/* Times in minutes, or durations in frames or milliseconds, crowd a video's labels into its first few steps. True
 * labels at the start, such as those of an opening title, are longer. */
static void examine_extent(const kino_video *video, const extent *labels, fault faults[FAULTS])
{
    KINO_SCOPED_ARENA(scratch);
    const double length = length_of(video);
    if (!labels->count || length == 0)
        return;
    const double reach = labels->last_end / length, mean_steps = labels->seconds / labels->count / step_of(video);
    const bool is_early[] = {reach <= 1 / 20. && mean_steps < 8,
                             reach <= 1 / 50. && mean_steps < 1 && labels->ends_differ};
    for (int kind = MOSTLY_EARLY; kind <= VERY_EARLY; kind++) {
        faults[kind].examined++;
        if (is_early[kind - MOSTLY_EARLY])
            count_fault(&faults[kind], "%s lasts %g s, but its last segment ends at %g s; %s", video->id, length,
                        labels->last_end, hint_for(video, &scratch));
    }
}

static bool judge(const kino_annotations *annotations, int kind, const fault *met, kino_error *err)
{
    const double share = annotations->official ? KINDS[kind].official_share : KINDS[kind].own_share;
    size_t allowed = (size_t)(share * (double)met->examined) + (annotations->official ? KINDS[kind].official_extra : 0);
    if (kind == MOSTLY_EARLY) /* one early label is no pattern */
        allowed = KINO_MAX(allowed, 1);
    if (met->found <= allowed)
        return true;
    *err = met->first;
    if (met->found > 1)
        kino_prefix_error(err, "%zu of %zu %s", met->found, met->examined, KINDS[kind].what);
    if (annotations->path)
        kino_prefix_error(err, "%s", annotations->path);
    return false;
}

/* Checks the videos of one split, or all of them for KINO_NO_ROLE. */
static bool check_split(const kino_annotations *annotations, kino_role split, double rate, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_video *videos = annotations->videos.items;
    const size_t count = annotations->videos.count;
    fault *faults = KINO_NEW(&scratch, fault, FAULTS);
    extent *extents = KINO_NEW(&scratch, extent, count);
    for (size_t q = 0; q < annotations->queries.count; q++) {
        const kino_query *query = &annotations->queries.items[q];
        const size_t v = (size_t)query->video; /* a video that is only named has no times */
        if (v < count && (split == KINO_NO_ROLE || videos[v].split == split))
            examine_segments(&videos[v], &query->labels.segments, &extents[v], faults);
    }
    for (size_t v = 0; v < count; v++) {
        if (split != KINO_NO_ROLE && videos[v].split != split)
            continue;
        if (videos[v].timeline.steps)
            examine_length(&videos[v], annotations->official, faults);
        if (rate > 0 && is_stretched(&videos[v]))
            examine_rate(&videos[v], rate, &faults[ODD_RATE]);
        examine_segments(&videos[v], &videos[v].labels.segments, &extents[v], faults);
        examine_extent(&videos[v], &extents[v], faults);
    }
    for (int kind = 0; kind < FAULTS; kind++)
        if (!judge(annotations, kind, &faults[kind], err))
            return false;
    return true;
}

bool kino_check_annotations(const kino_annotations *annotations, kino_error *err)
{
    const double rate = usual_rate(annotations);
    if (!kino_check_spellings(annotations, err) || !check_split(annotations, KINO_NO_ROLE, rate, err))
        return false;
    if (rate > 0 && !annotations->official && !check_rates_of_splits(annotations, err))
        return false;
    size_t videos_of[KINO_ROLE_COUNT] = {0};
    for (size_t v = 0; v < annotations->videos.count; v++)
        if (annotations->videos.items[v].split != KINO_NO_ROLE)
            videos_of[annotations->videos.items[v].split]++;
    for (kino_role split = KINO_LABELLED; split <= KINO_TEST; split++) {
        const bool is_a_part = videos_of[split] > 1 && videos_of[split] < annotations->videos.count;
        if (is_a_part && !check_split(annotations, split, 0, err))
            return false;
    }
    return true;
}
