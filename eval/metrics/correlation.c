/* Kendall's tau-b and Spearman's rho, from ranks that keep their ties. */
#include "eval/metrics/correlation.h"

#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    double value;
    int start, end;
} plateau;

static int by_value(const void *a, const void *b)
{
    const double x = ((const plateau *)a)->value, y = ((const plateau *)b)->value;
    return (x > y) - (x < y);
}

/* Ratings and summaries hold one value for many frames, so only whole plateaus are sorted. */
kino_ranks kino_rank_values(const double *values, int count, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    KINO_LIST(plateau) plateaus = {0};
    for (int start = 0, end = 0; start < count; start = end) {
        for (end++; end < count && values[end] == values[start];)
            end++;
        KINO_PUSH(&scratch, &plateaus, (plateau){values[start], start, end});
    }
    if (plateaus.count)
        qsort(plateaus.items, plateaus.count, sizeof *plateaus.items, by_value);

    int *order = KINO_NEW(arena, int, count), *level = KINO_NEW(arena, int, count);
    int *starts = KINO_NEW(arena, int, plateaus.count + 1), levels = 0, placed = 0;
    for (size_t p = 0; p < plateaus.count; p++) {
        levels += p == 0 || plateaus.items[p].value != plateaus.items[p - 1].value;
        for (int i = plateaus.items[p].start; i < plateaus.items[p].end; i++) {
            order[placed++] = i;
            level[i] = levels - 1;
        }
        starts[levels] = placed;
    }
    return (kino_ranks){count, levels, order, level, starts};
}

static int level_size(const kino_ranks *x, int level) { return x->starts[level + 1] - x->starts[level]; }

/* The level's average rank, less the mean of all ranks. */
static double centred_rank(const kino_ranks *x, int level)
{
    return (x->starts[level] + x->starts[level + 1] - x->count) / 2.0;
}

static double untied_pairs(const kino_ranks *x)
{
    double pairs = 0;
    for (int level = 0; level < x->levels; level++)
        pairs += (double)level_size(x, level) * x->starts[level];
    return pairs;
}

static double rank_variation(const kino_ranks *x)
{
    double sum = 0;
    for (int level = 0; level < x->levels; level++)
        sum += level_size(x, level) * centred_rank(x, level) * centred_rank(x, level);
    return sum;
}

/* A Fenwick tree counts the items seen at each level. This is how many lie below `level`. */
static int64_t seen_below(const int *tree, int level)
{
    int seen = 0;
    for (; level > 0; level &= level - 1)
        seen += tree[level];
    return seen;
}

static void see(int *tree, int levels, int level, int count)
{
    for (level++; level <= levels; level += level & -level)
        tree[level] += count;
}

/* Walks up the levels of x. The items of one level are tallied by their level of y, and each tally is compared at once
 * with all that came before, which is lower in x. */
kino_correlation kino_correlate(const kino_ranks *x, const kino_ranks *y)
{
    assert(x->count == y->count);
    if (x->levels < 2 || y->levels < 2)
        return (kino_correlation){NAN, NAN};
    KINO_SCOPED_ARENA(scratch);
    int *tree = KINO_NEW(&scratch, int, 3 * (size_t)y->levels + 1), *tally = tree + y->levels + 1;
    int *met = tally + y->levels;
    int64_t agreement = 0; /* concordant less discordant pairs */
    double covariation = 0;
    for (int level = 0; level < x->levels; level++) {
        int met_count = 0;
        for (int i = x->starts[level]; i < x->starts[level + 1]; i++)
            if (!tally[y->level[x->order[i]]]++)
                met[met_count++] = y->level[x->order[i]];
        for (int m = 0; m < met_count; m++) {
            const int64_t above = x->starts[level] - seen_below(tree, met[m] + 1);
            agreement += tally[met[m]] * (seen_below(tree, met[m]) - above);
            covariation += tally[met[m]] * centred_rank(x, level) * centred_rank(y, met[m]);
        }
        for (int m = 0; m < met_count; m++) {
            see(tree, y->levels, met[m], tally[met[m]]);
            tally[met[m]] = 0;
        }
    }
    return (kino_correlation){(double)agreement / sqrt(untied_pairs(x) * untied_pairs(y)),
                              covariation / sqrt(rank_variation(x) * rank_variation(y))};
}
