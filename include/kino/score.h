/* Scoring: results with their coverage, and the benchmarks that give them. */
#pragma once

#include "kino/annotations.h"
#include "kino/options.h"

#include <stdio.h>

/* What a scoring gives: figures, and how much of the benchmark stands behind them.
 *
 * A benchmark first lists its units, the videos or queries that take part, then adds each metric as a function of
 * them. So one bootstrap, one paired test and one report serve every benchmark. */

typedef struct {
    const char *name;
    const char *group;   /* its fold, domain, event or class; or NULL */
    const char *cluster; /* units that share one, such as the queries of a video, are resampled together; or NULL */
} kino_unit;

/* A figure that is no mean over units, as if unit i were there `times[i]` times. Several threads may call it at once.
 */
typedef double kino_pooled_figure(const void *data, int which, const int *times);

typedef struct {
    const char *name; /* as the papers print it, and in their unit */
    double value;     /* NaN where it is undefined */
    bool minor;       /* left out of the text unless all is asked for */

    const double *of_unit;      /* [units] or NULL; a unit with NaN takes no part */
    const double *weight;       /* [units], or NULL for a plain mean */
    kino_pooled_figure *pooled; /* in place of `of_unit` */
    const void *data;
    int which;

    /* Filled by `kino score --interval` and `--versus`, else NaN. */
    double low, high;
    struct {
        double other, low, high, p; /* the interval is that of other - value */
    } versus;
} kino_metric;

/* A count of ids, and the first few. */
typedef struct {
    long count;
    const char *first[3];
} kino_tally;

typedef struct {
    const char *name;
    long count;
} kino_count;

/* The truth has scored + missing + skipped units. */
typedef struct {
    const char *of; /* "videos" or "queries" */
    long scored;
    kino_tally missing;         /* in the truth, without a prediction */
    kino_tally skipped;         /* left out on purpose */
    kino_tally unknown;         /* predicted, but not in the truth */
    bool missing_left_out;      /* rather than counted as misses */
    bool partial;               /* the figures cover less than the whole truth */
    KINO_LIST(kino_count) more; /* a benchmark's own counts, under snake_case names */
} kino_coverage;

/* One cell of a table whose rows are baselines or classes. */
typedef struct {
    const char *row, *metric;
    double value;
} kino_figure;
typedef KINO_LIST(kino_figure) kino_figures;

/* So many of a class's true actions were named as another class. */
typedef struct {
    const char *truth, *named;
    int count, of;
} kino_confusion;

typedef struct {
    const char *name, *x_name, *y_name;
    const double *x, *y;
    int count;
} kino_plotted_curve;

typedef struct {
    const char *name, *value;
    bool is_usual; /* it is the benchmark's default, so the text of a result leaves it out */
} kino_setting;

/* The `subset` of a result on a run's held-out videos. Stored results have it, and are told from test results by it. */
#define KINO_HELD_OUT_SUBSET "held out"

/* Texts and arrays are not copied: they must last as long as `arena`. */
typedef struct {
    kino_arena *arena;
    const char *benchmark, *subset;
    bool published;
    int decimals; /* in text */
    KINO_LIST(kino_setting) settings;

    KINO_LIST(kino_unit) units;
    bool mean_of_groups; /* a metric is the mean of its groups' means, not the mean over all units */
    kino_names groups;
    kino_ints group_of_unit;

    KINO_LIST(kino_metric) metrics;
    kino_coverage coverage;
    kino_figures baselines, classes;
    bool names_classes;                   /* the predictions do, so that a run keeps each class's figures */
    KINO_LIST(kino_confusion) confusions; /* the commonest first */
    KINO_LIST(kino_plotted_curve) curves;
    KINO_LIST(const struct kino_drawn_example *) examples; /* the timelines that a report draws */
    kino_strings notes;

    int resamples; /* 0 without intervals */
    double confidence;
    const char *compared_with; /* the other predictions' name, after a paired test */
} kino_result;

/* An empty result. `of` names the units in the plural. */
kino_result kino_new_result(const char *benchmark, const char *of, kino_arena *arena);

/* Returns the unit's index. Add all units before the first metric. */
int kino_add_unit(kino_result *result, kino_unit unit);
/* "group/name", or the name alone. */
const char *kino_unit_label(const kino_unit *unit, kino_arena *arena);
/* An array with a NaN for each unit. */
double *kino_unit_values(const kino_result *result);

