/* A result as the tables and sentences that a command prints. */
#include "kino/score.h"

#include "base/text.h"
#include "eval/coverage.h"

#include <math.h>
#include <string.h>

typedef struct {
    int row, column;
    const char *text;
} cell;

/* Cells are set in any order. Row 0 holds the headings and column 0 the rows' names. */
typedef struct {
    kino_arena *arena;
    int decimals;
    kino_names rows, columns;
    KINO_LIST(cell) cells;
} grid;

static grid new_grid(const kino_result *result, const char *corner, kino_arena *arena)
{
    grid table = {.arena = arena, .decimals = result->decimals};
    kino_names_add(arena, &table.rows, "\n"); /* no row has this name */
    kino_names_add(arena, &table.columns, corner);
    return table;
}

static void set_cell(grid *table, const char *row, const char *column, const char *text)
{
    const int r = kino_names_add(table->arena, &table->rows, row);
    KINO_PUSH(table->arena, &table->cells, (cell){r, kino_names_add(table->arena, &table->columns, column), text});
}

static const char *number(const grid *table, double value)
{
    return isnan(value) ? "-" : kino_format(table->arena, "%.*f", table->decimals, value);
}

static const char *interval(const grid *table, double low, double high)
{
    return isnan(low) ? "-" : kino_format(table->arena, "[%s, %s]", number(table, low), number(table, high));
}

static void print_grid(const grid *table, FILE *out)
{
    const size_t rows = table->rows.list.count, columns = table->columns.list.count;
    const char **texts = KINO_NEW(table->arena, const char *, rows *columns);
    int *widths = KINO_NEW(table->arena, int, columns);
    for (size_t i = 0; i < rows * columns; i++)
        texts[i] = i < columns ? table->columns.list.items[i] : i % columns ? "" : table->rows.list.items[i / columns];
    for (size_t i = 0; i < table->cells.count; i++)
        texts[table->cells.items[i].row * columns + table->cells.items[i].column] = table->cells.items[i].text;
    for (size_t i = 0; i < rows * columns; i++) {
        texts[i] = kino_printable(texts[i], table->arena);
        widths[i % columns] = KINO_MAX(widths[i % columns], (int)strlen(texts[i]));
    }
    for (size_t r = 0; r < rows; r++) {
        size_t filled = columns;
        while (filled > 1 && !*texts[r * columns + filled - 1])
            filled--;
        fprintf(out, "\n  %-*s", widths[0], texts[r * columns]);
        for (size_t c = 1; c < filled; c++)
            fprintf(out, "  %*s", widths[c], texts[r * columns + c]);
    }
    fputc('\n', out);
}

static bool is_shown(const kino_metric *metric, kino_detail detail) { return !metric || !metric->minor || detail.all; }

static void set_metric_cells(grid *table, const kino_result *result, const kino_metric *metric)
{
    const char *name = metric->name;
    set_cell(table, name, result->compared_with ? "first" : "value", number(table, metric->value));
    if (result->resamples)
        set_cell(table, name, kino_format(table->arena, "%g%% interval", 100 * result->confidence),
                 interval(table, metric->low, metric->high));
    if (!result->compared_with)
        return;
    const double p = metric->versus.p;
    set_cell(table, name, "second", number(table, metric->versus.other));
    set_cell(table, name, "second - first", number(table, metric->versus.other - metric->value));
    set_cell(table, name, "its interval", interval(table, metric->versus.low, metric->versus.high));
    set_cell(table, name, "p", isnan(p) ? "-" : kino_format(table->arena, "%.2g", p));
}

static void print_metrics(const kino_result *result, kino_detail detail, kino_arena *arena, FILE *out)
{
    grid table = new_grid(result, "metric", arena);
    for (size_t m = 0; m < result->metrics.count; m++)
        if (is_shown(&result->metrics.items[m], detail))
            set_metric_cells(&table, result, &result->metrics.items[m]);
    for (size_t i = 0; i < result->baselines.count; i++) {
        const kino_figure *figure = &result->baselines.items[i];
        if (is_shown(kino_find_metric(result, figure->metric), detail))
            set_cell(&table, figure->metric, figure->row, number(&table, figure->value));
    }
    print_grid(&table, out);
}

