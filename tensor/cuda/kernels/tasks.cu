/* The task kernel. A launch costs as much as moving megabytes, so one launch takes many tasks, and a task many
 * instructions. A block takes a tile of rows through all of its task's instructions while the tile is in its cache. */
#include "folds.cuh"
#include "grids.cuh"
#include "moves.cuh"
#include "pairs.cuh"
#include "pointwise.cuh"

enum { BLOCKS_AT_ONCE = 4, CACHE_LINE = 128 };

DEVICE void alone(void (*work)(const tile &), const tile &t)
{
    if (threadIdx.x == 0)
        work(t);
}

DEVICE void execute(const tile &t)
{
    /* clang-format off */
    switch (t.instruction.kind) {
    case KINO_MAP:               return map(t);
    case KINO_DROPOUT:           return dropout(t);
    case KINO_OPTIMIZE:          return t.call.in[3].data ? adam(t) : sgd(t);
    case GPU_PACK:               return pack_factor(t);
    case GPU_CLEAR:              return clear_unused_rows(t);
    case KINO_REDUCE:            return reduce(t);
    case GPU_FOLD_COLUMNS:       return fold_columns(t);
    case GPU_PARTIAL:            return partial(t);
    case KINO_ROWWISE:           return rowwise(t);
    case KINO_COLUMNS:           return columns(t);
    case KINO_COUNT_NONZERO:     return alone(count_nonzero, t);
    case KINO_SELECT:            return alone(select, t);
    case KINO_OFFSETS:           return alone(offsets, t);
    case KINO_LOCATE:            return locate(t);
    case KINO_TAKE:              return take(t);
    case KINO_PUT:               return put(t);
    case KINO_SAMPLE:            return sample(t);
    case GPU_WINDOWS:            return windows(t);
    case GPU_UNFOLD:             return unfold(t);
    case GPU_DEPTHWISE:          return depthwise(t);
    case KINO_POOL:              return pool(t);
    case KINO_POOL_BACKWARD:     return pool_backward(t);
    case KINO_PAIR:              return pair_in_band(t);
    case KINO_MIX:               return mix_in_band(t);
    case KINO_ADDITIVE:          return additive(t);
    case KINO_ADDITIVE_BACKWARD: return additive_backward(t);
    case GPU_DISTANCES:          return distances(t);
    case KINO_NEAREST:           return nearest(t);
    }
    /* clang-format on */
}

DEVICE int units_in_use(const gpu_instruction &instruction)
{
    return kino_used_rows(gpu_tiled_view(&instruction, &instruction.call)) *
           gpu_units_in_row(&instruction, &instruction.call);
}

/* Brings them into the first cache all at once, where each would otherwise be waited for in its turn. */
DEVICE void prefetch_instructions([[maybe_unused]] const gpu_task &task)
{
#ifdef __CUDA_ARCH__
    for (size_t at = threadIdx.x * CACHE_LINE; at < task.count * sizeof(gpu_instruction);
         at += TASK_THREADS * CACHE_LINE)
        asm volatile("prefetch.L1 [%0];" ::"l"((const char *)task.instructions + at));
#endif
}

/* A block's first tile may be empty: its partial sums must still be written, and unused rows cleared. */
static __global__ void __launch_bounds__(TASK_THREADS, BLOCKS_AT_ONCE) task_kernel(const gpu_tasks tasks)
{
    const gpu_task task = *tasks.task_of_block[blockIdx.x];
    prefetch_instructions(task);
    const int block = blockIdx.x - task.first_block, units = task.tile ? units_in_use(*task.instructions) : 0;
    int top = min(block * task.tile, units);
    for (bool first = true; first || top < units; first = false, top += task.blocks * task.tile)
        for (int i = 0; i < task.count; i++) {
            const gpu_instruction &instruction = task.instructions[i];
            const int end = task.tile ? min(top + task.tile, units) : units_in_use(instruction);
            const int kind = instruction.kind;
            if (top < end || kind == GPU_PARTIAL || kind == GPU_PACK || kind == GPU_CLEAR)
                execute(tile{instruction, instruction.call, top, end, block, task.blocks, first});
            __syncthreads();
        }
}

static size_t shared_bytes(int slot_floats) { return sizeof(float) * (SCRATCH_FLOATS + slot_floats); }

cudaError_t kino_gpu_prepare_tasks(void) { return allow_shared_bytes(task_kernel, shared_bytes(SLOT_FLOATS)); }

cudaError_t kino_gpu_launch_tasks(const gpu_tasks *tasks, cudaStream_t stream)
{
    return launch(task_kernel, tasks->blocks, TASK_THREADS, shared_bytes(tasks->slot_floats), stream, *tasks);
}
