/* From the jobs' results to the table's cells. */
#include "app/sweep/plan.h"
#include "base/files.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

/* The part of a result that "last_epoch/AUC" or "fold0/F" means; `*metric` then loses its prefix. */
static const cJSON *part_of(const cJSON *result, const char **metric)
{
    KINO_SCOPED_ARENA(scratch);
    const char *slash = strchr(*metric, '/');
    if (!slash)
        return result;
    const char *name = kino_copy_text(&scratch, *metric, slash - *metric);
    const cJSON *part = kino_json_find(kino_json_find(result, "folds"), name);
    if (strcmp(name, "last_epoch") == 0)
        part = kino_json_find(result, name) ? kino_json_find(result, name) : result;
    *metric = part ? slash + 1 : *metric;
    return part ? part : result;
}

double kino_figure_of(const cJSON *result, const char *reference, const char *metric)
{
    const cJSON *part = part_of(result, &metric);
    if (reference[0])
        return kino_json_number_at(kino_json_find(kino_json_find(part, "baselines"), reference), metric);
    return strcmp(metric, "seconds") == 0 ? kino_json_number_at(part, metric)
                                          : kino_json_number_at(kino_json_find(part, "metrics"), metric);
}

static const char *split_of(const kino_sweep *sweep, const kino_job *job)
{
    if (job->kind != KINO_SCORES_FILE)
        return kino_split_of(job->result);
    const char *truth = kino_base_name(job->scoring->truth.items[0]), *subset = job->scoring->subset;
    return kino_format(sweep->arena, "%s%svideos of %s", subset ? subset : "", subset ? " " : "", truth);
}

/* Adds the sample's videos to the cell's means: those whose labels trained, and those whose labels made a choice. */
static void count_labels(const kino_sweep *sweep, const kino_seed_sample *sample, kino_sweep_cell *cell)
{
    double labelled = 0, held_out = 0;
    for (size_t i = 0; i < sample->jobs.count; i++) {
        const kino_job *job = &sweep->jobs.items[sample->jobs.items[i]];
        const kino_job *run = job->kind == KINO_EVALUATES ? &sweep->jobs.items[job->needs.items[0]] : job;
        if (!run->setup || sample->reference[0])
            return;
        labelled += fmax(kino_json_number_at(run->result, "labelled_videos"), 0);
        if (run->setup->loop.keep == KINO_KEEP_HELD_OUT || sample->is_tuned)
            held_out += fmax(kino_json_number_at(run->result, "held_out_videos"), 0);
    }
    cell->labelled += (labelled / (double)sample->jobs.count - cell->labelled) / (double)cell->values.count;
    cell->held_out += (held_out / (double)sample->jobs.count - cell->held_out) / (double)cell->values.count;
}

static void add_sample(const kino_sweep *sweep, const kino_seed_sample *sample, kino_sweep_column *column,
                       kino_sweep_cell *cell)
{
    double sum = 0, scored = 0, total = 0;
    bool failed = false, pending = false;
    for (size_t i = 0; i < sample->jobs.count; i++) {
        const kino_job *job = &sweep->jobs.items[sample->jobs.items[i]];
        const char *metric = column->metric;
        const cJSON *coverage = kino_json_find(part_of(job->result, &metric), "coverage");
        failed |= job->failure != NULL;
        pending |= !job->result;
        sum += kino_figure_of(job->result, sample->reference, column->metric);
        scored += kino_json_number_at(coverage, "scored");
        total += kino_json_number_at(coverage, "total");
        if (column->decimals < 0 && !isnan(kino_json_number_at(job->result, "decimals")))
            column->decimals = (int)kino_json_number_at(job->result, "decimals");
    }
    cell->failed += failed;
    cell->pending += pending && !failed;
    if (isnan(sum))
        return;
    if (!cell->values.count || scored * cell->total < cell->scored * total) {
        cell->scored = scored;
        cell->total = total;
    }
    KINO_PUSH(sweep->arena, &cell->values, sum / (double)sample->jobs.count);
    if (!isnan(sample->seed))
        KINO_PUSH(sweep->arena, &cell->seeds, sample->seed);
    cell->split = split_of(sweep, &sweep->jobs.items[sample->jobs.items[0]]);
    cell->is_reference = sample->reference[0];
    count_labels(sweep, sample, cell);
}

static void add_runs(const kino_sweep *sweep, const kino_seed_sample *sample, kino_sweep_row *row)
{
    for (size_t i = 0; i < sample->jobs.count; i++) {
        const kino_job *job = &sweep->jobs.items[sample->jobs.items[i]];
        KINO_PUSH(sweep->arena, &row->runs,
                  (kino_sweep_run){sample->benchmark, job->label, job->key ? kino_run_path(sweep, job) : "",
                                   job->key && job->result ? kino_job_path(sweep, job->key, KINO_JOB_RESULT) : "",
                                   job->failure ? job->failure : ""});
    }
}

static void add_texts(const cJSON *list, kino_arena *arena, kino_strings *texts)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, list)
        if (cJSON_IsString(item))
            KINO_PUSH(arena, texts, item->valuestring);
}

