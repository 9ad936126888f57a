/* Makes a table of rows of cells: chooses the delimiter, finds the header, and reads typed values. */
#include "data/formats/table.h"

#include "base/text.h"
#include "data/formats/decimal.h"
#include "data/formats/table_cells.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The delimiter is judged by the first lines, and the header is sought among them. */
enum { SAMPLE_LINES = 30, SAMPLE_BYTES = 1 << 14, FIT_OF_A_HEADER = 4 * SAMPLE_LINES };

static bool is_filler(char c) { return c == ' ' || c == '-' || c == '_' || c == '#'; }

bool kino_is_called(const char *cell, const char *name)
{
    for (;; cell++, name++) {
        while (is_filler(*cell))
            cell++;
        while (is_filler(*name))
            name++;
        if (!*name || *name == '|')
            return !*cell;
        if (tolower((unsigned char)*cell) != tolower((unsigned char)*name))
            return false;
    }
}

/* The first place from `from` on that has the best of the column's names, or -1. */
static int place_of(const kino_cells *cells, const kino_cell_row *row, const char *names, int from)
{
    for (int place = from; place < row->filled; place++)
        if (kino_is_called(kino_cell(cells, row, place), names))
            return place;
    const char *bar = strchr(names, '|');
    return bar ? place_of(cells, row, bar + 1, from) : -1;
}

typedef struct {
    const kino_cell_row *row;   /* the one that names the most required columns; NULL if none names any */
    const kino_column *missing; /* a required column that it lacks */
} header_search;

static header_search find_header(const kino_cells *cells, const kino_column *columns)
{
    header_search best = {.missing = columns};
    int most = 0;
    for (size_t i = 0; columns && i < KINO_MIN(cells->rows.count, SAMPLE_LINES); i++) {
        header_search search = {.row = &cells->rows.items[i]};
        int found = 0;
        for (const kino_column *column = columns; column->names; column++) {
            if (!column->optional && place_of(cells, search.row, column->names, 0) >= 0)
                found++;
            else if (!column->optional && !search.missing)
                search.missing = column;
        }
        if (found > most) {
            most = found;
            best = search;
        }
    }
    return best;
}

/* How well a delimiter fits: best if it gives the wanted header, and then by the rows that it splits. A comma counts
 * half, because commas also stand in titles and numbers. */
static int fit_of(char delimiter, kino_bytes text, const kino_column *columns)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t size = KINO_MIN(text.size, SAMPLE_BYTES);
    kino_cells cells;
    kino_error ignored; /* the sample may end inside a quote */
    kino_split_cells((kino_bytes){kino_copy_text(&scratch, text.data, size), size}, delimiter, &scratch, &cells,
                     &ignored);
    int fit = columns && !find_header(&cells, columns).missing ? FIT_OF_A_HEADER : 0;
    for (size_t i = 0; i < KINO_MIN(cells.rows.count, SAMPLE_LINES); i++)
        if (cells.rows.items[i].count > 1)
            fit += delimiter == ',' ? 1 : 2;
    return fit;
}

/* Bars and spaces also stand in names. They count only where they alone give the header, or part numbers. */
static char choose_delimiter(kino_bytes text, const kino_column *columns)
{
    const size_t sample = KINO_MIN(text.size, SAMPLE_BYTES);
    char chosen = ',';
    int best = 0;
    if (strcspn(text.data, "\t;| ") >= sample)
        return chosen;
    for (const char *sign = "\t;,| "; *sign; sign++) {
        const bool rare = strchr("| ", *sign), wanted = !rare || best < (columns ? FIT_OF_A_HEADER : 1);
        if (!wanted || !memchr(text.data, *sign, sample))
            continue;
        const int fit = fit_of(*sign, text, columns);
        if (fit > best && (!rare || !columns || (fit >= FIT_OF_A_HEADER && columns[1].names))) {
            best = fit;
            chosen = *sign;
        }
    }
    return chosen;
}

static bool split_file(const char *path, const kino_column *columns, kino_arena *arena, kino_table *table,
                       kino_error *err)
{
    *table = (kino_table){.path = kino_format(arena, "%s", path), .cells = KINO_NEW(arena, struct kino_table_cells, 1)};
    kino_bytes text;
    if (!kino_read_text(path, arena, &text, err))
        return false;
    return kino_split_cells(text, choose_delimiter(text, columns), arena, &table->cells->all, err) ||
           kino_fail_at(err, "%s", path);
}

static bool is_number(const char *cell)
{
    double unused;
    return kino_parse_decimal(cell, '.', &unused) || kino_parse_decimal(cell, ',', &unused);
}

static bool has_number(const kino_cells *cells, const kino_cell_row *row)
{
    for (int place = 0; place < row->filled; place++)
        if (is_number(kino_cell(cells, row, place)))
            return true;
    return false;
}

