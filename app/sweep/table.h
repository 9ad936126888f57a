/* A sweep's table of figures, and table.json, which stores it in the sweep's folder. NaN stands for "none". */
#pragma once

#include "data/formats/json.h"

#define KINO_SWEEP_FILE "table.json"
/* What the files of a table that is set aside are called, in place of "table". */
#define KINO_SET_ASIDE "table-incomplete"

#define KINO_TEST_VIDEOS "test videos"
#define KINO_HELD_OUT_VIDEOS "held-out videos"

typedef struct {
    const char *benchmark; /* "" in a table of one */
    const char *name;      /* the heading */
    const char *metric;
    int decimals;
} kino_sweep_column;

/* With its 95% t interval over seeds. */
typedef struct {
    double value, low, high;
} kino_estimate;

typedef struct {
    kino_numbers values; /* one for each seed that has finished: the mean of its folds */
    kino_numbers seeds;  /* as the values; empty for prediction files */
    int failed, pending; /* the seeds that have no value */
    double published;
    double scored, total; /* the least coverage among its seeds; 0 without values */
    const char *split;    /* what was scored, to follow "on the"; NULL without values */
    /* As means over the seeds: the videos whose labels trained, and those whose labels chose a checkpoint or a setting.
     */
    double labelled, held_out;
    bool is_reference; /* a benchmark's own baseline, such as its annotators, which is no rival of the methods */

    /* Filled by kino_summarise_table. */
    kino_estimate mean;
    double deviation;
    kino_estimate difference; /* this row less its baseline */
    bool paired;
} kino_sweep_cell;

/* Paths start from the sweep's folder. */
typedef struct {
    const char *benchmark;
    const char *label;   /* "baseline, seed 1" */
    const char *folder;  /* the run folder, with metrics.jsonl; "" for a prediction file */
    const char *result;  /* a file with the JSON of `kino train` or `kino eval`; or "" */
    const char *failure; /* or "" */
} kino_sweep_run;

typedef struct {
    const char *setting;  /* "train.lr=0.003, model.dropout=0.2" */
    kino_numbers figures; /* on the held-out videos, after each round that it has finished */
    bool diverged;        /* in the round after those */
} kino_sweep_trial;

/* How a row was tuned on one benchmark and fold. */
typedef struct {
    const char *label; /* "ours on TVSum, fold 0" */
    const char *metric;
    int chosen;          /* a trial, or -1 */
    kino_numbers shares; /* of the full training, in each round so far */
    KINO_LIST(kino_sweep_trial) trials;
} kino_sweep_tuning;

typedef struct {
    const char *name;
    const char *series;     /* the rows of one series make one line against x */
    double x;               /* its place on that line */
    int baseline;           /* a row's number, or -1 */
    kino_sweep_cell *cells; /* one for each column */
    KINO_LIST(kino_sweep_run) runs;
    KINO_LIST(kino_sweep_tuning) tunings;
    /* The user's own LaTeX for `plain`, with which the name and the series start. NULL or "" if there is none. */
    const char *latex, *plain;
} kino_sweep_row;

typedef struct {
    const char *title;
    const char *x_name;                    /* "" if nothing is to be plotted */
    const char *x_label, *caption, *label; /* as the table file gives them, or "" */
    KINO_LIST(kino_sweep_column) columns;
    KINO_LIST(kino_sweep_row) rows;
    kino_strings notes; /* whatever shows the figures must show these too */
    bool set_aside;     /* it is not to replace the folder's table */
} kino_sweep_table;

/* Works out each cell's mean, deviation and difference from its values. */
void kino_summarise_table(kino_sweep_table *table);

bool kino_is_held_out(const kino_sweep_cell *cell);
/* The column that x names, or -1. */
int kino_column_of_x(const kino_sweep_table *table);
bool kino_x_is_fraction(const kino_sweep_table *table);
/* x in plain words. A fraction's are for values in percent. */
const char *kino_x_label(const kino_sweep_table *table, kino_arena *arena);
/* The split of a result in the JSON of `kino train`. */
const char *kino_split_of(const cJSON *result);
/* The splits of the figures in the columns from `first` to before `end`. */
kino_strings kino_splits_in(const kino_sweep_table *table, size_t first, size_t end, kino_arena *arena);

void kino_table_to_json(const kino_sweep_table *table, cJSON *object);
/* Reads the folder's table.json. */
bool kino_read_sweep(const char *folder, kino_arena *arena, kino_sweep_table *table, kino_error *err);

/* The table as people read it, in plain UTF-8 that each format has yet to escape. */
typedef struct {
    size_t rows, columns; /* row 0 has the headings, and column 0 the rows' names */
    const char **cells;   /* [rows, columns] */
    const char **groups;  /* [columns] the benchmark above each heading, or "" */
    kino_strings notes;   /* the legend, the table's own notes and the failures */
    bool *bold;           /* [rows, columns], or NULL */
    const char **latex;   /* [rows] each name as LaTeX, or NULL */
    bool has_footer;      /* the last row is about the others */
} kino_sheet;

/* With every cell empty. */
kino_sheet kino_new_sheet(size_t rows, size_t columns, kino_arena *arena);
/* A line for each row, with its differences, published figures and coverage. */
kino_sheet kino_lay_out_table(const kino_sweep_table *table, kino_arena *arena);
/* A line for each series. Where x goes across, a line of its differences follows. */
kino_sheet kino_lay_out_for_paper(const kino_sweep_table *table, kino_arena *arena);

/* Parts of both. The texts are "" for a cell that has no such figure. */
const char *kino_mean_text(const kino_sweep_cell *cell, int decimals, kino_arena *arena);
const char *kino_difference_text(const kino_sweep_cell *cell, int decimals, kino_arena *arena);
void kino_add_table_notes(const kino_sweep_table *table, kino_sheet *sheet, kino_arena *arena);

/* latex.c */

/* LaTeX that prints the text as it is. */
const char *kino_latex_text(const char *text, kino_arena *arena);
/* The same for the row's name or its series, but with the row's own LaTeX if it has any. */
const char *kino_latex_name(const kino_sweep_row *row, const char *name, kino_arena *arena);
/* A `table` with that caption, and with that label unless it is "". */
void kino_print_latex(const kino_sheet *sheet, const char *caption, const char *label, FILE *out);

void kino_print_markdown(const kino_sweep_table *table, FILE *out);
/* That the folder has none of a sweep's files, unless a sweep wrote them. */
bool kino_check_table_folder(const char *folder, kino_error *err);
/* Writes table.json, table.md, table.csv, table.tex and table-paper.{md,tex}. Those that would not change are left
 * alone. */
bool kino_write_tables(const kino_sweep_table *table, const char *folder, kino_error *err);
/* Writes the text, unless the file has it already: a sweep that is extended changes few of its files. */
bool kino_update_file(const char *path, const char *text, kino_error *err);
