/* The table as a paper prints it: methods down the side, and across the top the benchmarks, the metrics and the values
 * of x, with the best of each column in bold. */
#include "app/sweep/table.h"
#include "base/text.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* One column of figures: a column of the table at one x, which is NaN for the rows that have none. */
typedef struct {
    size_t column;
    double x;
} place;

typedef struct {
    const kino_sweep_table *table;
    kino_arena *arena;
    bool pivots; /* rows that differ in x share a line */
    bool mixes_splits;
    KINO_LIST(place) places;
    kino_strings names, latex;  /* of the lines */
    size_t *line_of;            /* [rows] */
    size_t *difference_line_of; /* [rows]; 0 for a row whose difference is not shown */
} layout;

bool kino_x_is_fraction(const kino_sweep_table *table)
{
    return strcasecmp(table->x_name, "data.labelled_fraction") == 0;
}

const char *kino_x_label(const kino_sweep_table *table, kino_arena *arena)
{
    if (table->x_label[0])
        return table->x_label;
    if (kino_x_is_fraction(table))
        return "labelled videos (%)";
    const char *dot = kino_column_of_x(table) < 0 ? strrchr(table->x_name, '.') : NULL;
    char *words = kino_format(arena, "%s", dot ? dot + 1 : table->x_name);
    for (char *gap = strchr(words, '_'); gap; gap = strchr(gap, '_'))
        *gap = ' ';
    return words;
}

static double x_of(const layout *l, const kino_sweep_row *row) { return l->pivots ? row->x : NAN; }

static bool same_x(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static bool has_figure(const kino_sweep_cell *cell)
{
    return cell->values.count || cell->failed || cell->pending || !isnan(cell->published);
}

/* By rising x within each column. */
static void find_places(layout *l)
{
    const kino_sweep_table *table = l->table;
    for (size_t c = 0; c < table->columns.count; c++) {
        const size_t first = l->places.count;
        for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++) {
            const place next = {c, x_of(l, row)};
            size_t at = first;
            while (at < l->places.count && !same_x(l->places.items[at].x, next.x) && !(next.x < l->places.items[at].x))
                at++;
            if (!has_figure(&row->cells[c]) || (at < l->places.count && same_x(l->places.items[at].x, next.x)))
                continue;
            KINO_PUSH(l->arena, &l->places, next);
            memmove(&l->places.items[at + 1], &l->places.items[at], (l->places.count - 1 - at) * sizeof next);
            l->places.items[at] = next;
        }
    }
}

/* A row joins the line of its series, unless that has its x already. */
static void find_lines(layout *l)
{
    const kino_sweep_row *rows = l->table->rows.items;
    l->line_of = KINO_NEW(l->arena, size_t, l->table->rows.count);
    for (size_t r = 0; r < l->table->rows.count; r++) {
        size_t line = l->names.count;
        bool is_taken = !l->pivots;
        for (size_t earlier = r; earlier-- > 0;)
            if (strcmp(rows[earlier].series, rows[r].series) == 0) {
                line = l->line_of[earlier];
                is_taken |= same_x(rows[earlier].x, rows[r].x);
            }
        l->line_of[r] = is_taken ? l->names.count : line;
        if (l->line_of[r] < l->names.count)
            continue;
        const char *name = is_taken ? rows[r].name : rows[r].series;
        KINO_PUSH(l->arena, &l->names, name);
        KINO_PUSH(l->arena, &l->latex, kino_latex_name(&rows[r], name, l->arena));
    }
}

/* The line of a method's baseline, if that stands in the same columns; or -1. */
static int baseline_line(const layout *l, const size_t *line_of, size_t row)
{
    const kino_sweep_row *rows = l->table->rows.items;
    const int baseline = rows[row].baseline;
    bool is_compared = false;
    for (size_t c = 0; c < l->table->columns.count; c++)
        is_compared |= !rows[row].cells[c].is_reference && !isnan(rows[row].cells[c].difference.value);
    return l->pivots && is_compared && same_x(rows[baseline].x, rows[row].x) ? (int)line_of[baseline] : -1;
}

