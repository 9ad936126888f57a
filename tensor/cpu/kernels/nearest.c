/* Distances are sums of squared differences. The form |a|^2 - 2 a.b + |b|^2 would be a product, but it cancels: a row
 * might not be nearest to itself, and equal rows would not tie. */
#include "tensor/cpu/kernels/vector.h"

enum { AT_ONCE = 4 }; /* rows that share each load of the other one */

/* From `row` to the rows of the item from `first` on; past its end, to its last. */
INLINE void measure(const float *rows, int length, int width, int row, int first, float distances[AT_ONCE])
{
    vector sums[AT_ONCE] = {0};
    for (int column = 0; column < width; column += LANES) {
        const vector own = load_some(rows + (size_t)row * width + column, width - column);
        UNROLLED_FOR(i, AT_ONCE) {
            const float *other = rows + (size_t)KINO_MIN(first + i, length - 1) * width;
            const vector gap = own - load_some(other + column, width - column);
            sums[i] += gap * gap;
        }
    }
    for (int i = 0; i < AT_ONCE; i++)
        distances[i] = sum_of_lanes(sums[i]);
}

/* Keeps the `count` least distances in order, with their rows. The first `count` offered always enter, NaN or not. */
static void offer(float distance, int row, int offered, int count, float *least, int *rows)
{
    if (offered >= count && !(distance < least[count - 1]))
        return;
    int at = KINO_MIN(offered, count - 1);
    for (; at && distance < least[at - 1]; at--) {
        least[at] = least[at - 1];
        rows[at] = rows[at - 1];
    }
    least[at] = distance;
    rows[at] = row;
}

void cpu_nearest(const kino_call *call)
{
    const kino_view *in = &call->in[0];
    const int length = in->length, count = call->out.length / length, rows = kino_used_rows(in);
#pragma omp parallel for schedule(static) num_threads(team_for((size_t)rows *length * in->width / LANES))
    for (int row = 0; row < rows; row++) {
        const int start = row - row % length;
        float *least = kino_cpu_workspace(KINO_OWN, count), distances[AT_ONCE];
        for (int other = 0; other < length; other++) {
            if (other % AT_ONCE == 0)
                measure(row_of(in, start), length, in->width, row - start, other, distances);
            offer(distances[other % AT_ONCE], start + other, other, count, least,
                  (int *)call->out.data + (size_t)row * count);
        }
    }
}
