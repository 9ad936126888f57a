/* A result as JSON, with its figures unrounded. */
#include "eval/result_json.h"
#include "eval/coverage.h"
#include "kino/score.h"

static void add_pair(cJSON *object, const char *key, double low, double high)
{
    kino_json_add_numbers(object, key, (double[]){low, high}, 2);
}

static void add_metrics(const kino_result *result, cJSON *object)
{
    cJSON *names = cJSON_AddArrayToObject(object, "main_metrics"),
          *metrics = cJSON_AddObjectToObject(object, "metrics");
    for (size_t m = 0; m < result->metrics.count; m++) {
        const kino_metric *metric = &result->metrics.items[m];
        cJSON_AddNumberToObject(metrics, metric->name, metric->value);
        if (!metric->minor)
            cJSON_AddItemToArray(names, cJSON_CreateString(metric->name));
    }
}

static void add_coverage(const kino_coverage *coverage, cJSON *object)
{
    const struct {
        const char *name;
        const kino_tally *tally;
    } tallies[] = {{"missing", &coverage->missing}, {"skipped", &coverage->skipped}, {"unknown", &coverage->unknown}};
    cJSON_AddStringToObject(object, "unit", coverage->of);
    cJSON_AddNumberToObject(object, "total", kino_coverage_total(coverage));
    cJSON_AddNumberToObject(object, "scored", coverage->scored);
    for (size_t i = 0; i < KINO_COUNT(tallies); i++)
        cJSON_AddNumberToObject(object, tallies[i].name, tallies[i].tally->count);
    cJSON_AddBoolToObject(object, "missing_left_out", coverage->missing_left_out);
    cJSON_AddBoolToObject(object, "partial", coverage->partial);
    for (size_t i = 0; i < coverage->more.count; i++)
        cJSON_AddNumberToObject(object, coverage->more.items[i].name, coverage->more.items[i].count);
    cJSON *examples = cJSON_AddObjectToObject(object, "examples");
    for (size_t i = 0; i < KINO_COUNT(tallies); i++) {
        const kino_tally *tally = tallies[i].tally;
        const int count = KINO_MIN(tally->count, (long)KINO_COUNT(tally->first));
        if (count)
            cJSON_AddItemToObject(examples, tallies[i].name, cJSON_CreateStringArray(tally->first, count));
    }
}

/* {row: {metric: value}} */
static void add_figures(const kino_figures *figures, cJSON *object)
{
    KINO_SCOPED_ARENA(arena);
    kino_names names = {0};
    cJSON **rows = KINO_NEW(&arena, cJSON *, figures->count);
    for (size_t i = 0; i < figures->count; i++) {
        const kino_figure *figure = &figures->items[i];
        cJSON **row = &rows[kino_names_add(&arena, &names, figure->row)];
        if (!*row)
            *row = cJSON_AddObjectToObject(object, figure->row);
        cJSON_AddNumberToObject(*row, figure->metric, figure->value);
    }
}

static void add_confusions(const kino_result *result, cJSON *list)
{
    for (size_t i = 0; i < result->confusions.count; i++) {
        const kino_confusion *pair = &result->confusions.items[i];
        cJSON *row = kino_json_append(list);
        cJSON_AddStringToObject(row, "truth", pair->truth);
        cJSON_AddStringToObject(row, "named", pair->named);
        cJSON_AddNumberToObject(row, "count", pair->count);
        cJSON_AddNumberToObject(row, "of", pair->of);
    }
}

static void add_units(const kino_result *result, bool all, cJSON *list)
{
    for (size_t i = 0; i < result->units.count; i++) {
        cJSON *row = kino_json_append(list);
        cJSON_AddStringToObject(row, "id", result->units.items[i].name);
        if (result->units.items[i].group)
            cJSON_AddStringToObject(row, "group", result->units.items[i].group);
        for (size_t m = 0; m < result->metrics.count; m++) {
            const kino_metric *metric = &result->metrics.items[m];
            if (metric->of_unit && (all || !metric->minor))
                cJSON_AddNumberToObject(row, metric->name, metric->of_unit[i]);
        }
    }
}

static void add_curves(const kino_result *result, cJSON *object)
{
    for (size_t i = 0; i < result->curves.count; i++) {
        const kino_plotted_curve *curve = &result->curves.items[i];
        cJSON *axes = cJSON_AddObjectToObject(object, curve->name);
        kino_json_add_numbers(axes, curve->x_name, curve->x, curve->count);
        kino_json_add_numbers(axes, curve->y_name, curve->y, curve->count);
    }
}

static void add_statistics(const kino_result *result, cJSON *object)
{
    cJSON_AddNumberToObject(object, "resamples", result->resamples);
    cJSON_AddNumberToObject(object, "confidence", result->confidence);
    cJSON *intervals = cJSON_AddObjectToObject(object, "intervals");
    cJSON *differences = result->compared_with ? cJSON_AddObjectToObject(object, "differences") : NULL;
    for (size_t m = 0; m < result->metrics.count; m++) {
        const kino_metric *metric = &result->metrics.items[m];
        add_pair(intervals, metric->name, metric->low, metric->high);
        if (!differences)
            continue;
        cJSON *test = cJSON_AddObjectToObject(differences, metric->name);
        cJSON_AddNumberToObject(test, "difference", metric->versus.other - metric->value);
        add_pair(test, "interval", metric->versus.low, metric->versus.high);
        cJSON_AddNumberToObject(test, "p", metric->versus.p);
    }
}

void kino_result_to_json(const kino_result *result, kino_detail detail, cJSON *object)
{
    cJSON_AddStringToObject(object, "benchmark", result->benchmark);
    if (result->subset)
        cJSON_AddStringToObject(object, "subset", result->subset);
    cJSON_AddBoolToObject(object, "published", result->published);
    cJSON *settings = cJSON_AddObjectToObject(object, "settings");
    for (size_t i = 0; i < result->settings.count; i++)
        cJSON_AddStringToObject(settings, result->settings.items[i].name, result->settings.items[i].value);
    cJSON_AddNumberToObject(object, "decimals", result->decimals);
    add_metrics(result, object);
    add_coverage(&result->coverage, cJSON_AddObjectToObject(object, "coverage"));
    if (result->baselines.count)
        add_figures(&result->baselines, cJSON_AddObjectToObject(object, "baselines"));
    if (result->resamples)
        add_statistics(result, object);
    if (result->curves.count)
        add_curves(result, cJSON_AddObjectToObject(object, "curves"));
    if (detail.per_class)
        add_figures(&result->classes, cJSON_AddObjectToObject(object, "per_class"));
    if (detail.per_class && result->names_classes)
        add_confusions(result, cJSON_AddArrayToObject(object, "confusions"));
    if (detail.per_unit)
        add_units(result, detail.all, cJSON_AddArrayToObject(object, "per_unit"));
    kino_json_add_strings(object, "notes", result->notes);
}
