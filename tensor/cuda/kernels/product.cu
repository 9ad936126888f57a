/* The product kernel. A block computes one square tile of a result. It copies its factors to shared memory a step or
 * two of the sum ahead, finding each line through a table if need be: so a convolution's windows are never stored, and
 * the lengths of items can be data. Its warps stand in two rows, and each takes 32 columns. */
#include "arithmetic.cuh"
#include "problem.cuh"

#include <cuda_pipeline_primitives.h>

enum { CHUNK_BYTES = 16, STEP_BYTES = 128, WARP_COLUMNS = 32, RESIDENT_THREADS = 512 };
enum { SUMS_PADDING = 8 }; /* the PTX ISA wants each row of a piece of sums at a multiple of 32 bytes */

KINO_MATH constexpr int threads_for(int tile) { return 2 * tile / WARP_COLUMNS * WARP; }
/* Of one step of one factor, whichever way its lines run. */
KINO_MATH constexpr int stage_bytes(int tile) { return tile * (STEP_BYTES + CHUNK_BYTES); }
static constexpr int shared_bytes(int tile, int stages) { return 2 * stages * stage_bytes(tile); }
static_assert(shared_bytes(LARGE_TILE, 2) >= sizeof(float) * LARGE_TILE * (LARGE_TILE + SUMS_PADDING), "the sums fit");

/* A thread's part in copying a factor: one chunk of each of a few lines. */
template <class T, int TILE, bool ALONG_DEPTH> struct copier {
    static constexpr int CHUNK = CHUNK_BYTES / sizeof(T), DEPTH = STEP_BYTES / sizeof(T);
    static constexpr int LINE = ALONG_DEPTH ? DEPTH : TILE, CHUNKS = LINE / CHUNK;
    static constexpr int PITCH = LINE + (ALONG_DEPTH ? CHUNK : 8); /* which spreads a piece over the banks */
    static constexpr int LINES_AT_ONCE = threads_for(TILE) / CHUNKS, LINES = TILE * DEPTH / LINE / LINES_AT_ONCE;

    int rows[LINES], column; /* of the chunks to be copied next */

    /* Kept apart from `copy`, so that a step's arithmetic hides the wait for the table. */
    METHOD void find(const gpu_factor &factor, const region &part, int corner, int depth)
    {
        const int first = (ALONG_DEPTH ? corner : depth) + threadIdx.x / CHUNKS;
        const int along = (ALONG_DEPTH ? depth : corner) + threadIdx.x % CHUNKS * CHUNK;
        const int tap = factor.taps > 1 ? along / factor.tap_width : 0;
        column = part.left + along - tap * factor.tap_width;
#pragma unroll
        for (int i = 0; i < LINES; i++) {
            const int line = first + i * LINES_AT_ONCE;
            const bool there = line < part.lines && along < part.columns;
            rows[i] = !there ? -1 : part.table ? part.table[(long)line * factor.taps + tap] : line;
        }
    }

    METHOD void copy(const gpu_factor &factor, const region &part, T *stage) const
    {
#pragma unroll
        for (int i = 0; i < LINES; i++) {
            T *to = stage + (threadIdx.x / CHUNKS + i * LINES_AT_ONCE) * PITCH + threadIdx.x % CHUNKS * CHUNK;
            const T *from = (const T *)factor.data + (long)(part.first + rows[i]) * factor.stride + column;
            if (rows[i] < 0)
                *(four *)to = four{};
            else
                __pipeline_memcpy_async(to, from, CHUNK_BYTES);
        }
    }

    DEVICE const T *piece(const T *stage, int line, int k)
    {
        return stage + (ALONG_DEPTH ? line * PITCH + k : k * PITCH + line);
    }
};

