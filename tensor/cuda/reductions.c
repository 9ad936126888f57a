/* Which instructions fold a tensor. */
#include "schedule.h"

/* A fold of more rows goes in two stages, of which the first shares a pass with whatever makes those rows. */
enum { MOST_ROWS_AT_ONCE = 512 };

/* A bias's gradient sums a product's result down its rows. The product kernel does that for each tile that it stores,
 * so the result need not be read for it, nor perhaps stored in fp32. */
static void start_in_product(gpu_builder *builder, kino_call *call)
{
    gpu_op *op = kino_gpu_source(builder, call->in[0].data);
    if (!op || op->kind != GPU_PRODUCT || op->product.form != GPU_ROWS || op->call.out.width != call->out.width ||
        op->call.out.width != call->in[0].width || !kino_gpu_same_layout(&op->call.out, &call->in[0]))
        return;
    if (!op->column_sums.data) {
        const kino_view rows = kino_gpu_matrix(NULL, gpu_divide_up(op->product.rows, op->product.tile), 0);
        op->column_sums = kino_gpu_scratch_like(builder, rows, call->out.width);
        op->product.column_sums = op->column_sums.data;
    }
    call->in[0] = op->column_sums;
}

void kino_gpu_add_reduction(gpu_builder *builder, kino_call call)
{
    if (call.settings.reduce.fold == KINO_SUM && call.settings.reduce.span == KINO_ALL_ROWS)
        start_in_product(builder, &call);
    const kino_view in = call.in[0];
    const bool to_one_column = call.out.width == 1;
    if (in.rows == 1 && kino_gpu_same_layout(&in, &call.out))
        call.settings.reduce.span = KINO_ONE_ROW;
    if (call.settings.reduce.span == KINO_ONE_ROW && to_one_column && in.width <= MOST_FOR_A_BLOCK) {
        kino_gpu_add_instruction(builder, KINO_REDUCE, call);
        return;
    }
    const bool is_long = to_one_column ? (long)in.rows * in.width > MOST_FOR_A_BLOCK : in.rows > MOST_ROWS_AT_ONCE;
    if (gpu_is_fixed(&call.out) && call.out.rows == 1 && call.settings.reduce.span != KINO_ONE_ITEM && is_long) {
        const kino_view rows = kino_gpu_matrix(NULL, kino_gpu_blocks_at_once(), 0);
        call.in[0] = kino_gpu_scratch_like(builder, rows, call.out.width);
        kino_gpu_add_instruction(builder, GPU_PARTIAL,
                                 (kino_call){KINO_REDUCE, call.in[0], {in}, .settings = call.settings});
        call.settings.reduce.fold = call.settings.reduce.fold == KINO_LARGEST ? KINO_LARGEST : KINO_SUM;
        call.settings.reduce.span = KINO_ALL_ROWS;
    }
    kino_gpu_add_instruction(builder, GPU_FOLD_ROWS, call);
}
