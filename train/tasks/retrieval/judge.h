/* A split's truth, and the features of the videos that are there to be ranked. */
#pragma once /* private to train/tasks/retrieval */

#include "eval/benchmarks/retrieval/retrieval.h"
#include "train/tasks/retrieval.h"

typedef struct kino_retrieval_judge {
    kino_scoring job;
    kino_retrieval_truth truth;
    const kino_features *features;
    kino_strings ids;  /* of the videos of `features`, sorted */
    kino_ints entries; /* their numbers in the truth */
} kino_retrieval_judge;

/* Opens the features of the truth's queries and database, less those that the job skips. */
bool kino_open_judged_videos(kino_retrieval_judge *judge, kino_feature_config layout, kino_error *err);

/* Whether a video of the truth is a query or in the database, rather than only named by a label. */
static inline bool takes_part(const kino_catalogue_entry *entry) { return entry->in_database || entry->query >= 0; }