/* After each line comes one of its differences from the first baseline that it has. */
static void add_difference_lines(layout *l)
{
    const size_t rows = l->table->rows.count, *line_of = l->line_of;
    const kino_strings names = l->names, latex = l->latex;
    l->names = l->latex = (kino_strings){0};
    l->line_of = KINO_NEW(l->arena, size_t, rows);
    l->difference_line_of = KINO_NEW(l->arena, size_t, rows);
    for (size_t line = 0; line < names.count; line++) {
        int from = -1;
        for (size_t r = 0; r < rows; r++) {
            if (line_of[r] != line)
                continue;
            const int own = baseline_line(l, line_of, r);
            from = from < 0 ? own : from;
            l->line_of[r] = l->names.count;
            l->difference_line_of[r] = own >= 0 && own == from ? l->names.count + 1 : 0;
        }
        KINO_PUSH(l->arena, &l->names, names.items[line]);
        KINO_PUSH(l->arena, &l->latex, latex.items[line]);
        if (from < 0)
            continue;
        KINO_PUSH(l->arena, &l->names, kino_format(l->arena, "Δ from %s", names.items[from]));
        KINO_PUSH(l->arena, &l->latex, kino_format(l->arena, "\\quad$\\Delta$ from %s", latex.items[from]));
    }
}

static const kino_sweep_cell *cell_at(const layout *l, size_t row, place at)
{
    const kino_sweep_row *own = &l->table->rows.items[row];
    return same_x(x_of(l, own), at.x) && has_figure(&own->cells[at.column]) ? &own->cells[at.column] : NULL;
}

static const char *rounded(const layout *l, place at, double value)
{
    return kino_format(l->arena, "%.*f", l->table->columns.items[at.column].decimals, value);
}

/* A figure on held-out videos is no rival of one on the test videos. */
static bool competes(const layout *l, const kino_sweep_cell *cell)
{
    return cell && cell->values.count && !cell->is_reference && !(l->mixes_splits && kino_is_held_out(cell));
}

/* The best mean as it is printed, among the rows that Kino measured; NULL if there are no two to compare. */
static const char *best_at(const layout *l, place at)
{
    const double sign = strcmp(l->table->columns.items[at.column].metric, "seconds") == 0 ? -1 : 1;
    double best = -INFINITY;
    int rivals = 0;
    for (size_t r = 0; r < l->table->rows.count; r++) {
        const kino_sweep_cell *cell = cell_at(l, r, at);
        if (competes(l, cell)) {
            best = fmax(best, sign * cell->mean.value);
            rivals++;
        }
    }
    return rivals > 1 ? rounded(l, at, sign * best) : NULL;
}

static void put_headings(const layout *l, place at, size_t c, kino_sheet *sheet)
{
    const kino_sweep_column *column = &l->table->columns.items[at.column];
    const char *metric = column->name;
    if (!l->pivots) {
        sheet->groups[c] = column->benchmark;
        sheet->cells[c] = metric;
        return;
    }
    sheet->groups[c] = column->benchmark[0] ? kino_format(l->arena, "%s %s", column->benchmark, metric) : metric;
    if (!isnan(at.x))
        sheet->cells[c] = kino_x_is_fraction(l->table) ? kino_format(l->arena, "%g%%", 100 * at.x)
                                                       : kino_format(l->arena, "%g", at.x);
}

/* The least and the most of some counts. */
typedef struct {
    double least, most;
} spread;
static const spread NO_COUNTS = {INFINITY, -INFINITY};

static spread with_count(spread of, double count)
{
    return (spread){fmin(of.least, round(count)), fmax(of.most, round(count))};
}

static const char *spread_text(spread of, kino_arena *arena)
{
    return of.least < of.most ? kino_format(arena, "%.0f–%.0f", of.least, of.most)
                              : kino_format(arena, "%.0f", of.most);
}

/* What the legend must tell. */
typedef struct {
    spread seeds;
    bool has_bold, has_partial, has_quotation, has_labels, has_held_out, has_interval;
} contents;

