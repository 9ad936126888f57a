/* An MP4 file of stretches of a video. video/plugin.h says what each function does. */
#pragma once /* private to data/video/ffmpeg */

#include "data/video/plugin.h"

kino_writer *kino_writer_create(const char *path, const kino_decoder *decoder, int index, kino_arena *arena,
                                kino_error *err);
bool kino_writer_append(kino_writer *writer, const kino_decoder *decoder, int index, double from, double to,
                        kino_error *err);
bool kino_writer_finish(kino_writer *writer, kino_error *err);