/* With no names to go by, a title is a row of words that is narrower than the last row. */
static size_t count_titles(const kino_cells *cells)
{
    const kino_cell_row *rows = cells->rows.items;
    size_t titles = 0;
    while (titles < cells->rows.count && rows[titles].filled < rows[cells->rows.count - 1].filled &&
           !has_number(cells, &rows[titles]))
        titles++;
    return titles;
}

/* The data start at row `first`. A row of another width than the header, or the first, has cells out of place. */
static bool take_rows(kino_table *table, size_t first, kino_error *err)
{
    struct kino_table_cells *cells = table->cells;
    table->rows = cells->all.rows.count - first;
    if (!table->rows)
        return true;
    cells->data = cells->all.rows.items + first;
    const kino_cell_row *model = cells->header ? cells->header : cells->data;
    for (size_t i = 0; i < table->rows; i++) {
        const kino_cell_row *row = &cells->data[i];
        if (row->count < model->filled || row->filled > model->count)
            return kino_table_fail(table, i, err, "%d cells, but line %d has %d", row->count, model->line,
                                   model->count);
    }
    return true;
}

/* What a column's numbers show of their decimal sign. A column with any other text shows nothing. */
typedef struct {
    bool comma, point;
} decimal_signs;

static decimal_signs signs_in(const kino_table *table, int column)
{
    const bool comma_delimited = table->cells->all.delimiter == ',';
    decimal_signs signs = {0};
    for (size_t row = 0; row < table->rows; row++) {
        const char *text = kino_table_text(table, row, column);
        const bool is_clock = strchr(text, ':');
        if (is_clock || kino_table_is_blank(table, row, column))
            continue;
        if (!is_number(text))
            return (decimal_signs){0};
        signs.comma |= strchr(text, ',') && !kino_may_group_thousands(text, ',');
        signs.point |= strchr(text, '.') && (comma_delimited || !kino_may_group_thousands(text, '.'));
    }
    return signs;
}

/* A column has decimal commas if it shows one; or if another of the table's does, and it shows no decimal point.
 * The file's other columns play no part. */
static void find_decimal_commas(kino_table *table, kino_arena *arena)
{
    if (!table->cells->all.has_commas)
        return;
    decimal_signs *signs = KINO_NEW(arena, decimal_signs, table->columns);
    bool any = false;
    for (int column = 0; column < table->columns; column++) {
        signs[column] = signs_in(table, column);
        any |= signs[column].comma;
    }
    table->cells->decimal_commas = KINO_NEW(arena, bool, table->columns);
    for (int column = 0; column < table->columns; column++)
        table->cells->decimal_commas[column] = signs[column].comma || (any && !signs[column].point);
}

static bool place_by_name(kino_table *table, const kino_column *columns, kino_error *err)
{
    struct kino_table_cells *cells = table->cells;
    for (int column = 0; column < table->columns; column++) {
        const int place = cells->places[column] = place_of(&cells->all, cells->header, columns[column].names, 0);
        const char *name = kino_cell(&cells->all, cells->header, place);
        if (place >= 0 && place_of(&cells->all, cells->header, name, place + 1) >= 0)
            return kino_fail(err, "%s: line %d: two columns are called '%s'", table->path, cells->header->line, name);
    }
    return take_rows(table, (size_t)(cells->header - cells->all.rows.items) + 1, err);
}

static bool place_by_order(kino_table *table, const kino_column *columns, kino_error *err)
{
    if (!take_rows(table, count_titles(&table->cells->all), err))
        return false;
    const int width = table->rows ? table->cells->data->count : table->columns;
    for (int column = 0; column < table->columns; column++) {
        table->cells->places[column] = column < width ? column : -1;
        if (column >= width && !columns[column].optional)
            return kino_table_fail(table, 0, err, "no column %d (%s)", column + 1, columns[column].names);
    }
    return true;
}

static const char *headings_of(const kino_cells *cells, const kino_cell_row *row, kino_arena *arena)
{
    kino_strings headings = {0};
    for (int column = 0; column < row->filled; column++)
        KINO_PUSH(arena, &headings, kino_cell(cells, row, column));
    return kino_join(headings, ", ", arena);
}

