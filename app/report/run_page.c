/* One run's page. */
#include "app/report/figures.h"
#include "base/files.h"
#include "eval/drawn_examples.h"
#include "train/layout.h"

#include <math.h>
#include <stdlib.h>

static void put_all_metrics(kino_page *page, const cJSON *record)
{
    const int count = cJSON_GetArraySize(kino_json_find(record, "metrics"));
    if (count <= cJSON_GetArraySize(kino_json_find(record, "main_metrics")))
        return;
    kino_text text;
    FILE *out = kino_text_open(&text);
    for (const cJSON *metric = kino_first_member(record, "metrics"); metric; metric = metric->next)
        fprintf(out, "%-20s %s\n", metric->string, kino_show_figure(cJSON_GetNumberValue(metric), record, page->arena));
    kino_put_folded(page, kino_format(page->arena, "All %d metrics", count), kino_text_close(&text, page->arena));
}

static void put_figures(kino_page *page, const kino_shown_run *run)
{
    kino_figure_rows rows = {0};
    kino_add_figure_rows(page, &rows, run->folds.count ? "Mean" : "This run", NULL, run->record);
    for (size_t i = 0; i < run->folds.count; i++) {
        const kino_shown_run *fold = &run->folds.items[i];
        KINO_PUSH(page->arena, &rows,
                  (kino_figure_row){fold->name, kino_link_to(page, fold->folder),
                                    kino_json_find(fold->record, "metrics"), fold->record});
    }
    for (const cJSON *baseline = kino_first_member(run->record, "baselines"); baseline; baseline = baseline->next)
        KINO_PUSH(page->arena, &rows,
                  (kino_figure_row){kino_format(page->arena, "Baseline: %s", baseline->string), .metrics = baseline});
    kino_begin_section(page, "Figures");
    kino_put_figures(page, &rows);
    kino_put_notes(page, kino_result_notes(run->record, page->arena));
    put_all_metrics(page, run->record);
}

/* The run as one line, or a line for each of its folds. */
static kino_run_groups lines_of(const kino_shown_run *run, kino_arena *arena)
{
    kino_run_groups groups = {0};
    for (size_t i = 0; i < KINO_MAX(run->folds.count, 1); i++) {
        const kino_shown_run *own = run->folds.count ? &run->folds.items[i] : run;
        kino_run_group group = {.name = run->folds.count ? own->name : ""};
        kino_group_run(&group, own, arena);
        kino_group_result(&group, own->record, arena);
        KINO_PUSH(arena, &groups, group);
    }
    return groups;
}

static void put_curves(kino_page *page, const kino_shown_run *run)
{
    const kino_run_groups lines = lines_of(run, page->arena);
    kino_put_result_curves(page, &lines, "");
    kino_begin_section(page, "Training");
    kino_put_training_curves(page, &lines, "", false);
    for (size_t i = 0; i < run->stages.count; i++) {
        const kino_shown_run *stage = &run->stages.items[i];
        const kino_run_groups own = lines_of(stage, page->arena);
        kino_begin_section(page, kino_format(page->arena, "Stage %s", stage->name));
        kino_put_training_curves(page, &own, kino_format(page->arena, "%s · ", stage->name), false);
    }
}

typedef struct {
    const cJSON *timeline;
    const char *fold;
    size_t arrival;
} candidate;
typedef KINO_LIST(candidate) candidates;

static void add_candidates(candidates *all, const cJSON *timelines, const char *fold, kino_arena *arena)
{
    for (const cJSON *item = timelines ? timelines->child : NULL; item; item = item->next)
        if (isfinite(kino_json_number_at(item, "value")))
            KINO_PUSH(arena, all, (candidate){item, fold, all->count});
}

static int best_first(const void *a, const void *b)
{
    const candidate *first = a, *second = b;
    const double gap = kino_json_number_at(first->timeline, "value") - kino_json_number_at(second->timeline, "value");
    return gap > 0 || (gap == 0 && first->arrival < second->arrival) ? -1 : 1;
}

