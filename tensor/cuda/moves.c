/* Takes and puts become gathers through tables of rows. A table costs one search for each row, is shared by all that
 * move alike, and seldom has to wait for more than the batch. Two tables in a row become one, so the tensor between
 * them need not be stored. */
#include "ops.h"

#include <limits.h>

void kino_gpu_skip_gather(gpu_builder *builder, kino_view *from, kino_view *table, long most_rows)
{
    const gpu_op *gather = kino_gpu_source(builder, from->data);
    if (!gather || !gpu_is(gather, GPU_GATHER) || gather->call.in[2].data)
        return;
    const kino_view *origin = &gather->call.in[0], *first = &gather->call.in[1];
    if (first->width > 1 || origin->width != from->width || origin->rows > most_rows ||
        !kino_gpu_inputs_stand(builder, gather))
        return;
    *from = *origin;
    *table = kino_gpu_derive(builder, GPU_COMPOSE,
                             (kino_call){.out = gpu_shape(table, table->width), .in = {*first, *table}});
}

/* The op that made `view` by scaling a product's result, if one did and the result is still there. */
static const gpu_op *scaling_of_product(const gpu_builder *builder, const kino_view *view)
{
    const gpu_op *op = kino_gpu_source(builder, view->data);
    if (!op || !gpu_is(op, KINO_MAP) || !op->sources[0] || op->sources[0]->kind == GPU_INSTRUCTION)
        return NULL;
    const kino_call *call = &op->call;
    const bool scales = call->settings.map.formula == KINO_AFFINE && call->settings.map.k[1] == 0 &&
                        isfinite(call->settings.map.k[0]) && call->settings.map.spans[0] == KINO_ONE_ROW &&
                        call->in[0].width == view->width && call->out.width == view->width;
    return scales && call->in[0].data != call->out.data && kino_gpu_inputs_stand(builder, op) ? op : NULL;
}

/* A scaling between a product and a gather would be a pass of its own, so it is done after the gather. */
static void add_gather(gpu_builder *builder, const kino_call *call, kino_view table)
{
    const gpu_op *scaling = scaling_of_product(builder, &call->in[0]);
    kino_view from = scaling ? scaling->call.in[0] : call->in[0];
    kino_gpu_skip_gather(builder, &from, &table, LONG_MAX);
    kino_gpu_add_instruction(builder, GPU_GATHER,
                             (kino_call){.out = call->out, .in = {from, table}, .kept = call->kept});
    if (scaling)
        kino_gpu_add_instruction(
            builder, KINO_MAP,
            (kino_call){KINO_MAP, call->out, {call->out}, scaling->call.settings, .kept = call->kept});
}

static kino_view table_of(gpu_builder *builder, int kind, const kino_call *move, const kino_view *from,
                          const kino_view *rows)
{
    kino_call call = {.out = gpu_shape(rows, 1), .in = {gpu_shape(from, 1), move->in[1], gpu_shape(&move->out, 1)}};
    call.settings.take = move->settings.take;
    return kino_gpu_derive(builder, kind, call);
}

void kino_gpu_add_take(gpu_builder *builder, kino_call call)
{
    const bool numbers_are_rows = call.settings.take.by_row && call.in[1].data;
    add_gather(builder, &call,
               numbers_are_rows ? call.in[1] : table_of(builder, GPU_TAKEN_ROWS, &call, &call.in[0], &call.out));
}

/* A selection repeats no item, so its put adds nothing up. */
void kino_gpu_add_put(gpu_builder *builder, kino_call call)
{
    const bool onto = call.in[2].data;
    const kino_view from = call.in[onto ? 2 : 0], first = table_of(builder, GPU_FIRST_PUT, &call, &from, &call.out);
    const gpu_op *numbers = kino_gpu_source(builder, call.in[1].data);
    if (!onto && numbers && gpu_is(numbers, KINO_SELECT)) {
        add_gather(builder, &call, first);
        return;
    }
    kino_call sum = {
        .out = call.out, .in = {from, first, table_of(builder, GPU_NEXT_PUT, &call, &from, &from)}, .kept = call.kept};
    if (onto)
        sum.in[KINO_ADDEND] = call.in[0];
    kino_gpu_add_instruction(builder, GPU_SUM_PUT, sum);
}
