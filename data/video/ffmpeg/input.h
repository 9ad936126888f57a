/* One file, opened for its packets. */
#pragma once /* private to data/video/ffmpeg */

#include "kino/base.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

enum { LONGEST_SIDE = 16384 };

/* A path as FFmpeg takes it, so that a colon in it is no protocol. */
static inline const char *kino_url_of(const char *path, kino_arena *arena)
{
    return kino_format(arena, "file:%s", path);
}

/* Nothing but the file itself is read. The arena closes it. */
AVFormatContext *kino_open_container(const char *path, kino_arena *arena, kino_error *err);
/* The same, with what the start of the file tells about its streams. */
AVFormatContext *kino_open_input(const char *path, kino_arena *arena, kino_error *err);
/* Has the packets of all other streams skipped. */
void kino_read_only(AVFormatContext *input, const AVStream *stream);

/* The decoded frames of one stream. */
typedef struct {
    AVFormatContext *input;
    AVStream *stream;
    AVCodecContext *codec;
    AVPacket *packet;
    bool draining;
    int errors;
} kino_track;

bool kino_open_track(AVFormatContext *input, AVStream *stream, int threads, kino_arena *arena, kino_track *track,
                     kino_error *err);
/* Whether there is another frame. Errors are counted and passed over. */
bool kino_read_track(kino_track *track, AVFrame *frame);

/* The arena frees each. */
AVFrame *kino_new_av_frame(kino_arena *arena);
AVPacket *kino_new_av_packet(kino_arena *arena);
AVCodecContext *kino_new_av_codec(const AVCodec *codec, kino_arena *arena);

/* Gives a frame that has its format and size buffers of its own, aligned and padded. */
bool kino_allocate_frame(AVFrame *frame, kino_error *err);

/* Whether an FFmpeg status is a success. If not, the message says what failed, and FFmpeg's reason. */
bool kino_av_check(int status, const char *failure, kino_error *err);
