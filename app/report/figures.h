/* Results, in the JSON of `kino train`, as tables and sentences. */
#pragma once /* private to app/report */

#include "app/report/runs.h"

typedef struct {
    const char *name, *link;
    const cJSON *metrics;
    const cJSON *result; /* says which are the main ones, and their decimals; NULL for a row that follows the others */
} kino_figure_row;
typedef KINO_LIST(kino_figure_row) kino_figure_rows;

/* Appends the result's figures under `name`, then those of its last epoch if another was chosen. */
void kino_add_figure_rows(kino_page *page, kino_figure_rows *rows, const char *name, const char *link,
                          const cJSON *result);
/* A table of the main metrics, and the coverage. */
void kino_put_figures(kino_page *page, const kino_figure_rows *rows);

const char *kino_show_figure(double value, const cJSON *result, kino_arena *arena);
/* The benchmark, its subset, its protocol and its split. */
const char *kino_describe_benchmark(const cJSON *result, kino_arena *arena);
/* What nobody should quote the figures without knowing. */
kino_strings kino_caveats(const cJSON *result, kino_arena *arena);
/* The counts behind the coverage, the settings, and the notes that the caveats do not repeat. */
kino_strings kino_result_notes(const cJSON *result, kino_arena *arena);

/* Nothing, unless the result has figures for each class. */
void kino_put_classes(kino_page *page, const cJSON *result);