/* The sheet's last line has the labels that were used. */
static void put_figures(const layout *l, place at, size_t c, kino_sheet *sheet, contents *found)
{
    const char *best = best_at(l, at);
    const int decimals = l->table->columns.items[at.column].decimals;
    spread labelled = NO_COUNTS, held_out = NO_COUNTS;
    for (size_t r = 0; r < l->table->rows.count; r++) {
        const kino_sweep_cell *cell = cell_at(l, r, at);
        const size_t i = (1 + l->line_of[r]) * sheet->columns + c;
        if (!cell)
            continue;
        sheet->cells[i] = kino_mean_text(cell, decimals, l->arena);
        if (l->difference_line_of[r]) {
            sheet->cells[(1 + l->difference_line_of[r]) * sheet->columns + c] =
                kino_difference_text(cell, decimals, l->arena);
            found->has_interval |= !isnan(cell->difference.low);
        }
        if (!sheet->cells[i][0]) {
            sheet->cells[i] = kino_format(l->arena, "%.12g†", cell->published);
            found->has_quotation = true;
        }
        sheet->cells[i] = kino_format(l->arena, "%s%s%s", sheet->cells[i], cell->scored < cell->total ? "§" : "",
                                      l->mixes_splits && kino_is_held_out(cell) ? "‡" : "");
        found->has_partial |= cell->scored < cell->total;
        if (!cell->values.count || cell->is_reference)
            continue;
        sheet->bold[i] = best && competes(l, cell) && strcmp(best, rounded(l, at, cell->mean.value)) == 0;
        found->has_bold |= sheet->bold[i];
        found->seeds = with_count(found->seeds, (double)cell->values.count);
        labelled = cell->labelled > 0 ? with_count(labelled, cell->labelled) : labelled;
        held_out = cell->labelled > 0 ? with_count(held_out, cell->held_out) : held_out;
    }
    found->has_labels |= labelled.most > 0;
    found->has_held_out |= held_out.most > 0;
    if (labelled.most > 0)
        sheet->cells[(sheet->rows - 1) * sheet->columns + c] =
            kino_format(l->arena, "%s%s%s", spread_text(labelled, l->arena), held_out.most > 0 ? " + " : "",
                        held_out.most > 0 ? spread_text(held_out, l->arena) : "");
}

static const char *legend_of(const layout *l, contents found)
{
    kino_arena *arena = l->arena;
    const kino_strings splits = kino_splits_in(l->table, 0, l->table->columns.count, arena);
    kino_strings sentences = {0};
    if (splits.count)
        KINO_PUSH(arena, &sentences,
                  kino_format(arena, "On the %s: %s.", kino_join(splits, " or the ", arena),
                              found.seeds.most > 1 ? kino_format(arena, "mean ± standard deviation over %s seeds",
                                                                 spread_text(found.seeds, arena))
                                                   : "one seed"));
    if (found.has_interval)
        KINO_PUSH(arena, &sentences, "Δ has its 95% t interval, paired where the seeds match.");
    if (found.has_bold)
        KINO_PUSH(arena, &sentences, "The best mean of each column is in bold.");
    if (found.has_held_out)
        KINO_PUSH(arena, &sentences, "After + come the held-out videos whose labels chose a setting or a checkpoint.");
    if (found.has_partial)
        KINO_PUSH(arena, &sentences, "§ Some videos or queries were not scored.");
    if (l->mixes_splits)
        KINO_PUSH(arena, &sentences, "‡ On the held-out videos.");
    if (found.has_quotation)
        KINO_PUSH(arena, &sentences, "† As published.");
    return kino_join(sentences, " ", arena);
}

kino_sheet kino_lay_out_for_paper(const kino_sweep_table *table, kino_arena *arena)
{
    layout l = {table, arena, .pivots = table->x_name[0] && kino_column_of_x(table) < 0};
    const kino_strings splits = kino_splits_in(table, 0, table->columns.count, arena);
    for (size_t i = 0; splits.count > 1 && i < splits.count; i++)
        l.mixes_splits |= strcmp(splits.items[i], KINO_HELD_OUT_VIDEOS) == 0;
    find_places(&l);
    find_lines(&l);
    add_difference_lines(&l);
    kino_sheet sheet = kino_new_sheet(l.names.count + 2, l.places.count + 1, arena);
    sheet.groups = kino_new_sheet(1, sheet.columns, arena).cells;
    sheet.bold = KINO_NEW(arena, bool, sheet.rows *sheet.columns);
    sheet.latex = KINO_NEW(arena, const char *, sheet.rows);
    sheet.cells[0] = l.pivots && !kino_x_is_fraction(table) ? kino_x_label(table, arena) : "";
    for (size_t line = 0; line < l.names.count; line++) {
        sheet.cells[(1 + line) * sheet.columns] = l.names.items[line];
        sheet.latex[1 + line] = l.latex.items[line];
    }
    sheet.cells[(sheet.rows - 1) * sheet.columns] = "labelled videos";
    contents found = {.seeds = NO_COUNTS};
    for (size_t p = 0; p < l.places.count; p++) {
        put_headings(&l, l.places.items[p], 1 + p, &sheet);
        put_figures(&l, l.places.items[p], 1 + p, &sheet, &found);
    }
    sheet.has_footer = found.has_labels;
    sheet.rows -= !found.has_labels;
    const char *legend = legend_of(&l, found);
    if (legend[0])
        KINO_PUSH(arena, &sheet.notes, legend);
    kino_add_table_notes(table, &sheet, arena);
    return sheet;
}
