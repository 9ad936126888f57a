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

/* Each series is plotted twice: as measured, and as published. */
static void plot_column(kino_page *page, const kino_sweep_table *table, size_t c)
{
    kino_arena *arena = page->arena;
    const kino_sweep_column *column = &table->columns.items[c];
    kino_plot plot = {kino_format(arena, "%s%s", prefix_of(column->benchmark, arena), column->name), table->x_name,
                      .y_name = kino_name_on_splits(column->name, kino_splits_in(table, c, c + 1, arena), arena),
                      .large = true};
    kino_names names = {0};
    for (size_t r = 0; r < table->rows.count; r++) {
        const kino_sweep_row *row = &table->rows.items[r];
        const size_t s = kino_names_add(arena, &names, row->series);
        while (2 * s >= plot.series.count) {
            const char *quoted = kino_format(arena, "%s%spublished", row->series, *row->series ? ", " : "");
            KINO_PUSH(arena, &plot.series, (kino_series){row->series, .colour = s, .look = KINO_MEASURED});
            KINO_PUSH(arena, &plot.series, (kino_series){quoted, .colour = s, .look = KINO_QUOTED});
        }
        const kino_estimate mean = row->cells[c].mean;
        insert_point(&plot.series.items[2 * s].points, (kino_point){row->x, mean.value, mean.low, mean.high}, arena);
        insert_point(&plot.series.items[2 * s + 1].points, (kino_point){row->x, row->cells[c].published, NAN, NAN},
                     arena);
    }
    kino_put_plot(page, &plot);
}

static void put_trends(kino_page *page, const kino_sweep_table *table)
{
    const size_t before = page->drawings.count;
    kino_begin_section(page, kino_format(page->arena, "Against %s", table->x_name));
    for (size_t c = 0; *table->x_name && c < table->columns.count; c++)
        if (strcmp(table->columns.items[c].name, table->x_name) != 0)
            plot_column(page, table, c);
    if (page->drawings.count > before)
        kino_put_text(page, "p", "note", "Dots are means over seeds. Bars and bands are their 95% t intervals.");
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
    kino_begin_section(page, "Curves, as means over seeds and folds");
    for (size_t b = 0; b < benchmarks.list.count; b++) {
        kino_put_result_curves(page, &lines[b], prefix_of(benchmarks.list.items[b], &arena));
        kino_put_training_curves(page, &lines[b], prefix_of(benchmarks.list.items[b], &arena), true);
    }
    put_runs(page, folder, table, false);
    return kino_save_page(page, err);
}
