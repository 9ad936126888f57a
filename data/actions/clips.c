/* The two layouts: how a video becomes clips, what a clip holds, and where its steps lie in time. */
#include "data/actions/steps.h"

#include <math.h>
#include <string.h>

enum { SNIPPET_FRAMES = 16, SAMPLES_PER_STEP = 3 };
/* A labelled window must hold more than this share of some action. */
static const double least_share = 0.9;

static double clamp(double value, double low, double high) { return fmin(fmax(value, low), high); }

static kino_clip_segment clamp_segment(kino_clip_segment segment)
{
    return (kino_clip_segment){clamp(segment.start, 0, 1), clamp(segment.end, 0, 1)};
}

/* The seconds that the video's first `frames` take; all of it where frames are not counted. */
static double span_of(const kino_action_video *video, double frames)
{
    return frames > 0 && video->frames > 0 ? frames / video->frames * video->duration : video->duration;
}

double kino_actions_frame(const kino_action_set *set, const kino_action_clip *clip, double position)
{
    return set->config.frame_offset + set->config.frames_per_step * (clip->first_step + position);
}

double kino_actions_seconds(const kino_action_set *set, const kino_action_clip *clip, double position)
{
    const kino_action_video *video = &set->videos.items[clip->video];
    if (set->config.layout == KINO_LAYOUT_THUMOS)
        return clamp(kino_actions_frame(set, clip, position) / video->fps, 0,
                     video->duration > 0 ? video->duration : INFINITY);
    const double snippets = floor(video->frames / SNIPPET_FRAMES) * SNIPPET_FRAMES;
    const double frames = set->config.output_span == KINO_SPAN_SNIPPETS ? snippets : video->feature_frames;
    return position / set->length * (set->config.gtad_loader ? video->duration : span_of(video, frames));
}

static void add_clip(kino_action_set *set, kino_action_clip clip, bool trainable, kino_arena *arena)
{
    const kino_role role = set->videos.items[clip.video].role;
    set->clips_with_every_label += trainable && (role == KINO_LABELLED || role == KINO_UNLABELLED);
    if (role == KINO_UNLABELLED)
        clip.segments.count = 0;
    if (trainable || role != KINO_LABELLED)
        KINO_PUSH(arena, &set->clips[role], clip);
}

static void add_whole_video(kino_action_set *set, int number, kino_arena *arena)
{
    const kino_action_video *video = &set->videos.items[number];
    const double span = span_of(video, video->feature_frames);
    kino_action_clip clip = {.video = number, .steps = set->length};
    for (size_t i = 0; i < video->actions.count; i++) {
        const kino_action *action = &video->actions.items[i];
        KINO_PUSH(arena, &clip.segments, clamp_segment((kino_clip_segment){action->start / span, action->end / span}));
    }
    add_clip(set, clip, video->role == KINO_LABELLED || video->actions.count, arena);
}

/* G-TAD's loader centres a step on its frame, so its windows start half a step earlier. */
static double first_frame(const kino_action_set *set, const kino_action_clip *clip)
{
    return kino_actions_frame(set, clip, set->config.gtad_loader ? -0.5 : 0);
}

/* Gives the window the actions that overlap it, and says whether it holds one. */
static bool add_overlapping(const kino_action_set *set, const kino_action *actions, size_t count,
                            kino_action_clip *clip, kino_arena *arena)
{
    const double first = first_frame(set, clip), frames = set->config.frames_per_step * set->length;
    const bool clamped = set->config.clamp_segments && !set->config.gtad_loader;
    bool holds_action = false;
    for (size_t i = 0; i < count; i++) {
        const double start = actions[i].start_frame, end = actions[i].end_frame;
        const double inside = fmin(end, first + frames) - fmax(start, first);
        if (inside <= 0)
            continue;
        holds_action |= inside / (end - start) > least_share;
        const kino_clip_segment segment = {(start - first) / frames, (end - first) / frames};
        KINO_PUSH(arena, &clip->segments, clamped ? clamp_segment(segment) : segment);
    }
    return holds_action;
}

static void add_window(kino_action_set *set, kino_action_clip clip, kino_arena *arena)
{
    const kino_action_video *video = &set->videos.items[clip.video];
    bool holds_action = add_overlapping(set, video->actions.items, video->actions.count, &clip, arena);
    if (set->config.gtad_loader)
        holds_action |= add_overlapping(set, video->ambiguous.items, video->ambiguous.count, &clip, arena);
    add_clip(set, clip, holds_action, arena);
}

/* Windows overlap by half, and the last ends with the video. G-TAD's loader leaves up to T / 5 steps uncovered. */
static void add_windows(kino_action_set *set, int number, kino_arena *arena)
{
    const int steps = kino_features_steps(set->features, number), last = KINO_MAX(steps - set->length, 0);
    const int stride = KINO_MAX(set->length / 2, 1);
    kino_action_clip clip = {.video = number, .steps = KINO_MIN(steps, set->length)};
    for (; clip.first_step <= last; clip.first_step += stride)
        add_window(set, clip, arena);
    clip.first_step = last;
    if (last % stride > (set->config.gtad_loader ? set->length / 5 : 0))
        add_window(set, clip, arena);
}

