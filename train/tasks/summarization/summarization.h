/* The summarization task: task.c trains, predict.c turns weights into scores and summaries, and judge.c scores them. */
#pragma once /* private to train/tasks/summarization */

#include "data/sampler.h"
#include "data/summaries.h"
#include "eval/benchmarks/summarization/set.h"
#include "kino/task.h"
#include "models/vasnet/vasnet.h"

typedef struct {
    int batch, unlabelled_batch;
} summarization_batching;

typedef KINO_LIST(const kino_summaries_video *) summarization_videos;

typedef struct {
    kino_summaries_config data;
    kino_vasnet_config model;
    kino_mean_teacher_config teacher;
    summarization_batching batching;
    kino_semi_config semi;
    kino_summary_settings scoring;

    kino_module own_model; /* in place of VASNet, if it has a network */
    kino_request request;
    kino_summaries set;
    summarization_videos videos[KINO_ROLE_COUNT];
    kino_sampler samplers[2]; /* of the labelled and the unlabelled videos; the second's batch may be 0 */
    kino_scoring job;
    kino_summary_set truth;
    int *truth_of; /* [the set's videos]: the place of each in the truth, if it is scored */
} summarization_task;

int kino_summarization_longest(summarization_videos videos);

/* Each video's scores: [videos][steps]. */
const float **kino_summarization_scores(const summarization_task *task, kino_weights *weights,
                                        summarization_videos videos, kino_arena *arena, kino_error *err);

/* Gives a video that has only features [steps, width] its frames and its shots. */
bool kino_summarization_cut(const summarization_task *task, const float *features, int steps, kino_summary_video *video,
                            kino_arena *arena, kino_error *err);

bool kino_summarization_answer(void *self, kino_weights *weights, const kino_question *question, cJSON *answer,
                               kino_error *err);

/* Reads the truth and checks it against the features, so that a fault in it shows before training. */
bool kino_summarization_open_judge(summarization_task *task, kino_error *err);
bool kino_summarization_validate(void *self, kino_weights *weights, kino_split split, kino_criterion *criterion,
                                 kino_error *err);
bool kino_summarization_evaluate(void *self, kino_weights *weights, kino_split split, const char *folder,
                                 kino_result *result, kino_error *err);

extern const kino_checkpoint_names kino_summarization_exchange;
