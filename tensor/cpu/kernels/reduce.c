/* Sums, sums of squares and maxima, over rows, items or everything. */
#include "tensor/cpu/kernels/kernels.h"

/* Long sums go in two stages, which keeps their rounding small and their order the same for any team. */
enum { PART = 1 << 14, PART_ROWS = 256 };

INLINE float neutral(kino_fold fold) { return fold == KINO_LARGEST ? -INFINITY : 0; }

INLINE float combine(kino_fold fold, float so_far, float x)
{
    if (fold == KINO_LARGEST)
        return x > so_far || isnan(x) ? x : so_far;
    return so_far + (fold == KINO_SUM ? x : x * x);
}

/* The fold that joins partial results. */
INLINE kino_fold second_stage(kino_fold fold) { return fold == KINO_LARGEST ? fold : KINO_SUM; }

INLINE void fold_down(kino_fold fold, const float *restrict in, size_t rows, int width, float *restrict out)
{
    for (int column = 0; column < width; column++)
        out[column] = neutral(fold);
    for (size_t row = 0; row < rows; row++)
        for (int column = 0; column < width; column++)
            out[column] = combine(fold, out[column], in[row * width + column]);
}

/* Consecutive values, as the columns of a matrix that fills a few vectors. */
INLINE float fold_run(kino_fold fold, const float *in, size_t count)
{
    enum { COLUMNS = 64 };
    float total = neutral(fold), columns[COLUMNS];
    if (count >= COLUMNS) {
        fold_down(fold, in, count / COLUMNS, COLUMNS, columns);
        for (int half = COLUMNS / 2; half; half /= 2)
            for (int i = 0; i < half; i++)
                columns[i] = combine(second_stage(fold), columns[i], columns[half + i]);
        total = columns[0];
    }
    for (size_t i = count - count % COLUMNS; i < count; i++)
        total = combine(fold, total, in[i]);
    return total;
}

INLINE void fold_as(kino_fold fold, const float *in, size_t rows, int width, float *out, int out_width)
{
    if (out_width == 1)
        *out = fold_run(fold, in, rows * width);
    else
        fold_down(fold, in, rows, width, out);
}

/* in [rows, width] to out [1, out_width], with the loops compiled for each fold. */
static void fold_rows(kino_fold fold, const float *in, size_t rows, int width, float *out, int out_width)
{
    if (fold == KINO_SUM)
        fold_as(KINO_SUM, in, rows, width, out, out_width);
    else if (fold == KINO_SUM_OF_SQUARES)
        fold_as(KINO_SUM_OF_SQUARES, in, rows, width, out, out_width);
    else
        fold_as(KINO_LARGEST, in, rows, width, out, out_width);
}

void cpu_reduce(const kino_call *call)
{
    const kino_view *in = &call->in[0], *out = &call->out;
    const kino_fold fold = call->settings.reduce.fold;
    const kino_span span = call->settings.reduce.span;
    const int rows = kino_used_rows(in);
    const int part_rows = KINO_MAX(PART / in->width, out->width == 1 ? 1 : PART_ROWS);
    const int parts = span == KINO_ALL_ROWS ? divide_up(rows, part_rows) : kino_used_rows(out);
    float *results = span == KINO_ALL_ROWS ? kino_cpu_workspace(KINO_TEAM, (size_t)parts * out->width) : out->data;

#pragma omp parallel for schedule(static) num_threads(team_for((size_t)rows * in->width))
    for (int part = 0; part < parts; part++) {
        int first = part, end = part + 1;
        if (span == KINO_ONE_ITEM) {
            first = kino_item_start(in, part);
            end = kino_item_start(in, part + 1);
        } else if (span == KINO_ALL_ROWS) {
            first = part * part_rows;
            end = KINO_MIN(first + part_rows, rows);
        }
        fold_rows(fold, row_of(in, first), end - first, in->width, results + (size_t)part * out->width, out->width);
    }
    if (span == KINO_ALL_ROWS)
        fold_rows(second_stage(fold), results, parts, out->width, out->data, out->width);
}
