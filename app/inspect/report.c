/* The facts and the problems of a report. */
#include "app/inspect/inspection.h"
#include "eval/metrics/ranking.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { EXAMPLES = 3, LONGEST_TALLY = 12 };

void kino_add_problem(kino_inspection *report, kino_problem_level level, const char *kind, const char *format, ...)
{
    if (report->only_warns)
        level = KINO_WARNING;
    report->errors += level == KINO_ERROR;
    for (cJSON *problem = report->problems->child; problem; problem = problem->next)
        if (strcmp(cJSON_GetObjectItem(problem, "kind")->valuestring, kind) == 0) {
            cJSON *count = cJSON_GetObjectItem(problem, "count");
            cJSON_SetNumberHelper(count, count->valuedouble + 1);
            return;
        }
    kino_error example;
    va_list args;
    va_start(args, format);
    vsnprintf(example.message, sizeof example.message, format, args);
    va_end(args);
    cJSON *problem = kino_json_append(report->problems);
    cJSON_AddStringToObject(problem, "level", level == KINO_ERROR ? "error" : "warning");
    cJSON_AddStringToObject(problem, "kind", kind);
    cJSON_AddNumberToObject(problem, "count", 1);
    cJSON_AddStringToObject(problem, "example", example.message);
}

void kino_add_fact(kino_inspection *report, const char *name, const char *text)
{
    cJSON_AddStringToObject(report->facts, name, text);
}

void kino_add_figure(kino_inspection *report, const char *name, double number)
{
    cJSON_AddNumberToObject(report->facts, name, number);
}

void kino_add_spread(kino_inspection *report, const char *name, kino_numbers *numbers)
{
    const size_t count = numbers->count;
    if (!count)
        return;
    qsort(numbers->items, count, sizeof *numbers->items, kino_ascending);
    cJSON *spread = cJSON_AddObjectToObject(report->facts, name);
    cJSON_AddNumberToObject(spread, "least", numbers->items[0]);
    cJSON_AddNumberToObject(spread, "median", (numbers->items[(count - 1) / 2] + numbers->items[count / 2]) / 2);
    cJSON_AddNumberToObject(spread, "most", numbers->items[count - 1]);
}

void kino_add_examples(kino_inspection *report, const char *name, kino_strings texts)
{
    if (texts.count)
        cJSON_AddItemToObject(report->facts, name,
                              cJSON_CreateStringArray(texts.items, (int)KINO_MIN(texts.count, EXAMPLES)));
}

int kino_count_name(kino_name_counts *tally, const char *name, kino_arena *arena)
{
    const int number = kino_names_add(arena, &tally->names, name);
    if ((size_t)number == tally->counts.count)
        KINO_PUSH(arena, &tally->counts, 0);
    tally->counts.items[number]++;
    return number;
}

void kino_add_name_counts(kino_inspection *report, const char *name, const kino_name_counts *tally)
{
    if (!tally->counts.count)
        return;
    cJSON *counts = cJSON_AddObjectToObject(report->facts, name);
    int others = 0;
    for (size_t i = 0; i < tally->counts.count; i++)
        if (i < LONGEST_TALLY)
            cJSON_AddNumberToObject(counts, tally->names.list.items[i], tally->counts.items[i]);
        else
            others += tally->counts.items[i];
    if (others)
        cJSON_AddNumberToObject(counts, "(others)", others);
}