/* Leaves the tile's sums in shared memory, in rows of TILE + SUMS_PADDING. */
template <class Arithmetic, int TILE, bool A_ALONG, bool B_ALONG>
DEVICE void multiply(const gpu_product &p, const problem &it, int top, int left)
{
    using T = typename Arithmetic::value;
    constexpr int DOWN = TILE / 2 / PIECE, ACROSS = WARP_COLUMNS / PIECE, DEPTH = STEP_BYTES / sizeof(T);
    const int warp = threadIdx.x / WARP, warp_top = warp % 2 * (TILE / 2), warp_left = warp / 2 * WARP_COLUMNS;
    const bool needed = top + warp_top < it.rows && left + warp_left < it.unfilled;
    const int steps = left < it.unfilled ? divide_up(it.end_depth - it.first_depth, DEPTH) : 0;
    const auto stage = [&](unsigned step, int factor) {
        return (T *)((char *)shared_memory + ((p.stages == 3 ? step % 3 : step % 2) * 2 + factor) * stage_bytes(TILE));
    };
    copier<T, TILE, A_ALONG> a;
    copier<T, TILE, B_ALONG> b;
    typename Arithmetic::sum sums[DOWN * ACROSS];
#pragma unroll
    for (int i = 0; i < DOWN * ACROSS; i++)
        Arithmetic::clear(sums[i]);

    a.find(p.a, it.a, top, it.first_depth);
    b.find(p.b, it.b, left, it.first_depth);
#pragma unroll 1
    for (int step = 1 - p.stages, next = 0; step < steps; step++, next++) {
        if (p.stages == 3)
            __pipeline_wait_prior(1);
        else
            __pipeline_wait_prior(0);
        __syncthreads(); /* this step has arrived, and all have left the one whose place the next takes */
        if (next < steps) {
            a.copy(p.a, it.a, stage(next, 0));
            b.copy(p.b, it.b, stage(next, 1));
            a.find(p.a, it.a, top, it.first_depth + (next + 1) * DEPTH);
            b.find(p.b, it.b, left, it.first_depth + (next + 1) * DEPTH);
        }
        __pipeline_commit();
        if (step < 0 || !needed)
            continue;
        __syncwarp();
#pragma unroll
        for (int k = 0; k < DEPTH; k += Arithmetic::DEPTH) {
            typename Arithmetic::template right<B_ALONG> rights[ACROSS];
#pragma unroll
            for (int j = 0; j < ACROSS; j++)
                Arithmetic::load(rights[j], b.piece(stage(step, 1), warp_left + j * PIECE, k), b.PITCH);
#pragma unroll
            for (int i = 0; i < DOWN; i++) {
                typename Arithmetic::template left<A_ALONG> own;
                Arithmetic::load(own, a.piece(stage(step, 0), warp_top + i * PIECE, k), a.PITCH);
#pragma unroll
                for (int j = 0; j < ACROSS; j++)
                    Arithmetic::add(sums[i * ACROSS + j], own, rights[j]);
            }
        }
    }
    __syncthreads();
    float *corner = shared_memory + warp_top * (TILE + SUMS_PADDING) + warp_left;
#pragma unroll
    for (int i = 0; i < DOWN * ACROSS; i++)
        Arithmetic::store(corner + (i / ACROSS * (TILE + SUMS_PADDING) + i % ACROSS) * PIECE, sums[i],
                          TILE + SUMS_PADDING);
    __syncthreads();
}

/* As in a grid's barrier: the fences put each block's stores before its count, and the last one's loads after. */
DEVICE bool arrives_last(unsigned *count, unsigned blocks)
{
    bool last = false;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc(count, blocks - 1) == blocks - 1;
        __threadfence();
    }
    return __syncthreads_or(last);
}

/* Whichever block of a split sum is last adds up the sums of all, always in the same order, and says so. */
DEVICE bool finishes_split(const gpu_product &p, int tile, int split)
{
    constexpr int QUADS = SMALL_TILE * SMALL_TILE / 4, THREADS = threads_for(SMALL_TILE);
    const auto own = [](int quad) { return (four *)(shared_memory + 4 * quad + 4 * quad / SMALL_TILE * SUMS_PADDING); };
    four *partials = (four *)p.partials + (long)tile * p.splits * QUADS;
    for (int quad = threadIdx.x; quad < QUADS; quad += THREADS)
        partials[split * QUADS + quad] = *own(quad);
    if (!arrives_last(p.finished + tile, p.splits))
        return false;
    four totals[QUADS / THREADS] = {};
#pragma unroll 2
    for (int from = 0; from < p.splits; from++)
#pragma unroll
        for (int i = 0; i < QUADS / THREADS; i++) {
            const four part = partials[from * QUADS + i * THREADS + threadIdx.x];
            for (int j = 0; j < 4; j++)
                totals[i].v[j] += part.v[j];
        }
#pragma unroll
    for (int i = 0; i < QUADS / THREADS; i++)
        *own(i * THREADS + threadIdx.x) = totals[i];
    __syncthreads();
    return true;
}