static void put_timeline(kino_page *page, const kino_shown_run *run, const char *kind, size_t place, candidate one)
{
    const char *title = kino_format(page->arena, "%s %zu", kind, place + 1);
    const char *heading =
        kino_format(page->arena, "%s · %s%s · %s %s", title, kino_json_text_at(one.timeline, "id"), one.fold,
                    kino_json_text_at(one.timeline, "metric"),
                    kino_show_figure(kino_json_number_at(one.timeline, "value"), run->record, page->arena));
    kino_put_timeline(page, title, heading, one.timeline);
}

/* The best and the worst of all folds are among those that each fold has kept. */
static void put_timelines(kino_page *page, const kino_shown_run *run)
{
    kino_arena *arena = page->arena;
    candidates all = {0};
    add_candidates(&all, run->timelines, "", arena);
    for (size_t i = 0; i < run->folds.count; i++)
        add_candidates(&all, run->folds.items[i].timelines, kino_format(arena, " (%s)", run->folds.items[i].name),
                       arena);
    if (!all.count)
        return;
    qsort(all.items, all.count, sizeof *all.items, best_first);
    const char *units = kino_json_text_at(kino_json_find(run->record, "coverage"), "unit");
    kino_begin_section(page, kino_format(arena, "The best %s", units));
    kino_put_text(page, "p", "note", "The truth is green and the prediction blue. Any curve spans its own range.");
    for (size_t i = 0; i < KINO_MIN((all.count + 1) / 2, KINO_DRAWN_EXAMPLES); i++)
        put_timeline(page, run, "Best", i, all.items[i]);
    kino_begin_section(page, kino_format(arena, "The worst %s", units));
    for (size_t i = 0; i < KINO_MIN(all.count / 2, KINO_DRAWN_EXAMPLES); i++)
        put_timeline(page, run, "Worst", i, all.items[all.count - 1 - i]);
}

static void put_provenance(kino_page *page, const cJSON *record)
{
    const cJSON *kino = kino_json_find(record, "kino"), *machine = kino_json_find(record, "machine"),
                *fingerprints = kino_json_find(record, "fingerprints");
    const char *text = kino_format(page->arena, "Kino %s (%s) · %s · device %s · threads %.0f · code %s · data %s",
                                   kino_json_text_at(kino, "version"), kino_json_text_at(kino, "commit"),
                                   kino_json_text_at(machine, "system"), kino_json_text_at(machine, "device"),
                                   kino_json_number_at(machine, "threads"), kino_json_text_at(fingerprints, "code"),
                                   kino_json_text_at(fingerprints, "data"));
    kino_put_text(page, "p", "note", text);
}

static void put_heading(kino_page *page, const cJSON *record)
{
    kino_arena *arena = page->arena;
    const char *lead = kino_json_text_at(record, "task");
    const double step = kino_json_number_at(kino_json_find(record, "checkpoint"), "step");
    if (kino_json_find(record, "benchmark"))
        lead = kino_format(arena, "%s · %s", lead, kino_describe_benchmark(record, arena));
    if (step >= 0)
        lead = kino_format(arena, "%s · weights of step %.0f", lead, step);
    kino_put_text(page, "p", "lead", lead);
    const kino_strings caveats = kino_caveats(record, arena);
    for (size_t i = 0; i < caveats.count; i++)
        kino_put_text(page, "p", "alert", caveats.items[i]);
}

bool kino_write_run_page(const char *path, const kino_shown_run *run, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_bytes config;
    if (!kino_read_text(kino_join_path(&arena, run->folder, KINO_CONFIG_FILE), &arena, &config, err))
        return false;
    kino_page *page = kino_new_page(path, "run", run->name, &arena);
    put_heading(page, run->record);
    put_figures(page, run);
    put_curves(page, run);
    kino_put_classes(page, run->record);
    put_timelines(page, run);
    kino_begin_section(page, "Config");
    put_provenance(page, run->record);
    kino_put_text(page, "pre", "config", config.data);
    return kino_save_page(page, err);
}
