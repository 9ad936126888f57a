/* A video's first sound track, as stereo floats on the clock of its pictures. */
#pragma once /* private to data/video/ffmpeg */

#include "clock.h"
#include "input.h"

enum { SOUND_RATE = 48000, SOUND_CHANNELS = 2 };

typedef struct kino_sound kino_sound;

/* It follows the pictures' clock as that runs. *out is NULL if the file has no sound. */
bool kino_open_sound(const char *path, const kino_clock *pictures, kino_arena *arena, kino_sound **out,
                     kino_error *err);
/* Fills out [channels][count] from sample `first` on, which never goes back. Where the track has nothing is silence. */
void kino_read_sound(kino_sound *sound, int64_t first, int count, float *const *out);

/* Gives a frame that sound's format. */
void kino_describe_sound(AVFrame *frame);
