/* JSON lines as a table, and the kinds of cell that records have. */
#include "data/formats/records.h"

#include "base/text.h"
#include "data/formats/decimal.h"
#include "data/formats/json.h"
#include "data/formats/table_cells.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

static const cJSON *member_called(const cJSON *object, const char *names)
{
    for (const cJSON *member = object->child; member; member = member->next)
        if (kino_is_called(member->string, names))
            return member;
    const char *bar = strchr(names, '|');
    return bar ? member_called(object, bar + 1) : NULL;
}

static const char *cell_text(const cJSON *member, kino_arena *arena)
{
    if (!member || cJSON_IsNull(member))
        return "";
    if (cJSON_IsNumber(member) && isinf(member->valuedouble))
        return "Infinity";
    return cJSON_IsString(member) ? member->valuestring : kino_json_text(member, false, arena);
}

static void add_row(kino_cells *cells, FILE *text, const char **row, int count, int line, kino_arena *arena)
{
    KINO_PUSH(arena, &cells->rows, (kino_cell_row){(uint32_t)cells->starts.count, count, count, line});
    for (int column = 0; column < count; column++) {
        KINO_PUSH(arena, &cells->starts, (uint32_t)ftell(text));
        fwrite(row[column], 1, strlen(row[column]) + 1, text);
    }
}

/* The header, which is known only after all the rows, comes last. */
static void fill_table(const kino_json_rows *rows, const kino_column *columns, kino_arena *arena, kino_table *table)
{
    KINO_SCOPED_ARENA(scratch);
    struct kino_table_cells *cells = table->cells;
    const char **header = KINO_NEW(&scratch, const char *, (size_t)table->columns);
    const char **row = KINO_NEW(&scratch, const char *, (size_t)table->columns);
    for (int column = 0; column < table->columns; column++) {
        header[column] = "";
        cells->places[column] = -1;
    }
    cells->keys = KINO_NEW(arena, const char *, rows->count);
    kino_text text;
    kino_text_open(&text);
    for (size_t i = 0; i < rows->count; i++) {
        for (int column = 0; column < table->columns; column++) {
            const cJSON *member = member_called(rows->items[i].root, columns[column].names);
            row[column] = cell_text(member, &scratch);
            if (member) {
                header[column] = member->string;
                cells->places[column] = column;
            }
        }
        const int line = rows->items[i].line;
        if (rows->items[i].place)
            cells->keys[i] = kino_format(arena, "%s", rows->items[i].place);
        add_row(&cells->all, text.stream, row, table->columns, line ? line : (int)i + 1, arena);
    }
    add_row(&cells->all, text.stream, header, table->columns, 0, arena);
    cells->all.text = kino_text_close(&text, arena);
    cells->data = cells->all.rows.items;
    cells->header = cells->data + rows->count;
}

bool kino_records_of(const char *path, kino_json_rows rows, const kino_column *columns, kino_arena *arena,
                     kino_table *table, kino_error *err)
{
    const cJSON *object;
    for (size_t i = 0; i < rows.count; i++)
        if (!kino_json_object(&rows.items[i], rows.items[i].root, NULL, &object, err))
            return false;
    *table = (kino_table){kino_format(arena, "%s", path), rows.count, 0, KINO_NEW(arena, struct kino_table_cells, 1)};
    while (columns[table->columns].names)
        table->columns++;
    table->cells->places = KINO_NEW(arena, int, (size_t)table->columns);
    fill_table(&rows, columns, arena, table);
    for (int column = 0; rows.count && column < table->columns; column++)
        if (!columns[column].optional && !kino_table_has(table, column))
            return kino_fail(err, "%s: no row has a field '%s'", path, columns[column].names);
    return true;
}

bool kino_records_read(const char *path, const kino_column *columns, kino_arena *arena, kino_table *table,
                       kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json_rows rows;
    const bool read = kino_has_any_extension(path, KINO_JSON_EXTENSIONS)
                          ? kino_json_read_lines(path, &scratch, &rows, err) &&
                                kino_records_of(path, rows, columns, arena, table, err)
                          : kino_table_read(path, columns, KINO_HEADER_REQUIRED, arena, table, err);
    return read && (table->rows || kino_fail(err, "%s: there are no rows", path));
}

bool kino_table_positive(const kino_table *table, size_t row, int column, double *value, kino_error *err)
{
    if (kino_table_is_blank(table, row, column))
        return true;
    return kino_table_seconds(table, row, column, value, err) &&
           (*value > 0 || kino_table_fail(table, row, err, "column %s: %g is not above 0",
                                          kino_table_heading(table, column), *value));
}

/* "1,5 7,8" may be two numbers or four. A bracket or a point shows that commas part numbers. */
static bool may_have_decimal_commas(const char *text)
{
    return !strpbrk(text, "[(.") && fnmatch("*[0-9],[0-9]*", text, 0) == 0 && strpbrk(text, "; \t");
}

bool kino_table_numbers(const kino_table *table, size_t row, int column, kino_arena *arena, kino_numbers *numbers,
                        kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    *numbers = (kino_numbers){0};
    if (kino_table_is_blank(table, row, column))
        return true;
    const char *cell = kino_table_text(table, row, column);
    if (may_have_decimal_commas(cell))
        return kino_table_fail(table, row, err,
                               "column %s: '%.60s' may have decimal commas; write points, or put the list in brackets",
                               kino_table_heading(table, column), cell);
    const kino_strings words = kino_split_words(cell, "[](),;\" \t\r\n", &scratch);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        double number;
        const char *after_clock = kino_parse_clock(word, &number);
        if (after_clock ? *after_clock : !kino_parse_decimal(word, '.', &number))
            return kino_table_fail(table, row, err, "column %s: '%.60s' is not a finite number",
                                   kino_table_heading(table, column), word);
        KINO_PUSH(arena, numbers, number);
    }
    return true;
}
