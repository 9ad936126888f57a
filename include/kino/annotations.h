/* What is known of videos: their splits, their labels and their queries. Predictions have the same type as the truth,
 * so whatever reads, checks, scores or trains on the one serves the other. Times are seconds. */
#pragma once

#include "kino/features.h"

typedef struct {
    double start, end;
    double score; /* of a prediction */
    int video;    /* a number among the annotations' videos, where a list mixes videos or points into another */
    int label;    /* a number among their classes, or negative for none; in a summary, the annotator's */
} kino_segment;

typedef KINO_LIST(kino_segment) kino_segments;

/* A value for each step of a video, such as its importance, from one annotator or several. */
typedef struct {
    const double *values; /* [steps, annotators], NaN for an unrated step; NULL if only segments are marked */
    int steps, annotators;
} kino_curve;

/* All that is said of a video, or of a video under one query. */
typedef struct {
    kino_segments segments;
    kino_curve curve;
} kino_labels;

/* The map between a video's steps, which are its rows of features, and its seconds. Step t begins at the frame
 * first_frame + t frames_per_step. Where frames mean nothing, one of frames_per_step and fps is 1. */
typedef struct {
    int steps;
    double duration; /* of the video, which its steps may cover only roughly */
    double first_frame, frames_per_step, fps;
    const char *rate_key; /* the option that gave the rate, for messages; or NULL */
    bool is_nominal;      /* nothing gave the rate of this unlabelled video, so its seconds are only frames */
} kino_timeline;

/* A position counts steps from 0, and need not be whole. */
double kino_seconds_at(const kino_timeline *timeline, double position);
double kino_position_at(const kino_timeline *timeline, double seconds);

/* What a video does in a run. */
typedef enum { KINO_NO_ROLE = -1, KINO_LABELLED, KINO_UNLABELLED, KINO_HELD_OUT, KINO_TEST } kino_role;
enum { KINO_ROLE_COUNT = KINO_TEST + 1 };

typedef struct {
    const char *id;
    const char *subset; /* as its file spells it, such as "validation"; or NULL */
    const char *group;  /* its domain, or the set of copies that it belongs to; or NULL */
    kino_role split;    /* the role that its file gives it */
    kino_role role;     /* in this run: a draw may hold it out or hide its labels, and data.skip takes its role away */
    double duration, fps; /* as its file gives them; or 0 */
    bool annotated;       /* its file gives its labels, though there may be none */
    kino_labels labels;

    kino_rows features;     /* once they are attached */
    kino_timeline timeline; /* likewise */
    void *detail;           /* what only its benchmark knows, such as shots or times in frames; or NULL */
} kino_video;

/* A sentence about a video. In retrieval the video itself is the query, and its segments point into other videos. */
typedef struct {
    const char *id, *text; /* either may be NULL */
    int video;
    bool annotated;
    bool numeric_id; /* its file has the id as a number, which the official tools then expect of a prediction */
    kino_labels labels;
    const kino_rows *tokens; /* the sentence's features, once they are attached */
    void *detail;            /* as a video's */
} kino_query;

typedef KINO_LIST(kino_query) kino_queries;

/* Gets a query, which lasts only for the call. Its segments' videos are places in `ids`. */
typedef bool kino_query_visitor(void *context, const kino_query *query, const char *const *ids, kino_error *err);

/* Zeroed but for its arena, it is empty. */
typedef struct kino_annotations {
    kino_arena *arena;
    const char *path; /* for messages; NULL if they come from no file */
    bool official;    /* a benchmark's own files, in which a few faults are known and stay */
    kino_names ids;   /* of the videos, in their order; and then of any that are only named, as a database's are */
    KINO_LIST(kino_video) videos;
    kino_queries queries; /* in their file's order */
    kino_names classes;
    void *detail; /* as a video's */
    /* Predictions that are too many to hold have this in place of `queries`, and make one query at a time. */
    bool (*stream)(const struct kino_annotations *self, kino_query_visitor *visit, void *context, kino_error *err);
} kino_annotations;

/* Visits each query, whether they are held or streamed. */
bool kino_visit_queries(const kino_annotations *annotations, kino_query_visitor *visit, void *context, kino_error *err);

/* The video of that id, which is added without a split or a role if it is new. It stays in place until the next is. */
kino_video *kino_add_video(kino_annotations *annotations, const char *id);
/* NULL if there is none. ActivityNet's leading "v_" may be present on either side. */
kino_video *kino_find_video(const kino_annotations *annotations, const char *id);
/* A new query about that video. It stays in place until the next is added. */
kino_query *kino_add_query(kino_annotations *annotations, const char *video, const char *id, const char *text);
/* Adds a segment to the labels of one of its videos or queries. `class_name` may be NULL. */
void kino_add_segment(kino_annotations *annotations, kino_labels *labels, kino_segment segment, const char *class_name);

/* A manifest describes a user's own videos; docs/own-data.md has its columns. One file may serve several kinds. */
typedef enum {
    KINO_ACTION_MANIFEST,
    KINO_SUMMARY_MANIFEST,
    KINO_QUERY_MANIFEST,
    KINO_GROUP_MANIFEST
} kino_manifest_kind;

/* How to read a manifest that another tool has written. */
typedef struct {
    kino_strings columns; /* such as "label:Behavior": a manifest's column, and its heading in the file */
    double label_rate;    /* frames in a second, if its times count frames; or 0 */
} kino_manifest_layout;

/* `path` is a file, or a folder of files that together make the manifest. `layout` may be NULL. */
bool kino_read_manifest(const char *path, kino_manifest_kind kind, const kino_manifest_layout *layout,
                        kino_arena *arena, kino_annotations *out, kino_error *err);
/* The split that a manifest means by a name such as "val". */
bool kino_split_called(const char *name, kino_role *split, kino_error *err);

/* What the options say about the rate of the steps. A video's own fps comes first. */
typedef struct {
    double first_frame, frames_per_step; /* the second is 1 by default */
    double fps;                          /* 0 if they do not say */
    bool is_fallback;                    /* it yields to a video's duration, where otherwise the two must agree */
    bool is_exact;                       /* times that the features record must bear it out to within a step */
    const char *key;                     /* the option that a message points to, such as "data.rate" */
    bool is_resampled;                   /* a video's steps cover its duration evenly, whatever its own fps */
    bool outranks_duration;              /* a duration in the annotations only checks it, or the recorded times */
} kino_step_rate;

/* Gives a video that has its features a timeline. Its duration may come from the times that those record. */
bool kino_time_video(kino_video *video, kino_step_rate rate, kino_error *err);

/* Opens the features of every video that has a role, and gives each its rows and its timeline, and then checks the
 * annotations. Returns the store, in which those videos keep their order; or NULL. */
const kino_features *kino_attach_features(kino_annotations *annotations, const kino_feature_config *config,
                                          kino_step_rate rate, kino_error *err);

/* That every segment runs forward and, as far as its video's length is known, lies inside it and is in seconds; and
 * that a video's steps cover its duration. Official files may have a few strays. Training, scoring and `kino inspect`
 * all ask this. */
bool kino_check_annotations(const kino_annotations *annotations, kino_error *err);
