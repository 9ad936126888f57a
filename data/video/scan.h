/* Goes through a video, finds its shots, and hands chosen frames to any number of samplers, all in one pass.
 * Only keyframes take a second pass, since a shot's middle is not known before its end. */
#pragma once

#include "base/progress.h"
#include "data/video/reader.h"
#include "data/video/shots.h"

typedef enum {
    KINO_EVERY_NTH,   /* frames 0, step, 2 step, ... */
    KINO_EACH_SECOND, /* the same, with the frame rate, rounded, as the step */
    KINO_BY_TIME,     /* `rate` a second: the frame on show in the middle of each stretch, so gaps repeat one */
    KINO_AT_TIMES,    /* the frame on show at each of `times`, which ascend */

    KINO_SHOT_KEYFRAMES, /* three for each shot: its first, middle and last, though they be one frame */
} kino_sampling_rule;

typedef struct {
    kino_sampling_rule rule;
    int step;
    double rate;
    kino_numbers times;
    /* Gets each sample in order. A failure ends the scan. */
    bool (*take)(void *context, const kino_frame *frame, kino_error *err);
    void *context;
} kino_frame_sampler;

typedef struct {
    const kino_frame_sampler *samplers;
    size_t sampler_count;
    const kino_shot_settings *shots; /* NULL finds no shots: the video is then one */
    kino_numbers *scores;            /* if given, gets each frame's score for shots */
    const char *label;               /* of a progress bar; NULL shows none */
    bool quiet;                      /* no warning of damage, for a file that has been scanned before */
} kino_scan;

typedef struct {
    kino_video_facts facts;
    kino_cuts cuts;
} kino_scanned;

/* A file that is cut short is an error. Damage inside one moves no times, so it is a warning.
 * The arena holds only the cuts and scores. */
bool kino_scan_video(const char *path, const kino_scan *scan, kino_arena *arena, kino_scanned *out, kino_error *err);

/* Where a shot begins; for the one after the last, where the video ends. */
kino_cut kino_shot_start(const kino_scanned *video, size_t shot);
