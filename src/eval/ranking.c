#include "kino/eval/ranking.h"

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

int *kino_rank(const double *scores, size_t stride, int count, kino_ties ties, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    entry *entries = KINO_NEW(&scratch, entry, count);
    bool sorted = true; /* as most files are */
    for (int i = 0; i < count; i++) {
        entries[i] = (entry){*(const double *)((const char *)scores + i * stride), ties == KINO_LATER_FIRST ? -i : i};
        sorted = sorted && (i == 0 || best_first(&entries[i - 1], &entries[i]) < 0);
    }
    if (!sorted)
        qsort(entries, count, sizeof *entries, best_first);
    int *order = KINO_NEW(arena, int, count);
    for (int i = 0; i < count; i++)
        order[i] = abs(entries[i].arrival);
    return order;
}
