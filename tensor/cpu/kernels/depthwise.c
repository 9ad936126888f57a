/* Depthwise convolution, and its filters' gradient. Each channel has one filter, so there is no product to tile: the
 * vectors run along the channels, and the time is that of streaming the rows once. */
#include "tensor/cpu/kernels/window.h"

enum { BLOCK_ROWS = 64, AT_ONCE = 4 };

/* rows[tap * count + i], as find_windows gives them, in the thread's workspace. */
static const float **windows_of(const convolution *conv, const float *zeros, int top, int count)
{
    const float **rows = (const float **)kino_cpu_workspace(KINO_OWN, floats_for_windows(conv, count));
    find_windows(conv, top, count, zeros, rows);
    return rows;
}

/* The filters in the order of the window's taps, which is backwards for a transposed convolution. */
typedef struct {
    const float *first;
    ptrdiff_t step;
    int taps;
} filter_rows;

/* `channels` of one output row, from `channel` on. The input's row under a tap is under[tap * count]. */
INLINE void convolve_channels(const float *const *under, ptrdiff_t count, filter_rows filters, int channel,
                              int channels, target to, const int vectors)
{
    vector sum[AT_ONCE] = {0};
    for (int tap = 0; tap < filters.taps; tap++) {
        const float *in = under[tap * count] + channel, *weights = filters.first + tap * filters.step + channel;
        UNROLLED_FOR(v, vectors)
            sum[v] +=
                load_some(in + v * LANES, channels - v * LANES) * load_some(weights + v * LANES, channels - v * LANES);
    }
    finish(target_from(to, 0, channel), (ptrdiff_t[]){0}, sum, 1, vectors, channels);
}

void depthwise_convolve(const convolution *conv, const float *filters, const float *zeros, target to)
{
    const int rows = kino_used_rows(conv->out), width = conv->out->width;
    filter_rows in_order = {filters, width, conv->taps};
    if (conv->window.transposed)
        in_order = (filter_rows){filters + (ptrdiff_t)(conv->taps - 1) * width, -width, conv->taps};
#pragma omp parallel for schedule(static) num_threads(team_for((size_t)rows *width))
    for (int top = 0; top < rows; top += BLOCK_ROWS) {
        const int count = KINO_MIN(BLOCK_ROWS, rows - top);
        const float **under = windows_of(conv, zeros, top, count);
        for (int i = 0; i < count; i++) {
            const target row = target_from(to, top + i, 0);
            int channel = 0;
            for (; channel + AT_ONCE * LANES <= width; channel += AT_ONCE * LANES)
                convolve_channels(under + i, count, in_order, channel, AT_ONCE * LANES, row, AT_ONCE);
            for (; channel < width; channel += LANES)
                convolve_channels(under + i, count, in_order, channel, width - channel, row, 1);
        }
    }
}

/* sums [taps, channels] += each window times its row of the output's gradient, for the rows [top, top + count). */
static void correlate_rows(const convolution *conv, const float *zeros, int top, int count, float *restrict sums)
{
    const ptrdiff_t width = conv->out->width;
    const float **under = windows_of(conv, zeros, top, count);
    for (int i = 0; i < count; i++)
        for (ptrdiff_t tap = 0; tap < conv->taps; tap++) {
            const float *in = under[tap * count + i], *gradient = row_of(conv->out, top + i);
#pragma omp simd
            for (int channel = 0; channel < width; channel++)
                sums[tap * width + channel] += in[channel] * gradient[channel];
        }
}

/* The rows are cut into parts with sums of their own, which are then added in order. */
void depthwise_correlate(const convolution *conv, const kino_view *gradient)
{
    enum { MOST_PARTS = 32 };
    const int rows = kino_used_rows(conv->out), parts = KINO_MIN(divide_up(rows, 4 * BLOCK_ROWS), MOST_PARTS);
    const size_t size = (size_t)conv->taps * gradient->width, step = round_up((int)size, LANES);
    float *sums = workspace_with_zeros(conv, parts * step), *out = gradient->data;
#pragma omp parallel for schedule(static) num_threads(team_for((size_t)rows * gradient->width))
    for (long part = 0; part < parts; part++) {
        const int end = (int)(rows * (part + 1) / parts);
        memset(sums + part * step, 0, size * sizeof(float));
        for (int top = (int)(rows * part / parts); top < end; top += BLOCK_ROWS)
            correlate_rows(conv, sums + parts * step, top, KINO_MIN(BLOCK_ROWS, end - top), sums + part * step);
    }
    memset(out, 0, size * sizeof(float));
    for (int part = 0; part < parts; part++)
        for (size_t i = 0; i < size; i++)
            out[i] += sums[part * step + i];
}
