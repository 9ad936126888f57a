/* The grounding task. task.c opens it and trains; examples.c turns queries into samples; networks.c joins each model to
 * it; predict.c turns weights into moments and highlights; judge.c scores those; answer.c serves `kino predict`. */
#pragma once /* private to train/tasks/grounding */

#include "data/grounding.h"
#include "data/sampler.h"
#include "eval/metrics/segments.h"
#include "kino/base.h"
#include "kino/layers.h"
#include "kino/task.h"
#include "models/moment_detr/moment_detr.h"
#include "models/univtg/univtg.h"

typedef struct {
    enum { GROUNDING_UNIVTG, GROUNDING_MOMENT_DETR } network;
    kino_numbers intra_by_fold;
} grounding_choice;

typedef struct {
    int batch, unlabelled_batch;
    enum { GROUNDING_UNIFIED, GROUNDING_NATIVE } labels;
    bool reshuffle_corpora, concept_losses;
} grounding_batching;

typedef struct {
    int batch, moments;
    double nms, latest, round, summary_share;
    enum { GROUNDING_BY_SUM, GROUNDING_BY_SALIENCY, GROUNDING_BY_FOREGROUND } highlight;
    bool scale_by_duration, padded_windows, rounded_scores, sum_concepts;
    const char *criterion;
} grounding_decoding;

/* Where a sample came from: a query, and its whole video or the segment that starts at the clip `first`. */
typedef struct {
    const kino_grounding_query *query;
    int first;
} grounding_origin;

typedef struct {
    KINO_LIST(kino_grounding_sample) samples;
    KINO_LIST(grounding_origin) origins;
    kino_arena *arena;
} grounding_examples;

/* One loss of a step. QFVS may have two more, for the query's concepts alone. */
enum { GROUNDING_MOST_PARTS = 3 };

typedef struct grounding_task {
    kino_grounding_config data;
    grounding_choice choice;
    kino_univtg_config univtg;
    kino_moment_detr_config detr;
    kino_mean_teacher_config teacher;
    grounding_batching batching;
    kino_semi_config semi;
    grounding_decoding decoding;

    kino_request request;
    const struct grounding_network *network;
    const kino_grounding_set *set;
    int video_width;
    kino_grounding_room labelled_rooms[GROUNDING_MOST_PARTS], teacher_room;
    kino_sampler labelled, all; /* of one query at a time */
} grounding_task;

/* All that the task knows of a model. */
typedef struct grounding_network {
    const char *title;
    int (*padding)(const grounding_task *task); /* of its rooms; NULL for none */
    kino_grounding_prediction (*predict)(const grounding_task *task, kino_grounding_batch in);
    kino_tensor *(*loss)(const grounding_task *task, kino_grounding_batch in);
    /* Fills the inputs of that loss, after the samples. */
    void (*fill_labels)(const grounding_task *task, const kino_grounding_room *room, const grounding_examples *examples,
                        kino_random *random, kino_batch *batch);
    kino_tensor *(*consistency)(const grounding_task *task, kino_grounding_batch in); /* NULL without a mean teacher */
    bool (*begin)(grounding_task *task, kino_error *err); /* checks its own options; may be NULL */
} grounding_network;

/* By model.network. */
extern const grounding_network kino_grounding_networks[];
extern const kino_option kino_grounding_choice_options[], kino_grounding_decoding_options[];

static inline bool grounding_is_qfvs(const grounding_task *task) { return task->data.benchmark == KINO_GROUND_QFVS; }

/* Whether the benchmark has windows, and not highlights alone. */
static inline bool grounding_has_moments(const grounding_task *task)
{
    return task->data.benchmark < KINO_GROUND_TVSUM;
}

/* The query itself for part 0, and then its concepts. */
static inline const kino_grounding_query *grounding_part(const kino_grounding_query *query, int part)
{
    return part ? query->concepts[part - 1] : query;
}

/* Checks the options and chooses the network. */
bool kino_grounding_begin(grounding_task *task, const kino_request *request, kino_error *err);

/* A room for any `batch` of these queries; and the same room made to fit those too. */
kino_grounding_room kino_grounding_room_for(const grounding_task *task, const char *prefix,
                                            const kino_grounding_queries *queries, int batch);
void kino_grounding_widen_room(kino_grounding_room *room, const kino_grounding_queries *queries, int batch);

/* Reads a query's features as one sample, or as one for each segment of its video. */
bool kino_grounding_add_examples(const grounding_task *task, const kino_grounding_query *query,
                                 grounding_examples *examples, kino_error *err);

/* What the model says of one query. */
typedef struct {
    kino_segments moments;   /* in seconds, the best first */
    kino_numbers highlights; /* [clips] */
} grounding_answer;

/* [queries], or NULL. */
grounding_answer *kino_grounding_predict(const grounding_task *task, kino_weights *weights,
                                         const kino_grounding_queries *queries, kino_arena *arena, kino_error *err);
/* QFVS's summary: the best eval.summary_share of the first `clips` clips, best first. */
kino_ints kino_grounding_summary(const grounding_task *task, const grounding_answer *answer, int clips,
                                 kino_arena *arena);

/* Scores empty answers, so that a fault in the truth shows before training. */
bool kino_grounding_try_judge(const grounding_task *task, kino_split split, kino_error *err);
bool kino_grounding_evaluate(void *self, kino_weights *weights, kino_split split, const char *folder,
                             kino_result *result, kino_error *err);
bool kino_grounding_validate(void *self, kino_weights *weights, kino_split split, kino_criterion *criterion,
                             kino_error *err);

bool kino_grounding_open_to_predict(void *self, const kino_request *request, kino_input_format *format,
                                    kino_error *err);
bool kino_grounding_answer(void *self, kino_weights *weights, const kino_question *question, cJSON *answer,
                           kino_error *err);

extern const kino_checkpoint_names kino_grounding_exchange;
