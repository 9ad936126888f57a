/* What a scoring gives: figures, and how much of the benchmark stands behind them.
 *
 * A benchmark first lists its units, the videos or queries that take part, then adds each metric as a function of
 * them. So one bootstrap, one paired test and one report serve every benchmark. */
#pragma once

#include "data/formats/json.h"
#include "kino/base.h"

#include <stdio.h>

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

    /* Filled by kino/score/statistics.h, else NaN. */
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

typedef struct {
    const char *name, *x_name, *y_name;
    const double *x, *y;
    int count;
} kino_plotted_curve;

typedef struct {
    const char *name, *value;
} kino_setting;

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
    KINO_LIST(kino_plotted_curve) curves;
    KINO_LIST(const struct kino_showcase *) showcases; /* see kino/score/showcase.h */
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
/* Adds "metrics", "coverage" and the rest to `object`. */
void kino_result_to_json(const kino_result *result, kino_detail detail, cJSON *object);
