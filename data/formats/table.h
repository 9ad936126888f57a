/* Delimited text as people save it: commas, semicolons, tabs, bars or spaces, any line ends, a byte-order mark,
 * gzip, quotes, empty rows, and titles above the header.
 *
 *     enum { VIDEO, SCORE };
 *     const kino_column columns[] = {[VIDEO] = {.names = "video-name|video"}, [SCORE] = {.names = "score"}, {0}};
 *     if (!kino_table_read(path, columns, KINO_HEADER_REQUIRED, arena, &table, err)) ...
 *     for (size_t row = 0; row < table.rows; row++)
 *         if (!kino_table_number(&table, row, SCORE, &score, err)) ...
 */
#pragma once

#include "kino/base.h"

#include <stdio.h>

/* A column that a reader wants. A list of them ends with {0}. */
typedef struct {
    const char *names; /* "f-init|start": the first that the header has. Case, spaces, '-' and '_' do not count. */
    bool optional;
} kino_column;

/* A file without a header has the wanted columns in the order of their list. */
typedef enum { KINO_HEADER_REQUIRED, KINO_HEADER_OPTIONAL } kino_header;

typedef struct {
    const char *path;
    size_t rows; /* of data: titles, the header and empty rows do not count */
    int columns;
    struct kino_table_cells *cells;
} kino_table;

/* Column i of the table is `columns[i]`; others are ignored. Every row must be as wide as the header. */
bool kino_table_read(const char *path, const kino_column *columns, kino_header header, kino_arena *arena,
                     kino_table *table, kino_error *err);
/* A file without a header. Column i of the table is its column `numbers[i]`, from 1; 0 is one that it lacks. */
bool kino_table_read_numbered(const char *path, const int *numbers, int count, kino_arena *arena, kino_table *table,
                              kino_error *err);
/* A table of numbers with all its columns. A first row of words, or of 0, 1, 2, ..., is its header. */
bool kino_table_read_all(const char *path, kino_arena *arena, kino_table *table, kino_error *err);

/* False for an optional column that the file lacks. */
bool kino_table_has(const kino_table *table, int column);
/* The column's name as the file spells it; NULL without a header. */
const char *kino_table_heading(const kino_table *table, int column);
/* The headings of the file's columns that the table does not have. */
kino_strings kino_table_other_headings(const kino_table *table, kino_arena *arena);
int kino_table_line(const kino_table *table, size_t row);

/* Without quotes and outer spaces; "" in a column that the file lacks. It lives as long as the arena. */
const char *kino_table_text(const kino_table *table, size_t row, int column);
/* Whether the cell is empty, or has a word that R, pandas or a spreadsheet writes for no value, such as NA. */
bool kino_table_is_blank(const kino_table *table, size_t row, int column);
/* The cell's text, but a cell that is empty or no UTF-8 is an error. */
bool kino_table_name(const kino_table *table, size_t row, int column, const char **name, kino_error *err);
/* A finite number. A decimal comma counts where the table's columns show that it is no thousands separator. */
bool kino_table_number(const kino_table *table, size_t row, int column, double *value, kino_error *err);
/* The same, or a clock's time: "1:50.4" is minutes and seconds, and "00:01:50.40" has hours before those. */
bool kino_table_seconds(const kino_table *table, size_t row, int column, double *seconds, kino_error *err);
bool kino_table_int(const kino_table *table, size_t row, int column, int *value, kino_error *err);

/* Writes one cell of a CSV file, in quotes if it needs them. An apostrophe goes before what a spreadsheet would
 * take for a formula; the readers drop it. */
void kino_table_put_text(FILE *file, const char *text);

/* Is false, and puts "path: line N: " before the message of a failure that has already happened. */
bool kino_table_fail_at(const kino_table *table, size_t row, kino_error *err);
/* The same with a new message. */
#define kino_table_fail(table, row, err, ...) \
    (kino_set_error(err, KINO_STATUS_FAILED, __VA_ARGS__), kino_table_fail_at(table, row, err), false)
