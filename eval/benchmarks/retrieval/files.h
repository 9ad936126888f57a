/* What the files of the retrieval benchmarks share. */
#pragma once /* private to eval/benchmarks/retrieval */

#include "data/formats/pickle.h"
#include "eval/benchmarks/retrieval/retrieval.h"

#define KINO_DOCUMENT_EXTENSIONS ".json " KINO_PICKLE_EXTENSIONS

#define kino_add_truth_note(truth, ...) \
    KINO_PUSH((truth)->arena, &kino_database_of(truth)->notes, kino_format((truth)->arena, __VA_ARGS__))

/* Gives an empty truth its detail. */
kino_database *kino_start_truth(kino_annotations *truth, const kino_relevance_rule *rules);
/* A video's number, or -1. */
int kino_find_entry(const kino_annotations *truth, const char *id);
/* The same, but a new id is added, outside the database; or inside it. */
int kino_add_entry(kino_annotations *truth, const char *id);
int kino_add_to_database(kino_annotations *truth, const char *id);
/* For a truth that has no videos yet. */
void kino_fill_database(kino_annotations *truth, kino_strings ids);
/* Adds a query, or returns NULL if that video is one already. It stays in place until the next call. */
kino_query *kino_add_video_query(kino_annotations *truth, int video);
/* The number of the query that results under this id belong to, or -1. */
int kino_find_video_query(const kino_annotations *truth, const char *id);
void kino_add_relation(kino_annotations *annotations, kino_labels *labels, int video, kino_relation relation);

/* Appends the ids in the list under `key`, or in `item` itself if that is NULL. */
bool kino_read_id_list(const kino_json *json, const cJSON *item, const char *key, kino_arena *arena, kino_strings *ids,
                       kino_error *err);

typedef bool kino_truth_reader(const kino_scoring *job, kino_annotations *truth, kino_error *err);
kino_truth_reader kino_read_fivr, kino_read_cc_web_video, kino_read_evve, kino_read_groups;

typedef struct {
    enum { KINO_MISSING_IS_A_MISS, KINO_MISSING_IS_SKIPPED } missing;
    enum { KINO_CHAMFER, KINO_SYMMETRIC_CHAMFER } similarity;
    int expansion;
} kino_retrieval_settings;

/* Each fills the predictions from job->pred. */
bool kino_read_results(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                       kino_error *err);
bool kino_search_embeddings(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                            kino_error *err);

bool kino_score_retrieval(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                          kino_result *result, kino_error *err);