void kino_actions_label_clip(const kino_action_set *set, const kino_action_clip *clip, int durations, float *start,
                             float *end, float *iou)
{
    const kino_action_config *config = &set->config;
    if (!config->gtad_loader || config->layout != KINO_LAYOUT_THUMOS) {
        kino_action_labels(clip->segments.items, clip->segments.count, set->length, durations, start, end, iou);
        return;
    }
    const double first = first_frame(set, clip); /* the IoU map starts at a whole frame */
    kino_gtad_labels(clip->segments.items, clip->segments.count,
                     (first - trunc(first)) / (config->frames_per_step * set->length), set->length, durations, start,
                     end, iou);
}

/* By how many frames the video's length, or else its last action, contradicts the frames that its steps cover. */
static double misfit(const kino_action_video *video, double covered)
{
    if (video->duration > 0)
        return fabs(video->duration * video->fps - covered);
    return video->actions.count ? video->actions.items[video->actions.count - 1].start_frame - covered : 0;
}

/* A wrong rate of steps would put every label in the wrong place. The public annotations have a few strays. */
static bool check_step_rate(const kino_action_set *set, bool by_duration, kino_error *err)
{
    size_t strays = 0, judged = 0;
    for (size_t i = 0; i < set->videos.count; i++) {
        const kino_action_video *video = &set->videos.items[i];
        if (video->role == KINO_UNLABELLED || (video->duration > 0) != by_duration)
            continue;
        const int steps = kino_features_steps(set->features, (int)i);
        const double covered = kino_actions_frame(set, &(kino_action_clip){0}, steps);
        judged++;
        if (misfit(video, covered) > covered / 10 + 4 * set->config.frames_per_step && !strays++)
            kino_set_error(err, KINO_STATUS_FAILED,
                           "%s has %d steps, which end at frame %.9g; check data.frames_per_step and data.row_step",
                           video->name, steps, round(covered));
    }
    return strays <= judged / 4 + 1 ||
           kino_fail_at(err, "the features of %zu of %zu videos do not fit their annotated times", strays, judged);
}

bool kino_cut_clips(kino_action_set *set, kino_arena *arena, kino_error *err)
{
    const bool windows = set->config.layout == KINO_LAYOUT_THUMOS;
    if (windows && !(check_step_rate(set, true, err) && check_step_rate(set, false, err)))
        return false;
    for (size_t i = 0; i < set->videos.count; i++) {
        (windows ? add_windows : add_whole_video)(set, (int)i, arena);
        if (set->videos.items[i].role == KINO_UNLABELLED)
            set->videos.items[i].actions.count = 0;
    }
    for (int role = 0; role < KINO_ROLE_COUNT; role++)
        for (size_t i = 0; i < set->clips[role].count; i++) {
            kino_action_video *video = &set->videos.items[set->clips[role].items[i].video];
            if (!video->clip_count++)
                video->clips = &set->clips[role].items[i];
        }
    return true;
}

/* BSN's rescaling. Row i lies at i + 0.5. A step is the mean of three points spread over the part of it that lies
 * between the first and the last row, each interpolated linearly; a step outside them is zero. */
static void rescale(const float *rows, int count, size_t width, int length, float *out)
{
    for (int t = 0; t < length; t++, out += width) {
        const double low = fmax((double)t * count / length - 0.5, 0);
        const double high = fmin((t + 1.0) * count / length - 0.5, count - 1);
        for (int sample = 0; sample < SAMPLES_PER_STEP && (low <= high || count == 1); sample++) {
            const double at = clamp(low + (high - low) * sample / (SAMPLES_PER_STEP - 1), 0, count - 1);
            const float *before = rows + (size_t)floor(at) * width, *after = rows + (size_t)ceil(at) * width;
            const float share = (float)(at - floor(at));
#pragma omp simd
            for (size_t c = 0; c < width; c++)
                out[c] += ((1 - share) * before[c] + share * after[c]) / SAMPLES_PER_STEP;
        }
    }
}

bool kino_actions_read_clip(const kino_action_set *set, const kino_action_clip *clip, float *out, kino_error *err)
{
    const size_t width = (size_t)set->config.width;
    const int steps = kino_features_steps(set->features, clip->video);
    if (set->config.layout == KINO_LAYOUT_THUMOS || steps == set->length) {
        memset(out + (size_t)clip->steps * width, 0, (size_t)(set->length - clip->steps) * width * sizeof *out);
        return kino_features_read(set->features, clip->video, clip->first_step, clip->steps, out, err);
    }
    KINO_SCOPED_ARENA(scratch);
    float *rows = kino_alloc(&scratch, (size_t)steps * width, sizeof *rows);
    if (!kino_features_read(set->features, clip->video, 0, steps, rows, err))
        return false;
    memset(out, 0, (size_t)set->length * width * sizeof *out);
    rescale(rows, steps, width, set->length, out);
    return true;
}
