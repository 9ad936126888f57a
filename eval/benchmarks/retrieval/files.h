/* What the readers of retrieval files share. */
#pragma once /* private to eval/benchmarks/retrieval */

#include "data/formats/pickle.h"
#include "eval/benchmarks/retrieval/retrieval.h"

#define kino_add_truth_note(truth, ...) \
    KINO_PUSH((truth)->arena, &(truth)->notes, kino_format((truth)->arena, __VA_ARGS__))

/* Adds a query, or returns NULL if that video is one already. It stays in place until the next call. */
kino_retrieval_query *kino_add_retrieval_query(kino_retrieval_truth *truth, int video);
int kino_add_to_database(kino_retrieval_truth *truth, const char *id);

/* Appends the ids in the list under `key`, or in `item` itself if that is NULL. */
bool kino_read_id_list(const kino_json *json, const cJSON *item, const char *key, kino_arena *arena, kino_strings *ids,
                       kino_error *err);
void kino_add_labels(kino_retrieval_truth *truth, const kino_strings *ids, kino_relation relation,
                     kino_relevance_labels *labels);

typedef struct {
    bool symmetric;
    int expansion; /* neighbours, or 0 */
} kino_search_settings;

/* Each reads one file of predictions into the scorer. A key that is no query goes into the tally of the unknown. */
bool kino_score_result_file(const char *path, const kino_retrieval_truth *truth, kino_retrieval_scorer *scorer,
                            kino_result *result, kino_error *err);
bool kino_score_embeddings(const char *path, const kino_search_settings *settings, const kino_retrieval_truth *truth,
                           kino_retrieval_scorer *scorer, kino_error *err);
