/* What the tasks of proposals and of detection share; docs/tasks/proposals.md has their files and layouts. videos.c
 * reads the annotations and opens the features, windows.c makes examples and items of them, and evaluators.c scores. */
#pragma once /* private to train/tasks/actions */

#include "eval/benchmarks/proposals/actions.h"
#include "models/action_windows.h"
#include "train/roster.h"

/* The options of proposals.c and detection.c describe each field. */
typedef struct {
    kino_data_config common;
    enum { KINO_LAYOUT_ACTIVITYNET, KINO_LAYOUT_THUMOS } layout;
    kino_strings features, video_info;
    int width, row_step, top_classes;
    double frames_per_step, frame_offset, fps;
    const char *manifest, *train, *test, *train_subset, *test_subset;
    const char *labelled_list, *unlabelled_list, *unlabelled_subset, *class_scores;
    enum { KINO_EMPTY_IS_UNLABELLED, KINO_EMPTY_IS_NEGATIVE } empty_videos;
    enum { KINO_SPAN_FEATURES, KINO_SPAN_SNIPPETS } output_span;
    int classes, resize;
    bool fixed_fps, average_rows;
} kino_action_config;

/* Those that both tasks have. */
extern const kino_option kino_action_data_options[];

typedef struct {
    kino_action_config data;
    kino_window_rules rules;
    int scarce_batch, detections;
    bool round_detections;
    const char *proposal_truth, *detection_truth; /* NULL in the task of detection */
    enum { KINO_THUMOS_IOUS, KINO_ACTIVITYNET_IOUS } benchmark;
    kino_detection_settings scoring;
    bool takes_root_of_scores; /* of the product of a segment's and its outside class's */

    const kino_model_context *model;
    /* The videos are sorted by id, their actions by time, and the classes by name. Ambiguous segments are there only if
     * the model trains on them; they come last, with a negative label. An unlabelled video has no segments. */
    kino_annotations annotations;
    kino_annotations class_scores;             /* of the test videos, if data.class_scores is set */
    kino_evaluator detectors[KINO_ROLE_COUNT]; /* without a truth where the predictions get no classes */
} kino_action_task;

/* Fills the task's annotations and class scores, and all of the dataset but its evaluators. */
bool kino_open_action_videos(kino_action_task *task, const kino_request *request, kino_dataset *dataset,
                             kino_error *err);

kino_step_rate kino_action_rate(const kino_action_config *config);
/* Settles data.row_step and data.frames_per_step, once the task's videos have their roles. */
bool kino_settle_action_steps(const kino_action_task *task, kino_error *err);

/* Adds a video's examples to those of its role. A labelled one has only the windows that hold an action, or
 * all if it is a manifest's negative. */
void kino_add_action_examples(const kino_action_task *task, const kino_video *video, kino_arena *arena,
                              kino_dataset *dataset);
/* Whether the model sees whole videos rescaled to its window. */
bool kino_rescales_videos(const kino_action_task *task);

/* A benchmark of that name, with the split's truth. */
bool kino_open_action_evaluator(const kino_action_task *task, const kino_request *request, kino_role split,
                                const char *benchmark, const kino_roster *roster, kino_evaluator *evaluator,
                                kino_error *err);
/* Gives it a model's predictions in the form that it takes. */
bool kino_evaluate_actions(const kino_action_task *task, const kino_evaluator *evaluator, const kino_annotations *found,
                           const char *folder, kino_result *result, kino_error *err);
/* Those of the task of proposals. */
bool kino_open_action_evaluators(kino_action_task *task, const kino_request *request, kino_role split,
                                 kino_dataset *dataset, kino_error *err);
/* The best `most` of a video's predicted segments, or more of a long video's, inside the video. */
kino_segments kino_best_actions(const kino_action_task *task, const kino_video *video, const kino_segments *found,
                                int most, kino_arena *arena);

/* For a kino_task whose `self` is a kino_action_task. */
bool kino_open_actions_to_predict(void *self, const kino_request *request, kino_input_format *format, kino_error *err);
void kino_action_items(const void *self, kino_item whole, kino_arena *arena, kino_item_list *items);
void kino_retime_action_item(const void *self, kino_item *item, const int *sources, kino_arena *arena);
bool kino_read_action_item(const void *self, kino_item *item, kino_arena *arena, kino_error *err);
kino_examples kino_windows_of_new_video(const void *self, const kino_new_video *input, kino_arena *arena);
bool kino_score_actions(const void *self, kino_role split, const kino_evaluator *evaluator,
                        const kino_annotations *found, const char *folder, kino_result *result, kino_error *err);
