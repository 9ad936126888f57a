/* The truth and the predictions of retrieval, as annotations that only name their videos. */
#pragma once

#include "eval/metrics/retrieval.h"
#include "kino/score.h"

/* A query is a video, and each of its segments points to a video, with their kino_relation as its label; a video may
 * have several. The query's text is its event, if it has one. In predictions, a query has a segment with a score for
 * each video that it ranks. */

typedef struct {
    const char *id;   /* as the benchmark spells it; the truth's `ids` may have only its last part */
    bool in_database; /* a query, or a labelled video, may be outside it */
    int query;        /* the query that results under this id belong to, or -1 */
} kino_database_entry;

/* The truth's `detail`. */
typedef struct {
    const kino_relevance_rule *rules;
    KINO_LIST(kino_database_entry) entries; /* numbered as the truth's ids */
    bool bare_ids;                          /* what comes before a '/' in an id does not count */
    bool open;                              /* no file lists the database, so any id may belong to it */
    bool is_undivided;       /* it is a manifest without a test split, so a query without results has trained */
    kino_relation undefined; /* rules that look at any of these cannot be scored */
    kino_strings notes;
} kino_database;

static inline kino_database *kino_database_of(const kino_annotations *truth) { return truth->detail; }

/* Whether a video of the truth is a query or in the database, rather than only named by a label. */
bool kino_takes_part(const kino_annotations *truth, int video);

/* Fills an empty truth: the videos of one role are the database, and each that is annotated has to find the others of
 * its group. */
void kino_truth_of_groups(const kino_annotations *videos, kino_role role, kino_annotations *truth);
/* The same for a split of a manifest, with the queries that it names. */
void kino_truth_of_manifest(const kino_annotations *manifest, kino_role split, kino_annotations *truth);

/* Writes a result file, {query: {video: score}}. */
bool kino_write_results(const char *path, const kino_annotations *predictions, kino_error *err);