static bool place_columns(const kino_column *columns, kino_header header, kino_arena *arena, kino_table *table,
                          kino_error *err)
{
    const char *path = table->path;
    while (columns[table->columns].names)
        table->columns++;
    struct kino_table_cells *cells = table->cells;
    cells->places = KINO_NEW(arena, int, (size_t)table->columns);
    const header_search search = find_header(&cells->all, columns);
    if (!search.missing) {
        cells->header = search.row;
        return place_by_name(table, columns, err);
    }
    /* A row that names some of the columns is a faulty header, unless it is data or a title. */
    if (search.row && (header == KINO_HEADER_REQUIRED || !has_number(&cells->all, search.row)) &&
        search.row >= cells->all.rows.items + count_titles(&cells->all))
        return kino_fail(err, "%s: line %d: the header has no column '%s', but %.200s", path, search.row->line,
                         search.missing->names, headings_of(&cells->all, search.row, arena));
    if (header == KINO_HEADER_OPTIONAL)
        return place_by_order(table, columns, err);
    if (!cells->all.rows.count)
        return kino_fail(err, "%s: the file is empty", path);
    return kino_fail(err, "%s: no header with a column '%s' is in the first %d rows", path, search.missing->names,
                     SAMPLE_LINES);
}

bool kino_table_read(const char *path, const kino_column *columns, kino_header header, kino_arena *arena,
                     kino_table *table, kino_error *err)
{
    if (!split_file(path, columns, arena, table, err) || !place_columns(columns, header, arena, table, err))
        return false;
    find_decimal_commas(table, arena);
    return true;
}

bool kino_table_read_numbered(const char *path, const int *numbers, int count, kino_arena *arena, kino_table *table,
                              kino_error *err)
{
    if (!split_file(path, NULL, arena, table, err) || !take_rows(table, count_titles(&table->cells->all), err))
        return false;
    table->columns = count;
    table->cells->places = KINO_NEW(arena, int, (size_t)count);
    for (int column = 0; column < count; column++) {
        table->cells->places[column] = numbers[column] - 1;
        if (table->rows && numbers[column] > table->cells->data->count)
            return kino_table_fail(table, 0, err, "has no column %d", numbers[column]);
    }
    find_decimal_commas(table, arena);
    return true;
}

/* pandas heads unnamed columns 0, 1, 2, ..., after an empty cell if it also writes its index. */
static bool counts_columns(const kino_cells *cells, const kino_cell_row *row)
{
    const int first = !*kino_cell(cells, row, 0);
    for (int place = first; place < row->filled; place++) {
        char expected[16];
        snprintf(expected, sizeof expected, "%d", place - first);
        if (strcmp(kino_cell(cells, row, place), expected) != 0)
            return false;
    }
    return true;
}

typedef enum { NO_WHOLE_NUMBERS, SOME_WHOLE_NUMBERS, ONLY_WHOLE_NUMBERS } whole_numbers;

/* Among the cells below a row, those that are written without a fraction or an exponent. */
static whole_numbers whole_numbers_below(const kino_cells *cells, const kino_cell_row *row)
{
    size_t whole = 0, all = 0;
    while (++row < cells->rows.items + cells->rows.count)
        for (int place = 0; place < row->filled; place++, all++)
            whole += !strpbrk(kino_cell(cells, row, place), ".,eE");
    if (!whole && all)
        return NO_WHOLE_NUMBERS;
    return whole == all && all ? ONLY_WHOLE_NUMBERS : SOME_WHOLE_NUMBERS;
}

/* "0" and "0,1" could as well be data. pandas writes every float with a point, so they head a table of those. */
static bool is_narrow_count(const kino_cells *cells, const kino_cell_row *row)
{
    return row->filled <= 2 && *kino_cell(cells, row, 0) && counts_columns(cells, row);
}

/* A row of NaNs is data, to be refused as such. */
static bool is_heading(const kino_cells *cells, const kino_cell_row *row)
{
    if (is_narrow_count(cells, row))
        return whole_numbers_below(cells, row) == NO_WHOLE_NUMBERS;
    return counts_columns(cells, row) || (!has_number(cells, row) && place_of(cells, row, "nan|inf", 0) < 0);
}

bool kino_table_read_all(const char *path, kino_arena *arena, kino_table *table, kino_error *err)
{
    if (!split_file(path, NULL, arena, table, err))
        return false;
    struct kino_table_cells *cells = table->cells;
    size_t first = count_titles(&cells->all);
    while (first < KINO_MIN(cells->all.rows.count, SAMPLE_LINES) &&
           !(cells->header && counts_columns(&cells->all, cells->header))) {
        const kino_cell_row *row = &cells->all.rows.items[first];
        if (!is_heading(&cells->all, row) || (cells->header && is_narrow_count(&cells->all, row)))
            break;
        cells->header = row;
        first++;
    }
    if (!take_rows(table, first, err))
        return false;
    if (table->rows && !cells->header && is_narrow_count(&cells->all, cells->data) &&
        whole_numbers_below(&cells->all, cells->data) == ONLY_WHOLE_NUMBERS)
        return kino_table_fail(table, 0, err, "this may be pandas' header or a row of values; give the columns names");
    table->columns = cells->header ? cells->header->filled : 0;
    for (size_t row = 0; row < table->rows; row++)
        table->columns = KINO_MAX(table->columns, cells->data[row].filled);
    cells->places = KINO_NEW(arena, int, (size_t)table->columns);
    for (int column = 0; column < table->columns; column++)
        cells->places[column] = column;
    find_decimal_commas(table, arena);
    return true;
}

