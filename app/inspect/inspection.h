/* The inspectors of each kind of file, and the report that they fill. An inspector is false if it cannot read on. */
#pragma once /* private to app/inspect */

#include "app/inspect/inspect.h"
#include "kino/base.h"

/* An error stops training or scoring; a warning may be meant. */
typedef enum { KINO_WARNING, KINO_ERROR } kino_problem_level;

typedef struct {
    const char *path;
    const kino_inspect_config *config;
    cJSON *facts, *problems;
    long errors;
} kino_inspection;

typedef bool kino_inspector(kino_inspection *report, kino_error *err);

/* Problems of one kind are counted, and the first stands as their example. */
void kino_add_problem(kino_inspection *report, kino_problem_level level, const char *kind, const char *format, ...)
    KINO_PRINTF(4);
void kino_add_fact(kino_inspection *report, const char *name, const char *text);
void kino_add_figure(kino_inspection *report, const char *name, double number);
/* The least, the median and the most, if there are any numbers. It sorts them. */
void kino_add_spread(kino_inspection *report, const char *name, kino_numbers *numbers);
void kino_add_examples(kino_inspection *report, const char *name, kino_strings texts);

/* How often each name was seen. */
typedef struct {
    kino_names names;
    kino_ints counts;
} kino_name_counts;
int kino_count_name(kino_name_counts *tally, const char *name, kino_arena *arena);
void kino_add_name_counts(kino_inspection *report, const char *name, const kino_name_counts *tally);

bool kino_inspect_features(kino_inspection *report, kino_error *err);
/* Whether most of the folder's entries are each one video's features. */
bool kino_is_feature_folder(const char *path, kino_strings entries, const kino_inspect_config *config);
/* Whether a table is a video's features: it names no videos, and its first row starts and ends with a number. */
bool kino_is_feature_table(const char *path);

bool kino_inspect_rows(kino_inspection *report, kino_error *err);
/* Or a pickle. */
bool kino_inspect_json(kino_inspection *report, kino_error *err);

/* For the files that only their content tells apart; NULL for any other. */
kino_inspector *kino_benchmark_inspector(const char *path);
/* Whether a document is one of those that kino_read_copies takes. */
bool kino_inspect_copies(kino_inspection *report, kino_error *err);
/* Adds to the report on an HDF5 file in the eccv16 layout. */
void kino_inspect_summary_labels(kino_inspection *report);
