/* Writes JSON objects as the rows of a CSV file. */
#include "app/predict/csv.h"

#include "app/report/answer.h"
#include "data/formats/table.h"

void kino_put_csv_header(FILE *file, kino_strings columns)
{
    for (size_t i = 0; i < columns.count; i++)
        fprintf(file, "%s%c", columns.items[i], i + 1 < columns.count ? ',' : '\n');
}

void kino_put_csv_row(FILE *file, kino_strings columns, const cJSON *row, const cJSON *shared)
{
    for (size_t i = 0; i < columns.count; i++) {
        const cJSON *own = kino_json_find(row, columns.items[i]);
        const cJSON *cell = own ? own : kino_json_find(shared, columns.items[i]);
        if (cJSON_IsString(cell))
            kino_table_put_text(file, cell->valuestring);
        else if (cJSON_IsNumber(cell))
            fprintf(file, "%.9g", cell->valuedouble);
        fputc(i + 1 < columns.count ? ',' : '\n', file);
    }
}

/* An answer without any item has one row without times, as a video without actions has in a manifest. */
void kino_put_answers_csv(FILE *file, const void *answers)
{
    static const char *names[] = {"video", "query", "list", "start", "end", "score", "class", "duration"};
    const kino_strings columns = {names, .count = KINO_COUNT(names)};
    kino_put_csv_header(file, columns);
    for (const cJSON *answer = ((const cJSON *)answers)->child; answer; answer = answer->next) {
        bool has_items = false;
        for (const cJSON *list = answer->child; list; list = list->next)
            for (const cJSON *item = kino_is_span_list(list) ? list->child : NULL; item; item = item->next) {
                KINO_SCOPED_ARENA(scratch);
                cJSON *row = kino_json_new(&scratch);
                cJSON_AddStringToObject(row, "list", list->string);
                for (cJSON *member = item->child; member; member = member->next)
                    cJSON_AddItemReferenceToObject(row, member->string, member);
                kino_put_csv_row(file, columns, row, answer);
                has_items = true;
            }
        if (!has_items)
            kino_put_csv_row(file, columns, answer, NULL);
    }
}
