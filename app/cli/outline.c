/* Prints a JSON object as lines and aligned tables. */
#include "app/cli/outline.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum { INDENT = 2, ITEMS_IN_A_LINE = 8 };

typedef struct {
    FILE *out;
    int rows, indent;
} printer;

static const char *inline_text(const cJSON *item, kino_arena *arena)
{
    if (!item)
        return "";
    if (cJSON_IsString(item))
        return kino_printable(item->valuestring, arena);
    if (cJSON_IsBool(item))
        return cJSON_IsTrue(item) ? "yes" : "no";
    if (cJSON_IsNumber(item))
        return kino_format(arena, item->valuedouble == rint(item->valuedouble) ? "%.15g" : "%.6g", item->valuedouble);
    if (!cJSON_IsArray(item))
        return kino_printable(kino_json_text(item, false, arena), arena);
    const char *text = "";
    const cJSON *next = item->child;
    for (int shown = 0; next && shown < ITEMS_IN_A_LINE; shown++, next = next->next)
        text = kino_format(arena, "%s%s%s", text, shown ? ", " : "", inline_text(next, arena));
    return next ? kino_format(arena, "[%s, ...] (%d in all)", text, cJSON_GetArraySize(item))
                : kino_format(arena, "[%s]", text);
}

static bool is_block(const cJSON *item)
{
    return cJSON_IsObject(item) || (cJSON_IsArray(item) && cJSON_IsObject(item->child));
}

static bool is_table(const cJSON *list)
{
    for (const cJSON *row = list->child; row; row = row->next)
        for (const cJSON *cell = row->child; cell; cell = cell->next)
            if (is_block(cell) || !cell->string || !cJSON_GetObjectItemCaseSensitive(list->child, cell->string))
                return false;
    return true;
}

/* A column of numbers with fractions has as many decimals in every row. */
static const char **column_texts(const cJSON *list, const char *key, int rows, kino_arena *arena)
{
    const cJSON **cells = KINO_NEW(arena, const cJSON *, (size_t)rows);
    const char **texts = KINO_NEW(arena, const char *, (size_t)rows + 1);
    double largest = 0;
    bool fractions = false;
    const cJSON *row = list->child;
    for (int i = 0; i < rows; i++, row = row->next) {
        cells[i] = cJSON_GetObjectItemCaseSensitive(row, key);
        const double number = cJSON_IsNumber(cells[i]) ? cells[i]->valuedouble : 0;
        largest = fmax(largest, fabs(number));
        fractions |= number != rint(number);
    }
    texts[0] = kino_printable(key, arena);
    for (int i = 0; i < rows; i++)
        texts[i + 1] = fractions && cJSON_IsNumber(cells[i])
                           ? kino_format(arena, "%.*f", largest <= 1 ? 4 : 2, cells[i]->valuedouble)
                           : inline_text(cells[i], arena);
    return texts;
}

static void print_table(printer to, const cJSON *list)
{
    KINO_SCOPED_ARENA(scratch);
    const int count = cJSON_GetArraySize(list), rows = KINO_MIN(count, to.rows);
    const char **lines = KINO_NEW(&scratch, const char *, (size_t)rows + 1);
    for (const cJSON *column = list->child->child; column; column = column->next) {
        const char **texts = column_texts(list, column->string, rows, &scratch);
        int width = 0;
        for (int i = 0; i <= rows; i++)
            width = KINO_MAX(width, (int)strlen(texts[i]));
        if (!cJSON_IsNumber(column))
            width = column->next ? -width : 0;
        for (int i = 0; i <= rows; i++)
            lines[i] =
                kino_format(&scratch, "%s%s%*s", lines[i] ? lines[i] : "", lines[i] ? "  " : "", width, texts[i]);
    }
    for (int i = 0; i <= rows && lines[i]; i++)
        fprintf(to.out, "%*s%s\n", to.indent, "", lines[i]);
    if (rows < count)
        fprintf(to.out, "%*s... and %d more\n", to.indent, "", count - rows);
}

static void print_members(printer to, const cJSON *object)
{
    KINO_SCOPED_ARENA(scratch);
    const printer inside = {to.out, to.rows, to.indent + INDENT};
    for (const cJSON *member = object->child; member; member = member->next) {
        fprintf(to.out, "%*s%s:", to.indent, "", kino_printable(member->string, &scratch));
        if (!is_block(member)) {
            const bool empty = cJSON_IsArray(member) && !member->child;
            fprintf(to.out, " %s\n", empty ? "none" : inline_text(member, &scratch));
            continue;
        }
        fputc('\n', to.out);
        if (cJSON_IsObject(member))
            print_members(inside, member);
        else if (is_table(member))
            print_table(inside, member);
        else
            for (const cJSON *item = member->child; item; item = item->next) {
                print_members(inside, item);
                fputs(item->next ? "\n" : "", to.out);
            }
    }
}

void kino_print_outline(const cJSON *object, int rows, FILE *out) { print_members((printer){out, rows, 0}, object); }
