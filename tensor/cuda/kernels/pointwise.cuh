/* Instructions whose every output value depends on one value of each input. */
#pragma once /* private to tensor/cuda/kernels */

#include "base/philox.h"
#include "tile.cuh"

/* An input of a map, which may be broadcast. */
struct operand {
    const float *values;
    int width;
    kino_span span;

    METHOD operand(const tile &t, int i)
        : values(t.in(i)), width(t.call.in[i].width), span(t.call.settings.map.spans[i])
    {
    }

    METHOD four read(const tile &t, int out_width, const quad &q) const
    {
        if (!values)
            return four{};
        if (span == KINO_ONE_ROW && width == out_width)
            return q.read(values);
        if (span == KINO_ALL_ROWS && width == 1)
            return four{{*values, *values, *values, *values}};
        return gather(q, t.top, out_width, width % 4 == 0, [&](int row, int column) {
            const long own = span == KINO_ONE_ROW ? row : span == KINO_ONE_ITEM ? kino_item_of(&t.call.out, row) : 0;
            return values + own * width + (width == 1 ? 0 : column);
        });
    }
};

#define APPLY_FORMULA(name, expression)                                         \
    case name:                                                                  \
        for (int i = 0; i < 4; i++) {                                           \
            [[maybe_unused]] const float a = as.v[i], b = bs.v[i], c = cs.v[i]; \
            results.v[i] = (expression);                                        \
        }                                                                       \
        break;

DEVICE void map(const tile &t)
{
    const kino_formula formula = t.call.settings.map.formula;
    const float k0 = t.call.settings.map.k[0], k1 = t.call.settings.map.k[1];
    float *out = t.out();
    const int width = t.call.out.width;
    const operand first(t, 0), second(t, 1), third(t, 2);
    for_quads(t, width, [&](const quad &q) {
        const four as = first.read(t, width, q), bs = second.read(t, width, q), cs = third.read(t, width, q);
        four results = {};
        switch (formula) {
            KINO_FORMULAS(APPLY_FORMULA)
        }
        q.write(out, results);
    });
}

/* The CPU's masks: a quad is one Philox block. */
DEVICE void dropout(const tile &t)
{
    const uint32_t key[2] = {t.call.settings.dropout.key[0], t.call.settings.dropout.key[1]};
    const uint32_t step = *(const uint32_t *)t.in(1);
    const float rate = t.call.settings.dropout.rate, *in = t.in(0);
    float *out = t.out();
    for_quads(t, t.call.out.width, [&](const quad &q) {
        four values = q.read(in);
        const kino_philox_block counter = {{(uint32_t)q.at / 4, (uint32_t)(q.at >> 32), step, 0}};
        const kino_philox_block bits = kino_philox(counter, key[0], key[1]);
        for (int i = 0; i < 4; i++)
            values.v[i] = kino_drop(values.v[i], bits.words[i], rate);
        q.write(out, values);
    });
}

DEVICE void adam(const tile &t)
{
    float *weights = t.out(), *means = (float *)t.in(2), *squares = (float *)t.in(3);
    const float *gradients = t.in(1), factor = *t.in(5);
    const kino_adam_constants constants = t.call.settings.adam;
    const kino_adam_rates rates = *(const kino_adam_rates *)t.in(4);
    for_quads(t, t.call.out.width, [&](const quad &q) {
        four weight = q.read(weights), mean = q.read(means), square = q.read(squares);
        const four gradient = q.read(gradients);
        for (int i = 0; i < 4; i++)
            kino_adam_step(&weight.v[i], factor * gradient.v[i], &mean.v[i], &square.v[i], constants, rates);
        q.write(weights, weight);
        q.write(means, mean);
        q.write(squares, square);
    });
}

DEVICE void sgd(const tile &t)
{
    float *weights = t.out(), *velocities = (float *)t.in(2);
    const float *gradients = t.in(1), lr = *t.in(4), factor = *t.in(5);
    const kino_sgd_constants constants = t.call.settings.sgd;
    for_quads(t, t.call.out.width, [&](const quad &q) {
        four weight = q.read(weights), velocity = q.read(velocities);
        const four gradient = q.read(gradients);
        for (int i = 0; i < 4; i++)
            kino_sgd_step(&weight.v[i], factor * gradient.v[i], &velocity.v[i], constants, lr);
        q.write(weights, weight);
        q.write(velocities, velocity);
    });
}

/* All of the task's blocks share them out. */
DEVICE void clear_unused_rows(const tile &t)
{
    if (!t.first)
        return;
    const kino_view &out = t.call.out;
    const long end = (long)out.rows * out.width / 4, stride = (long)t.blocks * TASK_THREADS;
    for (long i = (long)kino_used_rows(&out) * out.width / 4 + t.block * TASK_THREADS + threadIdx.x; i < end;
         i += stride)
        ((four *)out.data)[i] = four{};
}

/* The gaps between the parts are zeros from the start, and stay so. */
DEVICE void pack_factor(const tile &t)
{
    const gpu_packing how = t.instruction.packing;
    const int width = t.call.in[0].width, part = width / how.parts;
    const float *in = t.in(0);
    void *out = t.out();
    if (how.clears)
        clear_unused_rows(t);
    for_quads(t, width, [&](const quad &q) {
        const four values = q.read(in);
        if (how.half && part == how.step) {
            ((pack<__nv_bfloat16, 4> *)out)[q.at / 4] = halved(values);
            return;
        }
        for (int i = 0; i < 4; i++) {
            const int offset = (int)(q.at + i - (long)t.top * width);
            const long to = ((long)t.top * how.parts + offset / part) * how.step + offset % part;
            if (q.has(i) && how.half)
                ((__nv_bfloat16 *)out)[to] = __float2bfloat16(values.v[i]);
            else if (q.has(i))
                ((float *)out)[to] = values.v[i];
        }
    });
}
