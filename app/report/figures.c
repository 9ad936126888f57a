/* Tables of a result's metrics, and the sentences on its coverage and caveats. */
#include "app/report/figures.h"

#include "train/layout.h"

#include <math.h>
#include <string.h>

const char *kino_show_figure(double value, const cJSON *result, kino_arena *arena)
{
    const double decimals = kino_json_number_at(result, "decimals");
    return isnan(value) ? "–" : kino_format(arena, "%.*f", decimals >= 0 && decimals <= 12 ? (int)decimals : 2, value);
}

void kino_add_figure_rows(kino_page *page, kino_figure_rows *rows, const char *name, const char *link,
                          const cJSON *result)
{
    const cJSON *last = kino_json_find(result, "last_epoch");
    KINO_PUSH(page->arena, rows, (kino_figure_row){name, link, kino_json_find(result, "metrics"), result});
    if (last)
        KINO_PUSH(page->arena, rows,
                  (kino_figure_row){kino_format(page->arena, "%s, last epoch", name), NULL,
                                    kino_json_find(last, "metrics"), last});
}

static kino_strings main_metrics(const kino_figure_rows *rows, kino_arena *arena)
{
    kino_names names = {0};
    for (size_t r = 0; r < rows->count; r++)
        for (const cJSON *name = kino_first_item(rows->items[r].result, "main_metrics"); name; name = name->next)
            if (cJSON_IsString(name))
                kino_names_add(arena, &names, name->valuestring);
    return names.list;
}

static const char *scored_share(const cJSON *result, kino_arena *arena)
{
    const cJSON *coverage = kino_json_find(result, "coverage");
    return coverage ? kino_format(arena, "%.0f/%.0f", kino_json_number_at(coverage, "scored"),
                                  kino_json_number_at(coverage, "total"))
                    : "";
}

void kino_put_figures(kino_page *page, const kino_figure_rows *rows)
{
    kino_arena *arena = page->arena;
    const kino_strings metrics = main_metrics(rows, arena);
    if (!metrics.count)
        return;
    const kino_sheet sheet = kino_new_sheet(rows->count + 1, metrics.count + 2, arena);
    const char **links = kino_alloc(arena, sheet.rows * sheet.columns, sizeof *links);
    memcpy(sheet.cells + 1, metrics.items, metrics.count * sizeof *metrics.items);
    sheet.cells[metrics.count + 1] = "coverage";
    for (size_t r = 0; r < rows->count; r++) {
        const kino_figure_row *row = &rows->items[r];
        const char **cells = sheet.cells + (r + 1) * sheet.columns;
        links[cells - sheet.cells] = row->link;
        cells[0] = row->name;
        for (size_t m = 0; m < metrics.count; m++)
            cells[m + 1] = kino_show_figure(kino_json_number_at(row->metrics, metrics.items[m]),
                                            row->result ? row->result : rows->items[0].result, arena);
        cells[metrics.count + 1] = scored_share(row->result, arena);
    }
    kino_put_sheet(page, &sheet, links, "figures");
}

const char *kino_describe_benchmark(const cJSON *result, kino_arena *arena)
{
    const char *subset = kino_json_text_at(result, "subset");
    if (strcmp(subset, KINO_HELD_OUT_SUBSET) == 0)
        subset = "";
    return kino_format(arena, "%s%s%s%s, on the %s", kino_json_text_at(result, "benchmark"), *subset ? ", " : "",
                       subset, cJSON_IsTrue(kino_json_find(result, "published")) ? ", published protocol" : "",
                       kino_split_of(result));
}

kino_strings kino_caveats(const cJSON *result, kino_arena *arena)
{
    kino_strings caveats = {0};
    if (kino_json_find(result, "imported_from"))
        KINO_PUSH(arena, &caveats, "The weights are imported, and `kino eval` scores them.");
    else if (!kino_json_find(result, "metrics"))
        KINO_PUSH(arena, &caveats, "Not scored: this is a stage of another run, or its training has not finished.");
    if (cJSON_IsTrue(kino_json_find(result, "generated_data")))
        KINO_PUSH(arena, &caveats, KINO_GENERATED_NOTE);
    if (strcmp(kino_json_text_at(kino_json_find(result, "checkpoint"), "chosen_by"), "test") == 0)
        KINO_PUSH(arena, &caveats, KINO_TEST_SELECTED_NOTE);
    if (cJSON_IsTrue(kino_json_find(kino_json_find(result, "coverage"), "partial")))
        KINO_PUSH(arena, &caveats, "Partial: the figures cover less than the whole benchmark.");
    return caveats;
}

/* "Coverage of videos: total 20 · scored 19 · missing 1 (such as video_7) ..." */
static const char *describe_coverage(const cJSON *result, kino_arena *arena)
{
    const cJSON *coverage = kino_json_find(result, "coverage"), *examples = kino_json_find(coverage, "examples");
    kino_text text;
    FILE *out = kino_text_open(&text);
    const char *lead = kino_format(arena, "Coverage of %s: ", kino_json_text_at(coverage, "unit"));
    for (const cJSON *count = kino_first_member(result, "coverage"); count; count = count->next) {
        if (!cJSON_IsNumber(count))
            continue;
        fputs(lead, out);
        for (const char *letter = count->string; *letter; letter++)
            fputc(*letter == '_' ? ' ' : *letter, out);
        fprintf(out, " %.0f", count->valuedouble);
        const char *example = cJSON_GetStringValue(kino_first_item(examples, count->string));
        if (example)
            fprintf(out, " (such as %s)", example);
        lead = " · ";
    }
    return kino_text_close(&text, arena);
}

kino_strings kino_result_notes(const cJSON *result, kino_arena *arena)
{
    kino_strings notes = {0};
    const char *settings = "";
    for (const cJSON *item = kino_first_member(result, "settings"); item; item = item->next)
        if (cJSON_IsString(item))
            settings = kino_format(arena, "%s%s%s=%s", settings, *settings ? " · " : "Scoring: ", item->string,
                                   item->valuestring);
    if (kino_json_find(result, "coverage"))
        KINO_PUSH(arena, &notes, describe_coverage(result, arena));
    if (*settings)
        KINO_PUSH(arena, &notes, settings);
    for (const cJSON *note = kino_first_item(result, "notes"); note; note = note->next)
        if (cJSON_IsString(note) && strcmp(note->valuestring, KINO_GENERATED_NOTE) != 0 &&
            strcmp(note->valuestring, KINO_TEST_SELECTED_NOTE) != 0)
            KINO_PUSH(arena, &notes, note->valuestring);
    return notes;
}
