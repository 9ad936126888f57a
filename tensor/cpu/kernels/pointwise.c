/* Kernels whose every output value depends on one value of each input. */
#include "base/philox.h"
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

/* Value i of a tensor is word i % 4 of the Philox block (i / 4, step), whatever the device. */
void cpu_dropout(const kino_call *call)
{
    const size_t count = (size_t)kino_used_rows(&call->out) * call->out.width;
    const uint32_t key[2] = {call->settings.dropout.key[0], call->settings.dropout.key[1]};
    const uint32_t step = *(const uint32_t *)call->in[1].data;
    const float rate = call->settings.dropout.rate, *in = call->in[0].data;
    float *out = call->out.data;
#pragma omp parallel for schedule(static) num_threads(team_for(4 * count))
    for (size_t first = 0; first < count; first += BLOCK) {
        const int size = KINO_MIN(BLOCK, count - first);
        uint32_t bits[BLOCK];
        for (ptrdiff_t i = 0; i < divide_up(size, 4); i++) {
            const kino_philox_block counter = {{(uint32_t)first / 4 + i, (uint32_t)(first >> 32), step, 0}};
            const kino_philox_block block = kino_philox(counter, key[0], key[1]);
            for (int word = 0; word < 4; word++)
                bits[4 * i + word] = block.words[word];
        }
        for (int i = 0; i < size; i++)
            out[first + i] = kino_drop(in[first + i], bits[i], rate);
    }
}
