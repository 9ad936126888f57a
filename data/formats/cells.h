/* Splits delimited text into rows of cells. What the rows mean is table.c's business. */
#pragma once /* private to data/formats */

#include "base/files.h"

#include <stdint.h>

typedef struct {
    uint32_t first; /* in `starts` */
    int count;      /* cells, with the empty ones at the end */
    int filled;     /* cells up to the last that is not empty */
    int line;
} kino_cell_row;

typedef struct {
    char *text; /* the cells, each ended by a NUL */
    KINO_LIST(uint32_t) starts;
    KINO_LIST(kino_cell_row) rows; /* without the empty ones */
    char delimiter;
    bool has_commas; /* inside some cell */
} kino_cells;

/* Overwrites `text` with its cells. After a failure the rows before the fault stand. The message lacks the path. */
bool kino_split_cells(kino_bytes text, char delimiter, kino_arena *arena, kino_cells *cells, kino_error *err);

static inline const char *kino_cell(const kino_cells *cells, const kino_cell_row *row, int column)
{
    return column >= 0 && column < row->filled ? cells->text + cells->starts.items[row->first + (uint32_t)column] : "";
}
