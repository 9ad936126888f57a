/* Max pooling over whole grids, and its gradient. */
#include "tensor/cpu/kernels/vector.h"

/* The cells of the input that one window covers. */
typedef struct {
    kino_extent lines, columns;
    ptrdiff_t first, line_step, step; /* in floats, from the tensor's start */
} patch;

static patch patch_under(const kino_pooling *pool, int width, int item, int y, int x)
{
    return (patch){kino_pooled_extent(pool, y, pool->from->height), kino_pooled_extent(pool, x, pool->from->width),
                   (ptrdiff_t)item * pool->from->cells * width, (ptrdiff_t)pool->from->width * width, width};
}

/* A NaN on either side wins. */
INLINE vector larger(vector so_far, vector value)
{
    const lane_mask wins = (value > so_far) | (value != value); /* NOLINT(misc-redundant-expression) */
    return (vector)((wins & (lane_mask)value) | (~wins & (lane_mask)so_far));
}

/* Several vectors of channels at a time, whose comparisons overlap. */
INLINE void pool_channels(const float *in, patch under, int channels, float *out, const int vectors)
{
    vector largest[4];
    UNROLLED_FOR(v, vectors)
        largest[v] = (vector){0} - INFINITY;
    for (int y = under.lines.first; y < under.lines.end; y++)
        for (int x = under.columns.first; x < under.columns.end; x++) {
            const float *cell = in + under.first + y * under.line_step + x * under.step;
            UNROLLED_FOR(v, vectors)
                largest[v] = larger(largest[v], load_some(cell + v * LANES, channels - v * LANES));
        }
    UNROLLED_FOR(v, vectors)
        store_some(out + v * LANES, largest[v], channels - v * LANES);
}

void cpu_pool(const kino_call *call)
{
    const kino_pooling *pool = &call->settings.pool;
    const int items = kino_used_items(&call->out), width = call->out.width;
    const float *in = call->in[0].data;
#pragma omp parallel for collapse(2) schedule(static) num_threads(team_for((size_t)items * pool->from->cells * width))
    for (int item = 0; item < items; item++)
        for (int y = 0; y < pool->to->height; y++)
            for (int x = 0; x < pool->to->width; x++) {
                const patch under = patch_under(pool, width, item, y, x);
                float *out = row_of(&call->out, item * pool->to->cells + y * pool->to->width + x);
                int channel = 0;
                for (; channel + 4 * LANES <= width; channel += 4 * LANES)
                    pool_channels(in + channel, under, 4 * LANES, out + channel, 4);
                for (; channel < width; channel += LANES)
                    pool_channels(in + channel, under, width - channel, out + channel, 1);
            }
}

static ptrdiff_t first_largest(const float *in, patch under)
{
    ptrdiff_t best = -1;
    for (int y = under.lines.first; y < under.lines.end; y++)
        for (int x = under.columns.first; x < under.columns.end; x++) {
            const ptrdiff_t at = under.first + y * under.line_step + x * under.step;
            best = best < 0 || in[at] > in[best] ? at : best;
        }
    return best;
}

/* Windows overlap, so one thread takes all of an item. */
void cpu_pool_backward(const kino_call *call)
{
    const kino_pooling *pool = &call->settings.pool;
    const int items = kino_used_items(&call->out), width = call->out.width;
    const float *in = call->in[0].data;
    float *out = call->out.data;
#pragma omp parallel for schedule(static) num_threads(team_for((size_t)items * pool->from->cells * width))
    for (int item = 0; item < items; item++) {
        memset(row_of(&call->out, item * pool->from->cells), 0, sizeof(float) * pool->from->cells * width);
        for (int cell = 0; cell < pool->to->cells; cell++) {
            const patch under = patch_under(pool, width, item, cell / pool->to->width, cell % pool->to->width);
            const float *gradient = row_of(&call->in[1], item * pool->to->cells + cell);
            for (int channel = 0; channel < width; channel++)
                out[first_largest(in + channel, under) + channel] += gradient[channel];
        }
    }
}
