/* A sweep's page. */
#include "app/report/runs.h"
#include "base/files.h"
#include "train/layout.h"

#include <math.h>
#include <string.h>

/* Keeps the points in the order of x. */
static void insert_point(kino_points *points, kino_point point, kino_arena *arena)
{
    if (!isfinite(point.x + point.y))
        return;
    KINO_PUSH(arena, points, point);
    for (size_t i = points->count - 1; i > 0 && points->items[i - 1].x > point.x; i--) {
        points->items[i] = points->items[i - 1];
        points->items[i - 1] = point;
    }
}

static const char *prefix_of(const char *benchmark, kino_arena *arena)
{
    return *benchmark ? kino_format(arena, "%s · ", benchmark) : "";
}

/* A t interval knows no bounds, but a metric does. One that is no correlation goes from 0 to 100, or on; or to 1, if it
 * is printed with the decimals of a share. */
static void bound_metric(const kino_sweep_table *table, size_t c, kino_plot *plot)
{
    const char *metric = table->columns.items[c].metric;
    double least = 0, most = 0;
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        for (size_t i = 0; i <= row->cells[c].values.count; i++) {
            const double figure = i ? row->cells[c].values.items[i - 1] : row->cells[c].published;
            least = fmin(least, figure);
            most = fmax(most, figure);
        }
    const bool is_correlation = strstr(metric, "tau") || strstr(metric, "rho");
    const bool is_share = most <= 1 && (is_correlation || table->columns.items[c].decimals > 2);
    plot->least = is_correlation && least >= -1 ? -1 : least < 0 ? -INFINITY : 0;
    plot->most = most > 100 || strcmp(metric, "seconds") == 0 ? INFINITY : is_share ? 1 : 100;
}

static kino_point measured_point(const kino_plot *plot, double x, const kino_sweep_cell *cell)
{
    const kino_estimate mean = cell->mean;
    return (kino_point){x, mean.value, mean.low < plot->least ? plot->least : mean.low,
                        mean.high > plot->most ? plot->most : mean.high, cell->values};
}

static bool has_note(const kino_sweep_table *table, const char *note)
{
    for (size_t i = 0; i < table->notes.count; i++)
        if (strstr(table->notes.items[i], note))
            return true;
    return false;
}

/* Each series is plotted twice: as measured, and as published. A plot's file goes without the table's notes, so its
 * axes carry the two that matter most. */
static void plot_column(kino_page *page, const kino_sweep_table *table, size_t c)
{
    kino_arena *arena = page->arena;
    const kino_sweep_column *column = &table->columns.items[c];
    kino_plot plot = {kino_format(arena, "%s%s", prefix_of(column->benchmark, arena), column->name),
                      kino_x_label(table, arena),
                      .y_name = kino_name_on_splits(column->name, kino_splits_in(table, c, c + 1, arena), arena),
                      .large = true, .of_fractions = kino_x_is_fraction(table)};
    if (has_note(table, KINO_TEST_SELECTED_NOTE))
        plot.y_name = kino_format(arena, "%s (with test selection)", plot.y_name);
    if (has_note(table, KINO_GENERATED_NOTE))
        plot.x_name = kino_format(arena, "%s, on generated data", plot.x_name);
    bound_metric(table, c, &plot);
    kino_names names = {0};
    for (size_t r = 0; r < table->rows.count; r++) {
        const kino_sweep_row *row = &table->rows.items[r];
        const size_t s = kino_names_add(arena, &names, row->series);
        while (2 * s >= plot.series.count) {
            const char *quoted = kino_format(arena, "%s%spublished", row->series, *row->series ? ", " : "");
            KINO_PUSH(arena, &plot.series,
                      (kino_series){row->series, .colour = s, .look = KINO_MEASURED,
                                    .latex = kino_latex_name(row, row->series, arena)});
            KINO_PUSH(arena, &plot.series, (kino_series){quoted, .colour = s, .look = KINO_QUOTED});
        }
        const double x = plot.of_fractions ? 100 * row->x : row->x;
        insert_point(&plot.series.items[2 * s].points, measured_point(&plot, x, &row->cells[c]), arena);
        insert_point(&plot.series.items[2 * s + 1].points, (kino_point){x, row->cells[c].published, NAN, .high = NAN},
                     arena);
    }
    kino_put_plot(page, &plot);
}

static void put_trends(kino_page *page, const kino_sweep_table *table)
{
    const size_t before = page->drawings.count;
    kino_begin_section(page, kino_format(page->arena, "Against %s", kino_x_label(table, page->arena)));
    for (size_t c = 0; *table->x_name && c < table->columns.count; c++)
        if ((int)c != kino_column_of_x(table))
            plot_column(page, table, c);
    if (page->drawings.count > before)
        kino_put_text(page, "p", "note",
                      "Small dots are seeds, and large ones their means. Bars and bands are 95% t intervals, cut off "
                      "where the metric ends.");
}

static void put_trials(kino_page *page, const kino_sweep_tuning *tuning)
{
    kino_arena *arena = page->arena;
    const size_t rounds = tuning->shares.count;
    kino_sheet sheet = kino_new_sheet(1 + tuning->trials.count, 1 + rounds, arena);
    sheet.bold = KINO_NEW(arena, bool, sheet.rows *sheet.columns);
    sheet.cells[0] = tuning->label;
    for (size_t r = 0; r < rounds; r++)
        sheet.cells[1 + r] = kino_format(arena, "%s after %g%%", tuning->metric, 100 * tuning->shares.items[r]);
    for (size_t t = 0; t < tuning->trials.count; t++) {
        const kino_sweep_trial *trial = &tuning->trials.items[t];
        const size_t first = (1 + t) * sheet.columns;
        sheet.cells[first] = kino_format(arena, "%s%s", trial->setting, (int)t == tuning->chosen ? " (chosen)" : "");
        sheet.bold[first] = (int)t == tuning->chosen;
        for (size_t r = 0; r < KINO_MIN(trial->figures.count + trial->diverged, rounds); r++)
            sheet.cells[first + 1 + r] =
                r < trial->figures.count ? kino_format(arena, "%.4g", trial->figures.items[r]) : "diverged";
    }
    kino_put_sheet(page, &sheet, NULL, "figures");
}

