/* What the scheduler must know of each instruction: how it reads its inputs, and how much work it is. */
#include "ops.h"

static bool is_epilogue(int input) { return input == KINO_ADDEND || input == KINO_MASK; }

static bool reads_own_cells(const gpu_op *op, int input)
{
    switch (op->instruction) {
    case KINO_MAP:
        return op->call.settings.map.spans[input] == KINO_ONE_ROW;
    case KINO_OPTIMIZE:
        return input <= 3;
    case KINO_ROWWISE:
        return true;
    case GPU_COMPOSE:
        return input == 1;
    case KINO_COLUMNS:
    case KINO_SAMPLE:
    case GPU_DEPTHWISE:
    case GPU_SUM_PUT:
        return is_epilogue(input);
    case KINO_REDUCE:
    case KINO_DROPOUT:
    case KINO_PAIR:
    case KINO_ADDITIVE:
    case KINO_LOCATE:
    case GPU_DISTANCES:
    case GPU_STORE:
    case GPU_PARTIAL:
        return input == 0;
    default:
        return false;
    }
}

gpu_reach kino_gpu_reach(const gpu_op *op, int input)
{
    const bool layout_only = (gpu_is(op, KINO_OFFSETS) && input < 2) || (gpu_is(op, KINO_LOCATE) && input == 1);
    if (!op->call.in[input].data || layout_only)
        return GPU_NOTHING;
    if (op->kind != GPU_INSTRUCTION)
        return GPU_ANYWHERE;
    if (reads_own_cells(op, input))
        return GPU_OWN_CELLS;
    if (op->instruction == KINO_MIX && input == 0 && !op->call.settings.pairs.transposed)
        return GPU_OWN_PART;
    const bool own_row = (op->instruction == KINO_COLUMNS && input < 2) || op->instruction == KINO_NEAREST ||
                         (op->instruction == GPU_GATHER && input == 2);
    return own_row ? GPU_OWN_ROW : GPU_ANYWHERE;
}

bool kino_gpu_is_loaded(const gpu_op *op, int input, kino_span *span)
{
    const bool finishes = gpu_is(op, KINO_COLUMNS) || gpu_is(op, KINO_SAMPLE) || gpu_is(op, GPU_DEPTHWISE);
    const bool one_row_for_all = (finishes && input == KINO_BIAS) || (gpu_is(op, KINO_ADDITIVE) && input == 2);
    if (!op->call.in[input].data)
        return false;
    *span = gpu_is(op, KINO_MAP) ? op->call.settings.map.spans[input] : one_row_for_all ? KINO_ALL_ROWS : KINO_ONE_ROW;
    return gpu_is(op, KINO_MAP) || one_row_for_all || reads_own_cells(op, input);
}

bool kino_gpu_is_serial(const gpu_op *op)
{
    return gpu_is(op, KINO_COUNT_NONZERO) || gpu_is(op, KINO_SELECT) || gpu_is(op, KINO_OFFSETS);
}

kino_view kino_gpu_layout(const gpu_op *op)
{
    if (kino_gpu_is_serial(op))
        return kino_gpu_matrix(NULL, 1, 1);
    const kino_view *view = gpu_is(op, GPU_PARTIAL) || gpu_is(op, GPU_STORE) ? &op->call.in[0] : &op->call.out;
    return gpu_shape(view, view->width);
}

/* A value of one column is held by every lane of its row, so the row must be in one part. */
int kino_gpu_parts(const gpu_op *op)
{
    switch (op->instruction) {
    case KINO_ROWWISE:
        return op->call.settings.rowwise.parts;
    case KINO_PAIR:
    case KINO_MIX:
    case KINO_ADDITIVE:
    case GPU_DISTANCES:
        return op->call.settings.pairs.heads;
    default:
        return kino_gpu_layout(op).width == 1;
    }
}

gpu_depth kino_gpu_depth(const gpu_op *op)
{
    const kino_call *call = &op->call;
    const kino_view *in = &call->in[0];
    const kino_span span = call->settings.reduce.span;
    switch (op->instruction) {
    case GPU_FOLD_ROWS: {
        const long rows = span == KINO_ONE_ROW ? 1 : span == KINO_ONE_ITEM ? in->longest : in->rows;
        return (gpu_depth){rows * (in->width / call->out.width), true};
    }
    case GPU_FIRST_PUT:
    case GPU_NEXT_PUT:
        return (gpu_depth){call->settings.take.by_row ? in->rows : in->items, true};
    case KINO_COUNT_NONZERO:
    case KINO_SELECT:
    case KINO_OFFSETS:
        return (gpu_depth){(long)in->items * TASK_THREADS, false}; /* the other threads wait */
    case KINO_REDUCE:
    case KINO_NEAREST:
        return (gpu_depth){in->width, false};
    case KINO_PAIR:
    case KINO_MIX:
    case KINO_ADDITIVE:
    case GPU_DISTANCES:
        return (gpu_depth){in->width / call->settings.pairs.heads, false};
    case KINO_ADDITIVE_BACKWARD:
        return (gpu_depth){in->longest, false};
    case KINO_SAMPLE:
        return (gpu_depth){gpu_divide_up(call->in[2].rows, call->out.length), false};
    case GPU_DEPTHWISE:
        return (gpu_depth){call->in[2].width, false};
    case KINO_POOL:
    case KINO_POOL_BACKWARD:
        return (gpu_depth){
            (long)call->settings.pool.size * (call->in[GPU_FROM_GRID].data ? call->settings.pool.size : 1), false};
    default:
        return (gpu_depth){1, false};
    }
}
