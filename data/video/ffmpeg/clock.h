/* A stream's own time, from timestamps that may be missing, disordered or restarted. */
#pragma once /* private to data/video/ffmpeg */

#include <libavformat/avformat.h>
#include <math.h>
#include <stdbool.h>

typedef struct {
    int starts;       /* at its first timestamp, and at each restart */
    double offset;    /* from a timestamp's seconds to ours */
    double now, next; /* the start and the end of the last frame */
} kino_clock;

/* NaN for a frame without a timestamp. */
static inline double kino_stamp_of(const AVFrame *frame, const AVStream *stream)
{
    const int64_t ticks = frame->best_effort_timestamp;
    return ticks == AV_NOPTS_VALUE ? NAN : (double)ticks * av_q2d(stream->time_base);
}

/* The time of the next frame. A small step back stands still, and one of over a second is a clock that restarted. So
 * is a step forward of over 10 s in a format whose clock may jump, such as MPEG-TS, as in the ffmpeg command. */
static inline double kino_tick(kino_clock *clock, const AVFormatContext *input, double stamp, double duration)
{
    const double step = stamp + clock->offset - clock->now;
    const bool restarted = step < -1 || (step > 10 && input->iformat->flags & AVFMT_TS_DISCONT);
    if (isnan(stamp)) {
        clock->now = clock->next;
    } else if (!clock->starts || restarted) {
        clock->starts++;
        clock->offset = clock->next - stamp;
        clock->now = clock->next;
    } else {
        clock->now = fmax(stamp + clock->offset, clock->now);
    }
    clock->next = clock->now + duration;
    return clock->now;
}

/* Streams of one file share their timestamps, so between the same restarts one clock takes the other's offset. */
static inline void kino_follow_clock(kino_clock *clock, const kino_clock *leader)
{
    const double shift = clock->starts == leader->starts ? leader->offset - clock->offset : 0;
    clock->offset += shift;
    clock->now += shift;
    clock->next += shift;
}
