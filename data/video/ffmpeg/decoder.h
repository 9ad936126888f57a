/* The frames of a file's video stream. video/plugin.h says what each function does. */
#pragma once /* private to data/video/ffmpeg */

#include "clock.h"
#include "data/video/plugin.h"
#include "scaler.h"

/* From the stored picture to the upright one: first swap the axes, then reverse them. */
typedef struct {
    bool swap, reverse_x, reverse_y;
} kino_orientation;

typedef struct {
    kino_scaler *scaler;
    int index; /* of the frame that it holds */
} kino_conversion;

struct kino_decoder {
    const char *path;
    int threads;
    kino_track track;
    kino_clock clock;
    kino_video_facts *facts;
    kino_orientation turn;
    AVFrame *held[2], *ahead; /* frame i is held[i % 2] */
    kino_conversion whole, scaled;
};

kino_decoder *kino_decoder_open(const char *path, int threads, kino_video_facts *facts, kino_arena *arena,
                                kino_error *err);
bool kino_decoder_next(kino_decoder *decoder, double *time);
bool kino_decoder_convert(kino_decoder *decoder, int index, int width, int height, bool tone_mapped, kino_image *image,
                          kino_error *err);
bool kino_decoder_planes(const kino_decoder *decoder, int index, kino_yuv *yuv);

/* A stored picture, or one plane of it, seen upright. */
kino_image kino_upright(kino_image stored, kino_orientation turn);
