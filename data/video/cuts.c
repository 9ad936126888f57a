/* From scores to cuts. Lengths count frames, so a clock that restarts loses none. */
#include "data/video/shots.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_shot_settings, field, __VA_ARGS__)
const kino_option kino_shot_options[] = {
    OPTION(
        detector, .preset = "content", .choices = "content|adaptive",
        .help =
            "Cut where the change between two frames is large (content), or large beside its neighbours' (adaptive)."),
    OPTION(min_length, .preset = "15", .range = "[0, inf)", .help = "A shot has at least so many frames."),
    OPTION(min_seconds, .preset = "0", .range = "[0, 1e6]",
           .help = "If this is above 0, a shot lasts at least so many seconds, and min_length does not count."),
    OPTION(threshold, .preset = "27", .published = "30", .range = "(0, 255]",
           .help = "The content detector cuts at a change of this size."),
    OPTION(flashes, .preset = "merge", .published = "suppress", .choices = "merge|suppress",
           .help = "For the content detector, changes that come too soon make one shot of their own, or are ignored."),
    OPTION(ratio, .preset = "3", .range = "(0, 255]",
           .help = "The adaptive detector cuts where a change is this many times its neighbours' mean."),
    OPTION(window, .preset = "2", .range = "[1, 1000]",
           .help = "The adaptive detector looks at so many neighbours on each side."),
    OPTION(floor, .preset = "15", .range = "[0, 255]",
           .help = "The adaptive detector never cuts at a smaller change than this."),
    OPTION(downscale, .preset = "bilinear", .published = "skip", .choices = "bilinear|skip",
           .help = "How frames are shrunk before they are compared."),
    OPTION(protocol, .preset = "sound", .choices = "sound|published", .may_change = true,
           .help = "With published, the defaults are those of PySceneDetect 0.5."),
    {0},
};

typedef struct {
    double score, time;
} scored;

struct kino_cutter {
    kino_shot_settings settings;
    int frames;
    kino_cut last; /* the last cut; or, where flashes merge, the last frame above the threshold */
    enum { FRESH, ARMED, MERGING } state;
    int merging_from;
    scored *recent; /* frame i is at i % (2 window + 1) */
};

kino_cutter *kino_new_cutter(const kino_shot_settings *settings, double frame_rate, kino_arena *arena)
{
    kino_cutter *cutter = KINO_NEW(arena, kino_cutter, 1);
    cutter->settings = *settings;
    if (settings->min_seconds > 0)
        cutter->settings.min_length = (int)rint(settings->min_seconds * frame_rate);
    cutter->recent = KINO_NEW(arena, scored, 2 * settings->window + 1);
    return cutter;
}

/* A burst of changes ends in one cut, once it has lasted a shot's length and as long a calm has followed. */
static bool merge_flashes(kino_cutter *cutter, kino_cut here, bool hot, bool far)
{
    if (hot)
        cutter->last = here;
    if (cutter->state == MERGING) {
        const bool over = !hot && far && cutter->last.frame - cutter->merging_from >= cutter->settings.min_length;
        cutter->state = over ? ARMED : MERGING;
        return over;
    }
    if (hot && far) {
        cutter->state = ARMED;
    } else if (hot && cutter->state == ARMED) {
        cutter->state = MERGING;
        cutter->merging_from = here.frame;
    }
    return hot && far;
}

/* Whether the frame in the middle of the recent ones stands out from them. */
static bool stands_out(const kino_cutter *cutter, int middle)
{
    const int window = cutter->settings.window, span = 2 * window + 1;
    double sum = 0;
    for (int i = middle - window; i <= middle + window; i++)
        sum += i == middle ? 0 : cutter->recent[i % span].score;
    const double mean = sum / (2 * window), score = cutter->recent[middle % span].score;
    return score >= cutter->settings.floor && (mean < 1e-5 || score / mean >= cutter->settings.ratio);
}

bool kino_find_cut(kino_cutter *cutter, double score, double time, kino_cut *cut)
{
    const kino_shot_settings *settings = &cutter->settings;
    kino_cut here = {cutter->frames++, time};
    const bool far = here.frame - cutter->last.frame >= settings->min_length;
    bool found = far && score >= settings->threshold;
    if (settings->detector == KINO_ADAPTIVE_DETECTOR) {
        const int span = 2 * settings->window + 1, middle = here.frame - settings->window;
        cutter->recent[here.frame % span] = (scored){score, time};
        if (middle < settings->window)
            return false;
        found = far && stands_out(cutter, middle);
        here = (kino_cut){middle, cutter->recent[middle % span].time};
    } else if (settings->flashes == KINO_MERGE_FLASHES) {
        found = merge_flashes(cutter, here, score >= settings->threshold, far);
        here = cutter->last;
    }
    if (found)
        *cut = cutter->last = here;
    return found;
}
