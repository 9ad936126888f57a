/* Writes a sweep's table and its report into its folder, unless that would lose figures that it has. */
#include "app/report/report.h"
#include "app/sweep/run_folder.h"
#include "app/sweep/worker.h"
#include "base/files.h"
#include "base/progress.h"
#include "train/layout.h"

#include <string.h>

static bool is_complete(const kino_sweep *sweep)
{
    for (const kino_seed_sample *sample = sweep->samples.items; sample < sweep->samples.items + sweep->samples.count;
         sample++)
        for (size_t i = 0; i < sample->jobs.count; i++)
            if (!sweep->jobs.items[sample->jobs.items[i]].result)
                return false;
    for (size_t i = 0; i < sweep->tunings.count; i++)
        if (sweep->tunings.items[i].chosen < 0)
            return false;
    return !sweep->missing_metric;
}

static size_t count_figures(const kino_sweep_table *table, const kino_sweep_row *row)
{
    size_t count = 0;
    for (size_t c = 0; c < table->columns.count; c++)
        count += row->cells[c].values.count;
    return count;
}

/* Whether it has fewer figures in all, or in a row that both have. */
static bool loses_figures(const kino_sweep_table *stored, const kino_sweep_table *table)
{
    size_t before = 0, after = 0;
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        after += count_figures(table, row);
    for (const kino_sweep_row *old = stored->rows.items; old < stored->rows.items + stored->rows.count; old++) {
        before += count_figures(stored, old);
        for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
            if (strcmp(row->name, old->name) == 0 && count_figures(table, row) < count_figures(stored, old))
                return true;
    }
    return after < before;
}

/* Under the lock, so that the shard that writes last has seen every result. */
static bool write_table(kino_sweep *sweep, kino_error *err)
{
    KINO_SCOPED_ARENA(lock);
    if (!kino_make_folder(sweep->folder, err) || !kino_take_lock(sweep->folder, &lock, NULL, err))
        return false;
    for (kino_job *job = sweep->jobs.items; job < sweep->jobs.items + sweep->jobs.count; job++) {
        kino_update_job(sweep, job);
        if (job->key && !job->result && !job->failure)
            job->failure = kino_stored_failure(sweep, job);
    }
    kino_advance_tunings(sweep);
    kino_fill_table(sweep);
    sweep->tabulated = true;
    kino_sweep_table *table = &sweep->design.table, stored;
    table->set_aside = !is_complete(sweep) && kino_read_sweep(sweep->folder, &lock, &stored, &(kino_error){0}) &&
                       loses_figures(&stored, table);
    if (table->set_aside)
        kino_note("%s keeps its last table and report, which have more figures; this one is in " KINO_SET_ASIDE ".*",
                  sweep->folder);
    return kino_write_tables(table, sweep->folder, err) && kino_save_stamps(sweep, err);
}

const kino_sweep_table *kino_tabulate_sweep(kino_sweep *sweep, kino_error *err)
{
    const kino_sweep_table *table = &sweep->design.table;
    if (!write_table(sweep, err))
        return NULL;
    const double reported = kino_written_at(kino_in_sweep(sweep, KINO_REPORT_FILE));
    const bool has_report = !sweep->has_worked && reported >= kino_written_at(kino_in_sweep(sweep, KINO_SWEEP_FILE));
    return table->set_aside || has_report || kino_report_folder(sweep->folder, sweep->arena, err) ? table : NULL;
}

bool kino_check_sweep(const kino_sweep *sweep, kino_share share, kino_error *err)
{
    const bool *taken = kino_jobs_of_share(sweep, share);
    const kino_job *first = NULL;
    size_t failed = 0, all = 0;
    for (size_t i = 0; i < sweep->jobs.count; i++) {
        all += taken[i];
        if (taken[i] && sweep->jobs.items[i].failure && !kino_is_lost_trial(&sweep->jobs.items[i]) && !failed++)
            first = &sweep->jobs.items[i];
    }
    if (first)
        return kino_fail(err, "%zu of %zu runs failed, first %s: %s", failed, all, first->label, first->failure);
    for (size_t i = 0; i < sweep->tunings.count; i++)
        if (sweep->tunings.items[i].failure)
            return kino_fail(err, "tuning of %s: %s", sweep->tunings.items[i].run.family,
                             sweep->tunings.items[i].failure);
    for (size_t i = 0; sweep->tabulated && i < sweep->jobs.count; i++)
        if (taken[i] && !sweep->jobs.items[i].result && !sweep->jobs.items[i].failure)
            return kino_fail(err, "%s: its rank left no result; all ranks need the same build, data and folder",
                             sweep->jobs.items[i].label);
    return !sweep->missing_metric || kino_fail(err, "%s: %s", sweep->design.path, sweep->missing_metric);
}
