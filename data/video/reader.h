/* A video file, read once from front to back. Frames are upright and SDR, and all have the size of the first.
 * Times come from the timestamps, start at 0 and never go back. Counts and lengths are of what really decodes. */
#pragma once

#include "data/video/image.h"
#include "kino/base.h"

typedef struct kino_video_reader kino_video_reader;

typedef struct {
    int width, height;
    double rate;     /* frames a second: the header's, unless the timestamps are far from it. Never a way to a time. */
    double promised; /* seconds, by the header; 0 if it has none */
    int frames;      /* read so far */
    double duration; /* up to the end of the last frame read */
    int errors;      /* packets so far that could not be read or decoded */
    bool cut_short;  /* after the last frame: a second or more of what was promised is missing */
} kino_video_facts;

/* A decoded frame, not yet converted to RGB. It lasts while the next is read, and no longer. */
typedef struct {
    kino_video_reader *video;
    int index;
    double time, until; /* it is on show; in a scan, until the next frame begins */
} kino_frame;

/* Whether the name ends as video files do: ".mp4", ".MOV" and so on. */
bool kino_is_video_name(const char *path);

/* Fails unless a first frame decodes. Reads no other file, whatever this one refers to. The arena closes it. */
kino_video_reader *kino_video_open(const char *path, kino_arena *arena, kino_error *err);
/* Kept up to date as frames are read. */
const kino_video_facts *kino_facts_of(const kino_video_reader *video);
/* Sets frame->video to NULL after the last frame. What is damaged is passed over, and counted in the facts. */
bool kino_next_frame(kino_video_reader *video, kino_frame *frame, kino_error *err);

/* The whole frame. Its pixels last until the video is next used. */
bool kino_frame_image(const kino_frame *frame, kino_image *image, kino_error *err);
/* Fills out [view.height, view.width, 3]. */
bool kino_view_frame(const kino_frame *frame, kino_view view, uint8_t *out, kino_error *err);
