/* A run's figures: the mean of its folds, its notes, and its text and JSON. */
#include "train/outcome.h"
#include "eval/result_json.h"

#include "eval/coverage.h"
#include "train/folder.h"

#include <math.h>
#include <string.h>

void kino_label_outcome(kino_outcome *outcome)
{
    if (outcome->generated)
        kino_add_note(&outcome->result, KINO_GENERATED_NOTE);
    if (strcmp(outcome->chosen_by, "test") == 0)
        kino_add_note(&outcome->result, KINO_TEST_SELECTED_NOTE);
    else if (strcmp(outcome->chosen_by, "held_out") == 0)
        kino_add_note(&outcome->result, "The held-out videos chose the checkpoint.");
    else if (strcmp(outcome->chosen_by, KINO_CHOSEN_BY_IMPORT) == 0)
        kino_add_note(&outcome->result,
                      "The weights are imported: Kino cannot tell which videos trained or chose them.");
}

static void add_tally(kino_tally *sum, const kino_tally *part)
{
    for (long i = 0; i < part->count && sum->count + i < (long)KINO_COUNT(sum->first); i++)
        sum->first[sum->count + i] = part->first[i];
    sum->count += part->count;
}

static void add_coverage(kino_coverage *sum, const kino_coverage *part)
{
    sum->scored += part->scored;
    add_tally(&sum->missing, &part->missing);
    add_tally(&sum->skipped, &part->skipped);
    add_tally(&sum->unknown, &part->unknown);
    sum->missing_left_out |= part->missing_left_out;
    sum->partial |= part->partial;
}

static double baseline_of(const kino_result *result, const kino_figure *wanted)
{
    for (size_t i = 0; i < result->baselines.count; i++) {
        const kino_figure *own = &result->baselines.items[i];
        if (strcmp(own->row, wanted->row) == 0 && strcmp(own->metric, wanted->metric) == 0)
            return own->value;
    }
    return NAN;
}

static bool has_note(const kino_result *result, const char *note)
{
    for (size_t i = 0; i < result->notes.count; i++)
        if (strcmp(result->notes.items[i], note) == 0)
            return true;
    return false;
}

/* What every fold notes, such as how a metric was taken, holds for their mean too. Any other note names its fold. */
static void add_notes_of_folds(kino_result *mean, const kino_result *const *folds, const kino_outcome *outcome)
{
    for (size_t f = 0; f < outcome->folds.count; f++)
        for (size_t n = 0; n < folds[f]->notes.count; n++) {
            const char *note = folds[f]->notes.items[n];
            bool is_common = true;
            for (size_t other = 0; other < outcome->folds.count; other++)
                is_common &= has_note(folds[other], note);
            if (!is_common)
                kino_add_note(mean, "%s: %s", outcome->folds.items[f].fold, note);
            else if (f == 0)
                kino_add_note(mean, "%s", note);
        }
}

static kino_result mean_of(const kino_result *const *folds, const kino_outcome *outcome, kino_arena *arena)
{
    const size_t count = outcome->folds.count;
    kino_result mean = kino_new_result(folds[0]->benchmark, folds[0]->coverage.of, arena);
    mean.subset = kino_format(arena, "mean of %zu folds", count);
    mean.published = folds[0]->published;
    mean.decimals = folds[0]->decimals;
    mean.settings = folds[0]->settings;
    for (size_t m = 0; m < folds[0]->metrics.count; m++) {
        kino_metric metric = {folds[0]->metrics.items[m].name, .minor = folds[0]->metrics.items[m].minor};
        for (size_t f = 0; f < count; f++) {
            const kino_metric *own = kino_find_metric(folds[f], metric.name);
            KINO_PUSH(arena, &mean.classes,
                      (kino_figure){outcome->folds.items[f].fold, metric.name, own ? own->value : NAN});
            metric.value += (own ? own->value : NAN) / (double)count;
        }
        kino_add_metric(&mean, metric);
    }
    for (size_t b = 0; b < folds[0]->baselines.count; b++) {
        kino_figure baseline = {folds[0]->baselines.items[b].row, folds[0]->baselines.items[b].metric, 0};
        for (size_t f = 0; f < count; f++)
            baseline.value += baseline_of(folds[f], &baseline) / (double)count;
        KINO_PUSH(arena, &mean.baselines, baseline);
    }

    kino_names distinct = {0};
    for (size_t f = 0; f < count; f++) {
        add_coverage(&mean.coverage, &folds[f]->coverage);
        for (size_t u = 0; u < folds[f]->units.count; u++)
            kino_names_add(arena, &distinct, folds[f]->units.items[u].name);
    }
    kino_add_count(&mean, "distinct_in_folds", (long)distinct.list.count);
    add_notes_of_folds(&mean, folds, outcome);
    return mean;
}

