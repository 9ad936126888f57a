/* The table as text. A column of figures becomes up to three, and each benchmark adds its n and its coverage. */
#include "app/sweep/table.h"
#include "kino/base.h"

#include <math.h>
#include <string.h>

/* A row's cells on one benchmark, or for one figure a single cell. */
typedef struct {
    const kino_sweep_table *table;
    size_t first, end;
    kino_arena *arena;
} span;

typedef const char *cell_text(const span *s, const kino_sweep_row *row);

static const char *name_text(const span *s __attribute__((unused)), const kino_sweep_row *row) { return row->name; }

static const char *baseline_text(const span *s, const kino_sweep_row *row)
{
    return row->baseline < 0 ? "" : s->table->rows.items[row->baseline].name;
}

const char *kino_mean_text(const kino_sweep_cell *cell, int decimals, kino_arena *arena)
{
    if (!cell->values.count)
        return cell->failed ? "failed" : cell->pending ? "pending" : "";
    if (cell->values.count == 1)
        return kino_format(arena, "%.*f", decimals, cell->mean.value);
    return kino_format(arena, "%.*f ± %.*f", decimals, cell->mean.value, decimals, cell->deviation);
}

static const char *mean_text(const span *s, const kino_sweep_row *row)
{
    return kino_mean_text(&row->cells[s->first], s->table->columns.items[s->first].decimals, s->arena);
}

const char *kino_difference_text(const kino_sweep_cell *cell, int decimals, kino_arena *arena)
{
    const kino_estimate *d = &cell->difference;
    if (isnan(d->low))
        return isnan(d->value) ? "" : kino_format(arena, "%+.*f", decimals, d->value);
    return kino_format(arena, "%+.*f [%+.*f, %+.*f]", decimals, d->value, decimals, d->low, decimals, d->high);
}

static const char *difference_text(const span *s, const kino_sweep_row *row)
{
    return kino_difference_text(&row->cells[s->first], s->table->columns.items[s->first].decimals, s->arena);
}

/* With no more digits than were published. */
static const char *published_text(const span *s, const kino_sweep_row *row)
{
    const double figure = row->cells[s->first].published;
    return isnan(figure) ? "" : kino_format(s->arena, "%.12g", figure);
}

/* The cell with the fewest values speaks for the benchmark, unless it has none and another has. */
static const kino_sweep_cell *fewest(const span *s, const kino_sweep_row *row)
{
    const kino_sweep_cell *least = &row->cells[s->first];
    for (const kino_sweep_cell *cell = least; cell < row->cells + s->end; cell++)
        if (!least->values.count || (cell->values.count && cell->values.count < least->values.count))
            least = cell;
    return least;
}

static const char *count_text(const span *s, const kino_sweep_row *row)
{
    const kino_sweep_cell *cell = fewest(s, row);
    if (!cell->values.count && !cell->failed && !cell->pending)
        return "";
    return kino_format(s->arena, "%zu%s%s", cell->values.count,
                       cell->failed ? kino_format(s->arena, ", %d failed", cell->failed) : "",
                       cell->pending ? kino_format(s->arena, ", %d pending", cell->pending) : "");
}

static const char *coverage_text(const span *s, const kino_sweep_row *row)
{
    const kino_sweep_cell *cell = fewest(s, row);
    return cell->values.count ? kino_format(s->arena, "%.0f/%.0f", cell->scored, cell->total) : "";
}

static const char *labels_text(const span *s, const kino_sweep_row *row)
{
    const kino_sweep_cell *cell = fewest(s, row);
    if (!(cell->labelled > 0))
        return "";
    return kino_format(s->arena, "%.0f%s", cell->labelled,
                       cell->held_out > 0 ? kino_format(s->arena, " + %.0f", cell->held_out) : "");
}

static const char *split_text(const span *s, const kino_sweep_row *row)
{
    return fewest(s, row)->split ? fewest(s, row)->split : "";
}

typedef struct {
    const char *group;
    kino_strings texts; /* the heading first */
} sheet_column;
typedef KINO_LIST(sheet_column) sheet_columns;

/* False, with nothing added, if the column is optional and would be empty. */
static bool add_column(sheet_columns *columns, span s, const char *heading, cell_text *text, bool optional)
{
    sheet_column column = {.group = s.end ? s.table->columns.items[s.first].benchmark : ""};
    KINO_PUSH(s.arena, &column.texts, heading);
    for (size_t i = 0; i < s.table->rows.count; i++) {
        KINO_PUSH(s.arena, &column.texts, text(&s, &s.table->rows.items[i]));
        optional &= !column.texts.items[i + 1][0];
    }
    if (!optional)
        KINO_PUSH(s.arena, columns, column);
    return !optional;
}

