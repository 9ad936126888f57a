/* The one check of annotations. Times in another unit, or a wrong rate of steps, would misplace every label and show in
 * nothing but the figures, so whatever contradicts a video's length is refused.
 *
 * The benchmarks' own files have such faults too: windows of Charades-STA that run backwards or past the end, videos of
 * THUMOS'14 that are longer than their features. There a fault counts only where it is frequent. */
#include "kino/annotations.h"

#include <math.h>

/* Features end a little before their video does, by up to this share and so many steps. */
static const double SLACK_SHARE = 0.1, SLACK_STEPS = 4;

/* One kind of fault. */
typedef struct {
    const char *what;       /* in the plural */
    double official_share;  /* that official files may have */
    size_t official_extra;  /* and so many more, for a small file */
    size_t found, examined; /* videos or segments */
    kino_error first;
} fault;

enum { MISFIT, REVERSED, OUTSIDE, FAULTS };

#define count_fault(kind, ...)                                               \
    do {                                                                     \
        if ((kind)->found++ == 0)                                            \
            kino_set_error(&(kind)->first, KINO_STATUS_FAILED, __VA_ARGS__); \
    } while (0)

/* In seconds. Without features, a step is taken to last half a second. */
static double slack_of(const kino_video *video)
{
    const kino_timeline *line = &video->timeline;
    if (!line->steps)
        return SLACK_SHARE * video->duration + SLACK_STEPS / 2;
    return (SLACK_SHARE * line->steps + SLACK_STEPS) * line->frames_per_step / line->fps;
}

static const char *hint_for(const kino_video *video, kino_arena *arena)
{
    const char *key = video->timeline.rate_key;
    return kino_format(arena, "times must be seconds%s%s", key ? "; check " : "", key ? key : "");
}

static void examine_length(const kino_video *video, fault *misfit)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_timeline *line = &video->timeline;
    if (!line->steps)
        return;
    const double covered = line->steps * line->frames_per_step / line->fps;
    const double gap = fabs(line->duration - covered - line->first_frame / line->fps);
    const bool is_only_inferred =
        video->duration == 0 && gap < 1e-6; /* from the steps, so that its fit shows nothing */
    misfit->examined += !is_only_inferred;
    if (gap > slack_of(video))
        count_fault(misfit, "%s lasts %g s, but its %d steps of features cover %g s at %g a second; %s", video->id,
                    line->duration, line->steps, covered, line->fps / line->frames_per_step, hint_for(video, &scratch));
}

static void examine_segments(const kino_video *video, const kino_segments *segments, fault faults[FAULTS])
{
    KINO_SCOPED_ARENA(scratch);
    const double length = video->timeline.steps ? video->timeline.duration : video->duration;
    faults[REVERSED].examined += segments->count;
    faults[OUTSIDE].examined += segments->count;
    for (const kino_segment *segment = segments->items; segment < segments->items + segments->count; segment++)
        if (segment->end < segment->start)
            count_fault(&faults[REVERSED], "%s has a segment from %g to %g s, which ends before it starts", video->id,
                        segment->start, segment->end);
        else if (length > 0 && (segment->start >= length || segment->end > length + slack_of(video)))
            count_fault(&faults[OUTSIDE], "%s has a segment from %g to %g s, but ends at %g s; %s", video->id,
                        segment->start, segment->end, length, hint_for(video, &scratch));
}

static bool judge(const kino_annotations *annotations, const fault *kind, kino_error *err)
{
    const size_t known = (size_t)(kind->official_share * (double)kind->examined) + kind->official_extra;
    if (kind->found <= (annotations->official ? known : 0))
        return true;
    *err = kind->first;
    if (kind->found > 1)
        kino_prefix_error(err, "%zu of %zu %s", kind->found, kind->examined, kind->what);
    if (annotations->path)
        kino_prefix_error(err, "%s", annotations->path);
    return false;
}

bool kino_check_annotations(const kino_annotations *annotations, kino_error *err)
{
    fault faults[FAULTS] = {
        [MISFIT] = {"videos do not fit their features", 0.25, .official_extra = 1},
        [REVERSED] = {"segments run backwards", .official_share = 0.01},
        [OUTSIDE] = {"segments lie outside their videos", 0.25, .official_extra = 1},
    };
    const kino_video *videos = annotations->videos.items;
    for (size_t v = 0; v < annotations->videos.count; v++) {
        examine_length(&videos[v], &faults[MISFIT]);
        examine_segments(&videos[v], &videos[v].labels.segments, faults);
    }
    for (size_t q = 0; q < annotations->queries.count; q++) {
        const kino_query *query = &annotations->queries.items[q];
        if ((size_t)query->video < annotations->videos.count) /* a video that is only named has no times */
            examine_segments(&videos[query->video], &query->labels.segments, faults);
    }
    for (int kind = 0; kind < FAULTS; kind++)
        if (!judge(annotations, &faults[kind], err))
            return false;
    return true;
}