bool kino_table_has(const kino_table *table, int column) { return table->cells->places[column] >= 0; }

const char *kino_table_heading(const kino_table *table, int column)
{
    const struct kino_table_cells *cells = table->cells;
    return cells->header ? kino_cell(&cells->all, cells->header, cells->places[column]) : NULL;
}

kino_strings kino_table_other_headings(const kino_table *table, kino_arena *arena)
{
    const struct kino_table_cells *cells = table->cells;
    kino_strings others = {0};
    for (int place = 0; cells->header && place < cells->header->filled; place++) {
        const char *heading = kino_cell(&cells->all, cells->header, place);
        bool is_other = *heading;
        for (int column = 0; column < table->columns; column++)
            is_other &= cells->places[column] != place;
        if (is_other)
            KINO_PUSH(arena, &others, heading);
    }
    return others;
}

int kino_table_line(const kino_table *table, size_t row) { return table->cells->data[row].line; }

bool kino_table_fail_at(const kino_table *table, size_t row, kino_error *err)
{
    if (table->cells->keys && table->cells->keys[row])
        return kino_fail_at(err, "%s: %s", table->path, table->cells->keys[row]);
    return kino_fail_at(err, "%s: line %d", table->path, kino_table_line(table, row));
}

const char *kino_table_text(const kino_table *table, size_t row, int column)
{
    const char *text = kino_cell(&table->cells->all, &table->cells->data[row], table->cells->places[column]);
    return text + (*text == '\'' && kino_starts_as_formula(text + 1));
}

bool kino_table_is_blank(const kino_table *table, size_t row, int column)
{
    static const char *const words[] = {"", "NA", "N/A", "#N/A", "<NA>", "NaN", "null", "None"};
    for (size_t i = 0; i < KINO_COUNT(words); i++)
        if (strcasecmp(kino_table_text(table, row, column), words[i]) == 0)
            return true;
    return false;
}

static void blame_cell(const kino_table *table, size_t row, int column, const char *cause, kino_error *err)
{
    const char *heading = kino_table_heading(table, column), *text = kino_table_text(table, row, column);
    if (*text)
        kino_set_error(err, KINO_STATUS_FAILED, "'%.60s' %s", text, cause);
    else
        kino_set_error(err, KINO_STATUS_FAILED, "the cell is empty");
    if (heading && *heading)
        kino_prefix_error(err, "column %.60s", heading);
    else
        kino_prefix_error(err, "column %d",
                          (kino_table_has(table, column) ? table->cells->places[column] : column) + 1);
    kino_table_fail_at(table, row, err);
}
#define bad_cell(...) (blame_cell(__VA_ARGS__), false)

bool kino_table_name(const kino_table *table, size_t row, int column, const char **name, kino_error *err)
{
    *name = kino_table_text(table, row, column);
    return (**name && kino_is_utf8(*name)) ||
           bad_cell(table, row, column, "is not UTF-8; in Excel, save the file as \"CSV UTF-8\"", err);
}

bool kino_table_number(const kino_table *table, size_t row, int column, double *value, kino_error *err)
{
    const char *text = kino_table_text(table, row, column);
    const bool commas = table->cells->decimal_commas && table->cells->decimal_commas[column];
    if (kino_parse_decimal(text, commas ? ',' : '.', value))
        return true;
    const char other = commas ? '.' : ',';
    const bool has_both_signs = strchr(text, '.') && strchr(text, ',') && !text[strspn(text, "0123456789.,")];
    if (has_both_signs || kino_may_group_thousands(text, other))
        return bad_cell(table, row, column, "may have a thousands separator; write numbers without one", err);
    return kino_parse_decimal(text, other, value) || bad_cell(table, row, column, "is not a finite number", err);
}

bool kino_table_seconds(const kino_table *table, size_t row, int column, double *seconds, kino_error *err)
{
    const char *text = kino_table_text(table, row, column);
    if (!strchr(text, ':'))
        return kino_table_number(table, row, column, seconds, err);
    const char *end = kino_parse_clock(text, seconds);
    return (end && !*end) || bad_cell(table, row, column, "is no time such as 110.4, 1:50.4 or 00:01:50.40", err);
}

bool kino_table_int(const kino_table *table, size_t row, int column, int *value, kino_error *err)
{
    double number;
    if (!kino_table_number(table, row, column, &number, err))
        return false;
    if (number != floor(number) || fabs(number) > INT_MAX)
        return bad_cell(table, row, column, "is not a whole number below 2^31", err);
    *value = (int)number;
    return true;
}
