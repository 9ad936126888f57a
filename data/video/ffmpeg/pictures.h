/* Decoded frames made ready for an encoder: upright, 4:2:0, and of even sizes. */
#pragma once /* private to data/video/ffmpeg */

#include "decoder.h"

typedef struct {
    kino_scaler *scaler;
    kino_picture_form stored; /* before the turn */
    kino_orientation turn;
    AVFrame *frame;
} kino_pictures;

/* `upright` has the size, the matrix and the range, which are also set in the encoder. */
kino_pictures kino_new_pictures(kino_picture_form upright, kino_orientation turn, AVCodecContext *encoder,
                                kino_arena *arena);
/* Fills pictures->frame. */
bool kino_prepare_picture(kino_pictures *pictures, const AVFrame *decoded, kino_error *err);

const char *kino_decoder_thumbnail(kino_decoder *decoder, int index, int width, int height, kino_arena *arena,
                                   kino_error *err);
