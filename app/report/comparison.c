/* Several runs on one page. */
#include "app/report/figures.h"
#include "base/files.h"
#include "base/text.h"
#include "data/formats/yaml.h"
#include "train/layout.h"

#include <string.h>

/* The runs' configs side by side. */
typedef struct {
    kino_arena *arena;
    size_t runs;
    kino_names keys;
    KINO_LIST(const char **) values; /* [keys][runs]; NULL where a run has no such option */
} configs;

static void add_option(configs *all, size_t run, const char *key, const kino_yaml *node)
{
    const char *value = node->text;
    for (size_t i = 0; i < node->children.count; i++)
        value = kino_format(all->arena, "%s%s%s", value, i ? ", " : "", node->children.items[i].text);
    const size_t number = kino_names_add(all->arena, &all->keys, key);
    while (number >= all->values.count)
        KINO_PUSH(all->arena, &all->values, KINO_NEW(all->arena, const char *, all->runs));
    all->values.items[number][run] = value;
}

/* A saved config has options, and sections of them. */
static bool add_config(configs *all, size_t run, const char *folder, kino_error *err)
{
    kino_yaml root;
    if (!kino_yaml_read(kino_join_path(all->arena, folder, KINO_CONFIG_FILE), all->arena, &root, err))
        return false;
    for (size_t i = 0; root.kind == KINO_YAML_MAP && i < root.children.count; i++) {
        const kino_yaml *node = &root.children.items[i];
        if (node->kind != KINO_YAML_MAP)
            add_option(all, run, node->key, node);
        for (size_t j = 0; node->kind == KINO_YAML_MAP && j < node->children.count; j++)
            add_option(all, run, kino_format(all->arena, "%s.%s", node->key, node->children.items[j].key),
                       &node->children.items[j]);
    }
    return true;
}

static bool differ(const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!texts[i] || strcmp(texts[i], texts[0]) != 0)
            return true;
    return false;
}

static void put_differences(kino_page *page, const configs *all, const kino_shown_runs *runs)
{
    kino_sheet sheet = kino_new_sheet(all->values.count + 1, runs->count + 1, page->arena);
    for (size_t r = 0; r < runs->count; r++)
        sheet.cells[r + 1] = runs->items[r].name;
    sheet.rows = 1;
    for (size_t key = 0; key < all->values.count; key++) {
        if (!differ(all->values.items[key], runs->count))
            continue;
        const char **cells = sheet.cells + sheet.rows++ * sheet.columns;
        cells[0] = all->keys.list.items[key];
        for (size_t r = 0; r < runs->count; r++)
            cells[r + 1] = all->values.items[key][r] ? all->values.items[key][r] : "–";
    }
    kino_begin_section(page, "Options that differ");
    if (sheet.rows > 1)
        kino_put_sheet(page, &sheet, NULL, "words");
    else
        kino_put_text(page, "p", "note", "None: the configs are the same.");
}

/* Each sentence once, behind the names of the runs that it is about unless it is about all. */
static void put_sentences(kino_page *page, const kino_shown_runs *runs, const char *style,
                          kino_strings (*sentences_of)(const cJSON *, kino_arena *))
{
    kino_arena *arena = page->arena;
    kino_names sentences = {0};
    kino_names *of_run = KINO_NEW(arena, kino_names, runs->count);
    for (size_t r = 0; r < runs->count; r++) {
        const kino_strings own = sentences_of(runs->items[r].record, arena);
        for (size_t i = 0; i < own.count; i++) {
            kino_names_add(arena, &sentences, own.items[i]);
            kino_names_add(arena, &of_run[r], own.items[i]);
        }
    }
    for (size_t i = 0; i < sentences.list.count; i++) {
        const char *text = sentences.list.items[i];
        kino_strings names = {0};
        for (size_t r = 0; r < runs->count; r++)
            if (kino_names_find(&of_run[r], text) >= 0)
                KINO_PUSH(arena, &names, runs->items[r].name);
        kino_put_text(page, "p", style,
                      names.count < runs->count ? kino_format(arena, "%s — %s", kino_join(names, ", ", arena), text)
                                                : text);
    }
}

static kino_strings benchmark_of(const cJSON *record, kino_arena *arena)
{
    kino_strings one = {0};
    if (kino_json_find(record, "benchmark"))
        KINO_PUSH(arena, &one, kino_describe_benchmark(record, arena));
    return one;
}

/* A table for each benchmark, since their figures do not compare. */
static void put_figures(kino_page *page, const kino_shown_runs *runs)
{
    kino_names benchmarks = {0};
    kino_figure_rows *tables = KINO_NEW(page->arena, kino_figure_rows, runs->count);
    for (const kino_shown_run *run = runs->items; run < runs->items + runs->count; run++) {
        const int b = kino_names_add(page->arena, &benchmarks, kino_json_text_at(run->record, "benchmark"));
        kino_add_figure_rows(page, &tables[b], run->name, kino_link_to(page, run->folder), run->record);
    }
    kino_begin_section(page, "Figures");
    for (size_t b = 0; b < benchmarks.list.count; b++)
        kino_put_figures(page, &tables[b]);
}

bool kino_write_comparison(const char *path, const kino_shown_runs *runs, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    configs all = {&arena, .runs = runs->count};
    for (size_t r = 0; r < runs->count; r++)
        if (!add_config(&all, r, runs->items[r].folder, err))
            return false;
    kino_page *page = kino_new_page(path, "comparison", kino_format(&arena, "%zu runs", runs->count), &arena);
    kino_run_groups lines = {0};
    for (const kino_shown_run *run = runs->items; run < runs->items + runs->count; run++) {
        kino_run_group line = {.name = run->name};
        kino_group_run(&line, run, &arena);
        kino_group_result(&line, run->record, &arena);
        KINO_PUSH(&arena, &lines, line);
    }
    put_sentences(page, runs, "lead", benchmark_of);
    put_sentences(page, runs, "alert", kino_caveats);
    put_figures(page, runs);
    put_sentences(page, runs, "note", kino_result_notes);
    kino_put_result_curves(page, &lines, "");
    kino_begin_section(page, "Training");
    kino_put_training_curves(page, &lines, "", false);
    put_differences(page, &all, runs);
    return kino_save_page(page, err);
}
