/* Which pages a folder gets. */
#include "app/report/report.h"

#include "app/report/runs.h"
#include "base/files.h"
#include "base/outputs.h"
#include "train/layout.h"

#include <stdlib.h>

static bool is_sweep(const char *folder, kino_arena *arena)
{
    return kino_exists(kino_join_path(arena, folder, KINO_SWEEP_FILE));
}

static bool check_run(const char *folder, kino_error *err)
{
    return kino_is_run(folder) ||
           kino_fail(err, "%s: %s", folder,
                     kino_is_folder(folder) ? "is no run and no sweep: it has no " KINO_RECORD_FILE
                                              " or " KINO_SWEEP_FILE
                                            : "no such folder");
}

/* Also for "." and "runs/a/". */
static const char *name_of(const char *folder, kino_arena *arena)
{
    char *real = realpath(folder, NULL);
    kino_defer(arena, free, real);
    return kino_base_name(real ? real : folder);
}

static bool report_run(const char *folder, const char *name, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_shown_run run;
    if (!check_run(folder, err) || !kino_read_run(folder, name, &arena, &run, err))
        return false;
    for (size_t i = 0; i < run.folds.count; i++)
        if (!report_run(run.folds.items[i].folder, kino_format(&arena, "%s, %s", name, run.folds.items[i].name), err))
            return false;
    return kino_write_run_page(kino_join_path(&arena, folder, KINO_REPORT_FILE), &run, err);
}

/* A folder that several rows share is named after the first. */
static bool report_runs_of(const char *folder, const kino_sweep_table *table, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_names done = {0};
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        for (size_t i = 0; i < row->runs.count; i++) {
            const kino_sweep_run *run = &row->runs.items[i];
            if (!*run->folder || !*run->result || kino_names_find(&done, run->folder) >= 0)
                continue;
            kino_names_add(&arena, &done, run->folder);
            if (!report_run(kino_join_path(&arena, folder, run->folder), run->label, err))
                return false;
        }
    return true;
}

/* Under the lock, since the shards of a sweep may end together. */
static bool report_sweep(const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_sweep_table table;
    return kino_take_lock(folder, &arena, NULL, err) && kino_read_sweep(folder, &arena, &table, err) &&
           report_runs_of(folder, &table, err) &&
           kino_write_sweep_page(kino_join_path(&arena, folder, KINO_REPORT_FILE), folder, &table, err);
}

const char *kino_report_folder(const char *folder, kino_arena *arena, kino_error *err)
{
    const bool written =
        is_sweep(folder, arena) ? report_sweep(folder, err) : report_run(folder, name_of(folder, arena), err);
    return written ? kino_join_path(arena, folder, KINO_REPORT_FILE) : NULL;
}

/* Runs go by their folders' names if those tell them apart, else by their paths. */
static bool read_runs(kino_strings folders, kino_arena *arena, kino_shown_runs *runs, kino_error *err)
{
    kino_names names = {0};
    for (size_t i = 0; i < folders.count; i++)
        kino_names_add(arena, &names, name_of(folders.items[i], arena));
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        kino_shown_run run;
        if (is_sweep(folder, arena))
            return kino_fail(err, "%s: is a sweep, and only runs can be compared; name it alone", folder);
        if (!check_run(folder, err) ||
            !kino_read_run(folder, names.list.count == folders.count ? names.list.items[i] : folder, arena, &run, err))
            return false;
        KINO_PUSH(arena, runs, run);
    }
    return true;
}

bool kino_report_to(const char *path, kino_strings folders, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const char *first = folders.items[0], *home = kino_folder_of(&arena, path);
    if (!kino_guard_file(path, "report", &arena, err))
        return false;
    kino_guard_folder(kino_join_path(&arena, home, kino_format(&arena, "%s_plots", kino_file_stem(path, &arena))),
                      "report", &arena);
    if (folders.count == 1 && is_sweep(first, &arena)) {
        kino_sweep_table table;
        return kino_read_sweep(first, &arena, &table, err) && kino_make_folder(home, err) &&
               kino_write_sweep_page(path, first, &table, err);
    }
    kino_shown_runs runs = {0};
    return read_runs(folders, &arena, &runs, err) && kino_make_folder(home, err) &&
           (runs.count == 1 ? kino_write_run_page(path, runs.items, err) : kino_write_comparison(path, &runs, err));
}
