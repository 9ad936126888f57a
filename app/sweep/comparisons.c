/* What a row is set against: its baseline, the x of the plots, and the videos that it is scored on. */
#include "app/sweep/plan.h"
#include "app/sweep/settings.h"

#include <math.h>
#include <string.h>
#include <strings.h>

int kino_column_of_x(const kino_sweep_table *table)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (strcasecmp(table->columns.items[i].name, table->x_name) == 0)
            return (int)i;
    return -1;
}

static bool is_of_held_out(const cJSON *result)
{
    return strcmp(kino_json_text_at(result, "subset"), KINO_HELD_OUT_SUBSET) == 0;
}

const char *kino_split_of(const cJSON *result)
{
    const cJSON *folds = kino_json_find(result, "folds");
    return is_of_held_out(result) || (folds && is_of_held_out(folds->child)) ? KINO_HELD_OUT_VIDEOS : KINO_TEST_VIDEOS;
}

kino_strings kino_splits_in(const kino_sweep_table *table, size_t first, size_t end, kino_arena *arena)
{
    kino_names splits = {0};
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        for (size_t c = first; c < end; c++)
            if (row->cells[c].split)
                kino_names_add(arena, &splits, row->cells[c].split);
    return splits.list;
}

static double x_of(const kino_design *design, const kino_config_entries *settings, const kino_setup *setup)
{
    const kino_bound_option *option = setup ? kino_find_option(setup, design->table.x_name) : NULL;
    const char *text =
        option ? kino_show_option(option, design->arena) : kino_text_of(settings, design->table.x_name, design->arena);
    double x;
    kino_error no_number;
    return kino_option_set(&(kino_option){.type = KINO_OPTION_REAL}, text, &x, design->arena, &no_number) ? x : NAN;
}

/* Of a baseline with a grid, the row at the same point is best; then the first at the same point of the table's grid.
 * One at another point of that grid has only the name, and is no baseline. */
enum { ONLY_BY_NAME = 1 };
static int fit_as_baseline(const kino_design *design, size_t candidate, size_t row, const char *name)
{
    const kino_row_design *theirs = &design->rows.items[candidate], *ours = &design->rows.items[row];
    if (strcmp(design->table.rows.items[candidate].name, name) == 0)
        return 4;
    if (strcmp(theirs->family, name) != 0)
        return 0;
    if (candidate != row && strcmp(theirs->point, ours->point) == 0)
        return 3;
    return strcmp(theirs->table_point, ours->table_point) == 0 ? 2 : ONLY_BY_NAME;
}

static const char *first_run(const kino_design *design)
{
    for (size_t i = 0; i < design->rows.count; i++)
        if (!design->rows.items[i].quoted)
            return design->rows.items[i].family;
    return design->rows.items[0].family;
}

bool kino_place_row(kino_design *design, size_t row, const kino_config_entries *settings, const kino_setup *setup,
                    kino_error *err)
{
    kino_sweep_row *shown = &design->table.rows.items[row];
    if (isnan(shown->x) && design->table.x_name[0])
        shown->x = x_of(design, settings, setup);

    const kino_config_entry *entry = kino_setting_of(settings, "baseline");
    const char *name = entry ? kino_text_of(settings, "baseline", design->arena) : first_run(design);
    if (entry && !name[0])
        return true;
    int best = 0;
    for (size_t i = 0; i < design->rows.count; i++) {
        const int fit = fit_as_baseline(design, i, row, name);
        if (fit > best)
            shown->baseline = i == row || fit == ONLY_BY_NAME ? -1 : (int)i;
        best = KINO_MAX(best, fit);
    }
    return best || !entry || kino_fail(err, "no row is named \"%s\"", name) || kino_blame_entry(entry, err);
}
