/* Bootstrap intervals of a result, and the paired test between two results. */
#include "eval/statistics.h"

#include "eval/metrics/ranking.h"
#include "kino/base.h"

#include <math.h>
#include <stdlib.h>

/* Below the first count there is no interval; below the second it is known to be too narrow. */
enum { FEWEST_CLUSTERS = 5, ENOUGH_CLUSTERS = 30 };

#define OPTION(field, ...) KINO_OPTION(kino_bootstrap, field, __VA_ARGS__)
const kino_option kino_bootstrap_options[] = {
    OPTION(resamples, .preset = "1000", .range = "[100, 100000]", .help = "The bootstrap draws so many samples."),
    OPTION(confidence, .preset = "0.95", .range = "[0.5, 1)", .help = "The level of the intervals."),
    OPTION(seed, .preset = "0", .range = "[0, inf)", .help = "The seed of the bootstrap."),
    {0},
};

typedef struct {
    int count;
    const int *of_unit;
} clustering;

/* Numbers the result's clusters, going on from those in `names`. */
static int *number_clusters(const kino_result *result, kino_names *names, kino_arena *arena)
{
    int *of_unit = KINO_NEW(arena, int, result->units.count);
    for (size_t i = 0; i < result->units.count; i++) {
        const kino_unit *unit = &result->units.items[i];
        of_unit[i] = kino_names_add(arena, names, unit->cluster ? unit->cluster : kino_unit_label(unit, arena));
    }
    return of_unit;
}

/* [metrics, resamples]. A resample's clusters depend only on the seed, its number and the count of clusters. */
static double *resample(const kino_result *result, clustering clusters, const kino_bootstrap *bootstrap,
                        kino_arena *arena)
{
    double *samples = KINO_NEW(arena, double, result->metrics.count * bootstrap->resamples);
#pragma omp parallel for num_threads(kino_threads()) schedule(dynamic, 8)
    for (int b = 0; b < bootstrap->resamples; b++) {
        KINO_SCOPED_ARENA(scratch);
        kino_random random = kino_random_stream(bootstrap->seed, "bootstrap", b);
        int *drawn = KINO_NEW(&scratch, int, clusters.count), *times = KINO_NEW(&scratch, int, result->units.count);
        for (int i = 0; i < clusters.count; i++)
            drawn[kino_random_below(&random, clusters.count)]++;
        for (size_t i = 0; i < result->units.count; i++)
            times[i] = drawn[clusters.of_unit[i]];
        for (size_t m = 0; m < result->metrics.count; m++)
            samples[m * bootstrap->resamples + b] = kino_measure(result, &result->metrics.items[m], times);
    }
    return samples;
}

/* samples - minus, sorted and without NaN. `minus` may be NULL. */
static kino_numbers sorted_samples(const double *samples, const double *minus, int count, kino_arena *arena)
{
    kino_numbers kept = {.items = KINO_NEW(arena, double, count)};
    for (int b = 0; b < count; b++) {
        kept.items[kept.count] = samples[b] - (minus ? minus[b] : 0);
        kept.count += !isnan(kept.items[kept.count]);
    }
    qsort(kept.items, kept.count, sizeof *kept.items, kino_ascending);
    return kept;
}

static double quantile(kino_numbers sorted, double share)
{
    if (!sorted.count)
        return NAN;
    const double place = share * (double)(sorted.count - 1), below = sorted.items[(size_t)floor(place)];
    return below + (place - floor(place)) * (sorted.items[(size_t)ceil(place)] - below);
}

static void find_interval(kino_numbers sorted, double confidence, double *low, double *high)
{
    *low = quantile(sorted, (1 - confidence) / 2);
    *high = quantile(sorted, (1 + confidence) / 2);
}

/* Two-sided: twice the share of differences on the rarer side of 0, and never 0. */
static double p_value(kino_numbers differences)
{
    double at_most = 1, at_least = 1;
    for (size_t b = 0; b < differences.count; b++) {
        at_most += differences.items[b] <= 0;
        at_least += differences.items[b] >= 0;
    }
    return differences.count ? fmin(1, 2 * fmin(at_most, at_least) / (double)(differences.count + 1)) : NAN;
}

/* Returns the samples, or NULL if there are too few clusters. */
static const double *add_intervals(kino_result *result, const kino_bootstrap *bootstrap, kino_names *names,
                                   kino_arena *arena)
{
    clustering clusters = {.of_unit = number_clusters(result, names, arena)};
    clusters.count = (int)names->list.count;
    result->resamples = bootstrap->resamples;
    result->confidence = bootstrap->confidence;
    if (clusters.count < ENOUGH_CLUSTERS)
        kino_add_note(result, "The sample has only %d independent member%s: %s.", clusters.count,
                      clusters.count == 1 ? "" : "s",
                      clusters.count < FEWEST_CLUSTERS ? "too few for an interval or a test"
                                                       : "intervals and p-values come out too small");
    if (clusters.count < FEWEST_CLUSTERS)
        return NULL;
    const double *samples = resample(result, clusters, bootstrap, arena);
    for (size_t m = 0; m < result->metrics.count; m++) {
        KINO_SCOPED_ARENA(scratch);
        kino_metric *metric = &result->metrics.items[m];
        find_interval(sorted_samples(samples + m * bootstrap->resamples, NULL, bootstrap->resamples, &scratch),
                      bootstrap->confidence, &metric->low, &metric->high);
    }
    return samples;
}

void kino_add_intervals(kino_result *result, const kino_bootstrap *bootstrap)
{
    KINO_SCOPED_ARENA(arena);
    add_intervals(result, bootstrap, &(kino_names){0}, &arena);
}

/* A unit of `result` that `other` lacks, or NULL. */
static const char *unit_only_in(const kino_result *result, const kino_result *other, kino_arena *arena)
{
    kino_names keys = {0};
    for (size_t i = 0; i < other->units.count; i++)
        kino_names_add(arena, &keys, kino_unit_label(&other->units.items[i], arena));
    for (size_t i = 0; i < result->units.count; i++) {
        const char *key = kino_unit_label(&result->units.items[i], arena);
        if (kino_names_find(&keys, key) < 0)
            return key;
    }
    return NULL;
}

bool kino_compare_results(kino_result *result, const kino_result *other, const char *other_name,
                          const kino_bootstrap *bootstrap, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const char *lacked = unit_only_in(result, other, &arena), *extra = unit_only_in(other, result, &arena);
    if (lacked || extra)
        return kino_fail(err, "%s: a paired test needs the same %s on both sides, but %s is only in the %s", other_name,
                         result->coverage.of, lacked ? lacked : extra, lacked ? "first" : "second");
    result->compared_with = other_name;
    kino_names names = {0};
    const int count = bootstrap->resamples;
    const double *ours = add_intervals(result, bootstrap, &names, &arena);
    const int *cluster_of_unit = number_clusters(other, &names, &arena);
    const double *theirs =
        ours ? resample(other, (clustering){(int)names.list.count, cluster_of_unit}, bootstrap, &arena) : NULL;
    for (size_t m = 0; m < result->metrics.count; m++) {
        kino_metric *metric = &result->metrics.items[m];
        const kino_metric *same = kino_find_metric(other, metric->name);
        metric->versus.other = same ? same->value : NAN;
        if (!same || !theirs)
            continue;
        KINO_SCOPED_ARENA(scratch);
        const kino_numbers differences =
            sorted_samples(theirs + (same - other->metrics.items) * count, ours + m * count, count, &scratch);
        find_interval(differences, bootstrap->confidence, &metric->versus.low, &metric->versus.high);
        metric->versus.p = p_value(differences);
    }
    return true;
}