/* Adds a metric and works out its value, and that of each group for the table of classes:
 *     kino_add_metric(result, (kino_metric){"F", .of_unit = f});
 * With neither `of_unit` nor `pooled`, `value` stands as given and gets no interval. */
void kino_add_metric(kino_result *result, kino_metric metric);
/* The metric's value if unit i were there `times[i]` times. */
double kino_measure(const kino_result *result, const kino_metric *metric, const int *times);
/* NULL if the result has none of that name. */
const kino_metric *kino_find_metric(const kino_result *result, const char *name);

/* A baseline ("random", "human") from its value on each unit, averaged as the metrics are. */
void kino_add_baseline(kino_result *result, const char *baseline, const char *metric, const double *of_unit);
#define kino_add_note(result, ...) \
    KINO_PUSH((result)->arena, &(result)->notes, kino_format((result)->arena, __VA_ARGS__))

long kino_coverage_total(const kino_coverage *coverage);
/* Copies the id if it is one of the first. */
void kino_tally_add(kino_result *result, kino_tally *tally, const char *id);
void kino_add_count(kino_result *result, const char *name, long count);

/* What a report holds beyond the main figures, the coverage, the baselines and the notes. */
typedef struct {
    bool all; /* minor metrics in the text; JSON always has them */
    bool per_unit, per_class;
} kino_detail;

void kino_print_result(const kino_result *result, kino_detail detail, FILE *out);
/* The last part of that text alone: the coverage and the notes. */
void kino_print_coverage(const kino_result *result, FILE *out);

/* A benchmark joins files to metrics. Its truth and its predictions are both annotations, and it scores them in memory.
 *
 *     kino_scoring job = kino_new_scoring(kino_find_benchmark("charades", err), false, arena);
 *     KINO_PUSH(arena, &job.truth, "charades_test.jsonl");
 *     job.pred = "predictions.jsonl";
 *     kino_result result;
 *     if (kino_score(&job, &result, err)) ...
 *
 * To score many predictions against one truth, call kino_read_truth once and kino_score_predictions for each. */

typedef struct {
    const struct kino_benchmark *benchmark;
    kino_strings truth;          /* files or folders */
    const char *pred;            /* a file or a folder; NULL for predictions that are in memory */
    const char *subset;          /* or NULL */
    const kino_names *available; /* if not NULL, videos that are not among these are skipped */
    const kino_names *skip;      /* if not NULL, these videos are skipped */
    bool published;              /* behave as the official tool does, where the default differs */
    const char *only;            /* if not NULL, the one metric that is needed; others may then be left out */
    void *settings;              /* the struct of the benchmark's options */
    kino_arena *arena;           /* owns the result */
    kino_manifest_layout data;   /* of a truth that is a manifest */
} kino_scoring;

typedef struct kino_benchmark {
    const char *name;
    const char *figures; /* for the help, as are the next three */
    const char *truth, *pred;
    const char *subset;         /* NULL if it has no subsets */
    const char *units;          /* "videos" or "queries" */
    const kino_option *options; /* or NULL */
    size_t settings_size;
    const void *variant; /* tells apart the benchmarks that share their functions */

    /* Both get empty annotations with an arena, and read the job's files. */
    bool (*read_truth)(const kino_scoring *job, kino_annotations *truth, kino_error *err);
    bool (*read_predictions)(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                             kino_error *err);
    /* Writes them into a folder in the official format, with every digit; and the truth too, where `kino score` could
     * not otherwise be given it. */
    bool (*write_predictions)(const kino_scoring *job, const kino_annotations *truth,
                              const kino_annotations *predictions, const char *folder, kino_error *err);
    /* Fills a result that has its name and settings. The result needs nothing of the annotations afterwards. */
    bool (*score)(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                  kino_result *result, kino_error *err);
} kino_benchmark;

/* Ends with NULL. */
extern const kino_benchmark *const kino_benchmarks[];
const kino_benchmark *kino_find_benchmark(const char *name, kino_error *err);

/* A job with default settings and no files yet. */
kino_scoring kino_new_scoring(const kino_benchmark *benchmark, bool published, kino_arena *arena);

/* Reads and checks the job's truth. */
bool kino_read_truth(const kino_scoring *job, kino_arena *arena, kino_annotations *truth, kino_error *err);
/* It is an error if nothing is scored. */
bool kino_score_predictions(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                            kino_result *result, kino_error *err);
/* Both, with the predictions of the job's file. */
bool kino_score(const kino_scoring *job, kino_result *result, kino_error *err);
