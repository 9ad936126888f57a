/* Max and mean pooling, along time or over whole grids, and their gradients. The vectors run along the channels. */
#include "tensor/cpu/kernels/vector.h"

enum { RUN_CELLS = 64, AT_ONCE = 4 };

/* The cells of the input that one window covers. */
typedef struct {
    kino_extent lines, columns;
    ptrdiff_t first, line_step, step; /* in floats, from the tensor's start */
} patch;

INLINE patch patch_under(const kino_pooling *pool, kino_plane from, ptrdiff_t width, int y, int x)
{
    return (patch){kino_pooled_extent(pool, y, from.height), kino_pooled_extent(pool, x, from.width),
                   from.start * width, from.width * width, width};
}

INLINE ptrdiff_t cell_at(patch under, int y, int x) { return under.first + y * under.line_step + x * under.step; }

INLINE float share_of(patch under)
{
    return 1 / (float)((under.lines.end - under.lines.first) * (under.columns.end - under.columns.first));
}

#define FOR_EACH_CELL(under, y, x)                                     \
    for (int(y) = (under).lines.first; (y) < (under).lines.end; (y)++) \
        for (int(x) = (under).columns.first; (x) < (under).columns.end; (x)++)

/* A NaN on either side wins. */
INLINE vector larger(vector so_far, vector value)
{
    return either((value > so_far) | (value != value), value, so_far); /* NOLINT(misc-redundant-expression) */
}

/* Several vectors of channels at a time, whose comparisons overlap. */
INLINE void pool_channels(const float *in, patch under, int channels, float *out, const int vectors, const bool mean)
{
    vector total[AT_ONCE];
    UNROLLED_FOR(v, vectors)
        total[v] = (vector){0} + (mean ? 0 : -INFINITY);
    FOR_EACH_CELL(under, y, x)
        UNROLLED_FOR(v, vectors) {
            const vector value = load_some(in + cell_at(under, y, x) + v * LANES, channels - v * LANES);
            if (mean)
                total[v] += value;
            else
                total[v] = larger(total[v], value);
        }
    UNROLLED_FOR(v, vectors)
        store_some(out + v * LANES, total[v] * (mean ? share_of(under) : 1), channels - v * LANES);
}

/* Up to RUN_CELLS cells of an item's output, from the cell `first`. */
INLINE void pool_run(const kino_call *call, int item, int first, const bool mean)
{
    const kino_pooling *pool = &call->settings.pool;
    const kino_plane from = kino_plane_of(&call->in[0], pool->from, item),
                     to = kino_plane_of(&call->out, pool->to, item);
    const int width = call->out.width, end = KINO_MIN(first + RUN_CELLS, to.height * to.width);
    if (first >= end)
        return;
    const float *in = call->in[0].data;
    int y = first / to.width, x = first % to.width;
    for (int cell = first; cell < end; cell++) {
        const patch under = patch_under(pool, from, width, y, x);
        float *out = row_of(&call->out, to.start + cell);
        int channel = 0;
        for (; channel + AT_ONCE * LANES <= width; channel += AT_ONCE * LANES)
            pool_channels(in + channel, under, AT_ONCE * LANES, out + channel, AT_ONCE, mean);
        for (; channel < width; channel += LANES)
            pool_channels(in + channel, under, width - channel, out + channel, 1, mean);
        next_cell(to.width, &y, &x);
    }
}

void cpu_pool(const kino_call *call)
{
    const int items = kino_used_items(&call->out);
#pragma omp parallel for collapse(2) schedule(guided) \
    num_threads(team_for((size_t)kino_used_rows(call->in) * call->out.width))
    for (int item = 0; item < items; item++)
        for (int first = 0; first < call->out.longest; first += RUN_CELLS)
            if (call->settings.pool.mean)
                pool_run(call, item, first, true);
            else
                pool_run(call, item, first, false);
}

INLINE void add_some(float *to, vector value, int channels)
{
    store_some(to, load_some(to, channels) + value, channels);
}

/* Each channel's gradient goes to the first cell of the window that has its largest value. */
INLINE void add_at_largest(const float *in, patch under, vector gradient, int channels, float *out)
{
    vector largest = load_some(in + cell_at(under, under.lines.first, under.columns.first), channels);
    lane_mask best = {0};
    int cell = 0;
    FOR_EACH_CELL(under, y, x) {
        const vector value = load_some(in + cell_at(under, y, x), channels);
        const lane_mask wins = value > largest;
        largest = either(wins, value, largest);
        best = (wins & cell) | (~wins & best);
        cell++;
    }
    cell = 0;
    FOR_EACH_CELL(under, y, x) {
        add_some(out + cell_at(under, y, x), only(best == cell, gradient), channels);
        cell++;
    }
}

/* The channels [left, right) of one item. */
static void spread_gradient(const kino_call *call, int item, int left, int right)
{
    const kino_pooling *pool = &call->settings.pool;
    const kino_plane from = kino_plane_of(&call->out, pool->from, item),
                     to = kino_plane_of(&call->in[1], pool->to, item);
    const float *in = call->in[0].data;
    float *out = call->out.data;
    for (int cell = 0; cell < from.height * from.width; cell++)
        memset(row_of(&call->out, from.start + cell) + left, 0, sizeof(float) * (right - left));
    for (int cell = 0; cell < to.height * to.width; cell++) {
        const patch under = patch_under(pool, from, call->out.width, cell / to.width, cell % to.width);
        for (int channel = left; channel < right; channel += LANES) {
            const vector gradient = load_some(row_of(&call->in[1], to.start + cell) + channel, right - channel);
            if (pool->mean)
                FOR_EACH_CELL(under, y, x)
                    add_some(out + cell_at(under, y, x) + channel, gradient * share_of(under), right - channel);
            else
                add_at_largest(in + channel, under, gradient, right - channel, out + channel);
        }
    }
}

/* Windows overlap, so threads share out the items and the channels, and never the cells. */
void cpu_pool_backward(const kino_call *call)
{
    const int items = kino_used_items(&call->out), width = call->out.width;
    const int team = team_for((size_t)kino_used_rows(&call->out) * width);
    const int band = round_up(divide_up(width, team), CACHE_LINE);
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(team)
    for (int item = 0; item < items; item++)
        for (int left = 0; left < width; left += band)
            spread_gradient(call, item, left, KINO_MIN(left + band, width));
}
