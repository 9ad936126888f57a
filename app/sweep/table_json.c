/* table.json. Its statistics are for scripts: reading works them out again. */
#include "app/sweep/table.h"
#include "base/files.h"

#include <math.h>
#include <string.h>

enum { FORMAT = 1 };

static void put_cell(const kino_sweep_cell *cell, cJSON *object)
{
    kino_json_add_numbers(object, "values", cell->values.items, cell->values.count);
    kino_json_add_numbers(object, "seeds", cell->seeds.items, cell->seeds.count);
    cJSON_AddNumberToObject(object, "failed", cell->failed);
    cJSON_AddNumberToObject(object, "pending", cell->pending);
    cJSON_AddNumberToObject(object, "published", cell->published);
    cJSON_AddNumberToObject(object, "scored", cell->scored);
    cJSON_AddNumberToObject(object, "total", cell->total);
    cJSON_AddStringToObject(object, "split", cell->split ? cell->split : "");
    cJSON_AddNumberToObject(object, "labelled", cell->labelled);
    cJSON_AddNumberToObject(object, "held_out", cell->held_out);
    cJSON_AddBoolToObject(object, "reference", cell->is_reference);
    cJSON_AddNumberToObject(object, "mean", cell->mean.value);
    kino_json_add_numbers(object, "mean_interval", (double[]){cell->mean.low, cell->mean.high}, 2);
    cJSON_AddNumberToObject(object, "deviation", cell->deviation);
    cJSON_AddNumberToObject(object, "difference", cell->difference.value);
    kino_json_add_numbers(object, "difference_interval", (double[]){cell->difference.low, cell->difference.high}, 2);
    cJSON_AddBoolToObject(object, "paired", cell->paired);
}

static void put_tuning(const kino_sweep_tuning *tuning, cJSON *object)
{
    cJSON_AddStringToObject(object, "label", tuning->label);
    cJSON_AddStringToObject(object, "metric", tuning->metric);
    cJSON_AddNumberToObject(object, "chosen", tuning->chosen);
    kino_json_add_numbers(object, "shares", tuning->shares.items, tuning->shares.count);
    cJSON *trials = cJSON_AddArrayToObject(object, "trials");
    for (const kino_sweep_trial *trial = tuning->trials.items; trial < tuning->trials.items + tuning->trials.count;
         trial++) {
        cJSON *item = kino_json_append(trials);
        cJSON_AddStringToObject(item, "setting", trial->setting);
        kino_json_add_numbers(item, "figures", trial->figures.items, trial->figures.count);
        cJSON_AddBoolToObject(item, "diverged", trial->diverged);
    }
}

static void put_row(const kino_sweep_row *row, size_t columns, cJSON *object)
{
    cJSON_AddStringToObject(object, "name", row->name);
    cJSON_AddStringToObject(object, "series", row->series);
    cJSON_AddNumberToObject(object, "x", row->x);
    cJSON_AddNumberToObject(object, "baseline", row->baseline);
    cJSON *cells = cJSON_AddArrayToObject(object, "cells"), *runs = cJSON_AddArrayToObject(object, "runs");
    for (size_t c = 0; c < columns; c++)
        put_cell(&row->cells[c], kino_json_append(cells));
    for (size_t i = 0; i < row->runs.count; i++) {
        cJSON *run = kino_json_append(runs);
        cJSON_AddStringToObject(run, "benchmark", row->runs.items[i].benchmark);
        cJSON_AddStringToObject(run, "label", row->runs.items[i].label);
        cJSON_AddStringToObject(run, "folder", row->runs.items[i].folder);
        cJSON_AddStringToObject(run, "result", row->runs.items[i].result);
        cJSON_AddStringToObject(run, "failure", row->runs.items[i].failure);
    }
    cJSON *tunings = cJSON_AddArrayToObject(object, "tuning");
    for (size_t i = 0; i < row->tunings.count; i++)
        put_tuning(&row->tunings.items[i], kino_json_append(tunings));
    if (row->latex && row->latex[0]) {
        cJSON_AddStringToObject(object, "latex", row->latex);
        cJSON_AddStringToObject(object, "plain", row->plain);
    }
}

