/* Additive attention. A tile of queries stays in the first cache while its item's keys stream past. The scores are
 * shared out by tiles; the gradients, which sum over both queries and keys, by bands of columns. */
#include "tensor/cpu/kernels/kernels.h"

#include <string.h>

enum { TILE = 4, BAND = 128 };

INLINE float score(const float *q, const float *k, const float *m, int width)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int d = 0; d < width; d++)
        sum += m[d] * kino_tanhf(q[d] + k[d]);
    return sum;
}

static void score_tile(const kino_call *call, int item, int top)
{
    const kino_view *q = &call->in[0], *k = &call->in[1], *out = &call->out;
    const int start = kino_item_start(q, item), length = kino_item_length(q, item);
    const int first_key = kino_item_start(k, item), keys = kino_item_length(k, item);
    for (int j = 0; j < out->width; j++)
        for (int i = start + top; i < start + KINO_MIN(top + TILE, length); i++)
            row_of(out, i)[j] = j < keys ? score(row_of(q, i), row_of(k, first_key + j), call->in[2].data, q->width)
                                         : call->settings.pairs.fill;
}

void cpu_additive(const kino_call *call)
{
    const kino_view *q = &call->in[0];
    const int items = kino_used_items(q);
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(team_for((size_t)kino_used_rows(q) * q->width * 16))
    for (int item = 0; item < items; item++)
        for (int top = 0; top < q->longest; top += TILE)
            if (top < kino_item_length(q, item))
                score_tile(call, item, top);
}

/* One pair's share of the three sums. */
INLINE void add_gradients(const float *q, const float *k, float ds, float *restrict of_query, float *restrict of_key,
                          float *restrict of_weight, int width)
{
    for (int d = 0; d < width; d++) {
        const float t = kino_tanhf(q[d] + k[d]), slope = ds * (1 - t * t);
        of_query[d] += slope;
        of_key[d] += slope;
        of_weight[d] += ds * t;
    }
}

static void backward_band(const kino_call *call, int item, int left)
{
    const kino_view *q = &call->in[0], *k = &call->in[1], *ds = &call->in[2], *out = &call->out;
    const int start = kino_item_start(q, item), end = kino_item_start(q, item + 1);
    const int first_key = kino_item_start(k, item), end_key = kino_item_start(k, item + 1);
    const int before = call->settings.pairs.first_query; /* the result has a row for each key */
    const int width = KINO_MIN(BAND, q->width - left), keys_left = q->width + left, weights_left = q->width + keys_left;
    for (int row = first_key; !before && row < end_key; row++)
        for (int column = left; column < out->width; column += q->width)
            memset(row_of(out, row) + column, 0, sizeof(float) * width);
    for (int top = start; top < end; top += TILE)
        for (int j = first_key; j < end_key; j++)
            for (int i = top; i < KINO_MIN(top + TILE, end); i++)
                add_gradients(row_of(q, i) + left, row_of(k, j) + left, row_of(ds, i)[j - first_key],
                              row_of(out, before + i) + left, row_of(out, j) + keys_left,
                              row_of(out, before + i) + weights_left, width);
}

void cpu_additive_backward(const kino_call *call)
{
    const kino_view *q = &call->in[0];
    const int items = kino_used_items(q);
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(team_for((size_t)kino_used_rows(q) * q->width * 16))
    for (int item = 0; item < items; item++)
        for (int left = 0; left < q->width; left += BAND)
            backward_band(call, item, left);
}
