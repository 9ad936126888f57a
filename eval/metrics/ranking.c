/* Orders scores from the highest, with ties broken as the caller asks. */
#include "eval/metrics/ranking.h"

#include <stdlib.h>

typedef struct {
    double score;
    int arrival; /* the lower wins a tie */
} entry;

static int best_first(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static entry entry_at(const double *scores, size_t stride, int index, kino_ties ties)
{
    return (entry){*(const double *)((const char *)scores + index * stride), ties == KINO_LATER_FIRST ? -index : index};
}

int *kino_rank(const double *scores, size_t stride, int count, kino_ties ties, kino_arena *arena)
{
    int *order = KINO_NEW(arena, int, count);
    bool sorted = true; /* as most files are */
    for (int i = 1; sorted && i < count; i++) {
        const entry before = entry_at(scores, stride, i - 1, ties), here = entry_at(scores, stride, i, ties);
        sorted = best_first(&before, &here) < 0;
        order[i] = i;
    }
    if (sorted)
        return order;
    KINO_SCOPED_ARENA(scratch);
    entry *entries = KINO_NEW(&scratch, entry, count);
    for (int i = 0; i < count; i++)
        entries[i] = entry_at(scores, stride, i, ties);
    qsort(entries, count, sizeof *entries, best_first);
    for (int i = 0; i < count; i++)
        order[i] = abs(entries[i].arrival);
    return order;
}

int kino_ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}
