/* Offers each frame of a video to the samplers that want it and to the shot detector. */
#include "data/video/scan.h"

#include <math.h>

static const double TIE_SECONDS = 1e-9, FASTEST_TRUE_RATE = 144, ASSUMED_RATE = 25;

/* A sampler on its way through a video. */
typedef struct {
    const kino_frame_sampler *sampler;
    long taken;
} cursor;

typedef struct {
    const kino_scan *scan;
    kino_scanned *found;
    const kino_video_facts *facts;
    KINO_LIST(cursor) cursors;
    kino_change_meter *meter;
    kino_cutter *cutter;
} pass;

kino_cut kino_shot_start(const kino_scanned *video, size_t shot)
{
    if (shot > video->cuts.count)
        return (kino_cut){video->facts.frames, video->facts.duration};
    return shot ? video->cuts.items[shot - 1] : (kino_cut){0};
}

/* The first (0), middle (1) or last (2) frame of a shot; -1 past the last shot. */
static int keyframe_index(const kino_scanned *found, long shot, int which)
{
    const int first = kino_shot_start(found, shot).frame, frames = kino_shot_start(found, shot + 1).frame - first;
    return frames ? first + (frames - 1) * which / 2 : -1;
}

static bool is_due(const pass *through, const cursor *at, const kino_frame *frame, bool is_last)
{
    const kino_frame_sampler *sampler = at->sampler;
    const long k = at->taken;
    const double rate = through->facts->rate;
    switch (sampler->rule) {
    case KINO_EVERY_NTH:
        return k * sampler->step == frame->index;
    case KINO_EACH_SECOND:
        return k * lrint(fmax(rate > FASTEST_TRUE_RATE ? ASSUMED_RATE : rate, 1)) == frame->index;
    case KINO_BY_TIME:
        return (is_last && k == 0) || ((double)k + 0.5) / sampler->rate <= frame->until + TIE_SECONDS;
    case KINO_AT_TIMES:
        return k < (long)sampler->times.count && (is_last || sampler->times.items[k] + TIE_SECONDS < frame->until);

    case KINO_SHOT_KEYFRAMES:
        return keyframe_index(through->found, k / 3, (int)(k % 3)) == frame->index;
    }
    return false;
}

static bool offer(pass *through, kino_frame frame, const kino_frame *next, kino_error *err)
{
    if (next->video)
        frame.until = next->time;
    for (size_t i = 0; i < through->cursors.count; i++)
        for (cursor *at = &through->cursors.items[i]; is_due(through, at, &frame, !next->video); at->taken++)
            if (!at->sampler->take(at->sampler->context, &frame, err))
                return false;
    return true;
}

static bool look_for_cut(pass *through, const kino_frame *frame, kino_arena *arena, kino_error *err)
{
    double score;
    if (!kino_measure_frame(through->meter, frame, &score, err))
        return false;
    if (through->scan->scores)
        KINO_PUSH(arena, through->scan->scores, score);
    kino_cut cut;
    if (kino_find_cut(through->cutter, score, frame->time, &cut))
        KINO_PUSH(arena, &through->found->cuts, cut);
    return true;
}

/* A frame is offered once the next is known, since that ends its time on show. */
static bool go_through(pass *through, kino_video_reader *video, kino_arena *arena, kino_error *err)
{
    const char *label = through->scan->label;
    kino_progress_bar progress = kino_progress_start(label, 0, lround(ceil(through->facts->promised)));
    kino_frame frame, next;
    bool fine = kino_next_frame(video, &frame, err);
    for (; fine && frame.video; frame = next) {
        fine = kino_next_frame(video, &next, err) && (!through->cutter || look_for_cut(through, &frame, arena, err)) &&
               offer(through, frame, &next, err);
        if (label && frame.time < (double)progress.total)
            kino_progress_show(&progress, (long)frame.time, "seconds of video");
    }
    if (label)
        kino_progress_clear();
    return fine;
}

static bool make_pass(const char *path, const kino_scan *scan, bool for_keyframes, kino_arena *arena,
                      kino_scanned *found, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    pass through = {.scan = scan, .found = found};
    for (size_t i = 0; i < scan->sampler_count; i++)
        if ((scan->samplers[i].rule == KINO_SHOT_KEYFRAMES) == for_keyframes)
            KINO_PUSH(&scratch, &through.cursors, (cursor){.sampler = &scan->samplers[i]});
    if (for_keyframes && !through.cursors.count)
        return true;
    kino_video_reader *video = kino_video_open(path, &scratch, err);
    if (!video)
        return false;
    const kino_video_facts *facts = through.facts = kino_facts_of(video);
    if (scan->shots && !for_keyframes) {
        through.meter = kino_new_change_meter(scan->shots->downscale, facts->width, facts->height, &scratch);
        through.cutter = kino_new_cutter(scan->shots, facts->rate, &scratch);
    }
    if (!go_through(&through, video, arena, err))
        return false;
    if (for_keyframes && facts->frames != found->facts.frames)
        return kino_fail(err, "%s: changed while it was being read", path);
    found->facts = *facts;
    return true;
}

bool kino_scan_video(const char *path, const kino_scan *scan, kino_arena *arena, kino_scanned *out, kino_error *err)
{
    *out = (kino_scanned){0};
    if (!make_pass(path, scan, false, arena, out, err))
        return false;
    const kino_video_facts *facts = &out->facts;
    if (facts->cut_short)
        return kino_fail(err,
                         "%s: damaged or cut short: read %.2f s of the %.2f s that it promises; copy it again, or keep "
                         "what it has with `ffmpeg -i FILE -c copy NEW`",
                         path, facts->duration, facts->promised);
    if (facts->errors && !scan->quiet)
        kino_warn("%s: damaged in places: read %.2f s, and passed over what does not decode", path, facts->duration);
    return make_pass(path, scan, true, arena, out, err);
}
