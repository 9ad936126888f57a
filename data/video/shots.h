/* Shot detection: PySceneDetect's content and adaptive detectors, a frame at a time. */
#pragma once

#include "data/video/reader.h"
#include "kino/options.h"

typedef enum { KINO_CONTENT_DETECTOR, KINO_ADAPTIVE_DETECTOR } kino_shot_detector;
typedef enum { KINO_MERGE_FLASHES, KINO_SUPPRESS_FLASHES } kino_flash_filter;
typedef enum { KINO_SHRINK_BILINEAR, KINO_SHRINK_BY_SKIPPING } kino_shot_downscale;

typedef struct {
    kino_shot_detector detector;
    kino_shot_downscale downscale;
    int min_length;
    double min_seconds;
    double threshold; /* content */
    kino_flash_filter flashes;
    double ratio, floor; /* adaptive */
    int window;
    enum { KINO_SHOTS_SOUND, KINO_SHOTS_PUBLISHED } protocol; /* only tells a command which defaults to take */
} kino_shot_settings;

/* The defaults are those of PySceneDetect 0.7's classes; the published ones are version 0.5's. */
extern const kino_option kino_shot_options[];

/* The first frame of a new shot. */
typedef struct {
    int frame;
    double time;
} kino_cut;
typedef KINO_LIST(kino_cut) kino_cuts;

/* Scores each frame by its mean difference from the one before, in hue, saturation and value. */
typedef struct kino_change_meter kino_change_meter;
struct kino_yuv;
kino_change_meter *kino_new_change_meter(kino_shot_downscale downscale, int width, int height, kino_arena *arena);
/* Of `yuv` if that is given, and else of `image`; 0 for the first frame. */
double kino_measure_change(kino_change_meter *meter, const struct kino_yuv *yuv, kino_image image);
/* The same for a decoded frame. Of the usual formats it converts only the pixels that it reads. */
bool kino_measure_frame(kino_change_meter *meter, const kino_frame *frame, double *score, kino_error *err);

/* Turns each frame's score, in order, into cuts. A cut may be found some frames after it. */
typedef struct kino_cutter kino_cutter;
kino_cutter *kino_new_cutter(const kino_shot_settings *settings, double frame_rate, kino_arena *arena);
/* Whether this frame reveals a cut. */
bool kino_find_cut(kino_cutter *cutter, double score, double time, kino_cut *cut);