template <int N, class T> DEVICE pack<float, N> floats_at(const void *data, long at)
{
    const pack<T, N> stored = *(const pack<T, N> *)((const T *)data + at);
    pack<float, N> values;
    for (int i = 0; i < N; i++)
        values.v[i] = (float)stored.v[i];
    return values;
}

/* N sums, for the output's place `at`. */
template <int N>
DEVICE pack<float, N> finished(const gpu_product &p, bool adds, pack<float, N> values, long at, int column)
{
    const void *bias = p.call.in[KINO_BIAS].data, *addend = p.call.in[KINO_ADDEND].data,
               *mask = p.call.in[KINO_MASK].data;
    const pack<float, N> none = {};
    const pack<float, N> biases = adds && bias ? floats_at<N, float>(bias, column) : none;
    const pack<float, N> addends = adds && addend ? floats_at<N, float>(addend, at) : none;
    const pack<float, N> masks = !mask         ? none
                                 : p.half_mask ? floats_at<N, __nv_bfloat16>(mask, at)
                                               : floats_at<N, float>(mask, at);
    for (int i = 0; i < N; i++) {
        const float value = values.v[i] + biases.v[i] + addends.v[i];
        values.v[i] = (p.call.settings.relu && value < 0) || (mask && !(masks.v[i] > 0)) ? 0 : value;
    }
    return values;
}

/* Adds up what the threads have of each column, which they have left in shared memory: `sums` rows of TILE. */
template <int TILE> DEVICE void store_column_sums(const gpu_product &p, const problem &it, int top, int left, int sums)
{
    const int column = left + threadIdx.x;
    if (threadIdx.x >= TILE || column >= it.columns)
        return;
    float total = 0;
    for (int i = 0; i < sums; i++)
        total += shared_memory[i * TILE + threadIdx.x];
    p.column_sums[(long)(top / TILE) * p.call.out.width + it.left + column] = total;
}

/* A few rows at a time, whose loads all start before the first store. */
template <int TILE, int N> DEVICE void store_tile(const gpu_product &p, const problem &it, int top, int left)
{
    constexpr int ACROSS = TILE / N, DOWN = threads_for(TILE) / ACROSS, AT_ONCE = 4;
    const int column = threadIdx.x % ACROSS * N, rows = left + column < it.columns ? min(TILE, it.rows - top) : 0;
    pack<float, N> totals = {};
#pragma unroll 1
    for (int first = threadIdx.x / ACROSS; first < rows; first += AT_ONCE * DOWN) {
        pack<float, N> values[AT_ONCE];
        long places[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            const int row = first + i * DOWN, to = row >= rows ? -1 : it.out_rows ? it.out_rows[top + row] : top + row;
            places[i] = to < 0 ? -1 : (long)(it.top + to) * p.call.out.width + it.left + left + column;
            if (to >= 0)
                values[i] =
                    finished(p, it.adds, floats_at<N, float>(shared_memory, row * (TILE + SUMS_PADDING) + column),
                             places[i], it.left + left + column);
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            for (int j = 0; j < N; j++)
                if (left + column + j >= it.unfilled)
                    values[i].v[j] = p.call.settings.pairs.fill;
            if (places[i] >= 0 && p.call.out.data)
                *(pack<float, N> *)((float *)p.call.out.data + places[i]) = values[i];
            if (places[i] >= 0 && p.half_copy)
                write_halves(p.half_copy, places[i], values[i].v, N);
            for (int j = 0; j < N && places[i] >= 0; j++)
                totals.v[j] += values[i].v[j];
        }
    }
    if (!p.column_sums)
        return;
    __syncthreads();
    ((pack<float, N> *)shared_memory)[threadIdx.x] = totals;
    __syncthreads();
    store_column_sums<TILE>(p, it, top, left, DOWN);
}

