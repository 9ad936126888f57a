/* Frames of any format, colour matrix and range, converted to another. */
#pragma once /* private to data/video/ffmpeg */

#include "data/video/yuv.h"
#include "input.h"

typedef struct {
    int width, height, format, matrix, full_range;
    int tone_mapped; /* of a target: HDR becomes SDR first */
} kino_picture_form;

typedef struct kino_scaler {
    struct SwsContext *context;
    kino_picture_form from, to;
    AVFrame *out;
    struct kino_scaler *deep; /* with `sdr`, the two steps of tone mapping */
    AVFrame *sdr;
} kino_scaler;

kino_scaler *kino_new_scaler(kino_arena *arena);
/* Converts into scaler->out. The scaler is built anew whenever either form changes. */
bool kino_scale(kino_scaler *scaler, const AVFrame *frame, kino_picture_form to, kino_error *err);

/* Whether the frame's format is one that a kino_yuv describes. The factors are those that swscale would use. */
bool kino_describe_planes(const AVFrame *frame, kino_yuv *yuv);
