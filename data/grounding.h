/* The dataset of temporal grounding: queries, each about one video, from one corpus or several.
 * docs/tasks/grounding.md has the files. An open set never changes, so any thread may read it. */
#pragma once

#include "data/grounding_labels.h"
#include "train/roster.h"

typedef enum {
    KINO_GROUND_MOMENTS,
    KINO_GROUND_QVHIGHLIGHTS,
    KINO_GROUND_CHARADES,
    KINO_GROUND_TACOS,
    KINO_GROUND_NLQ,
    KINO_GROUND_TVSUM,
    KINO_GROUND_YOUTUBE,
    KINO_GROUND_QFVS,
} kino_grounding_benchmark;

/* kino_data_options and kino_grounding_options describe each field. */
typedef struct {
    kino_data_config common;
    kino_grounding_benchmark benchmark;
    kino_strings train;
    const char *validation, *test, *splits, *manifest, *checkout;
    kino_strings folds;
    const char *fold;

    kino_strings streams;
    int text_width, max_clips, max_words;
    const char *text_prefix;
    bool normalize_video, zero_video;

    /* One for all, or one for each file of `train` and a last for the scored files. */
    kino_strings video, text, kinds;
    kino_numbers clip_seconds, min_seconds;

    bool one_clip_length, shifted_anchor, concept_queries, loses_first_shot;
} kino_grounding_config;

extern const kino_option kino_grounding_options[];

/* The path of a file of UniVTG's repository, or NULL if data.checkout does not have it. */
const char *kino_checkout_file(const kino_grounding_config *config, const char *name, kino_arena *arena);

/* How the videos and the queries' tokens are read, but for where they lie. */
bool kino_grounding_formats(const kino_grounding_config *config, kino_arena *arena, kino_feature_config *video,
                            kino_feature_config *text, kino_error *err);

typedef struct {
    enum { KINO_POINT_LABELS, KINO_INTERVAL_LABELS, KINO_CURVE_LABELS } kind;
    double clip_seconds, min_seconds;
    bool shifted_anchor;
    int max_clips; /* 0 for any number */
} kino_corpus;

double kino_clip_seconds(const kino_grounding_config *config, size_t corpus);
/* [files of data.train + 1]: the last is that of the scored files. NULL if the options do not fit each other. */
const kino_corpus *kino_grounding_corpora(const kino_grounding_config *config, kino_arena *arena, kino_error *err);

/* Rows of features, in memory or else in a store. */
typedef struct {
    const kino_features *store;
    const float *values;
    int number, rows;
} kino_grounding_rows;

/* QFVS's videos come in segments, which the model sees one by one, each as the start of so many shots. */
enum { KINO_QFVS_SPAN = 200 };

typedef struct {
    const char *name;
    kino_grounding_rows clips;
    const int *segments; /* their lengths, and then 0; NULL for a whole video */
} kino_grounding_video;

typedef struct kino_grounding_query {
    const char *id, *sentence; /* only of queries that are scored; the id is JSON, as the file has it */
    const kino_corpus *corpus;
    const kino_grounding_video *video;
    const kino_grounding_rows *tokens;
    double duration; /* 0 where no file gives it */
    kino_query_truth truth;
    const struct kino_grounding_query *concepts[2]; /* of QFVS: each half of the query alone */
} kino_grounding_query;

typedef KINO_LIST(kino_grounding_query *) kino_grounding_queries;

typedef struct {
    const kino_grounding_config *config;
    kino_roster roster;
    int video_width;
    kino_grounding_queries queries[KINO_ROLE_COUNT]; /* in the files' order; none of a role that was not wanted */
    size_t queries_with_every_label;                 /* how many would be labelled if no label were withheld */
    kino_strings truth[KINO_ROLE_COUNT];             /* of the held-out and test queries, as rows of JSON lines */
    uint64_t fingerprint;                            /* of ids, roles, labels and features */
} kino_grounding_set;

/* Reads and checks all that it can of the `wanted` roles. The set belongs to the arena, and refers to the config. */
kino_grounding_set *kino_grounding_open(const kino_grounding_config *config, const bool wanted[KINO_ROLE_COUNT],
                                        kino_arena *arena, kino_error *err);

/* Unless its video has segments, a query with a curve alone sees no more clips than the curve has. */
kino_clip_timeline kino_query_timeline(const kino_grounding_query *query);

/* [rows, width], or NULL. */
const float *kino_grounding_read(const kino_grounding_rows *rows, kino_arena *arena, kino_error *err);
