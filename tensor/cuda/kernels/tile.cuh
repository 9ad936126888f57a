/* How the threads of a block share out one instruction's work on one tile. */
#pragma once /* private to tensor/cuda/kernels */

#include "common.cuh"

enum { SCRATCH_FLOATS = TASK_THREADS }; /* of shared memory, before the slots */
constexpr unsigned WHOLE_WARP = ~0U;

struct tile {
    const gpu_instruction &instruction;
    const kino_call &call;
    int top, end;      /* its units */
    int block, blocks; /* of the task */
    bool first;        /* that this block takes */

    /* A slot holds the tile's rows alone. The pointer is to where row 0 would be, and as aligned as a tensor's.
     * That lies outside shared memory, whose own addresses have 32 bits, so it is worked out as an integer. */
    METHOD float *place(const kino_view &view, int slot) const
    {
        if (slot == NO_SLOT)
            return (float *)view.data;
        const long offset = SCRATCH_FLOATS + slot - ((long)top * view.width & ~3L);
        return (float *)((uintptr_t)shared_memory + offset * sizeof(float));
    }
    METHOD float *out() const { return place(call.out, instruction.slot); }
    METHOD const float *in(int i) const { return place(call.in[i], instruction.slots[i]); }
};

/* Four values of a tensor from a multiple of four on, of which those in [first, end) count. */
struct quad {
    long at, first, end;

    METHOD bool has(int i) const { return at + i >= first && at + i < end; }
    METHOD bool whole() const { return at >= first && at + 4 <= end; }

    METHOD four read(const float *data) const
    {
        if (whole())
            return *(const four *)(data + at);
        four values;
        for (int i = 0; i < 4; i++)
            values.v[i] = has(i) ? data[at + i] : 0;
        return values;
    }

    METHOD void write(float *data, four values) const
    {
        if (whole()) {
            *(four *)(data + at) = values;
            return;
        }
        for (int i = 0; i < 4; i++)
            if (has(i))
                data[at + i] = values.v[i];
    }
};

/* A value goes to the same thread whatever the range, so passes over one tensor need no barrier between them. */
template <class Work> DEVICE void for_quads(long first, long end, Work work)
{
    const long start = first / 4;
#pragma unroll 1
    for (long at = 4 * (start + ((threadIdx.x - start) & (TASK_THREADS - 1))); at < end; at += 4 * TASK_THREADS)
        work(quad{at, first, end});
}

template <class Work> DEVICE void for_quads(const tile &t, int width, Work work)
{
    for_quads((long)t.top * width, (long)t.end * width, work);
}

/* A quad's values from wherever find(row, column) points, or zeros for NULL. `by_fours` promises that the four lie in
 * one row, and what is found for them side by side and aligned. */
template <class Find> DEVICE four gather(const quad &q, int top, int width, bool by_fours, Find find)
{
    const int offset = (int)(q.at - (long)top * width);
    four values = {};
#pragma unroll 1
    for (int i = 0; i < 4; i++) {
        const float *found = q.has(i) ? find(top + (offset + i) / width, (offset + i) % width) : nullptr;
        if (by_fours)
            return found ? *(const four *)found : values;
        values = four{{values.v[1], values.v[2], values.v[3], found ? *found : 0}};
    }
    return values;
}

/* out[row, column] = value(row, column) */
template <class T, class Value> DEVICE void for_cells(const tile &t, Value value)
{
    const int width = t.call.out.width, cells = (t.end - t.top) * width;
    T *out = (T *)t.out() + (long)t.top * width;
#pragma unroll 1
    for (int i = threadIdx.x; i < cells; i += TASK_THREADS)
        out[i] = value(t.top + i / width, i % width);
}

/* A sum after the epilogue of a finished kernel, for the output's value number `at`. */
DEVICE float finished(const tile &t, float sum, long at, int column)
{
    sum += t.call.in[KINO_BIAS].data ? t.in(KINO_BIAS)[column] : 0;
    sum += t.call.in[KINO_ADDEND].data ? t.in(KINO_ADDEND)[at] : 0;
    sum = t.call.settings.relu && sum < 0 ? 0 : sum;
    return !t.call.in[KINO_MASK].data || t.in(KINO_MASK)[at] > 0 ? sum : 0;
}

DEVICE float neutral(kino_fold fold) { return fold == KINO_LARGEST ? -INFINITY : 0; }
DEVICE float term(kino_fold fold, float x) { return fold == KINO_SUM_OF_SQUARES ? x * x : x; }
DEVICE float join(kino_fold fold, float a, float b) { return fold != KINO_LARGEST ? a + b : b > a || isnan(b) ? b : a; }

/* Neighbouring threads that work on one run of values. Every thread of the block must make the same folds. */
struct thread_group {
    int size, lane;

    /* Always in the same order. All get the result. */
    METHOD float fold(kino_fold how, float own) const
    {
        for (int gap = KINO_MIN(size, (int)WARP) / 2; gap; gap /= 2)
            own = join(how, own, __shfl_xor_sync(WHOLE_WARP, own, gap));
        if (size <= WARP)
            return own;
        if (threadIdx.x % WARP == 0)
            shared_memory[threadIdx.x / WARP] = own;
        __syncthreads();
        float total = neutral(how);
        for (int warp = 0; warp < size / WARP; warp++)
            total = join(how, total, shared_memory[(threadIdx.x - lane) / WARP + warp]);
        __syncthreads();
        return total;
    }

    template <class Value> METHOD float fold(kino_fold how, long count, Value value) const
    {
        float own = neutral(how);
#pragma unroll 4
        for (long i = lane; i < count; i += size)
            own = join(how, own, value(i));
        return fold(how, own);
    }
};

/* work(group, run, idle) for `runs` of about `length` values. An idle group is given the first run, but must
 * only fold.
 */
template <class Work> DEVICE void for_runs(int runs, long length, Work work)
{
    int size = 1;
    while (size < length && (2L * size * runs <= TASK_THREADS || (size < WARP && 8 * size < length)))
        size *= 2;
    const thread_group own = {size, (int)threadIdx.x % size};
#pragma unroll 1
    for (int first = 0; first < runs; first += TASK_THREADS / size) {
        const int run = first + (int)threadIdx.x / size;
        work(own, run < runs ? run : 0, run >= runs);
    }
}