void kino_average_folds(kino_outcome *outcome, kino_arena *arena)
{
    const kino_outcome *folds = outcome->folds.items;
    const kino_result **chosen = KINO_NEW(arena, const kino_result *, outcome->folds.count);
    const kino_result **last = KINO_NEW(arena, const kino_result *, outcome->folds.count);
    for (size_t f = 0; f < outcome->folds.count; f++) {
        chosen[f] = &folds[f].result;
        last[f] = folds[f].last_epoch ? folds[f].last_epoch : chosen[f];
        outcome->labelled_videos += folds[f].labelled_videos;
        outcome->classes_without_labels += folds[f].classes_without_labels;
    }
    outcome->labelled_videos /= (double)outcome->folds.count;
    outcome->classes_without_labels /= (double)outcome->folds.count;
    outcome->result = mean_of(chosen, outcome, arena);
    outcome->chosen_by = folds[0].chosen_by;
    outcome->generated = folds[0].generated;
    if (folds[0].last_epoch) {
        const kino_result mean = mean_of(last, outcome, arena);
        outcome->last_epoch = kino_copy(arena, &mean, 1, sizeof mean);
    }
}

/* Those of THUMOS'14's 20 classes. The report has any number. */
enum { MOST_PRINTED_CLASS_FIGURES = 120 };

void kino_print_outcome(const kino_outcome *outcome, FILE *out)
{
    const kino_result *result = &outcome->result;
    const bool has_few_classes = result->names_classes && result->classes.count <= MOST_PRINTED_CLASS_FIGURES;
    const kino_detail detail = {.per_class = outcome->folds.count || has_few_classes};
    kino_print_result(result, detail, out);
    if (outcome->last_epoch) {
        fputs("\nAt the last epoch:\n", out);
        kino_print_result(outcome->last_epoch, detail, out);
    }
    fprintf(out, "Predictions are in %s.\n", outcome->folder);
}

void kino_outcome_to_json(const kino_outcome *outcome, cJSON *object)
{
    kino_result_to_json(&outcome->result, (kino_detail){.per_class = outcome->result.names_classes}, object);
    cJSON *checkpoint = cJSON_AddObjectToObject(object, "checkpoint");
    cJSON_AddStringToObject(checkpoint, "chosen_by", outcome->chosen_by);
    if (!outcome->folds.count)
        cJSON_AddNumberToObject(checkpoint, "step", (double)outcome->step);
    cJSON_AddBoolToObject(object, "generated_data", outcome->generated);
    if (outcome->labelled_videos > 0) {
        cJSON_AddNumberToObject(object, "labelled_videos", outcome->labelled_videos);
        cJSON_AddNumberToObject(object, "classes_without_labels", outcome->classes_without_labels);
    }
    if (outcome->last_epoch)
        kino_result_to_json(outcome->last_epoch, (kino_detail){0}, cJSON_AddObjectToObject(object, "last_epoch"));
    cJSON *folds = outcome->folds.count ? cJSON_AddObjectToObject(object, "folds") : NULL;
    for (size_t f = 0; f < outcome->folds.count; f++)
        kino_outcome_to_json(&outcome->folds.items[f], cJSON_AddObjectToObject(folds, outcome->folds.items[f].fold));
}
