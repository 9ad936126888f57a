#include "data/cells.h"

#include "data/decimal.h"

#include <csv.h>
#include <string.h>

enum { MAX_COLUMNS = 1 << 20, PIECE_BYTES = 1 << 16 };

typedef struct {
    kino_arena *arena;
    kino_cells *cells;
    kino_cell_row row; /* the one being read */
    uint32_t written;  /* bytes of cells->text; never ahead of the parser */
    int line;
    bool after_return, too_wide;
} splitter;

static void take_cell(void *bytes, size_t size, void *state)
{
    splitter *split = state;
    kino_cells *cells = split->cells;
    split->too_wide |= split->row.count == MAX_COLUMNS;
    if (split->too_wide)
        return;
    char *cell = cells->text + split->written;
    bool has_comma = false;
    for (size_t i = 0; i < size; i++) {
        cell[i] = ((const char *)bytes)[i];
        split->line += cell[i] == '\n';
        has_comma |= cell[i] == ',';
    }
    cell[size] = '\0';
    double unused;
    if (has_comma && !cells->decimal_commas)
        cells->decimal_commas = kino_parse_decimal(cell, ',', &unused) && !kino_may_group_thousands(cell, ',');
    KINO_PUSH(split->arena, &cells->starts, split->written);
    split->written += (uint32_t)size + 1;
    split->row.count++;
    if (size)
        split->row.filled = split->row.count;
}

static void end_row(int terminator, void *state)
{
    splitter *split = state;
    if (split->too_wide)
        return;
    const bool ends_crlf = terminator == '\n' && split->after_return && !split->row.count;
    split->line += !ends_crlf;
    split->after_return = terminator == '\r';
    if (split->row.filled)
        KINO_PUSH(split->arena, &split->cells->rows, split->row);
    split->cells->starts.count = split->row.first + (uint32_t)split->row.filled;
    split->row = (kino_cell_row){.first = (uint32_t)split->cells->starts.count, .line = split->line};
}

bool kino_split_cells(kino_bytes text, char delimiter, kino_arena *arena, kino_cells *cells, kino_error *err)
{
    *cells = (kino_cells){.text = text.data};
    splitter split = {.arena = arena, .cells = cells, .row.line = 1, .line = 1};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_blk_size(&parser, PIECE_BYTES);
    const bool parsed = csv_parse(&parser, text.data, text.size, take_cell, end_row, &split) == text.size;
    /* A quote inside a cell is plain text, but one that opens a cell must close. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const bool closed = csv_fini(&parser, take_cell, end_row, &split) == 0;
    csv_free(&parser);
    if (split.too_wide)
        return kino_fail(err, "line %d: more than the limit of %d columns", split.row.line, MAX_COLUMNS);
    if (!parsed)
        return kino_fail(err, "line %d: too little memory for a cell", split.row.line);
    return closed || kino_fail(err, "line %d: a quote is never closed", split.row.line);
}
