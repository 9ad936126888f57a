/* What retrieval tasks share: videos and their copies to train on, and a benchmark that scores a kino_retriever. */
#pragma once

#include "data/copies.h"
#include "kino/task.h"

/* kino_retrieval_options describes each field. It goes under "data", beside the options that every dataset has. */
typedef struct {
    const char *manifest, *subset;
    kino_strings train, features, test, test_features;
    enum { KINO_RETRIEVE_FIVR, KINO_RETRIEVE_CC_WEB_VIDEO, KINO_RETRIEVE_EVVE } benchmark;
    bool skip_missing;
    bool allow_overlap; /* no option here: a task has one if its paper trained on the test videos */
} kino_retrieval_config;

extern const kino_option kino_retrieval_options[];

/* It is the first member of its task's struct, so that the hooks below find it. */
typedef struct {
    kino_retriever_maker *retriever;
    kino_copies copies;            /* the training videos, and the pairs that keep their labels */
    const int *families;           /* [videos] by those pairs; videos of different families count as unrelated */
    const kino_features *features; /* of those videos; NULL, like the above, unless the request is for training */
    bool allow_overlap;
    struct kino_retrieval_judge *judges[2]; /* by kino_split */
} kino_retrieval_set;

/* Reads the annotations and checks the features of whatever the request needs. `layout` gives their key, and
 * their width or 0. Fills all findings but the steps of an epoch. */
bool kino_retrieval_open(const kino_data_config *data, const kino_retrieval_config *config, kino_feature_config layout,
                         kino_retriever_maker *retriever, const kino_request *request, kino_retrieval_set *set,
                         kino_findings *findings, kino_error *err);

/* A task's `evaluate` and `validate`. The database passes by in blocks, so it may have any size. */
bool kino_retrieval_evaluate(void *self, kino_weights *weights, kino_split split, const char *folder,
                             kino_result *result, kino_error *err);
bool kino_retrieval_validate(void *self, kino_weights *weights, kino_split split, kino_criterion *criterion,
                             kino_error *err);
