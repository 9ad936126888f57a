/* Kernels whose every output value depends on one value of each input. */
#include "tensor/cpu/kernels/kernels.h"

#include <string.h>

enum { BLOCK = 2048 }; /* values at a time, so that broadcast copies stay in the first cache */

static void fill(float *to, float value, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = value;
}

/* An operand's values for the output's rows [first, end): in place if it is as large, or else spread into `buffer`. */
static const float *operand(const kino_view *in, kino_span span, const kino_view *out, int first, int end,
                            float *buffer)
{
    const size_t width = out->width;
    if (span == KINO_ONE_ROW && in->width == out->width)
        return row_of(in, first);
    for (int row = first, run_end; row < end; row = run_end) {
        int source = row;
        run_end = row + 1;
        if (span == KINO_ONE_ITEM) {
            source = kino_item_of(out, row);
            run_end = KINO_MIN(end, kino_item_start(out, source + 1));
        } else if (span == KINO_ALL_ROWS) {
            source = 0;
            run_end = end;
        }
        if (in->width == 1)
            fill(buffer + (row - first) * width, *row_of(in, source), (run_end - row) * width);
        else
            for (int copy = row; copy < run_end; copy++)
                memcpy(buffer + (copy - first) * width, row_of(in, source), width * sizeof(float));
    }
    return buffer;
}

/* One loop for each formula. `out` may be one of the operands. */
#define DEFINE_LOOP(name, expression)                                                                    \
    static void loop_##name(const float k[2], const float *const in[3], float *out, size_t count)        \
    {                                                                                                    \
        __attribute__((unused)) const float k0 = k[0], k1 = k[1], *as = in[0], *bs = in[1], *cs = in[2]; \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                           \
        {                                                                                                \
            __attribute__((unused)) const float a = as[i], b = bs[i], c = cs[i];                         \
            out[i] = (expression);                                                                       \
        }                                                                                                \
    }
#define LIST_LOOP(name, expression) loop_##name,
KINO_FORMULAS(DEFINE_LOOP)
static void (*const loops[])(const float[2], const float *const[3], float *, size_t) = {KINO_FORMULAS(LIST_LOOP)};

void cpu_map(const kino_call *call)
{
    const kino_view *out = &call->out;
    const int rows = kino_used_rows(out), block = KINO_MAX(BLOCK / out->width, 1);
    const size_t block_size = (size_t)block * out->width;
#pragma omp parallel for schedule(static) num_threads(team_for((size_t)rows * out->width))
    for (int first = 0; first < rows; first += block) {
        const int end = KINO_MIN(first + block, rows);
        float *buffers = kino_cpu_workspace(KINO_OWN, 3 * block_size);
        const float *in[3] = {buffers, buffers, buffers};
        for (int i = 0; i < 3 && call->in[i].data; i++)
            in[i] = operand(&call->in[i], call->settings.map.spans[i], out, first, end, buffers + i * block_size);
        loops[call->settings.map.formula](call->settings.map.k, in, row_of(out, first),
                                          (size_t)(end - first) * out->width);
    }
}
