/* The sections of a detector's page that show each class's figures, and which classes it confuses. */
#include "app/report/figures.h"

enum { MOST_CONFUSIONS = 25 };

static void put_confusions(kino_page *page, const cJSON *result)
{
    static const char *const headings[] = {"True class", "Named as", "Actions", "Share of the class"};
    const size_t all = cJSON_GetArraySize(kino_json_find(result, "confusions")), shown = KINO_MIN(all, MOST_CONFUSIONS);
    if (!all)
        return;
    const kino_sheet sheet = kino_new_sheet(shown + 1, KINO_COUNT(headings), page->arena);
    for (size_t c = 0; c < sheet.columns; c++)
        sheet.cells[c] = headings[c];
    const cJSON *pair = kino_first_item(result, "confusions");
    for (size_t row = 1; pair && row <= shown; row++, pair = pair->next) {
        const char **cells = sheet.cells + row * sheet.columns;
        const double count = kino_json_number_at(pair, "count"), of = kino_json_number_at(pair, "of");
        cells[0] = kino_json_text_at(pair, "truth");
        cells[1] = kino_json_text_at(pair, "named");
        cells[2] = kino_format(page->arena, "%.0f of %.0f", count, of);
        cells[3] = kino_format(page->arena, "%.0f%%", 100 * count / of);
    }
    kino_begin_section(page, "Confused classes");
    kino_put_text(page, "p", "note",
                  kino_format(page->arena,
                              "A true action is named by the best detection that has an IoU of 0.5 with it. "
                              "These are the commonest %zu of %zu wrong pairs.",
                              shown, all));
    kino_put_sheet(page, &sheet, NULL, "words");
}

void kino_put_classes(kino_page *page, const cJSON *result)
{
    kino_names metrics = {0};
    const cJSON *first = kino_first_member(result, "per_class");
    if (!first)
        return;
    for (const cJSON *name = kino_first_item(result, "main_metrics"); name; name = name->next)
        if (cJSON_IsString(name) && kino_json_find(first, name->valuestring))
            kino_names_add(page->arena, &metrics, name->valuestring);
    const size_t classes = cJSON_GetArraySize(kino_json_find(result, "per_class"));
    const kino_sheet sheet = kino_new_sheet(classes + 1, metrics.list.count + 1, page->arena);
    for (size_t m = 0; m < metrics.list.count; m++)
        sheet.cells[m + 1] = metrics.list.items[m];
    const char **cells = sheet.cells + sheet.columns;
    for (const cJSON *class = first; class; class = class->next, cells += sheet.columns) {
        cells[0] = class->string;
        for (size_t m = 0; m < metrics.list.count; m++)
            cells[m + 1] = kino_show_figure(kino_json_number_at(class, metrics.list.items[m]), result, page->arena);
    }
    put_confusions(page, result);
    kino_begin_section(page, "Each class");
    kino_put_sheet(page, &sheet, NULL, "figures");
}
