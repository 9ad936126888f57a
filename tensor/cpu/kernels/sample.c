/* A sparse matrix times each item. Every entry adds a scaled row, so the work is loads: a task copies a band of the
 * item's columns close together, narrow enough to stay in the second cache, and sums over that. */
#include "tensor/cpu/kernels/vector.h"

enum { SUMS = 8 }; /* independent sums that hide a multiply-add's latency */
enum { BAND_BYTES = 900 << 10, WIDEST_BAND = 64, AHEAD = 4, LINE = 16 }; /* LINE: floats in a cache line */

INLINE void sample_band(const kino_call *call, const float *band, target to, int columns, const int vectors)
{
    const int *starts = call->in[1].data, chains = SUMS / vectors, rows = call->out.length;
    const kino_entry *entries = call->in[2].data;
    for (int row = 0; row < rows; row++) {
        vector sum[SUMS] = {0};
        UNROLLED_FOR(line, vectors * LANES / LINE)
            __builtin_prefetch(to.data + (row + AHEAD) * to.row_step + line * LINE, 1);
        const kino_entry *entry = entries + starts[row], *end = entries + starts[row + 1];
        for (; end - entry >= chains; entry += chains)
            UNROLLED_FOR(chain, chains) {
                const float *source = band + (size_t)entry[chain].source * vectors * LANES;
                UNROLLED_FOR(v, vectors)
                    sum[chain * vectors + v] += entry[chain].weight * load(source + v * LANES);
            }
        for (; entry < end; entry++)
            UNROLLED_FOR(v, vectors)
                sum[v] += entry->weight * load(band + ((size_t)entry->source * vectors + v) * LANES);
        UNROLLED_FOR(i, SUMS - vectors)
            sum[SUMS - 1 - i - vectors] += sum[SUMS - 1 - i];
        finish(to, (ptrdiff_t[]){row * to.row_step}, sum, 1, vectors, columns);
    }
}

/* One column, as in a rearrangement of values, would fill one lane of each vector. */
static void sample_column(const kino_call *call, const float *column, target to)
{
    const int *starts = call->in[1].data, rows = call->out.length;
    const kino_entry *entries = call->in[2].data;
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        for (int entry = starts[row]; entry < starts[row + 1]; entry++)
            sum += entries[entry].weight * column[entries[entry].source];
        to.data[row] = sum;
    }
    for (int row = 0; (to.bias || to.addend || to.relu || to.mask) && row < rows; row++)
        finish_one(to, row, 0, (vector){to.data[row]}, 1);
}

static void sample_item(const kino_call *call, int item, int left, int width)
{
    const kino_view *in = &call->in[0];
    const float *band = row_of(in, item * in->length);
    const target to = target_from(target_of(call), item * call->out.length, left);
    if (in->width == 1) {
        sample_column(call, band, to);
        return;
    }
    if (width != in->width) {
        float *copy = kino_cpu_workspace(KINO_OWN, (size_t)in->length * width);
        for (ptrdiff_t row = 0; row < in->length; row++) {
            for (int column = 0; column < width; column += LINE)
                __builtin_prefetch(band + (row + 4L * AHEAD) * in->width + left + column);
            copy_padded(copy + row * width, band + row * in->width + left, in->width - left, width);
        }
        band = copy;
    }
    if (width == LANES)
        sample_band(call, band, to, in->width - left, 1);
    else if (width == 2 * LANES)
        sample_band(call, band, to, in->width - left, 2);
    else if (width == 4 * LANES)
        sample_band(call, band, to, in->width - left, 4);
    else
        sample_band(call, band, to, in->width - left, SUMS);
}

void cpu_sample(const kino_call *call)
{
    const kino_view *in = &call->in[0];
    const int items = kino_used_items(in);
    int width = LANES;
    while (width < in->width && 2 * width <= KINO_MIN(WIDEST_BAND, SUMS * LANES) &&
           sizeof(float) * 2 * width * in->length <= BAND_BYTES)
        width *= 2;
#pragma omp parallel for collapse(2) schedule(dynamic) \
    num_threads(team_for((size_t)call->in[2].items * in->width * items))
    for (int item = 0; item < items; item++)
        for (int left = 0; left < in->width; left += width)
            sample_item(call, item, left, width);
}
