/* The dataset of video summarization: the videos of one fold, each with its features and a target for every step.
 * docs/tasks/summarization.md has the files. An open set never changes, so any thread may read it. */
#pragma once

#include "data/splits.h"
#include "train/roster.h"

/* Attention holds a few matrices of this many steps squared. */
enum { KINO_MOST_SUMMARY_STEPS = 10000 };

/* kino_data_options and kino_summaries_options describe each field. */
typedef struct {
    kino_data_config common;
    const char *dataset, *ratings;
    kino_summary_dataset benchmark;
    kino_strings features, others;
    int width;
    double rate;
    enum { KINO_CANONICAL, KINO_AUGMENTED, KINO_TRANSFER } setting;
    const char *splits;
    int folds, fold_seed, fold;
} kino_summaries_config;

extern const kino_option kino_summaries_options[];

typedef struct {
    const char *id;   /* in its file */
    const char *name; /* the id, after "<file>/" if it is not of data.dataset */
    int source;       /* 0 for data.dataset, then data.others */
    kino_role role;
    bool in_some_fold, tested_in_some_fold;

    /* From a manifest: what each annotator keeps, as start, end, start, end ... in seconds. */
    KINO_LIST(kino_numbers) kept;

    int steps;           /* 0 if its features are not open */
    double rate;         /* steps in a second: by its features' times, or else data.rate */
    const float *target; /* [steps] from 0 to 1, if it is labelled */
    const kino_features *features;
    int place; /* among those */
} kino_summaries_video;

typedef struct {
    kino_summaries_config config;
    const char *path; /* of data.dataset */
    bool from_manifest;
    int folds;
    KINO_LIST(kino_summaries_video) videos;
    kino_roster roster;
    uint64_t fingerprint; /* of the names, roles, annotations and features */
} kino_summaries;

/* Reads the lists alone: the folds, and the videos with their roles in this one. */
bool kino_summaries_list(const kino_summaries_config *config, bool training, kino_arena *arena, kino_summaries *set,
                         kino_error *err);
/* Then opens the features and targets. Training checks those of every fold; evaluation needs only its own videos. */
bool kino_summaries_load(kino_summaries *set, bool training, kino_arena *arena, kino_error *err);

/* Fills out [steps, width]. */
bool kino_summaries_read(const kino_summaries_video *video, float *out, kino_error *err);

/* For a manifest's video cut into `parts` equal parts: adds to marks [parts] the share of each that `kept` covers. */
void kino_mark_kept(kino_numbers kept, double parts_per_second, int parts, double *marks);
