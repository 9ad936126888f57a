/* The source of the task kernels, which tasks.h describes. compile.c adds a kernel's own constants and calls. */
#pragma once /* private to tensor/cuda/kernels */

#include "folds.cuh"
#include "grids.cuh"
#include "moves.cuh"
#include "pairs.cuh"
#include "pointwise.cuh"

template <int N> struct addresses {
    void *items[N];
};

/* Each of the last three arguments runs those of the pass's instructions. A block that gets no row still runs the first
 * and the last: its partial folds must be written, and unused rows cleared. */
template <class Before, class ForRow, class After>
DEVICE void run_pass(const gpu_pass &pass, void *const *addresses, float *registers, Before before, ForRow for_row,
                     After after)
{
    const unsigned block = pass.blocks == 1 ? 0 : blockIdx.x - pass.first_block, at_once = TASK_THREADS / pass.lanes;
    worker w = {pass, addresses, registers, (int)block, (int)(threadIdx.x % pass.lanes), 0, 0, false};
    if (pass.waits)
        __syncthreads();
    const kino_view layout = w.view(pass.layout);
    const unsigned units = kino_used_rows(&layout) * pass.parts;
    before(w);
#pragma unroll 1
    for (int turn = 0; turn < pass.turns; turn++) {
        const unsigned first = (turn * pass.blocks + block) * at_once, own = first + threadIdx.x / pass.lanes;
        if (first >= units)
            break;
        w.idle = at_once > 1 && own >= units;
        const unsigned unit = w.idle ? units - 1 : own;
        w.row = (int)(unit / pass.parts);
        w.part = (int)(unit % pass.parts);
        for_row(w);
    }
    after(w);
}