/* Blocks that follow each other share the first factor's rows in the second cache. */
template <class Arithmetic, int TILE, bool A_ALONG, bool B_ALONG>
static __global__ void __launch_bounds__(threads_for(TILE), RESIDENT_THREADS / threads_for(TILE))
    product_kernel(const __grid_constant__ gpu_product p)
{
    const int across = divide_up(p.columns, TILE), tiles = across * divide_up(p.rows, TILE);
    const int splits = TILE == SMALL_TILE && p.splits ? p.splits : 1, tile = blockIdx.x / splits,
              split = blockIdx.x % splits;
    const int number = tile / tiles, top = tile % tiles / across * TILE, left = tile % across * TILE;
    problem it = problem_of(p, number / p.parts, number % p.parts);
    if (top >= it.rows) {
        if (p.column_sums && split == 0)
            store_column_sums<TILE>(p, it, top, left, 0);
        return;
    }
    if (splits > 1)
        take_share(it, split, splits);
    multiply<Arithmetic, TILE, A_ALONG, B_ALONG>(p, it, top, left);
    if (splits > 1 && !finishes_split(p, tile, split))
        return;
    if (p.columns % 4 == 0)
        store_tile<TILE, 4>(p, it, top, left);
    else
        store_tile<TILE, 1>(p, it, top, left);
}

using product_function = void (*)(gpu_product);

/* No product has its first factor across the sum and its second along it. */
template <class Arithmetic, int TILE> static product_function kernel_for(bool a_along, bool b_along)
{
    return !a_along  ? product_kernel<Arithmetic, TILE, false, false>
           : b_along ? product_kernel<Arithmetic, TILE, true, true>
                     : product_kernel<Arithmetic, TILE, true, false>;
}

static product_function kernel_for(kino_precision precision, int tile, bool a, bool b)
{
    if (precision == KINO_FP32)
        return kernel_for<in_fp32, SMALL_TILE>(a, b);
    if (precision == KINO_TF32)
        return tile == SMALL_TILE ? kernel_for<in_tf32, SMALL_TILE>(a, b) : kernel_for<in_tf32, LARGE_TILE>(a, b);
    return tile == SMALL_TILE ? kernel_for<in_bf16, SMALL_TILE>(a, b) : kernel_for<in_bf16, LARGE_TILE>(a, b);
}

/* A kernel must ask for more than 48 KB of shared memory. */
static cudaError_t count_blocks(int tile, int bytes, int *blocks)
{
    *blocks = RESIDENT_THREADS / threads_for(tile);
    for (int precision = tile == SMALL_TILE ? KINO_FP32 : KINO_TF32; precision <= KINO_BF16; precision++)
        for (int along = 0; along <= 2; along++) {
            const void *kernel = (const void *)kernel_for((kino_precision)precision, tile, along > 0, along > 1);
            int own = 0;
            cudaError_t status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
            if (status == cudaSuccess)
                status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&own, kernel, threads_for(tile), bytes);
            if (status != cudaSuccess)
                return status;
            *blocks = KINO_MIN(*blocks, own);
        }
    return cudaSuccess;
}

/* Three stages, unless two let more blocks run at once. */
cudaError_t kino_gpu_prepare_products(int tile, int most_shared_bytes, gpu_occupancy *found)
{
    *found = {};
    for (int stages = 2; stages <= 3 && shared_bytes(tile, stages) <= most_shared_bytes; stages++) {
        int blocks;
        const cudaError_t status = count_blocks(tile, shared_bytes(tile, stages), &blocks);
        if (status != cudaSuccess)
            return status;
        if (blocks >= found->blocks)
            *found = {stages, blocks};
    }
    return cudaSuccess;
}

cudaError_t kino_gpu_launch_product(const gpu_product *p, cudaStream_t stream)
{
    const unsigned blocks = (unsigned)divide_up(p->rows, p->tile) * divide_up(p->columns, p->tile) * p->items *
                            p->parts * KINO_MAX(p->splits, 1);
    return launch(kernel_for(p->precision, p->tile, p->a.along_depth, p->b.along_depth), blocks, threads_for(p->tile),
                  shared_bytes(p->tile, p->stages), stream, *p);
}
