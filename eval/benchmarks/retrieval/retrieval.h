/* FIVR, CC_WEB_VIDEO and EVVE: their truth in one form, and a scorer that takes one query's matches at a time. */
#pragma once

#include "data/copies.h"
#include "eval/metrics/retrieval.h"
#include "kino/score.h"

typedef struct {
    int video;
    kino_relation relation;
} kino_relevance_label;

typedef KINO_LIST(kino_relevance_label) kino_relevance_labels;

typedef struct {
    int video;
    const char *event;            /* EVVE's; otherwise NULL */
    kino_relevance_labels labels; /* a video may have several */
} kino_retrieval_query;

typedef struct {
    const char *id;
    bool in_database; /* a query, or a labelled video, may be outside it */
    int query;        /* the query that results under this id belong to, or -1 */
} kino_catalogue_entry;

typedef struct {
    const kino_relevance_rule *tasks;
    KINO_LIST(kino_catalogue_entry) videos;
    kino_names keys;         /* of the videos, in their order */
    bool bare_keys;          /* what comes before a '/' in an id does not count */
    bool open;               /* no file lists the database, so any id may belong to it */
    kino_relation undefined; /* tasks that look at any of these cannot be scored */
    KINO_LIST(kino_retrieval_query) queries;
    kino_strings notes;
    kino_arena *arena;
} kino_retrieval_truth;

/* Each reads job->truth and job->subset. */
bool kino_read_fivr(const kino_scoring *job, kino_retrieval_truth *truth, kino_error *err);
bool kino_read_cc_web_video(const kino_scoring *job, kino_retrieval_truth *truth, kino_error *err);
bool kino_read_evve(const kino_scoring *job, kino_retrieval_truth *truth, kino_error *err);
bool kino_read_grouped_truth(const kino_scoring *job, kino_retrieval_truth *truth, kino_error *err);
/* The one of those that the job's benchmark takes. */
bool kino_read_retrieval_truth(const kino_scoring *job, kino_retrieval_truth *truth, kino_error *err);

/* The videos of one role as a database, in which each query has to find the others of its group. */
kino_retrieval_truth kino_truth_of_groups(const kino_grouped_videos *videos, kino_role listed, kino_arena *arena);

/* A video's number, or -1. */
int kino_find_entry(const kino_retrieval_truth *truth, const char *id);
/* The same, but a new id is added, outside the database. */
int kino_add_entry(kino_retrieval_truth *truth, const char *id);

typedef struct kino_retrieval_scorer kino_retrieval_scorer;

kino_retrieval_scorer *kino_start_retrieval(const kino_scoring *job, kino_retrieval_truth *truth);
/* The number of a video in the results, or -1 for one outside the benchmark, which the coverage will count. */
int kino_admit_video(kino_retrieval_scorer *scorer, const char *id);
bool kino_is_available(const kino_retrieval_scorer *scorer, int video);
/* False if the query has had its matches already. */
bool kino_add_matches(kino_retrieval_scorer *scorer, int query, const kino_matches *matches);
/* Fills the result. A query without matches is a miss, unless `leave_out_missing`. */
void kino_finish_retrieval(const kino_retrieval_scorer *scorer, bool leave_out_missing, kino_result *result);

typedef struct {
    kino_strings queries, videos;
    float *scores; /* [queries, videos] */
} kino_score_table;

/* A score that is not finite is an error. */
bool kino_check_score_table(const kino_score_table *table, kino_error *err);
/* Writes a result file, {query: {video: score}}. */
bool kino_write_score_table(const char *path, const kino_score_table *table, kino_error *err);
