/* The files that a manifest may consist of. Whatever tool wrote one, it becomes a table with the same columns. */
#pragma once

#include "data/formats/table.h"
#include "kino/annotations.h"
#include "kino/options.h"

/* The rows of an option table for a kino_manifest_layout that lies `at` bytes into its struct. */
/* clang-format off */
#define KINO_LAYOUT_OPTIONS(prefix, at)                                                                               \
    {prefix "columns", (at) + offsetof(kino_manifest_layout, columns), .preset = "", .type = KINO_OPTION_TEXTS,       \
     .help = "A manifest's own headings, as in start:onset,label:verb; or, without a header, its columns' numbers from 1."},    \
    {prefix "label_rate", (at) + offsetof(kino_manifest_layout, label_rate), .preset = "0", .range = "[0, inf)",      \
     .type = KINO_OPTION_REAL,                                                                                        \
     .help = "The frames in a second, if a manifest's starts and ends count frames; 1000 for milliseconds."}
/* clang-format on */

static inline bool kino_has_layout(const kino_manifest_layout *layout)
{
    return layout->columns.count || layout->label_rate > 0;
}

typedef enum {
    KINO_COLUMN_VIDEO,
    KINO_COLUMN_SPLIT,
    KINO_COLUMN_START,
    KINO_COLUMN_END,
    KINO_COLUMN_LABEL,
    KINO_COLUMN_FPS,
    KINO_COLUMN_DURATION,
    KINO_COLUMN_KEEP,
    KINO_COLUMN_ANNOTATOR,
    KINO_COLUMN_QUERY_ID,
    KINO_COLUMN_QUERY,
    KINO_COLUMN_GROUP,
    KINO_MANIFEST_COLUMNS
} kino_manifest_column;

typedef struct {
    kino_table table;
    double rate;       /* the units of its starts and ends in a second */
    const char *video; /* the one that the file is named after, if it has no column of videos */
    bool has_labels;   /* or else it only gives the splits or the durations of videos that other files label */
    bool names_files;  /* a video is the path of its file */
    bool has_points;   /* events without length are among its rows, and are no fault */
    bool has_tiers;    /* a row without a label belongs to another tier */
    bool wraps_cells;  /* its videos and labels are JSON */
} kino_manifest_file;

/* `path`, or if that is a folder the tables and the JSON files in it. */
bool kino_list_manifest_files(const char *path, kino_arena *arena, kino_strings *files, kino_error *err);
/* Reads one of them. A file that is `alone` must name its videos and have the labels. */
bool kino_read_manifest_file(const char *path, kino_manifest_kind kind, const kino_manifest_layout *layout, bool alone,
                             kino_arena *arena, kino_manifest_file *out, kino_error *err);

/* Whether the file, or one in the folder, is of a form that only a manifest has, or is a table of times. Predictions
 * and the JSON of ActivityNet's layout are not. */
bool kino_looks_like_manifest(const char *path);
