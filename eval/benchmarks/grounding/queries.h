/* What the benchmarks of grounding share: queries as JSON lines, and the matching of predictions to them by id. */
#pragma once

#include "data/formats/json.h"
#include "kino/score.h"

/* What a benchmark asks of a model. The `variant` of each of these benchmarks starts with one. */
typedef struct {
    bool has_windows;    /* its queries have moments, and not only a curve */
    bool summarizes;     /* a prediction is a choice of shots */
    bool official;       /* its files are a dataset's own, not a user's */
    int clips;           /* of each of its videos, if they are cut to one length; or 0 */
    double mark_seconds; /* of the clips that its annotators mark beside the windows; or 0 */
} kino_grounding_traits;

enum { KINO_MARKED_SECONDS = 2 }; /* in QVHighlights */

/* A query's marks, for steps of that length. */
kino_curve kino_marks_of_steps(const kino_grounding_traits *traits, const kino_labels *labels, double step_seconds,
                               kino_arena *arena);

/* The `detail` of these annotations. */
typedef struct {
    kino_names keys;   /* of the queries, in their order: the id, and unless it is the first of that id its video too */
    kino_names shared; /* the ids that are on several videos */
    bool numbered;     /* the file is Charades-STA's text, whose queries have no ids but 0, 1, 2, ... */
    KINO_LIST(kino_video) listed; /* the ids and splits that a file of splits lists, in its order */
} kino_query_index;

/* Gives annotations that are still empty room for so many, so that their lists do not move and leave copies behind. */
void kino_reserve_queries(kino_annotations *annotations, size_t videos, size_t queries);
/* It is made on first use. */
kino_query_index *kino_index_of(kino_annotations *annotations);
/* The first of that id, or NULL. */
const kino_query *kino_find_query(const kino_annotations *annotations, const char *id);
/* Adds a copy of a query, and of its video's id, duration and group. A query is its id and its video, and
 * it is an error if that pair is there already. */
bool kino_keep_query(kino_annotations *annotations, const kino_video *video, const kino_query *query, kino_error *err);
/* Its id; with its video, if the id is on several. */
const char *kino_name_query(const kino_annotations *annotations, const kino_query *query, kino_arena *arena);

/* Is false, and puts the row's file and line before the message of a failure that has already happened. */
bool kino_fail_at_row(const kino_json *row, kino_error *err);

/* The list under `key`, whose items have `width` numbers: a start, an end and perhaps a score. */
bool kino_read_windows(const kino_json *row, const char *key, int width, kino_arena *arena, kino_segments *windows,
                       kino_error *err);
/* The list under `key`, which has each clip's marks, one for each annotator. A lone mark needs no list. */
bool kino_read_marks(const kino_json *json, const cJSON *item, const char *key, kino_arena *arena, kino_curve *marks,
                     kino_error *err);
/* A row of JSON lines, as docs/tasks/grounding.md describes them. The texts stay those of the row. */
bool kino_read_query_row(const kino_json *row, kino_arena *arena, kino_video *video, kino_query *query,
                         kino_error *err);

/* Whether the file has Ego4D's annotations of queries, or results for its challenge. */
bool kino_is_ego4d_file(const char *path);
/* Either, as the rows that JSON lines would have. A query's id is "<annotation_uid>_<query_idx>". */
bool kino_read_ego4d_rows(const char *path, kino_arena *arena, kino_json_rows *rows, kino_error *err);
/* Visits each row of JSON lines, or of such a file. */
bool kino_walk_query_rows(const char *path, kino_json_visitor *visit, void *context, kino_error *err);

/* Reads each row of the job's predictions. */
bool kino_walk_predictions(const kino_scoring *job, kino_json_visitor *visit, void *context, kino_error *err);
/* Each true query's prediction, or NULL. The other predictions count as unknown. */
const kino_query **kino_match_queries(const kino_annotations *truth, const kino_annotations *predictions,
                                      kino_result *result, kino_arena *arena);

/* Fills one row of a file. */
typedef void kino_row_writer(const kino_scoring *job, const kino_video *video, const kino_query *query, cJSON *row);
/* Adds qid, query and vid. */
void kino_put_query_ids(const kino_video *video, const kino_query *query, cJSON *row);
/* Adds the segments as a list under `key`, each as `width` numbers. */
void kino_put_windows(const kino_segments *windows, const char *key, int width, cJSON *row);
/* Writes predictions.jsonl into the folder, and truth.jsonl if the truth is given and has queries. */
bool kino_write_queries(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                        kino_row_writer *put_prediction, const char *folder, kino_error *err);
