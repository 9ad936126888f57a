/* RFC 4180, as people really write it: any line end, blanks around a cell, and stray quotes as plain text. */
#include "data/formats/cells.h"

#include "data/formats/decimal.h"

#include <string.h>

enum { MAX_COLUMNS = 1 << 20 };

typedef struct {
    const char *at, *end;
    char *written; /* never ahead of `at` */
    char delimiter;
    int line;
} splitter;

static bool is_blank(const splitter *split, char c) { return (c == ' ' || c == '\t') && c != split->delimiter; }

static bool ends_cell(const splitter *split, const char *at)
{
    return at == split->end || *at == split->delimiter || *at == '\n' || *at == '\r';
}

static const char *past_blanks(const splitter *split, const char *at)
{
    while (at < split->end && is_blank(split, *at))
        at++;
    return at;
}

static void copy_plain(splitter *split)
{
    const char *cell = split->written;
    while (!ends_cell(split, split->at))
        *split->written++ = *split->at++;
    while (split->written > cell && is_blank(split, split->written[-1]))
        split->written--;
}

/* False if no quote closes the cell. */
static bool copy_quoted(splitter *split)
{
    for (const char *at = split->at + 1; at < split->end; at++) {
        if (*at == '"' && at + 1 < split->end && at[1] == '"') {
            at++;
        } else if (*at == '"' && ends_cell(split, past_blanks(split, at + 1))) {
            split->at = past_blanks(split, at + 1);
            return true;
        }
        split->line += *at == '\n';
        *split->written++ = *at;
    }
    return false;
}

/* Passes what ended a cell, and says whether the row has another. */
static bool pass_separator(splitter *split)
{
    if (split->at == split->end)
        return false;
    const char separator = *split->at++;
    split->at += separator == '\r' && split->at < split->end && *split->at == '\n';
    split->line += separator != split->delimiter;
    return separator == split->delimiter;
}

static bool has_decimal_comma(const char *cell)
{
    double unused;
    return strchr(cell, ',') && kino_parse_decimal(cell, ',', &unused) && !kino_may_group_thousands(cell, ',');
}

static bool split_row(splitter *split, kino_arena *arena, kino_cells *cells, kino_error *err)
{
    kino_cell_row row = {.first = (uint32_t)cells->starts.count, .line = split->line};
    for (bool more = true; more;) {
        if (row.count++ == MAX_COLUMNS)
            return kino_fail(err, "line %d: more than the limit of %d columns", row.line, MAX_COLUMNS);
        char *cell = split->written;
        split->at = past_blanks(split, split->at);
        if (split->at == split->end || *split->at != '"')
            copy_plain(split);
        else if (!copy_quoted(split))
            return kino_fail(err, "line %d: a quote is never closed", row.line);
        if (split->written > cell)
            row.filled = row.count;
        more = pass_separator(split);
        *split->written++ = '\0';
        cells->decimal_commas = cells->decimal_commas || has_decimal_comma(cell);
        KINO_PUSH(arena, &cells->starts, (uint32_t)(cell - cells->text));
    }
    if (row.filled)
        KINO_PUSH(arena, &cells->rows, row);
    cells->starts.count = row.first + (uint32_t)row.filled;
    return true;
}

bool kino_split_cells(kino_bytes text, char delimiter, kino_arena *arena, kino_cells *cells, kino_error *err)
{
    *cells = (kino_cells){.text = text.data};
    splitter split = {text.data, text.data + text.size, text.data, delimiter, .line = 1};
    while (split.at < split.end)
        if (!split_row(&split, arena, cells, err))
            return false;
    return true;
}
