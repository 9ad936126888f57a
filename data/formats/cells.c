/* The one caller of libcsv. It reads RFC 4180 as people really write it: with any line end, blanks around a cell, and
 * stray quotes as plain text. Each cell is written back over the text, which stays behind the parser. */
#include "data/formats/cells.h"

#include "data/formats/table.h"
#include "data/formats/table_cells.h"

#include <csv.h>
#include <string.h>

enum { MAX_COLUMNS = 1 << 20, BUFFER_GROWTH = 1 << 16, STRICT = CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI };
static const char TOO_WIDE[] = "more than the limit of 1048576 columns";
static const char STRAY_QUOTE[] = "a cell starts with a quote that closes before the cell ends; put the whole cell in "
                                  "quotes, and double those inside it";
static const char SWALLOWED_ROWS[] =
    "a quote that starts a cell is closed only in a later row, so that the cell takes in "
    "the rows between; put each such cell in quotes, and double those inside it";

typedef struct {
    kino_arena *arena;
    kino_cells *cells;
    kino_cell_row row; /* the one being read */
    uint32_t written;  /* bytes of cells->text */
    int line;
    int widest;        /* cells in the widest row so far */
    bool plain;        /* commas part the cells and none is quoted, so no cell has a comma or a line end */
    bool after_return; /* the last row ended with CR */
    bool stray_quote;  /* in the cell being read */
    const char *fault; /* of the row being read, after which none is kept */
} splitter;

/* After a quote that neither ends its cell nor is doubled, only a later one can end the cell. If that took in a
 * delimiter or a line end, it has probably swallowed other cells. So has a cell that holds, for each of its line ends,
 * just the delimiters of a whole row. */
static void examine_cell(splitter *split, const char *cell)
{
    if (split->stray_quote && strpbrk(cell, (char[]){split->cells->delimiter, '\n', '\r', '\0'}))
        split->fault = STRAY_QUOTE;
    split->stray_quote = false;
    int line_ends = 0, delimiters = 0;
    for (const char *at = cell; *at; at++) {
        line_ends += *at == '\n';
        delimiters += *at == split->cells->delimiter;
    }
    split->line += line_ends;
    if (!split->fault && line_ends && split->widest > 2 && delimiters == line_ends * (split->widest - 1))
        split->fault = SWALLOWED_ROWS;
    split->cells->has_commas = split->cells->has_commas || strchr(cell, ',');
}

static void take_cell(void *bytes, size_t size, void *state)
{
    splitter *split = state;
    if (split->row.count == MAX_COLUMNS)
        split->fault = TOO_WIDE;
    if (split->fault)
        return;
    char *cell = memcpy(split->cells->text + split->written, bytes, size);
    cell[size] = '\0';
    if (!split->plain)
        examine_cell(split, cell);
    KINO_PUSH(split->arena, &split->cells->starts, split->written);
    split->written += (uint32_t)size + 1;
    split->row.count++;
    if (size)
        split->row.filled = split->row.count;
}

/* libcsv reports CR and LF apart. */
static void end_row(int terminator, void *state)
{
    splitter *split = state;
    kino_cells *cells = split->cells;
    if (split->fault)
        return;
    const bool ends_crlf = terminator == '\n' && split->after_return && !split->row.count;
    if (!ends_crlf)
        split->line++;
    split->after_return = terminator == '\r';
    split->widest = KINO_MAX(split->widest, split->row.count);
    if (split->row.filled)
        KINO_PUSH(split->arena, &cells->rows, split->row);
    cells->starts.count = split->row.first + (uint32_t)split->row.filled;
    split->row = (kino_cell_row){.first = (uint32_t)cells->starts.count, .line = split->line};
}

/* The strict parser stops at each stray quote, which is then noted and taken as text. */
static void parse(struct csv_parser *parser, kino_bytes text, splitter *split)
{
    for (size_t at = 0; at < text.size;) {
        at += csv_parse(parser, text.data + at, text.size - at, take_cell, end_row, split);
        if (at == text.size)
            break;
        if (csv_error(parser) != CSV_EPARSE)
            kino_out_of_memory(text.size, 1);
        split->stray_quote = true;
        csv_set_opts(parser, CSV_REPALL_NL);
        at += csv_parse(parser, text.data + at, 1, take_cell, end_row, split);
        csv_set_opts(parser, STRICT);
    }
}

bool kino_split_cells(kino_bytes text, char delimiter, kino_arena *arena, kino_cells *cells, kino_error *err)
{
    /* The lists of most files never grow from here, and pages that stay unused cost nothing. */
    const size_t starts = text.size / 4, rows = text.size / 32;
    *cells = (kino_cells){text.data,
                          {KINO_NEW(arena, uint32_t, starts), 0, starts},
                          .rows = {KINO_NEW(arena, kino_cell_row, rows), 0, rows},
                          .delimiter = delimiter};
    splitter split = {arena, cells, .row.line = 1, .line = 1, .plain = delimiter == ',' && !strchr(text.data, '"')};
    struct csv_parser parser;
    csv_init(&parser, STRICT);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_blk_size(&parser, BUFFER_GROWTH);
    parse(&parser, text, &split);
    const bool closed = csv_fini(&parser, take_cell, end_row, &split) == 0;
    csv_free(&parser);
    if (!closed && !split.fault)
        split.fault = split.stray_quote ? STRAY_QUOTE : "a quote is never closed";
    return !split.fault || kino_fail(err, "line %d: %s", split.row.line, split.fault);
}

void kino_table_put_text(FILE *file, const char *text)
{
    KINO_SCOPED_ARENA(scratch);
    if (kino_starts_as_formula(text))
        text = kino_format(&scratch, "'%s", text);
    if (strpbrk(text, ",;\"\t\r\n "))
        csv_fwrite(file, text, strlen(text));
    else
        fputs(text, file);
}
