/* The one caller of FFmpeg. */
#include "decoder.h"

const kino_video_plugin kino_video = {kino_decoder_open, kino_decoder_next, kino_decoder_convert};
