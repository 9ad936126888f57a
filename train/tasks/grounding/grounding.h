/* The grounding task: an example is a query with its video. options.c checks the config, corpora.c loads the queries,
 * settle.c finds what the config leaves to the data, task.c turns queries into items, answer.c merges what is
 * predicted, and qfvs.c has all that is special to QFVS. */
#pragma once /* private to train/tasks/grounding */

#include "eval/benchmarks/grounding/queries.h"
#include "kino/task.h"
#include "models/grounding/grounding.h"

/* The option tables describe the fields before `scorer`. */
typedef struct {
    kino_data_config common;
    unsigned benchmark;
    kino_strings train, folds, streams;
    const char *validation, *test, *splits, *manifest, *checkout, *fold, *text_prefix;
    int text_width, row_step, max_clips, max_words;
    bool normalize_video, zero_video, one_clip_length, reshuffle_corpora;
    /* Each has one value for all, or one for each file of `train` and a last for the scored files. */
    kino_strings video, text, kinds;
    kino_numbers clip_seconds, min_seconds;
    int moments;
    double nms, round;
    struct grounding_qfvs {
        bool concept_queries, loses_first_shot, concept_losses, sum_concepts;
        double summary_share;
    } qfvs;

    const kino_benchmark *scorer;
    const kino_grounding_traits *traits;
    kino_corpus *corpora; /* [files of `train` + 1] */
    kino_feature_config tokens;
    kino_grounding_data shared;
} grounding_task;

/* The value of a per-corpus option. */
#define GROUNDING_OF_CORPUS(list, corpus) ((list).items[(list).count > 1 ? (corpus) : 0])

extern const kino_section kino_grounding_sections[];
extern const kino_option kino_qfvs_data_options[], kino_qfvs_train_options[], kino_qfvs_eval_options[];

bool kino_begin_grounding(void *self, kino_model_context *model, kino_error *err);
/* As data.clip_seconds has it, where the corpus may have another's. */
double kino_clip_seconds(const grounding_task *task, size_t corpus);
/* The pattern with `word` in place of its `gap`, such as "{stream}". */
const char *kino_fill_pattern(const char *pattern, const char *gap, const char *word, kino_arena *arena);
/* The path of a file under data.checkout, or NULL if that does not have it. */
const char *kino_checkout_file(const grounding_task *task, const char *name, kino_arena *arena);

/* Settles the widths and the length of a clip, and then the model's options. The sample has some of the first corpus's
 * videos, with their queries' windows as their own segments, and the name of one query's features. */
bool kino_settle_grounding(const grounding_task *task, const kino_request *request, kino_annotations *sample,
                           const char *text_id, kino_error *err);

/* Each draws the roles, lists the examples, gives the evaluators their truth and begins the fingerprint. */
bool kino_load_corpora(const grounding_task *task, const kino_request *request, kino_dataset *dataset, kino_error *err);
bool kino_load_qfvs(const grounding_task *task, const kino_request *request, kino_dataset *dataset, kino_error *err);

/* Appends the item of a query and some clips of its video, whose curve it fills in if the item has labels. */
void kino_add_query_item(const grounding_task *task, kino_item item, kino_arena *arena, kino_item_list *items);

/* The task's `merge`, `windows` and `answer`. */
kino_labels kino_merge_moments(const void *self, const kino_item *items, const kino_labels *found, int count,
                               kino_arena *arena);
kino_examples kino_grounding_windows(const void *self, const kino_new_video *input, kino_arena *arena);
bool kino_grounding_answer(const void *self, const kino_new_video *input, kino_labels found, kino_arena *arena,
                           kino_answer *answer, kino_error *err);

/* What QFVS does in their place, and in that of `begin` and `items`; and what it changes in a result. */
bool kino_begin_qfvs(grounding_task *task, kino_error *err);
void kino_add_qfvs_items(const grounding_task *task, kino_item item, kino_arena *arena, kino_item_list *items);
kino_labels kino_merge_qfvs(const grounding_task *task, const kino_item *items, const kino_labels *found, int count,
                            kino_arena *arena);
const kino_video *kino_in_qfvs_segments(const kino_new_video *input, kino_arena *arena);
void kino_answer_qfvs(const grounding_task *task, const kino_new_video *input, kino_curve scores, kino_arena *arena,
                      kino_answer *answer);
void kino_as_qfvs_fold(kino_result *result);
