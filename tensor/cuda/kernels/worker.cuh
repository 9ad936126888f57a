/* One thread of a task kernel: which row it has, which of that row's columns, and how it shares sums with others.
 *
 * The arguments `op` and `pass` point at constants. So every test of them costs nothing, and every loop over a value's
 * registers is unrolled, which lets those be real registers. */
#pragma once /* private to tensor/cuda/kernels */

#include "common.cuh"

#define UNROLLED_FOR _Pragma("unroll") for

struct worker {
    const gpu_pass &pass;
    void *const *addresses;
    float *registers;
    int block, lane; /* of the pass, and of the row's part */
    int row, part;
    bool idle; /* past the rows in use: it goes through the last of them, and must change nothing */

    template <class T> METHOD T *address(T *numbered) const
    {
        if (!numbered)
            return nullptr;
        T *real = (T *)addresses[(size_t)numbered - 1];
        __builtin_assume(real != nullptr);
        return real;
    }
    template <class T = float> METHOD T *data(const kino_view &view) const { return (T *)address(view.data); }
    METHOD kino_view view(const kino_view &of) const
    {
        return {address(of.data), of.items,          of.length,           of.longest,
                of.width,         address(of.count), address(of.offsets), of.rows};
    }

    /* A value of one column stands for every column. */
    METHOD float &at(const gpu_value &value, int cell = 0) const
    {
        return registers[value.first + (value.width == 1 ? 0 : cell)];
    }
    METHOD float at_or(const gpu_value &value, int cell, float absent) const
    {
        return value.width ? at(value, cell) : absent;
    }
};

/* Neighbouring values of a thread: the first's place among a value's registers, and its column. A row's last lanes may
 * lie outside it; what their registers hold means nothing. */
struct cells {
    int cell, column;
    bool inside;
};

DEVICE cells chunk_of(const gpu_value &value, int part, int lane, int chunk)
{
    if (value.width == 1)
        return {0, 0, true};
    const int offset = (chunk * value.lanes + lane) * value.vector, column = part * value.part + offset;
    const bool in_part = (chunk + 1) * value.lanes * value.vector <= value.part || offset < value.part;
    return {chunk * value.vector, column, in_part && (value.width % value.part == 0 || column < value.width)};
}

template <class Work> DEVICE void for_chunks(const worker &w, const gpu_value &value, Work work)
{
    UNROLLED_FOR(int chunk = 0; chunk < value.chunks; chunk++)
        work(chunk_of(value, w.part, w.lane, chunk));
}

template <class Work> DEVICE void for_cells(const worker &w, const gpu_value &value, Work work)
{
    for_chunks(w, value, [&](cells chunk) {
        UNROLLED_FOR(int i = 0; i < value.vector; i++)
            work(cells{chunk.cell + i, chunk.column + i, chunk.inside});
    });
}

/* Sets each register of a value to make(cell). */
template <class Make> DEVICE void fill(const worker &w, const gpu_value &value, Make make)
{
    UNROLLED_FOR(int cell = 0; cell < value.chunks * value.vector; cell++)
        w.at(value, cell) = make(cell);
}

/* The same with find(column), which may read memory, and so is not asked for columns that are not there. */
template <class Find> DEVICE void fill_columns(const worker &w, const gpu_value &value, Find find)
{
    for_cells(w, value, [&](cells own) { w.at(value, own.cell) = own.inside ? find(own.column) : 0; });
}

/* Registers hold the entries of tables as their bits. */
DEVICE float entry(int row) { return __int_as_float(row); }

/* The first `count` of four values, which is 1, 2 or 4; or zeros if they are not `there`. */
DEVICE four read(const float *from, int count, bool there)
{
    if (!there)
        return four{};
    if (count == 4)
        return *(const four *)from;
    if (count == 1)
        return four{{*from}};
    const pack<float, 2> two = *(const pack<float, 2> *)from;
    return four{{two.v[0], two.v[1]}};
}

DEVICE void write(float *to, const float *values, int count)
{
    if (count == 4)
        *(four *)to = {{values[0], values[1], values[2], values[3]}};
    else if (count == 2)
        *(pack<float, 2> *)to = {{values[0], values[1]}};
    else
        *to = values[0];
}

/* work(cells, value) for the thread's columns of a row in memory, which is zeros if it is not `there`. */
template <class Work>
DEVICE void read_row(const worker &w, const gpu_value &like, const float *row, bool there, Work work)
{
    for_chunks(w, like, [&](cells chunk) {
        const four values = read(row + chunk.column, like.vector, there && chunk.inside);
        UNROLLED_FOR(int i = 0; i < like.vector; i++)
            work(cells{chunk.cell + i, chunk.column + i, chunk.inside}, values.v[i]);
    });
}

/* Adds `weight` times such a row to a value. */
DEVICE void add_row(const worker &w, const gpu_value &sum, const float *row, float weight)
{
    read_row(w, sum, row, true, [&](cells own, float value) { w.at(sum, own.cell) += weight * value; });
}

/* The epilogue of a finished kernel. */
DEVICE void finish(const worker &w, const gpu_instruction &op)
{
    fill(w, op.out, [&](int cell) {
        float sum = w.at(op.out, cell);
        if (op.in[KINO_BIAS].width)
            sum += w.at(op.in[KINO_BIAS], cell);
        if (op.in[KINO_ADDEND].width)
            sum += w.at(op.in[KINO_ADDEND], cell);
        return (op.call.settings.relu && sum < 0) || !(w.at_or(op.in[KINO_MASK], cell, 1) > 0) ? 0 : sum;
    });
}

DEVICE float neutral(kino_fold fold) { return fold == KINO_LARGEST ? -INFINITY : 0; }
DEVICE float term(kino_fold fold, float x) { return fold == KINO_SUM_OF_SQUARES ? x * x : x; }
DEVICE float join(kino_fold fold, float a, float b) { return fold != KINO_LARGEST ? a + b : b > a || b != b ? b : a; }

/* Folds the values of the threads that lie `step` apart in the same run of `run`, both powers of 2. The order is always
 * the same, and all of them get the result. Every thread of the block must make the same folds. */
DEVICE float fold_threads(kino_fold how, float own, int step, int run)
{
    UNROLLED_FOR(int gap = 1; gap < WARP; gap *= 2)
        if (gap >= step && gap < run)
            own = join(how, own, __shfl_xor_sync(~0U, own, gap));
    step = KINO_MAX(step, (int)WARP);
    if (run <= step)
        return own;
    shared_memory[threadIdx.x] = own;
    __syncthreads();
    const float *others = shared_memory + threadIdx.x / run * run + threadIdx.x % step;
    float total = others[0];
    UNROLLED_FOR(int other = step; other < run; other += step)
        total = join(how, total, others[other]);
    __syncthreads();
    return total;
}

/* The fold of make(cell) over the thread's own columns; and over all of the row's part. */
template <class Make> DEVICE float fold_own(const worker &w, const gpu_value &like, kino_fold how, Make make)
{
    float total = neutral(how);
    for_cells(w, like, [&](cells own) { total = own.inside ? join(how, total, make(own.cell)) : total; });
    return total;
}

template <class Make> DEVICE float fold_part(const worker &w, const gpu_value &like, kino_fold how, Make make)
{
    return fold_threads(how, fold_own(w, like, how, make), 1, like.width == 1 ? 1 : like.lanes);
}
