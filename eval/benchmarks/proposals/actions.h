/* The files of ActivityNet and THUMOS'14, for training and for scoring. Times are seconds, except that the benchmark
 * thumos-proposals has frames in its truth and its predictions. */
#pragma once

#include "data/formats/table.h"
#include "kino/score.h"

/* A benchmark's `variant`. */
typedef struct {
    bool thumos;    /* or ActivityNet */
    bool detection; /* or proposals */
    bool in_frames;
} kino_action_rules;

/* The `settings` of a job that scores detections. */
typedef struct {
    kino_numbers thresholds; /* empty for the benchmark's own */
    bool drop_repeats;
} kino_detection_settings;
extern const kino_option kino_detection_options[];

/* A video's `detail`. */
typedef struct {
    bool has_prefix;                    /* its file adds a "v_" to the ids of the benchmark's results */
    double frame_count, feature_frames; /* 0 where no file gives them */
    double counted_fps;                 /* OpenTAD's `frame` over the duration, for want of any other rate; or 0 */
    /* Its segments in frames, if the file has those; or NaN. A label is the class's type_idx, or 0. */
    kino_segments frames;
} kino_action_detail;

/* Where a file's actions have a label_id, by which ActionFormer numbers the classes, the annotations' `detail` is a
 * kino_ints with that of each class, or -1. It may end before the classes do. */
void kino_set_label_id(kino_annotations *annotations, const char *class_name, int id);

/* All is zero for a video that has none. */
const kino_action_detail *kino_action_detail_of(const kino_video *video);
/* A video's segment in frames: those of its file, or else its seconds at its frame rate; NaN without either. */
kino_segment kino_segment_in_frames(const kino_video *video, size_t segment);
/* THUMOS'14's class for stretches that are neither an action nor background. */
bool kino_is_ambiguous(const char *class_name);

/* THUMOS'14 annotates these of UCF101's classes, in the order of its label-idx. */
enum { KINO_THUMOS_CLASSES = 20 };
typedef struct {
    const char *name;
    int number; /* in UCF101, which is its type_idx */
} kino_thumos_class;
extern const kino_thumos_class kino_thumos_classes[KINO_THUMOS_CLASSES];

/* What a file must give of each action. With none of these, a table is read for its facts about videos alone. A
 * table that is read as a truth must not be predictions or a manifest. */
enum { KINO_NEEDS_LABELS = 1, KINO_NEEDS_SECONDS = 2, KINO_NEEDS_FRAMES = 4, KINO_AS_TRUTH = 8 };
#define KINO_FRAMES_WANTED                                                                                           \
    "is in seconds, but THUMOS'14 proposals are scored in frames: give a table with the columns video-name, f-init " \
    "and f-end"

/* Reads a table, or else JSON, in the file's order. An action without a label has the class "". */
bool kino_read_action_file(const char *path, bool is_table, int needs, kino_arena *arena, kino_annotations *out,
                           kino_error *err);
/* A row's class, from the column of names or else from THUMOS'14's label-idx; "" if the table has neither. */
bool kino_table_action_label(const kino_table *table, size_t row, int name_column, int index_column, bool needed,
                             const char **label, kino_error *err);

/* Fills the gaps in a file's facts from another's. A table's subsets replace the file's own, and its other videos are
 * added, since such a table lists the videos that have features. */
void kino_add_video_info(kino_annotations *file, const kino_annotations *info);

/* Adds the subsets that the videos are in, as they are spelled. Elsewhere their letter case does not count. */
void kino_add_subsets(const kino_annotations *file, kino_arena *arena, kino_names *subsets);
bool kino_has_subset(const kino_annotations *file, const char *subset); /* any, if that is NULL */
bool kino_is_in_subset(const kino_video *video, const char *subset);

/* Adds one of the videos of `from` to a benchmark's truth, with its instances in that one's unit of time. */
kino_video *kino_add_instances(const kino_action_rules *rules, const kino_annotations *from, const kino_video *video,
                               const char *id, kino_annotations *truth);

/* Gives each video of `scores` its `most` best classes from an outside classifier's file, as segments without times.
 * The classes of `annotated` name the columns of a .npy file. */
bool kino_read_class_scores(const char *path, const kino_annotations *annotated, int most, kino_annotations *scores,
                            kino_error *err);
