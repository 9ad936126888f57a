/* What the grounding models share: a batch of samples, each a video and a query; the projectors; and a prediction. */
#pragma once

#include "kino/graph.h"
#include "kino/ops.h"
#include "kino/options.h"

typedef struct {
    int width, heads, ffn, layers;
    double input_dropout;
} kino_grounding_trunk;

extern const kino_option kino_grounding_trunk_options[];

/* The most that a batch holds. Places that a batch leaves over are items without rows. */
typedef struct {
    const char *prefix;        /* of its inputs' names, so that a graph can read several batches */
    int samples, clips, words; /* the last two for one sample */
    int video_width, text_width, position_width;
    int padding;        /* how many of the rows that would pad a video to the batch's longest are kept */
    bool shares_videos; /* neighbouring samples of one video hold it once; for inference, which has no dropout */
} kino_grounding_room;

typedef struct {
    const float *video;  /* [clips, video_width] */
    const float *anchor; /* [clips], as fractions of the video */
    const float *text;   /* [words, text_width] */
    int clips, words;
    int span;     /* if not 0, the clips start a video of this many, whose others are zeros */
    bool lasting; /* the video and the text stay as they are for as long as the graph does */
} kino_grounding_sample;

typedef struct {
    const kino_grounding_room *room;
    kino_tensor *video;    /* [clips + padding, video_width + 2]: each clip ends with its start and end, as fractions */
    kino_tensor *video_of; /* [samples, 1]: each sample's item of `video`; NULL unless the room shares videos */
    kino_tensor *position; /* [clips + padding, position_width] */
    kino_tensor *anchor;   /* [clips, 1] */
    kino_tensor *text;     /* [words, text_width] */
} kino_grounding_batch;

kino_grounding_batch kino_grounding_inputs(const kino_grounding_room *room, kino_graph *graph);
void kino_fill_grounding(const kino_grounding_room *room, const kino_grounding_sample *samples, int count,
                         kino_batch *batch);

/* A sample's clips and padding, in a batch whose longest has `longest` clips. */
int kino_grounding_rows_of(const kino_grounding_room *room, const kino_grounding_sample *sample, int longest);
int kino_most_clips(const kino_grounding_sample *samples, int count);

/* The name of one of the room's inputs. */
const char *kino_grounding_name(const kino_grounding_room *room, const char *name, kino_arena *arena);
/* Of a filled batch that shares no videos: where each sample's rows start, with or without padding. [samples + 1] */
const int *kino_grounding_starts(const kino_grounding_room *room, bool padded, kino_batch *batch);

/* Each sample's clips and padding, and its words, at the trunk's width. */
kino_tensor *kino_project_video(const kino_grounding_trunk *trunk, kino_grounding_batch in);
kino_tensor *kino_project_text(const kino_grounding_trunk *trunk, kino_grounding_batch in);
/* Makes the text positions that the authors' checkpoints hold and their models never read. */
void kino_unused_text_positions(const kino_grounding_trunk *trunk, kino_graph *graph, int words);

/* The generalised IoU of two columns of windows [rows, 2], each a start and an end. */
kino_tensor *kino_window_giou(kino_tensor *a, kino_tensor *b);
/* Each candidate's cross entropy, of which the background's counts `background_weight` times. */
kino_tensor *kino_foreground_entropy(kino_tensor *logit, kino_tensor *foreground, double background_weight);

/* UniVTG has a candidate for each clip. */
typedef struct {
    kino_tensor *logit;    /* [candidates, 1]: that the candidate is a moment of the query */
    kino_tensor *window;   /* [candidates, 2]: its start and end, as fractions of the video */
    kino_tensor *saliency; /* [clips, 1] */
    kino_tensor *reach; /* UniVTG's [clips + padding, 2]: how far a row's window reaches to each side; otherwise NULL */
} kino_grounding_prediction;
