/* New files from a video: MP4 clips with their sound, and JPEG thumbnails. Both are made from a scan's frames. */
#pragma once

#include "data/video/scan.h"

typedef struct {
    double start, end; /* seconds */
} kino_span;
typedef KINO_LIST(kino_span) kino_spans;

/* A file in which spans of a video play one after another: in the video's order, and what two share only once. It is
 * upright, H.264 (MPEG-4 if FFmpeg has no encoder for that) and AAC, and each frame keeps its time on show. */
typedef struct kino_clip_writer kino_clip_writer;

/* NULL if the spans have no length. The arena removes what was not finished. */
kino_clip_writer *kino_new_clip(const char *path, kino_spans spans, kino_arena *arena);
/* For one scan of the video. An encoder is held only from the first span to the last. */
kino_frame_sampler kino_clip_sampler(kino_clip_writer *clip);
/* After the scan. The file appears whole or not at all. */
bool kino_finish_clip(kino_clip_writer *clip, kino_error *err);

/* The frame as a JPEG that fits in width x height, written as a data: URL. */
const char *kino_thumbnail(const kino_frame *frame, int width, int height, kino_arena *arena, kino_error *err);