static void put_tuning(kino_page *page, const kino_sweep_table *table)
{
    kino_begin_section(page, "Trials on the held-out videos, by the share of the full training");
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        for (size_t i = 0; i < row->tunings.count; i++)
            put_trials(page, &row->tunings.items[i]);
}

/* The finished runs of each row on one benchmark. */
static bool read_lines(const char *folder, const kino_sweep_table *table, const char *benchmark, kino_arena *arena,
                       kino_run_groups *lines, kino_error *err)
{
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++) {
        kino_run_group line = {.name = row->name};
        for (size_t i = 0; i < row->runs.count; i++) {
            const kino_sweep_run *run = &row->runs.items[i];
            if (!*run->result || strcmp(run->benchmark, benchmark) != 0)
                continue;
            kino_json result;
            if (!kino_json_read(kino_join_path(arena, folder, run->result), arena, &result, err))
                return false;
            kino_group_result(&line, result.root, arena);
            kino_shown_run *shown = KINO_NEW(arena, kino_shown_run, 1);
            if (*run->folder &&
                !kino_read_run(kino_join_path(arena, folder, run->folder), run->label, arena, shown, err))
                return false;
            kino_group_run(&line, shown, arena);
        }
        KINO_PUSH(arena, lines, line);
    }
    return true;
}

/* A row of prediction files has neither a folder nor a result. */
static bool is_pending(const kino_sweep_run *run) { return *run->folder && !*run->result && !*run->failure; }

static void put_runs(kino_page *page, const char *folder, const kino_sweep_table *table, bool failed)
{
    kino_strings cells = {0}, links = {0};
    const char *headings[] = {"run", failed ? "failure" : "folder"};
    for (size_t i = 0; i < KINO_COUNT(headings); i++) {
        KINO_PUSH(page->arena, &cells, headings[i]);
        KINO_PUSH(page->arena, &links, NULL);
    }
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        for (size_t i = 0; i < row->runs.count; i++) {
            const kino_sweep_run *run = &row->runs.items[i];
            if (failed != (*run->failure != '\0'))
                continue;
            KINO_PUSH(page->arena, &cells,
                      kino_format(page->arena, "%s%s", prefix_of(run->benchmark, page->arena), run->label));
            KINO_PUSH(page->arena, &cells, failed ? run->failure : is_pending(run) ? "not finished" : run->folder);
            KINO_PUSH(page->arena, &links,
                      *run->result ? kino_link_to(page, kino_join_path(page->arena, folder, run->folder)) : NULL);
            KINO_PUSH(page->arena, &links, NULL);
        }
    kino_begin_section(page, failed ? "Failed runs" : "Runs");
    if (cells.count > 2)
        kino_put_sheet(page, &(kino_sheet){cells.count / 2, 2, .cells = cells.items}, links.items, "words");
}

static void put_heading(kino_page *page, const kino_sweep_table *table)
{
    size_t runs = 0, failed = 0, pending = 0;
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        for (size_t i = 0; i < row->runs.count; i++, runs++) {
            failed += *row->runs.items[i].failure != '\0';
            pending += is_pending(&row->runs.items[i]);
        }
    kino_put_text(page, "p", "lead", kino_format(page->arena, "Rows: %zu · runs: %zu", table->rows.count, runs));
    if (failed || pending)
        kino_put_text(page, "p", "alert",
                      kino_format(page->arena, "Incomplete: of %zu runs, %zu failed and %zu are not finished.", runs,
                                  failed, pending));
    for (size_t i = 0; i < table->notes.count; i++)
        if (strstr(table->notes.items[i], KINO_GENERATED_NOTE) ||
            strstr(table->notes.items[i], KINO_TEST_SELECTED_NOTE))
            kino_put_text(page, "p", "alert", table->notes.items[i]);
}

bool kino_write_sweep_page(const char *path, const char *folder, const kino_sweep_table *table, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_names benchmarks = {0};
    for (size_t c = 0; c < table->columns.count; c++)
        kino_names_add(&arena, &benchmarks, table->columns.items[c].benchmark);
    kino_run_groups *lines = KINO_NEW(&arena, kino_run_groups, benchmarks.list.count);
    for (size_t b = 0; b < benchmarks.list.count; b++)
        if (!read_lines(folder, table, benchmarks.list.items[b], &arena, &lines[b], err))
            return false;

    kino_page *page = kino_new_page(path, "sweep", *table->title ? table->title : "Sweep", &arena);
    put_heading(page, table);
    const kino_sheet sheet = kino_lay_out_table(table, &arena);
    kino_begin_section(page, "Figures");
    kino_put_sheet(page, &sheet, NULL, "figures");
    put_runs(page, folder, table, true);
    put_trends(page, table);
    put_tuning(page, table);
    kino_begin_section(page, "Curves, as means over seeds and folds");
    for (size_t b = 0; b < benchmarks.list.count; b++) {
        kino_put_result_curves(page, &lines[b], prefix_of(benchmarks.list.items[b], &arena));
        kino_put_training_curves(page, &lines[b], prefix_of(benchmarks.list.items[b], &arena), true);
    }
    put_runs(page, folder, table, false);
    return kino_save_page(page, err);
}
