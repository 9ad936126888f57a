/* Tone mapping: HDR pictures as an ordinary screen shows them, which is what the backbones were trained on. */
#pragma once /* private to data/video/ffmpeg */

#include "input.h"

/* Whether the frame is tagged as PQ or HLG. */
bool kino_is_hdr(const AVFrame *frame);
/* Fills `sdr`, of RGB24, from `rgb`, which is the frame `tagged` converted to RGB48. */
void kino_tone_map(const AVFrame *tagged, const AVFrame *rgb, AVFrame *sdr);
