/* Means over seeds, and their differences, with Student's t intervals. */
#include "app/sweep/table.h"

#include <math.h>
#include <string.h>

static const double CONFIDENCE = 0.95;

/* With t = sqrt(freedom) tan(angle), Student's density is cos(angle)^(freedom - 1) over this area on each side.
 * Newton's method finds the angle within which CONFIDENCE lies, with Simpson's rule for the integral. */
static double t_quantile(double freedom)
{
    enum { ITERATIONS = 12, PANELS = 256 };
    const double area = sqrt(M_PI) / 2 * exp(lgamma(freedom / 2) - lgamma((freedom + 1) / 2));
    double angle = 0;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        double sum = 0;
        for (int i = 0; i <= PANELS; i++)
            sum += (i == 0 || i == PANELS ? 1 : 2 + 2 * (i % 2)) * pow(cos(angle * i / PANELS), freedom - 1);
        angle += (CONFIDENCE * area - sum * angle / PANELS / 3) / pow(cos(angle), freedom - 1);
    }
    return sqrt(freedom) * tan(angle);
}

typedef struct {
    double count, mean, variance; /* the last over count - 1 */
} moments;

/* Of the values, less `other` if that is given. Sums start from the first, so that equal values deviate by exactly 0.
 */
static moments moments_of(const kino_numbers *values, const kino_numbers *other)
{
    const double count = (double)values->count;
    double first = NAN, sum = 0, squares = 0;
    for (size_t i = 0; i < values->count; i++) {
        const double value = values->items[i] - (other ? other->items[i] : 0);
        first = i ? first : value;
        sum += value - first;
        squares += (value - first) * (value - first);
    }
    return (moments){count, first + sum / count, count > 1 ? fmax(squares - sum * sum / count, 0) / (count - 1) : NAN};
}

static kino_estimate estimate(double value, double variance, double freedom)
{
    const double margin = variance > 0 ? t_quantile(freedom) * sqrt(variance) : variance;
    return (kino_estimate){value, value - margin, value + margin};
}

static kino_estimate mean_of(moments m) { return estimate(m.mean, m.variance / m.count, m.count - 1); }

/* Welch's interval. */
static kino_estimate difference_of(moments a, moments b)
{
    const double of_a = a.variance / a.count, of_b = b.variance / b.count, both = of_a + of_b;
    return estimate(a.mean - b.mean, both, both * both / (of_a * of_a / (a.count - 1) + of_b * of_b / (b.count - 1)));
}

bool kino_is_held_out(const kino_sweep_cell *cell)
{
    return cell->split && strcmp(cell->split, KINO_HELD_OUT_VIDEOS) == 0;
}

/* A figure on held-out videos has no difference from one on the test videos. `baseline` may be NULL. */
static void summarise_cell(kino_sweep_cell *cell, const kino_sweep_cell *baseline)
{
    static const kino_sweep_cell none;
    if (!baseline || kino_is_held_out(cell) != kino_is_held_out(baseline))
        baseline = &none;
    const moments own = moments_of(&cell->values, NULL);
    cell->mean = mean_of(own);
    cell->deviation = sqrt(own.variance);
    cell->paired = cell->seeds.count && cell->seeds.count == baseline->seeds.count &&
                   memcmp(cell->seeds.items, baseline->seeds.items, cell->seeds.count * sizeof(double)) == 0;
    cell->difference = cell->paired ? mean_of(moments_of(&cell->values, &baseline->values))
                                    : difference_of(own, moments_of(&baseline->values, NULL));
}

void kino_summarise_table(kino_sweep_table *table)
{
    for (const kino_sweep_row *row = table->rows.items; row < table->rows.items + table->rows.count; row++)
        for (size_t c = 0; c < table->columns.count; c++)
            summarise_cell(&row->cells[c], row->baseline < 0 ? NULL : &table->rows.items[row->baseline].cells[c]);
}