static void print_classes(const kino_result *result, kino_detail detail, kino_arena *arena, FILE *out)
{
    grid table = new_grid(result, "class", arena);
    for (size_t i = 0; i < result->classes.count; i++) {
        const kino_figure *figure = &result->classes.items[i];
        if (is_shown(kino_find_metric(result, figure->metric), detail))
            set_cell(&table, figure->row, figure->metric, number(&table, figure->value));
    }
    if (table.cells.count)
        print_grid(&table, out);
    else
        fputs("\nThese figures have no classes, folds or domains.\n", out);
}

static void print_confusions(const kino_result *result, kino_arena *arena, FILE *out)
{
    enum { MOST = 10 };
    if (result->confusions.count)
        fputs("\nThe commonest confusions:\n", out);
    for (size_t i = 0; i < KINO_MIN(result->confusions.count, MOST); i++) {
        const kino_confusion *pair = &result->confusions.items[i];
        fprintf(out, "  %s as %s: %d of %d\n", kino_printable(pair->truth, arena), kino_printable(pair->named, arena),
                pair->count, pair->of);
    }
}

static void print_units(const kino_result *result, kino_detail detail, kino_arena *arena, FILE *out)
{
    grid table = new_grid(result, result->coverage.of, arena);
    for (size_t i = 0; i < result->units.count; i++) {
        const char *name = kino_unit_label(&result->units.items[i], arena);
        for (size_t m = 0; m < result->metrics.count; m++) {
            const kino_metric *metric = &result->metrics.items[m];
            if (metric->of_unit && is_shown(metric, detail))
                set_cell(&table, name, metric->name, number(&table, metric->of_unit[i]));
        }
    }
    if (table.cells.count)
        print_grid(&table, out);
    else
        fprintf(out, "\nThese figures exist only for all %s together.\n", result->coverage.of);
}

static void print_tally(const kino_tally *tally, const char *what, FILE *out)
{
    KINO_SCOPED_ARENA(arena);
    if (!tally->count)
        return;
    fprintf(out, "  %ld %s:", tally->count, what);
    for (long i = 0; i < KINO_MIN(tally->count, (long)KINO_COUNT(tally->first)); i++)
        fprintf(out, "%s %s", i ? "," : "", kino_printable(tally->first[i], &arena));
    fputs(tally->count > (long)KINO_COUNT(tally->first) ? ", ...\n" : "\n", out);
}

void kino_print_coverage(const kino_result *result, FILE *out)
{
    KINO_SCOPED_ARENA(arena);
    const kino_coverage *coverage = &result->coverage;
    fprintf(out, "Scored %ld of %ld %s; %ld missing, %ld skipped, %ld unknown.%s\n", coverage->scored,
            kino_coverage_total(coverage), coverage->of, coverage->missing.count, coverage->skipped.count,
            coverage->unknown.count, coverage->partial ? " The figures are partial." : "");
    print_tally(&coverage->missing, coverage->missing_left_out ? "missing, left out" : "missing, counted as misses",
                out);
    print_tally(&coverage->skipped, "skipped", out);
    print_tally(&coverage->unknown, "not in the truth", out);
    for (size_t i = 0; i < coverage->more.count; i++) {
        fputs("  ", out);
        for (const char *letter = coverage->more.items[i].name; *letter; letter++)
            fputc(*letter == '_' ? ' ' : *letter, out);
        fprintf(out, ": %ld\n", coverage->more.items[i].count);
    }
    for (size_t i = 0; i < result->notes.count; i++)
        fprintf(out, "%s\n", kino_printable(result->notes.items[i], &arena));
}

void kino_print_result(const kino_result *result, kino_detail detail, FILE *out)
{
    KINO_SCOPED_ARENA(arena);
    fputs(result->benchmark, out);
    if (result->subset)
        fprintf(out, ", %s", kino_printable(result->subset, &arena));
    if (result->published)
        fputs(", published protocol", out);
    for (size_t i = 0; i < result->settings.count; i++)
        if (!result->settings.items[i].is_usual)
            fprintf(out, ", %s=%s", result->settings.items[i].name,
                    kino_printable(result->settings.items[i].value, &arena));
    fputs(result->coverage.partial ? " (partial)\n" : "\n", out);
    print_metrics(result, detail, &arena, out);
    if (detail.per_class) {
        print_classes(result, detail, &arena, out);
        print_confusions(result, &arena, out);
    }
    if (detail.per_unit)
        print_units(result, detail, &arena, out);
    fputc('\n', out);
    kino_print_coverage(result, out);
}
