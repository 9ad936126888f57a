/* How the threads of a pass share its rows. A thread takes enough values to pay for finding them, and fewer where the
 * GPU would otherwise be left half empty. */
#include "schedule.h"

enum { BLOCKS_ON_A_MULTIPROCESSOR = 4, MOST_WAVES = 8 };
/* A thread's values of one tensor: at first; at least, unless each is much work; and at most, to gain something. */
enum { USUAL_VALUES = 8, LONGEST_VECTOR = 4, MOST_VALUES = 32 };
/* The terms of a value that make it much work, or work for two; and the columns that fill a sector of memory. */
enum { MANY_TERMS = 8, TERMS_FOR_A_HELPER = 16, SECTOR = 8 };

int kino_gpu_blocks_at_once(void) { return BLOCKS_ON_A_MULTIPROCESSOR * kino_gpu.multiprocessors; }

/* What the ops of a pass ask for, taken together. */
typedef struct {
    int widest;
    long shared_terms; /* the most that spare lanes can help with */
    bool heavy;        /* a value is much work that they cannot */
    bool scores;       /* it folds for each key, which within a warp needs no barrier */
    int grain;         /* every move of columns is by a multiple of this power of 2; or 0 if there is none */
    const gpu_op *partial;
} demands;

static bool moves_within(gpu_ops ops, const gpu_op *op)
{
    const bool finishes = op->call.settings.relu || op->call.in[KINO_BIAS].data || op->call.in[KINO_ADDEND].data ||
                          op->call.in[KINO_MASK].data;
    return gpu_is(op, KINO_COLUMNS) && !finishes &&
           (kino_gpu_holds(ops, op->sources[0]) || kino_gpu_holds(ops, op->sources[1]));
}

static int sizes_moved(const kino_call *call)
{
    return call->settings.first_column | call->in[0].width | call->in[1].width | call->out.width;
}

static demands demands_of(gpu_ops ops)
{
    demands all = {0};
    for (size_t n = 0; n < ops.count; n++) {
        const gpu_op *op = ops.items[n];
        const gpu_depth depth = kino_gpu_depth(op);
        all.widest = KINO_MAX(all.widest, kino_gpu_layout(op).width);
        for (int i = 0; i < KINO_MAX_INPUTS; i++)
            if (kino_gpu_reach(op, i) == GPU_OWN_CELLS)
                all.widest = KINO_MAX(all.widest, op->call.in[i].width);
        if (depth.shared)
            all.shared_terms = KINO_MAX(all.shared_terms, depth.terms);
        all.heavy |= !depth.shared && depth.terms >= MANY_TERMS && !kino_gpu_parts(op);
        all.scores |= gpu_is(op, KINO_PAIR) || gpu_is(op, KINO_ADDITIVE) || gpu_is(op, GPU_DISTANCES);
        if (moves_within(ops, op))
            all.grain |= sizes_moved(&op->call);
        if (gpu_is(op, GPU_PARTIAL) && (!all.partial || op->call.out.width > 1))
            all.partial = op;
    }
    all.grain &= -all.grain;
    return all;
}

/* Sets the lanes, and returns the columns of a part: fewer than `columns` only if the row may be cut. */
static int share_columns(gpu_pass *pass, const demands *asked, int columns, bool may_cut, long threads)
{
    const long rows = (long)pass->layout.rows * pass->parts;
    int values = asked->heavy ? LONGEST_VECTOR : USUAL_VALUES;
    while (values > (asked->heavy ? 1 : LONGEST_VECTOR) && rows * gpu_divide_up(columns, values) < threads)
        values /= 2;
    pass->lanes = gpu_power_of_2(gpu_divide_up(columns, values));
    const int most_lanes = asked->grain ? asked->grain : asked->scores ? WARP : TASK_THREADS;
    if (columns <= (long)most_lanes * MOST_VALUES)
        pass->lanes = KINO_MIN(pass->lanes, most_lanes);

    const int helpers =
        gpu_power_of_2(KINO_MIN(asked->shared_terms / TERMS_FOR_A_HELPER, 2 * threads / rows / columns));
    if (helpers > 1) {
        const int part = may_cut ? KINO_MIN(columns, KINO_MAX(SECTOR, TASK_THREADS / helpers)) : columns;
        pass->lanes = gpu_power_of_2((long)gpu_power_of_2(part) * helpers);
        return part;
    }
    const int parts = may_cut ? gpu_divide_up(columns, (long)pass->lanes * values) : 1;
    return parts == 1 ? columns : gpu_round_up(gpu_divide_up(columns, parts), WARP);
}

/* Partial folds have a row for each block that runs at once. Where they keep the columns, a block keeps its part. */
static void share_rows(gpu_pass *pass, const gpu_op *partial, bool in_one_block)
{
    const int tiles = gpu_divide_up((long)pass->layout.rows * pass->parts, TASK_THREADS / pass->lanes);
    const int together = partial && partial->call.out.width > 1 ? pass->parts : 1;
    const int most = in_one_block ? 1 : kino_gpu_blocks_at_once() * (partial ? 1 : MOST_WAVES);
    pass->turns = KINO_MAX(gpu_divide_up(tiles, KINO_MAX(most / together, 1) * (long)together), 1);
    pass->blocks = gpu_round_up(gpu_divide_up(tiles, pass->turns), together);
}

gpu_pass_shape kino_gpu_shape_pass(gpu_ops ops, bool in_one_block)
{
    const demands asked = demands_of(ops);
    const int parts = kino_gpu_parts_of_pass(ops);
    const long threads = (long)TASK_THREADS * (in_one_block ? 1 : kino_gpu_blocks_at_once());
    gpu_pass_shape shape = {{kino_gpu_layout(ops.items[0]), .parts = KINO_MAX(parts, 1)}, .vector = LONGEST_VECTOR};
    const int part = share_columns(&shape.pass, &asked, KINO_MAX(asked.widest / shape.pass.parts, 1), !parts, threads);
    if (!parts) {
        shape.part = part;
        shape.pass.parts = gpu_divide_up(asked.widest, part);
    }
    if (asked.grain >= shape.pass.lanes)
        shape.vector = KINO_MIN(asked.grain / shape.pass.lanes, LONGEST_VECTOR);
    share_rows(&shape.pass, asked.partial, in_one_block);
    return shape;
}

/* Vectors are aligned, and short enough to keep most lanes busy. */
gpu_value kino_gpu_shape_value(const gpu_pass_shape *shape, int width)
{
    const int lanes = shape->pass.lanes, part = width == 1 ? 1 : shape->part ? shape->part : width / shape->pass.parts;
    int vector = shape->vector;
    while (vector > 1 && ((width | part) % vector || vector / 2 * lanes >= part))
        vector /= 2;
    return (gpu_value){width, part, lanes, vector, gpu_divide_up(part, (long)lanes * vector), 0};
}

bool kino_gpu_moves_registers(const gpu_pass_shape *shape, gpu_ops ops, const gpu_op *op)
{
    return moves_within(ops, op) && sizes_moved(&op->call) % (shape->pass.lanes * shape->vector) == 0;
}