void kino_table_to_json(const kino_sweep_table *table, cJSON *object)
{
    cJSON_AddNumberToObject(object, "sweep_format", FORMAT);
    cJSON_AddStringToObject(object, "title", table->title);
    cJSON_AddStringToObject(object, "x_name", table->x_name);
    cJSON_AddStringToObject(object, "x_label", table->x_label);
    cJSON_AddStringToObject(object, "caption", table->caption);
    cJSON_AddStringToObject(object, "label", table->label);
    cJSON *columns = cJSON_AddArrayToObject(object, "columns"), *rows = cJSON_AddArrayToObject(object, "rows");
    for (size_t c = 0; c < table->columns.count; c++) {
        cJSON *column = kino_json_append(columns);
        cJSON_AddStringToObject(column, "benchmark", table->columns.items[c].benchmark);
        cJSON_AddStringToObject(column, "name", table->columns.items[c].name);
        cJSON_AddStringToObject(column, "metric", table->columns.items[c].metric);
        cJSON_AddNumberToObject(column, "decimals", table->columns.items[c].decimals);
    }
    for (size_t i = 0; i < table->rows.count; i++)
        put_row(&table->rows.items[i], table->columns.count, kino_json_append(rows));
    kino_json_add_strings(object, "notes", table->notes);
}

static bool get_optional(const kino_json *json, const cJSON *item, const char *key, double *value, kino_error *err)
{
    *value = NAN;
    return !kino_json_find(item, key) || kino_json_number(json, item, key, value, err);
}

static bool get_cell(const kino_json *json, const cJSON *item, kino_arena *arena, kino_sweep_cell *cell,
                     kino_error *err)
{
    cell->split = *kino_json_text_at(item, "split") ? kino_json_text_at(item, "split") : NULL;
    cell->labelled = fmax(kino_json_number_at(item, "labelled"), 0);
    cell->held_out = fmax(kino_json_number_at(item, "held_out"), 0);
    cell->is_reference = cJSON_IsTrue(kino_json_find(item, "reference"));
    return kino_json_numbers(json, item, "values", arena, &cell->values, err) &&
           kino_json_numbers(json, item, "seeds", arena, &cell->seeds, err) &&
           kino_json_int(json, item, "failed", &cell->failed, err) &&
           kino_json_int(json, item, "pending", &cell->pending, err) &&
           get_optional(json, item, "published", &cell->published, err) &&
           kino_json_number(json, item, "scored", &cell->scored, err) &&
           kino_json_number(json, item, "total", &cell->total, err) &&
           (!cell->seeds.count || cell->seeds.count == cell->values.count ||
            kino_json_fail(json, item, err, "needs a seed for each value"));
}

static bool get_path(const kino_json *json, const cJSON *item, const char *key, const char **path, kino_error *err)
{
    return kino_json_string(json, item, key, path, err) &&
           (kino_is_inner_path(*path) || kino_json_fail(json, item, err, "%s lies outside the sweep's folder", *path));
}

static bool get_run(const kino_json *json, const cJSON *item, kino_sweep_run *run, kino_error *err)
{
    return kino_json_string(json, item, "benchmark", &run->benchmark, err) &&
           kino_json_string(json, item, "label", &run->label, err) &&
           get_path(json, item, "folder", &run->folder, err) && get_path(json, item, "result", &run->result, err) &&
           kino_json_string(json, item, "failure", &run->failure, err);
}

static bool get_tuning(const kino_json *json, const cJSON *item, kino_arena *arena, kino_sweep_row *row,
                       kino_error *err)
{
    kino_sweep_tuning tuning = {kino_json_text_at(item, "label"), .metric = kino_json_text_at(item, "metric")};
    const cJSON *trials;
    if (!kino_json_int(json, item, "chosen", &tuning.chosen, err) ||
        !kino_json_numbers(json, item, "shares", arena, &tuning.shares, err) ||
        !kino_json_list(json, item, "trials", &trials, err))
        return false;
    for (const cJSON *stored = trials->child; stored; stored = stored->next) {
        kino_sweep_trial trial = {kino_json_text_at(stored, "setting"),
                                  .diverged = cJSON_IsTrue(kino_json_find(stored, "diverged"))};
        if (!kino_json_numbers(json, stored, "figures", arena, &trial.figures, err))
            return false;
        KINO_PUSH(arena, &tuning.trials, trial);
    }
    KINO_PUSH(arena, &row->tunings, tuning);
    return tuning.chosen < (int)tuning.trials.count ||
           kino_json_fail(json, item, err, "has no such trial as its choice");
}