static void add_legend(const kino_sweep_table *table, bool compared, sheet_columns *columns, kino_sheet *sheet,
                       kino_arena *arena)
{
    kino_names baselines = {0};
    for (size_t i = 0; i < table->rows.count; i++)
        if (table->rows.items[i].baseline >= 0)
            kino_names_add(arena, &baselines, table->rows.items[table->rows.items[i].baseline].name);
    const kino_strings splits = kino_splits_in(table, 0, table->columns.count, arena);
    const char *legend = "Mean ± standard deviation over n seeds.";
    if (splits.count == 1)
        legend = kino_format(arena, "On the %s: mean ± standard deviation over n seeds.", splits.items[0]);
    if (compared)
        legend = kino_format(arena,
                             "%s Δ is the difference from %s, with its 95%% t interval, paired where the seeds match.",
                             legend, baselines.list.count == 1 ? baselines.list.items[0] : "the row's baseline");
    if (compared && baselines.list.count > 1)
        add_column(columns, (span){table, .arena = arena}, "baseline", baseline_text, false);
    KINO_PUSH(arena, &sheet->notes, legend);
}

/* Each cause once, with the first run that it struck. */
static void add_failures(const kino_sweep_table *table, kino_sheet *sheet, kino_arena *arena)
{
    kino_names causes = {0};
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        for (size_t i = 0; i < row->runs.count; i++) {
            const kino_sweep_run *run = &row->runs.items[i];
            if (!run->failure[0] || kino_names_find(&causes, run->failure) >= 0)
                continue;
            kino_names_add(arena, &causes, run->failure);
            KINO_PUSH(arena, &sheet->notes, kino_format(arena, "Failed: %s: %s", run->label, run->failure));
        }
}

static void add_choices(const kino_sweep_table *table, kino_sheet *sheet, kino_arena *arena)
{
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        for (const kino_sweep_tuning *tuning = row->tunings.items; tuning < row->tunings.items + row->tunings.count;
             tuning++)
            if (tuning->chosen >= 0)
                KINO_PUSH(arena, &sheet->notes,
                          kino_format(arena, "%s: the best of %zu trials by held-out %s has %s.", tuning->label,
                                      tuning->trials.count, tuning->metric,
                                      tuning->trials.items[tuning->chosen].setting));
}

void kino_add_table_notes(const kino_sweep_table *table, kino_sheet *sheet, kino_arena *arena)
{
    add_choices(table, sheet, arena);
    for (size_t i = 0; i < table->notes.count; i++)
        KINO_PUSH(arena, &sheet->notes, table->notes.items[i]);
    add_failures(table, sheet, arena);
}

kino_sheet kino_new_sheet(size_t rows, size_t columns, kino_arena *arena)
{
    const kino_sheet sheet = {rows, columns, .cells = kino_alloc(arena, rows * columns, sizeof(char *))};
    for (size_t i = 0; i < rows * columns; i++)
        sheet.cells[i] = "";
    return sheet;
}

kino_sheet kino_lay_out_table(const kino_sweep_table *table, kino_arena *arena)
{
    sheet_columns columns = {0};
    add_column(&columns, (span){table, .arena = arena}, "", name_text, false);
    bool compared = false, counted = false;
    const bool mixed = kino_splits_in(table, 0, table->columns.count, arena).count > 1;
    for (size_t c = 0, first = 0; c < table->columns.count; c++) {
        const kino_sweep_column *column = &table->columns.items[c];
        const span figure = {table, c, c + 1, arena}, benchmark = {table, first, c + 1, arena};
        add_column(&columns, figure, column->name, mean_text, false);
        compared |= add_column(&columns, figure, "Δ", difference_text, true);
        add_column(&columns, figure, "published", published_text, true);
        if (c + 1 < table->columns.count && strcmp(column[1].benchmark, column->benchmark) == 0)
            continue;
        add_column(&columns, benchmark, "n", count_text, true);
        add_column(&columns, benchmark, "coverage", coverage_text, true);
        counted |= add_column(&columns, benchmark, "labels", labels_text, true);
        if (mixed)
            add_column(&columns, benchmark, "split", split_text, true);
        first = c + 1;
    }
    kino_sheet sheet = {.rows = table->rows.count + 1};
    add_legend(table, compared, &columns, &sheet, arena);
    if (counted)
        KINO_PUSH(arena, &sheet.notes,
                  "Labels counts the labelled training videos, and after a + the held-out ones that chose a setting or "
                  "a checkpoint.");
    kino_add_table_notes(table, &sheet, arena);
    sheet.latex = KINO_NEW(arena, const char *, sheet.rows);
    for (size_t r = 0; r < table->rows.count; r++)
        sheet.latex[1 + r] = kino_latex_name(&table->rows.items[r], table->rows.items[r].name, arena);

    sheet.columns = columns.count;
    sheet.cells = KINO_NEW(arena, const char *, sheet.rows *sheet.columns);
    sheet.groups = KINO_NEW(arena, const char *, sheet.columns);
    for (size_t c = 0; c < columns.count; c++) {
        sheet.groups[c] = columns.items[c].group;
        for (size_t row = 0; row < sheet.rows; row++)
            sheet.cells[row * sheet.columns + c] = columns.items[c].texts.items[row];
    }
    return sheet;
}