/* What holds for a run that was taken over holds for all that comes of its weights. */
static void add_caveats(const kino_sweep *sweep, const kino_job *job, kino_strings *notes)
{
    add_texts(kino_json_find(job->result, "caveats"), sweep->arena, notes);
    for (size_t i = 0; job->result && i < job->needs.count; i++)
        add_caveats(sweep, &sweep->jobs.items[job->needs.items[i]], notes);
}

/* A note that holds for some rows alone, such as that they are test-selected, names them. */
static void add_notes(const kino_sweep *sweep, kino_sweep_table *table)
{
    kino_names notes = {0}, scored = {0};
    KINO_LIST(kino_names) rows_of_note = {0};
    for (const kino_seed_sample *sample = sweep->samples.items; sample < sweep->samples.items + sweep->samples.count;
         sample++) {
        const cJSON *result = sweep->jobs.items[sample->jobs.items[0]].result;
        const char *row = table->rows.items[sample->row].name;
        if (result)
            kino_names_add(sweep->arena, &scored, row);
        kino_strings own = {0};
        add_texts(kino_json_find(result, "notes"), sweep->arena, &own);
        for (size_t i = 0; i < sample->jobs.count; i++)
            add_caveats(sweep, &sweep->jobs.items[sample->jobs.items[i]], &own);
        for (size_t i = 0; i < own.count; i++) {
            const size_t place = (size_t)kino_names_add(sweep->arena, &notes, own.items[i]);
            if (place == rows_of_note.count)
                KINO_PUSH(sweep->arena, &rows_of_note, (kino_names){0});
            kino_names_add(sweep->arena, &rows_of_note.items[place], row);
        }
    }
    for (size_t i = 0; i < rows_of_note.count; i++) {
        const kino_strings rows = rows_of_note.items[i].list;
        const char *note = notes.list.items[i];
        if (rows.count < scored.list.count)
            note = kino_format(sweep->arena, "%s: %s", kino_join(rows, "; ", sweep->arena), note);
        KINO_PUSH(sweep->arena, &table->notes, note);
    }
}

static const char *keys_of(const cJSON *object, kino_arena *arena)
{
    const char *keys = object && object->child ? "" : "none";
    for (const cJSON *item = object ? object->child : NULL; item; item = item->next)
        keys = kino_format(arena, "%s%s%s", keys, keys[0] ? ", " : "", item->string);
    return keys;
}

static bool has_values(const kino_sweep_table *table, size_t column)
{
    for (size_t row = 0; row < table->rows.count; row++)
        if (table->rows.items[row].cells[column].values.count)
            return true;
    return false;
}

/* A row may lack a metric that others have. One that none has, or a reference that a result lacks, is a slip. */
static const char *find_missing_metric(const kino_sweep *sweep)
{
    const kino_sweep_table *table = &sweep->design.table;
    for (size_t i = 0; i < sweep->jobs.count; i++)
        if (!sweep->jobs.items[i].result && !kino_is_lost_trial(&sweep->jobs.items[i]))
            return NULL;
    for (const kino_seed_sample *sample = sweep->samples.items; sample < sweep->samples.items + sweep->samples.count;
         sample++) {
        const cJSON *result = sweep->jobs.items[sample->jobs.items[0]].result,
                    *baselines = kino_json_find(result, "baselines");
        if (sample->reference[0] && !kino_json_find(baselines, sample->reference))
            return kino_format(sweep->arena, "reference: the results have no %s; they have: %s", sample->reference,
                               keys_of(baselines, sweep->arena));
        for (size_t c = 0; c < table->columns.count; c++)
            if (strcmp(table->columns.items[c].benchmark, sample->benchmark) == 0 && !has_values(table, c))
                return kino_format(sweep->arena, "columns: no row has a figure for %s; the metrics are: %s",
                                   table->columns.items[c].metric,
                                   keys_of(kino_json_find(result, "metrics"), sweep->arena));
    }
    return NULL;
}

void kino_fill_table(kino_sweep *sweep)
{
    kino_sweep_table *table = &sweep->design.table;
    for (const kino_seed_sample *sample = sweep->samples.items; sample < sweep->samples.items + sweep->samples.count;
         sample++) {
        kino_sweep_row *row = &table->rows.items[sample->row];
        add_runs(sweep, sample, row);
        for (size_t c = 0; c < table->columns.count; c++)
            if (strcmp(table->columns.items[c].benchmark, sample->benchmark) == 0)
                add_sample(sweep, sample, &table->columns.items[c], &row->cells[c]);
    }
    for (size_t c = 0; c < table->columns.count; c++)
        if (table->columns.items[c].decimals < 0)
            table->columns.items[c].decimals = 2;
    kino_tabulate_tunings(sweep);
    kino_summarise_table(table);
    const int x = kino_column_of_x(table);
    for (kino_sweep_row *row = table->rows.items; x >= 0 && row < table->rows.items + table->rows.count; row++)
        row->x = row->cells[x].values.count ? row->cells[x].mean.value : row->cells[x].published;
    add_notes(sweep, table);
    sweep->missing_metric = find_missing_metric(sweep);
}
