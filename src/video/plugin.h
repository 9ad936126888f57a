/* What the library asks of plugins/video, the one caller of FFmpeg. Its messages leave out the file's name. */
#pragma once

#include "kino/video/reader.h"

typedef struct kino_decoder kino_decoder;

typedef struct {
    /* Decodes the first frame, and keeps `facts` up to date from then on. */
    kino_decoder *(*open)(const char *path, int threads, kino_video_facts *facts, kino_arena *arena, kino_error *err);
    /* Whether there is another frame. */
    bool (*next)(kino_decoder *decoder, double *time);
    /* One of the last two frames, upright and at any size. The pixels last until the next call. */
    bool (*convert)(kino_decoder *decoder, int index, int width, int height, kino_image *image, kino_error *err);
} kino_video_plugin;

extern const kino_video_plugin kino_video;
