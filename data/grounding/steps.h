/* The steps of opening a grounding set. */
#pragma once /* private to data/grounding */

#include "data/formats/json.h"
#include "data/grounding.h"

/* The value of a per-corpus option. */
#define KINO_OF_CORPUS(list, corpus) ((list).items[(list).count > 1 ? (corpus) : 0])

/* The pattern with `word` in place of its `gap`, such as "{stream}". */
const char *kino_fill_pattern(const char *pattern, const char *gap, const char *word, kino_arena *arena);

/* Each domain's lists "train" and "val": from data.splits, or if that file is not there, from data.checkout. */
bool kino_read_domain_splits(const kino_grounding_config *config, kino_arena *arena, kino_json *splits,
                             kino_error *err);

/* One query of the annotations, whatever their form, as a row of QVHighlights' JSON lines. */
typedef struct {
    const kino_json *json;
    size_t corpus;
    kino_role listed;
} kino_grounding_row;
typedef bool kino_grounding_visitor(kino_grounding_row row, void *context, kino_error *err);

/* Visits the rows of the config's fold. Without `training`, files that hold no test rows are left unread. */
bool kino_visit_grounding_rows(const kino_grounding_config *config, bool training, kino_grounding_visitor *visit,
                               void *context, kino_error *err);

/* Whether the row has windows or a curve. */
bool kino_row_has_truth(const kino_json *row);
bool kino_read_query_truth(const kino_json *row, kino_arena *arena, kino_query_truth *truth, kino_error *err);

typedef struct {
    kino_grounding_set *set;
    const bool *wanted;
    const kino_corpus *corpora;
    kino_feature_config video, text;
    kino_arena *arena;
} kino_grounding_opening;

/* Each fills the roster, and the queries with their videos and tokens. */
bool kino_load_corpora(const kino_grounding_opening *opening, kino_error *err);
bool kino_load_qfvs(const kino_grounding_opening *opening, kino_error *err);
