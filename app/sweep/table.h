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
    const char *name;
    const char *series;     /* the rows of one series make one line against x */
    double x;               /* its place on that line */
    int baseline;           /* a row's number, or -1 */
    kino_sweep_cell *cells; /* one for each column */
    KINO_LIST(kino_sweep_run) runs;
} kino_sweep_row;

typedef struct {
    const char *title;
    const char *x_name; /* "" if nothing is to be plotted */
    KINO_LIST(kino_sweep_column) columns;
    KINO_LIST(kino_sweep_row) rows;
    kino_strings notes; /* whatever shows the figures must show these too */
    bool set_aside;     /* it is not to replace the folder's table */
} kino_sweep_table;

/* Works out each cell's mean, deviation and difference from its values. */
void kino_summarise_table(kino_sweep_table *table);

/* The column that x names, or -1. */
int kino_column_of_x(const kino_sweep_table *table);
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
} kino_sheet;

kino_sheet kino_lay_out_table(const kino_sweep_table *table, kino_arena *arena);

void kino_print_markdown(const kino_sweep_table *table, FILE *out);
/* That the folder has none of a sweep's files, unless a sweep wrote them. */
bool kino_check_table_folder(const char *folder, kino_error *err);
/* Writes table.json, table.md, table.csv and table.tex. Those that would not change are left alone. */
bool kino_write_tables(const kino_sweep_table *table, const char *folder, kino_error *err);
/* Writes the text, unless the file has it already: a sweep that is extended changes few of its files. */
bool kino_update_file(const char *path, const char *text, kino_error *err);
