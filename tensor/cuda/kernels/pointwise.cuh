/* Instructions whose every output value depends on one value of each input. */
#pragma once /* private to tensor/cuda/kernels */

#include "base/philox.h"
#include "worker.cuh"

DEVICE void load(const worker &w, const gpu_instruction &op)
{
    const kino_span span = op.call.settings.reduce.span;
    const kino_view layout = w.view(op.call.out);
    const long row = span == KINO_ONE_ROW ? w.row : span == KINO_ONE_ITEM ? kino_item_of(&layout, w.row) : 0;
    read_row(w, op.out, w.data(op.call.in[0]) + row * op.out.width, true,
             [&](cells own, float value) { w.at(op.out, own.cell) = value; });
}

/* The gaps between a packing's parts are zeros from the start, and stay so. */
DEVICE void store(const worker &w, const gpu_instruction &op)
{
    const gpu_value &value = op.in[0];
    const gpu_packing &how = op.packing;
    const unsigned part = value.width / how.parts;
    const int count = part % value.vector ? 1 : value.vector;
    if (w.idle || (value.width == 1 && w.lane > 0))
        return;
    for_chunks(w, value, [&](cells chunk) {
        UNROLLED_FOR(int i = 0; i < value.vector; i += count) {
            const unsigned column = chunk.column + i, gaps = how.parts == 1 ? 0 : column / part * (how.step - part);
            const long at = (long)w.row * (how.parts * how.step) + (int)(column + gaps);
            if (chunk.inside && how.half)
                write_halves(w.data(op.call.out), at, &w.at(value, chunk.cell + i), count);
            else if (chunk.inside)
                write(w.data(op.call.out) + at, &w.at(value, chunk.cell + i), count);
        }
    });
}

DEVICE void barrier(const worker &, const gpu_instruction &) { __syncthreads(); }

/* All of the pass's blocks share them out. */
DEVICE void clear_unused_rows(const worker &w, const gpu_instruction &op)
{
    const kino_view out = w.view(op.call.out);
    const long end = (long)out.rows * out.width / 4, stride = (long)w.pass.blocks * TASK_THREADS;
#pragma unroll 1
    for (long i = (long)kino_used_rows(&out) * out.width / 4 + w.block * TASK_THREADS + threadIdx.x; i < end;
         i += stride)
        ((four *)out.data)[i] = four{};
}

#define APPLY_FORMULA(name, expression) \
    case name:                          \
        return (expression);

DEVICE float apply(kino_formula formula, float a, float b, float c, float k0, float k1)
{
    switch (formula) {
        KINO_FORMULAS(APPLY_FORMULA)
    }
    return 0;
}

DEVICE void map(const worker &w, const gpu_instruction &op)
{
    const auto &how = op.call.settings.map;
    fill(w, op.out, [&](int cell) {
        return apply(how.formula, w.at(op.in[0], cell), w.at_or(op.in[1], cell, 0), w.at_or(op.in[2], cell, 0),
                     how.k[0], how.k[1]);
    });
}

/* The CPU's masks: a Philox block serves the tensor's values from a multiple of four on. */
DEVICE void dropout(const worker &w, const gpu_instruction &op)
{
    const uint32_t step = *w.data<uint32_t>(op.call.in[1]), *key = w.data<uint32_t>(op.call.in[GPU_DROPOUT_KEY]);
    for_chunks(w, op.out, [&](cells chunk) {
        const long at = (long)w.row * op.out.width + chunk.column;
        const kino_philox_block counter = {{(uint32_t)at / 4, (uint32_t)(at >> 32), step, 0}};
        const kino_philox_block bits = kino_philox(counter, key[0], key[1]);
        UNROLLED_FOR(int i = 0; i < op.out.vector; i++) {
            const unsigned word = ((unsigned)at & (4 - op.out.vector)) | i;
            const uint32_t own =
                word & 2 ? (word & 1 ? bits.words[3] : bits.words[2]) : (word & 1 ? bits.words[1] : bits.words[0]);
            w.at(op.out, chunk.cell + i) =
                kino_drop(w.at(op.in[0], chunk.cell + i), own, op.call.settings.dropout.rate);
        }
    });
}

/* The moments change in their own registers. */
DEVICE void optimize(const worker &w, const gpu_instruction &op)
{
    const float *rates = w.data(op.call.in[4]), factor = *w.data(op.call.in[5]);
    fill(w, op.out, [&](int cell) {
        const float gradient = factor * w.at(op.in[1], cell);
        float weight = w.at(op.in[0], cell);
        if (op.in[3].width)
            kino_adam_step(&weight, gradient, &w.at(op.in[2], cell), &w.at(op.in[3], cell), op.call.settings.adam,
                           *(const kino_adam_rates *)rates);
        else
            kino_sgd_step(&weight, gradient, &w.at(op.in[2], cell), op.call.settings.sgd, *rates);
        return weight;
    });
}
