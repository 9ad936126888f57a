/* What a file's packets say, where its header cannot be trusted. Each function reads the file anew, and decodes
 * nothing. */
#pragma once /* private to data/video/ffmpeg */

#include "input.h"

/* The stream that a player would show, and its frames a second; NULL if there is none. That is the first one, but a
 * default stream comes before others, and one that moves before a still picture. The others' packets are skipped from
 * now on. */
AVStream *kino_choose_video(const char *path, AVFormatContext *input, double *rate);

/* The timestamp, in seconds, at which the last packet of any stream ends. */
double kino_end_of_packets(const char *path);
