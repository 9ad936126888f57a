/* The transfer kernel: many strided copies in one launch, for a step's inputs and results. */
#include "launch.cuh"

enum { THREADS = 256, BLOCK_FLOATS = 4096, MOST_BLOCKS = 512 };

struct transfer_list {
    kino_transfer items[TRANSFERS_AT_ONCE];
    int blocks_each;
};

template <int N> DEVICE void copy(const kino_transfer &transfer, size_t first, size_t stride)
{
    const size_t width = transfer.width / N, step = transfer.step / N, size = transfer.rows * width;
    const pack<float, N> *__restrict__ from = (const pack<float, N> *)transfer.from;
    pack<float, N> *__restrict__ to = (pack<float, N> *)transfer.to;
#pragma unroll 4
    for (size_t i = first; i < size; i += stride)
        to[width == step ? i : i / width * step + i % width] = from[i];
}

static __global__ void __launch_bounds__(THREADS) transfer_kernel(const __grid_constant__ transfer_list list)
{
    const kino_transfer transfer = list.items[blockIdx.x / list.blocks_each];
    const size_t first = blockIdx.x % list.blocks_each * THREADS + threadIdx.x, stride = list.blocks_each * THREADS;
    if (((uintptr_t)transfer.to | (uintptr_t)transfer.from) % sizeof(four) || (transfer.width | transfer.step) % 4)
        copy<1>(transfer, first, stride);
    else
        copy<4>(transfer, first, stride);
}

cudaError_t kino_gpu_launch_transfers(const kino_transfer *transfers, int count, cudaStream_t stream)
{
    transfer_list list = {};
    size_t largest = 0;
    for (int i = 0; i < count; i++) {
        list.items[i] = transfers[i];
        largest = KINO_MAX(largest, (size_t)transfers[i].rows * transfers[i].width);
    }
    list.blocks_each = (int)KINO_MIN(largest / BLOCK_FLOATS + 1, (size_t)MOST_BLOCKS);
    return launch(transfer_kernel, count * list.blocks_each, THREADS, 0, stream, list);
}
