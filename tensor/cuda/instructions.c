/* What the scheduler must know of each instruction: which inputs it reads row by row, and how much work it is. */
#include "schedule.h"

/* A fold of more rows goes in two stages, of which the first shares a task with whatever makes those rows. */
enum { MOST_ROWS_AT_ONCE = 512, ROWS_FOR_A_THREAD = 16, BARRIERS_COST = 512 };

#define INPUT(i) (1U << (i))

/* The inputs of which a row of the result needs only the same row. */
static unsigned local_inputs(int kind, const kino_call *call)
{
    unsigned unbroadcast = 0;
    switch (kind) {
    case KINO_MAP:
        for (int i = 0; i < 3; i++)
            if (call->settings.map.spans[i] == KINO_ONE_ROW)
                unbroadcast |= INPUT(i);
        return unbroadcast;
    case KINO_OPTIMIZE:
        return INPUT(0) | INPUT(1) | INPUT(2) | INPUT(3);
    case KINO_ROWWISE:
    case KINO_COLUMNS:
        return INPUT(0) | INPUT(1);
    case GPU_UNFOLD:
        return INPUT(2);
    case KINO_SAMPLE:
    case GPU_DEPTHWISE:
        return INPUT(KINO_ADDEND) | INPUT(KINO_MASK);
    case KINO_REDUCE:
        return call->settings.reduce.span == KINO_ONE_ROW ? INPUT(0) : 0;
    case KINO_PUT:
        return call->in[2].data ? INPUT(0) : 0;
    case KINO_MIX:
        return call->settings.pairs.transposed ? 0 : INPUT(0);
    case KINO_DROPOUT:
    case KINO_PAIR:
    case KINO_ADDITIVE:
    case KINO_NEAREST:
    case KINO_LOCATE:
    case GPU_PACK:
    case GPU_PARTIAL:
        return INPUT(0);
    default:
        return 0;
    }
}

static long rows_folded(const kino_call *call)
{
    const kino_span span = call->settings.reduce.span;
    return span == KINO_ONE_ROW ? 1 : span == KINO_ONE_ITEM ? call->in[0].longest : call->in[0].rows;
}

/* Enough that threads read whole sectors of memory, and few enough that each has only some rows to add. */
static int columns_at_once(int width, long rows)
{
    int columns = TASK_THREADS;
    while (columns / 2 >= width || (columns > 8 && rows * columns > (long)ROWS_FOR_A_THREAD * TASK_THREADS))
        columns /= 2;
    return columns;
}

static long cost_of(const gpu_instruction *instruction, const kino_call *call)
{
    const long width = call->out.width, in_width = call->in[0].width;
    switch (instruction->kind) {
    case KINO_REDUCE:
        return rows_folded(call) * in_width;
    case GPU_FOLD_COLUMNS:
        return rows_folded(call) * instruction->columns + BARRIERS_COST;
    case KINO_PAIR:
    case KINO_MIX:
    case KINO_ADDITIVE:
    case KINO_NEAREST:
    case GPU_DISTANCES:
        return width * in_width;
    case KINO_ADDITIVE_BACKWARD:
        return width * call->in[0].longest;
    case KINO_SAMPLE:
        return width * gpu_divide_up(call->in[2].rows, call->out.length);
    case GPU_DEPTHWISE:
        return width * call->in[2].width;
    case KINO_POOL:
    case KINO_POOL_BACKWARD:
        return width * call->settings.pool.size * (call->settings.pool.from ? call->settings.pool.size : 1);
    default:
        return KINO_MAX(width, in_width);
    }
}

gpu_op kino_gpu_instruction(int kind, kino_call call)
{
    gpu_op op = {GPU_INSTRUCTION, call, .instruction.kind = kind, .local = local_inputs(kind, &call)};
    if (kind == GPU_FOLD_COLUMNS || kind == GPU_PARTIAL)
        op.instruction.columns = columns_at_once(call.out.width, kind == GPU_PARTIAL ? 1 : rows_folded(&call));
    op.cost = cost_of(&op.instruction, &call);
    return op;
}

void kino_gpu_add_reduction(gpu_builder *builder, kino_call call)
{
    const kino_view in = call.in[0];
    const int kind = call.out.width == 1 ? KINO_REDUCE : GPU_FOLD_COLUMNS;
    const bool long_fold = kind == KINO_REDUCE ? (long)in.rows * in.width > SMALL_COST : in.rows > MOST_ROWS_AT_ONCE;
    if (call.settings.reduce.span == KINO_ALL_ROWS && long_fold) {
        const kino_view partials = kino_gpu_scratch_like(
            builder, kino_gpu_matrix(NULL, KINO_MIN(in.rows, kino_gpu_blocks_at_once()), 0), call.out.width);
        kino_gpu_add_op(builder, kino_gpu_instruction(
                                     GPU_PARTIAL, (kino_call){KINO_REDUCE, partials, {in}, .settings = call.settings}));
        call.in[0] = partials;
        call.settings.reduce.fold = call.settings.reduce.fold == KINO_LARGEST ? KINO_LARGEST : KINO_SUM;
    }
    kino_gpu_add_op(builder, kino_gpu_instruction(kind, call));
}