static bool get_row(const kino_json *json, const cJSON *item, int rows, kino_arena *arena, kino_sweep_table *table,
                    kino_error *err)
{
    kino_sweep_row row = {.latex = kino_json_text_at(item, "latex"), .plain = kino_json_text_at(item, "plain")};
    const cJSON *cells, *runs, *tuning;
    if (!kino_json_string(json, item, "name", &row.name, err) ||
        !kino_json_string(json, item, "series", &row.series, err) || !get_optional(json, item, "x", &row.x, err) ||
        !kino_json_int(json, item, "baseline", &row.baseline, err) ||
        !kino_json_list(json, item, "cells", &cells, err) || !kino_json_list(json, item, "runs", &runs, err))
        return false;
    if (row.baseline >= rows || (size_t)cJSON_GetArraySize(cells) != table->columns.count)
        return kino_json_fail(json, item, err, "its baseline or its cells do not fit the table");
    kino_sweep_cell *cell = row.cells = KINO_NEW(arena, kino_sweep_cell, table->columns.count);
    for (const cJSON *stored = cells->child; stored; stored = stored->next)
        if (!get_cell(json, stored, arena, cell++, err))
            return false;
    for (const cJSON *stored = runs->child; stored; stored = stored->next) {
        kino_sweep_run run;
        if (!get_run(json, stored, &run, err))
            return false;
        KINO_PUSH(arena, &row.runs, run);
    }
    cJSON_ArrayForEach(tuning, kino_json_find(item, "tuning"))
        if (!get_tuning(json, tuning, arena, &row, err))
            return false;
    KINO_PUSH(arena, &table->rows, row);
    return true;
}

static bool get_column(const kino_json *json, const cJSON *item, kino_arena *arena, kino_sweep_table *table,
                       kino_error *err)
{
    kino_sweep_column column;
    if (!kino_json_string(json, item, "benchmark", &column.benchmark, err) ||
        !kino_json_string(json, item, "name", &column.name, err) ||
        !kino_json_string(json, item, "metric", &column.metric, err) ||
        !kino_json_int(json, item, "decimals", &column.decimals, err))
        return false;
    KINO_PUSH(arena, &table->columns, column);
    return (column.decimals >= 0 && column.decimals <= 12) ||
           kino_json_fail(json, item, err, "decimals must be from 0 to 12");
}

/* The tables of Kino 0.1 name no splits, but their runs' results do. */
static void find_splits(const char *folder, const kino_sweep_table *table, const kino_sweep_row *row)
{
    for (const kino_sweep_run *run = row->runs.items; run < row->runs.items + row->runs.count; run++)
        for (size_t c = 0; *run->result && c < table->columns.count; c++) {
            KINO_SCOPED_ARENA(scratch);
            kino_sweep_cell *cell = &row->cells[c];
            kino_json result;
            if (!cell->split && cell->values.count && strcmp(table->columns.items[c].benchmark, run->benchmark) == 0 &&
                kino_json_read(kino_join_path(&scratch, folder, run->result), &scratch, &result, &(kino_error){0}))
                cell->split = kino_split_of(result.root);
        }
}

bool kino_read_sweep(const char *folder, kino_arena *arena, kino_sweep_table *table, kino_error *err)
{
    *table = (kino_sweep_table){0};
    kino_json json;
    int format;
    const cJSON *columns, *rows, *notes;
    if (!kino_json_read(kino_join_path(arena, folder, KINO_SWEEP_FILE), arena, &json, err) ||
        !kino_json_int(&json, json.root, "sweep_format", &format, err))
        return false;
    if (format > FORMAT)
        return kino_fail(err, "%s: has format %d, which needs a newer Kino", json.path, format);
    if (!kino_json_string(&json, json.root, "title", &table->title, err) ||
        !kino_json_string(&json, json.root, "x_name", &table->x_name, err) ||
        !kino_json_list(&json, json.root, "columns", &columns, err) ||
        !kino_json_list(&json, json.root, "rows", &rows, err) ||
        !kino_json_list(&json, json.root, "notes", &notes, err))
        return false;
    table->x_label = kino_json_text_at(json.root, "x_label");
    table->caption = kino_json_text_at(json.root, "caption");
    table->label = kino_json_text_at(json.root, "label");
    for (const cJSON *item = columns->child; item; item = item->next)
        if (!get_column(&json, item, arena, table, err))
            return false;
    const int row_count = cJSON_GetArraySize(rows);
    for (const cJSON *item = rows->child; item; item = item->next)
        if (!get_row(&json, item, row_count, arena, table, err))
            return false;
    for (const cJSON *item = notes->child; item; item = item->next) {
        const char *note;
        if (!kino_json_string(&json, item, NULL, &note, err))
            return false;
        KINO_PUSH(arena, &table->notes, note);
    }
    for (size_t i = 0; i < table->rows.count; i++)
        find_splits(folder, table, &table->rows.items[i]);
    kino_summarise_table(table);
    return true;
}
