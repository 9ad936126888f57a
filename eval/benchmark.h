/* A benchmark joins files to metrics. Each is one row of the table in eval/benchmarks/benchmarks.c.
 *
 *     kino_scoring job = kino_new_scoring(kino_find_benchmark("charades", err), false, arena);
 *     KINO_PUSH(arena, &job.truth, "charades_test.jsonl");
 *     job.pred = "predictions.jsonl";
 *     kino_result result;
 *     if (kino_score(&job, &result, err)) ...
 */
#pragma once

#include "eval/result.h"
#include "kino/options.h"

typedef struct {
    const struct kino_benchmark *benchmark;
    kino_strings truth;          /* files or folders */
    const char *pred;            /* a file or a folder */
    const char *subset;          /* or NULL */
    const kino_names *available; /* if not NULL, videos that are not among these are skipped */
    const kino_names *skip;      /* if not NULL, these videos are skipped */
    bool published;              /* behave as the official tool does, where the default differs */
    void *settings;              /* the struct of the benchmark's options */
    kino_arena *arena;
} kino_scoring;

typedef struct kino_benchmark {
    const char *name;
    const char *figures; /* for the help, as are the next three */
    const char *truth, *pred;
    const char *subset;         /* NULL if it has no subsets */
    const char *units;          /* "videos" or "queries" */
    const kino_option *options; /* or NULL */
    size_t settings_size;
    const void *variant; /* tells apart the rows that share a function */
    /* Fills a result from kino_start_result. */
    bool (*score)(const kino_scoring *job, kino_result *result, kino_error *err);
} kino_benchmark;

/* Ends with NULL. */
extern const kino_benchmark *const kino_benchmarks[];
const kino_benchmark *kino_find_benchmark(const char *name, kino_error *err);

/* A job with default settings and no files yet. */
kino_scoring kino_new_scoring(const kino_benchmark *benchmark, bool published, kino_arena *arena);
bool kino_score(const kino_scoring *job, kino_result *result, kino_error *err);

/* The two ends of kino_score, for predictions that are in memory. The second fails if nothing was scored. */
kino_result kino_start_result(const kino_scoring *job);
bool kino_check_result(const kino_scoring *job, const kino_result *result, kino_error *err);

/* For those who write a benchmark. */

/* The lists may also call the video `alias`, if that is not NULL. */
bool kino_is_skipped(const kino_scoring *job, const char *video, const char *alias);

typedef enum { KINO_PREDICTED, KINO_MISSED, KINO_LEFT_OUT, KINO_SKIPPED } kino_presence;
/* Counts one unit of the truth in the coverage. If it is predicted, or missed and so to be scored as a miss, adds it to
 * the result and returns its index; else -1. One that is left out is missing too, but makes the figures partial. */
int kino_cover(kino_result *result, kino_unit unit, kino_presence presence);
/* The counting alone, for a video that is a unit of several folds. */
void kino_count_presence(kino_result *result, const char *name, kino_presence presence);
/* The usual rule: skipped, else predicted, else missed or left out. */
kino_presence kino_presence_of(bool skipped, bool predicted, bool leave_out_missing);

/* Appends `path`, or if it is a folder those files in and below it that end in one of `extensions` (".json .csv"),
 * sorted. It is an error if there is none. */
bool kino_gather_files(const char *path, const char *extensions, kino_arena *arena, kino_strings *files,
                       kino_error *err);
/* The same for every --truth. */
bool kino_gather_truth(const kino_scoring *job, const char *extensions, kino_strings *files, kino_error *err);
