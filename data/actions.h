/* The dataset of temporal action proposals: videos with their roles, cut into clips of T steps.
 * docs/tasks/proposal-data.md has the layouts and files. An open set never changes, so any thread may read it. */
#pragma once

#include "data/action_labels.h"
#include "train/roster.h"

typedef enum { KINO_LAYOUT_ACTIVITYNET, KINO_LAYOUT_THUMOS } kino_action_layout;
typedef enum { KINO_SPAN_FEATURES, KINO_SPAN_SNIPPETS } kino_output_span;

/* kino_data_options and kino_action_options describe each field. */
typedef struct {
    kino_data_config common;
    kino_action_layout layout;
    kino_strings features;
    int width, row_step;
    double frames_per_step, frame_offset, fps;
    const char *manifest, *train, *test, *train_subset, *test_subset;
    kino_strings video_info;
    const char *labelled_list, *unlabelled_list, *unlabelled_subset;
    bool clamp_segments;
    kino_output_span output_span;
    const char *class_scores;
    int top_classes;
    bool gtad_loader; /* not an option here: cut, label and time the clips as G-TAD's code does */
} kino_action_config;

extern const kino_option kino_action_options[];

typedef struct {
    const char *label;
    double start, end;             /* seconds */
    double start_frame, end_frame; /* in the thumos layout */
} kino_action;

typedef struct {
    const char *label;
    double score;
} kino_class_score;

typedef struct {
    int video;      /* its place in the set's `videos` */
    int first_step; /* of a window; 0 in the activitynet layout */
    int steps;      /* T, or fewer where a short video is padded with zeros */
    KINO_LIST(kino_clip_segment) segments;
} kino_action_clip;

typedef struct {
    const char *name;
    const char *result_name; /* its key in the benchmark's ground truth and results */
    kino_role role;
    double duration, fps, frames, feature_frames; /* 0 where no file gives it */
    KINO_LIST(kino_action) actions;               /* by start, without ambiguous ones; none if unlabelled */
    KINO_LIST(kino_action) ambiguous;             /* which only G-TAD's loader trains on */
    KINO_LIST(kino_class_score) classes;          /* of a test video, from `class_scores`, the best first */
    const kino_action_clip *clips;                /* in order of time; a part of its role's clips */
    size_t clip_count;
} kino_action_video;

typedef struct {
    kino_action_config config;
    int length;                          /* T */
    KINO_LIST(kino_action_video) videos; /* by name */
    /* By video and time. Labelled videos have the windows that hold an action, the others every window. */
    KINO_LIST(kino_action_clip) clips[KINO_ROLE_COUNT];
    size_t clips_with_every_label; /* how many would be labelled if no label were withheld */
    size_t video_count[KINO_ROLE_COUNT];
    kino_strings skipped_training, skipped_test;
    bool generated;       /* the root has a file called GENERATED */
    uint64_t fingerprint; /* of names, roles, annotations and features; not of the root or the cache */
    const kino_features *features;
} kino_action_set;

/* Evaluation leaves the labelled and unlabelled videos out, and needs no features of them. */
typedef enum { KINO_FOR_TRAINING, KINO_FOR_EVALUATION } kino_action_use;

/* Reads and checks all that it can. The set belongs to the arena, and refers to the config's strings. */
kino_action_set *kino_actions_open(const kino_action_config *config, int length, kino_action_use use, kino_arena *arena,
                                   kino_error *err);

/* A set of one test video, with a name and a duration or else the config's fps. It refers to the features. */
kino_action_set *kino_actions_of_video(const kino_action_config *config, int length, kino_action_video video,
                                       const kino_array *features, kino_arena *arena, kino_error *err);

/* Fills out [T, width]. */
bool kino_actions_read_clip(const kino_action_set *set, const kino_action_clip *clip, float *out, kino_error *err);
/* Fills start [T], end [T] and iou [kino_label_cells]. */
void kino_actions_label_clip(const kino_action_set *set, const kino_action_clip *clip, int durations, float *start,
                             float *end, float *iou);

/* Where a position in the clip, from 0 to T steps, lies in the video. Frames are for the thumos layout, where seconds
 * stop at the video's ends. */
double kino_actions_frame(const kino_action_set *set, const kino_action_clip *clip, double position);
double kino_actions_seconds(const kino_action_set *set, const kino_action_clip *clip, double position);
