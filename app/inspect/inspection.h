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
    bool only_warns; /* it is part of a folder that trains, so its errors stop nothing */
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

/* Whether a .pt or .pkl file holds features, of one video or of several, and not a model or annotations. */
bool kino_holds_pickled_features(const char *path, const kino_inspect_config *config);

typedef enum { KINO_NO_VERDICT, KINO_ACCEPTED, KINO_REFUSED } kino_verdict;
/* Adds to the report on a folder what `kino train` makes of it, if a config is named or a manifest is there. */
kino_verdict kino_check_folder_for_training(kino_inspection *report);
bool kino_inspect_config_file(kino_inspection *report, kino_error *err);

typedef struct {
    kino_manifest_kind kind;
    bool has_classes;
} kino_manifest_guess;
/* By its columns. Times alone are taken for actions, and the error is that of reading it as those. */
bool kino_guess_manifest(const char *path, const kino_manifest_layout *layout, kino_manifest_guess *guess,
                         kino_error *err);

bool kino_inspect_table(kino_inspection *report, kino_error *err);
/* Or JSON lines. */
bool kino_inspect_json(kino_inspection *report, kino_error *err);
bool kino_inspect_pickle(kino_inspection *report, kino_error *err);
/* JSON lines, Ego4D's JSON or Charades-STA's text. */
bool kino_inspect_queries(kino_inspection *report, kino_error *err);
/* For a file in a benchmark's format, which may be that benchmark's own or not. */
void kino_check_benchmark_file(kino_inspection *report, kino_annotations file);

/* The first few pages of a text; empty if the file cannot be read, which its inspector will say. */
char *kino_start_of(const char *path, kino_arena *arena);
/* For the files that only their content tells apart; NULL for any other. */
kino_inspector *kino_benchmark_inspector(const char *path);
/* Whether a document is one of those that kino_read_copies takes. */
bool kino_inspect_copies(kino_inspection *report, kino_error *err);
/* Adds to the report on an HDF5 file in the eccv16 layout. */
void kino_inspect_summary_labels(kino_inspection *report);
