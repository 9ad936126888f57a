/* Rows join one at a time. Prices on rows and columns keep every reduced cost at 0 or more, so Dijkstra's search finds
 * the cheapest chain of swaps that frees a column for the newcomer (Jonker and Volgenant 1987). */
#include "base/assignment.h"

#include "kino/base.h"

typedef struct {
    const double *costs;
    size_t row_step, column_step; /* so that the shorter side can play the rows */
    int columns;
    double *row_price, *column_price;
    int *owner; /* each column's row, or -1 */
    /* The search, for each column. */
    double *distance;
    int *before; /* the column whose owner would move here, or -1 for the newcomer */
    bool *settled;
} problem;

/* Relaxes the edges from `row`, the owner of column `from`, and settles the nearest open column. */
static int settle_next(problem *p, int row, int from)
{
    const double reached = (from < 0 ? 0 : p->distance[from]) - p->row_price[row];
    int nearest = -1;
    for (int c = 0; c < p->columns; c++) {
        if (p->settled[c])
            continue;
        const double distance = reached + p->costs[row * p->row_step + c * p->column_step] - p->column_price[c];
        if (from < 0 || distance < p->distance[c]) {
            p->distance[c] = distance;
            p->before[c] = from;
        }
        /* Of equals, a free column ends the search at once. */
        if (nearest < 0 || p->distance[c] < p->distance[nearest] ||
            (p->distance[c] == p->distance[nearest] && p->owner[c] < 0))
            nearest = c;
    }
    p->settled[nearest] = true;
    return nearest;
}

static void add_row(problem *p, int row)
{
    int last = settle_next(p, row, -1);
    while (p->owner[last] >= 0)
        last = settle_next(p, p->owner[last], last);
    p->row_price[row] += p->distance[last];
    for (int c = 0; c < p->columns; c++) {
        if (p->settled[c] && c != last) {
            p->row_price[p->owner[c]] += p->distance[last] - p->distance[c];
            p->column_price[c] -= p->distance[last] - p->distance[c];
        }
        p->settled[c] = false;
    }
    for (int c = last; c >= 0; c = p->before[c])
        p->owner[c] = p->before[c] < 0 ? row : p->owner[p->before[c]];
}

double kino_assign(const double *costs, int rows, int columns, int *column_of)
{
    KINO_SCOPED_ARENA(arena);
    const bool turned = rows > columns;
    const int few = KINO_MIN(rows, columns), many = KINO_MAX(rows, columns);
    problem p = {.costs = costs,
                 .row_step = turned ? 1 : columns,
                 .column_step = turned ? columns : 1,
                 .columns = many,
                 .row_price = KINO_NEW(&arena, double, few),
                 .column_price = KINO_NEW(&arena, double, many),
                 .owner = KINO_NEW(&arena, int, many),
                 .distance = KINO_NEW(&arena, double, many),
                 .before = KINO_NEW(&arena, int, many),
                 .settled = KINO_NEW(&arena, bool, many)};
    for (int c = 0; c < many; c++)
        p.owner[c] = -1;
    for (int r = 0; r < few; r++)
        add_row(&p, r);

    double total = 0;
    for (int c = 0; c < many; c++) {
        if (turned)
            column_of[c] = p.owner[c];
        else if (p.owner[c] >= 0)
            column_of[p.owner[c]] = c;
        if (p.owner[c] >= 0)
            total += costs[p.owner[c] * p.row_step + c * p.column_step];
    }
    return total;
}
