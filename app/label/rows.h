/* What the kinds of labels share: the row that they write, and the timed texts that narrations and captions are. */
#pragma once /* private to app/label */

#include "app/label/pseudo_labels.h"
#include "kino/annotations.h"

#define LABEL_OPTION(field, ...) KINO_OPTION(kino_label_config, field, __VA_ARGS__)
#define CLIP_SECONDS_OPTION \
    LABEL_OPTION(clip_seconds, .preset = "2", .range = "(0, 3600]", .help = "The seconds in one clip of the features.")
#define FEATURES_OPTION                  \
    LABEL_OPTION(features, .preset = "", \
                 .help = "The videos' features, whose lengths give any duration that is not listed.")

typedef struct {
    const char *qid; /* as JSON */
    const char *query, *video;
    double duration;
    kino_segments windows;
    kino_ints levels; /* a curve: one for each clip; or none */
} kino_label_row;

/* A row without a window is dropped and counted. */
void kino_put_label(FILE *file, const kino_label_row *row, kino_labelling *job);

typedef struct {
    int video;
    const char *qid, *text; /* the first may be "" */
    kino_segment window;
} kino_timed_text;

/* Zeroed but for its arena, it is empty. */
typedef struct {
    kino_arena *arena;
    KINO_LIST(kino_timed_text) texts;
    kino_names videos;
    kino_numbers durations; /* of each video; 0 while it is unknown */
} kino_transcripts;

/* The video's number, new or not. */
int kino_transcript_of(kino_transcripts *all, const char *video);
/* Adds a manifest's rows. With `points`, a row has one time, at which its window starts and ends. */
bool kino_read_timed_texts(const char *path, bool points, kino_transcripts *all, kino_error *err);
/* Writes a row for each text, with its window cut to the video. */
bool kino_put_timed_texts(FILE *file, kino_transcripts *all, kino_labelling *job, kino_error *err);
