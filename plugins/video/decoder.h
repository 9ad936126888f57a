/* The frames of a file's first video stream. video/plugin.h says what each function does. */
#pragma once

#include "video/plugin.h"

kino_decoder *kino_decoder_open(const char *path, int threads, kino_video_facts *facts, kino_arena *arena,
                                kino_error *err);
bool kino_decoder_next(kino_decoder *decoder, double *time);
bool kino_decoder_convert(kino_decoder *decoder, int index, int width, int height, kino_image *image, kino_error *err);
