/* The inside of a kino_table. */
#pragma once /* private to data */

#include "data/formats/cells.h"

#include <string.h>

struct kino_table_cells {
    kino_cells all;
    const kino_cell_row *header; /* or NULL */
    const kino_cell_row *data;
    int *places;          /* of each column in a row, or -1 */
    bool *decimal_commas; /* for each column; NULL if no cell has a comma */
    const char **keys;    /* for each row that is a part of a JSON document, those that lead to it; or NULL */
};

/* A spreadsheet takes a cell that starts with one of these for a formula, unless an apostrophe stands before it. */
static inline bool kino_starts_as_formula(const char *text) { return *text && strchr("=+-@\t\r", *text); }

/* Whether a heading is `name`, which ends at a '|' or a NUL. Case, spaces, '-' and '_' do not count. */
bool kino_is_called(const char *cell, const char *name);
