/* What the library asks of data/video/ffmpeg, the one caller of FFmpeg. Its messages leave out the file's name. */
#pragma once /* private to data/video */

#include "data/video/reader.h"
#include "data/video/yuv.h"

typedef struct kino_decoder kino_decoder;
typedef struct kino_writer kino_writer;

/* An `index` is that of one of the decoder's last two frames. */
typedef struct {
    /* Turns off FFmpeg's log, for the whole process. */
    void (*silence)(void);
    /* Decodes the first frame, and keeps `facts` up to date from then on. */
    kino_decoder *(*open)(const char *path, int threads, kino_video_facts *facts, kino_arena *arena, kino_error *err);
    /* Whether there is another frame. */
    bool (*next)(kino_decoder *decoder, double *time);
    /* Upright and at any size. The pixels last until the next call. */
    bool (*convert)(kino_decoder *decoder, int index, int width, int height, bool tone_mapped, kino_image *image,
                    kino_error *err);
    /* Whether the frame has such planes, upright and of the video's size. */
    bool (*planes)(const kino_decoder *decoder, int index, kino_yuv *yuv);
    const char *(*thumbnail)(kino_decoder *decoder, int index, int width, int height, kino_arena *arena,
                             kino_error *err);

    /* An MP4 file for frames like this one. The arena closes it, finished or not. */
    kino_writer *(*create)(const char *path, const kino_decoder *decoder, int index, kino_arena *arena,
                           kino_error *err);
    /* Adds the seconds [from, to) of the video, in which that frame is on show. They never go back. */
    bool (*append)(kino_writer *writer, const kino_decoder *decoder, int index, double from, double to,
                   kino_error *err);
    bool (*finish)(kino_writer *writer, kino_error *err);
} kino_video_plugin;

extern const kino_video_plugin kino_video;

struct kino_video_reader {
    const char *path;
    const kino_video_plugin *plugin;
    kino_decoder *decoder;
    kino_video_facts facts;
};

/* The whole frame with HDR left as it is stored, which is much quicker and serves to compare frames. */
bool kino_frame_as_stored(const kino_frame *frame, kino_image *image, kino_error *err);
