/* A result holds each metric on each video or query, so that any sample of those can be measured again. */
#include "eval/coverage.h"
#include "kino/score.h"

#include <assert.h>
#include <math.h>
#include <string.h>

kino_result kino_new_result(const char *benchmark, const char *of, kino_arena *arena)
{
    return (kino_result){.arena = arena, .benchmark = benchmark, .decimals = 2, .coverage.of = of};
}

int kino_add_unit(kino_result *result, kino_unit unit)
{
    assert(!result->metrics.count);
    KINO_PUSH(result->arena, &result->units, unit);
    KINO_PUSH(result->arena, &result->group_of_unit,
              kino_names_add(result->arena, &result->groups, unit.group ? unit.group : ""));
    return (int)result->units.count - 1;
}

const char *kino_unit_label(const kino_unit *unit, kino_arena *arena)
{
    return unit->group ? kino_format(arena, "%s/%s", unit->group, unit->name) : unit->name;
}

double *kino_unit_values(const kino_result *result)
{
    double *values = KINO_NEW(result->arena, double, result->units.count);
    for (size_t i = 0; i < result->units.count; i++)
        values[i] = NAN;
    return values;
}

typedef struct {
    double sum, weight;
} total;

/* Adds each unit to its group's total, or all to the first. Without `times`, each counts once. */
static void add_up(const kino_result *result, const kino_metric *metric, const int *times, bool by_group, total *totals)
{
    for (size_t i = 0; i < result->units.count; i++) {
        if (isnan(metric->of_unit[i]))
            continue;
        const double weight = (times ? times[i] : 1) * (metric->weight ? metric->weight[i] : 1);
        total *own = &totals[by_group ? result->group_of_unit.items[i] : 0];
        own->sum += weight * metric->of_unit[i];
        own->weight += weight;
    }
}

static double mean_of(total all) { return all.weight > 0 ? all.sum / all.weight : NAN; }

static total *group_totals(const kino_result *result, const kino_metric *metric, const int *times, kino_arena *arena)
{
    total *totals = KINO_NEW(arena, total, result->groups.list.count);
    add_up(result, metric, times, true, totals);
    return totals;
}

static double mean_over_units(const kino_result *result, const kino_metric *metric, const int *times)
{
    total all = {0};
    if (!result->mean_of_groups) {
        add_up(result, metric, times, false, &all);
        return mean_of(all);
    }
    KINO_SCOPED_ARENA(scratch);
    const total *groups = group_totals(result, metric, times, &scratch);
    for (size_t g = 0; g < result->groups.list.count; g++)
        if (groups[g].weight > 0)
            all = (total){all.sum + mean_of(groups[g]), all.weight + 1};
    return mean_of(all);
}

double kino_measure(const kino_result *result, const kino_metric *metric, const int *times)
{
    if (metric->pooled)
        return metric->pooled(metric->data, metric->which, times);
    return metric->of_unit ? mean_over_units(result, metric, times) : NAN;
}

static void add_group_figures(kino_result *result, const kino_metric *metric)
{
    const total *groups = group_totals(result, metric, NULL, result->arena);
    for (size_t g = 0; g < result->groups.list.count; g++)
        if (result->groups.list.items[g][0])
            KINO_PUSH(result->arena, &result->classes,
                      (kino_figure){result->groups.list.items[g], metric->name, mean_of(groups[g])});
}

void kino_add_metric(kino_result *result, kino_metric metric)
{
    if (metric.pooled) {
        KINO_SCOPED_ARENA(scratch);
        int *once = KINO_NEW(&scratch, int, result->units.count);
        for (size_t i = 0; i < result->units.count; i++)
            once[i] = 1;
        metric.value = kino_measure(result, &metric, once);
    } else if (metric.of_unit) {
        metric.value = mean_over_units(result, &metric, NULL);
        add_group_figures(result, &metric);
    }
    metric.low = metric.high = NAN;
    metric.versus.other = metric.versus.low = metric.versus.high = metric.versus.p = NAN;
    KINO_PUSH(result->arena, &result->metrics, metric);
}

const kino_metric *kino_find_metric(const kino_result *result, const char *name)
{
    for (size_t i = 0; i < result->metrics.count; i++)
        if (strcmp(result->metrics.items[i].name, name) == 0)
            return &result->metrics.items[i];
    return NULL;
}

void kino_add_baseline(kino_result *result, const char *baseline, const char *metric, const double *of_unit)
{
    const double value = mean_over_units(result, &(kino_metric){.of_unit = of_unit}, NULL);
    KINO_PUSH(result->arena, &result->baselines, (kino_figure){baseline, metric, value});
}

long kino_coverage_total(const kino_coverage *coverage)
{
    return coverage->scored + coverage->missing.count + coverage->skipped.count;
}

void kino_tally_add(kino_result *result, kino_tally *tally, const char *id)
{
    if (tally->count < (long)KINO_COUNT(tally->first))
        tally->first[tally->count] = kino_format(result->arena, "%s", id);
    tally->count++;
}

void kino_add_count(kino_result *result, const char *name, long count)
{
    KINO_PUSH(result->arena, &result->coverage.more, (kino_count){name, count});
}
