/* The memory that ops touch, and how far two of them get in each other's way. */
#include "ops.h"

/* All lanes of a row read a value of one column. */
gpu_access kino_gpu_access(const kino_view *view, gpu_reach reach)
{
    const size_t row_bytes = sizeof(float) * view->width;
    const uintptr_t start = (uintptr_t)view->data;
    return (gpu_access){start, start ? start + row_bytes * view->rows : 0, row_bytes,
                        view->width == 1 ? KINO_MAX(reach, GPU_OWN_ROW) : reach};
}

bool kino_gpu_overlap(gpu_access a, gpu_access b) { return a.start < b.end && b.start < a.end; }

static void add_access(gpu_accesses *list, kino_view view, gpu_reach reach)
{
    const gpu_access added = kino_gpu_access(&view, reach);
    for (int i = list->writes; i < list->count; i++) {
        const gpu_access *known = &list->items[i];
        if (known->start == added.start && known->end == added.end && known->reach == GPU_ANYWHERE)
            return;
    }
    if (view.data && reach != GPU_NOTHING)
        list->items[list->count++] = added;
}

static void add_layout(gpu_accesses *list, const kino_view *view)
{
    add_access(list, kino_gpu_matrix((int *)view->count, 1, 1), GPU_ANYWHERE);
    add_access(list, kino_gpu_matrix((int *)view->offsets, view->items + 1, 1), GPU_ANYWHERE);
}

static gpu_accesses writes_of(const gpu_op *op)
{
    const bool by_rows = op->kind == GPU_INSTRUCTION && !gpu_is(op, GPU_PARTIAL) && !kino_gpu_is_serial(op);
    gpu_accesses list = {0};
    add_access(&list, op->call.out, by_rows ? GPU_OWN_CELLS : GPU_ANYWHERE);
    add_access(&list, op->half_copy, GPU_ANYWHERE);
    add_access(&list, op->column_sums, GPU_ANYWHERE);
    for (int moment = 2; gpu_is(op, KINO_OPTIMIZE) && moment <= 3; moment++)
        add_access(&list, op->call.in[moment], GPU_OWN_CELLS);
    if (op->kind == GPU_TEAM_AVERAGE) /* All write one made-up address, which keeps them in order. */
        add_access(&list, kino_gpu_matrix(&kino_gpu, 1, 1), GPU_ANYWHERE);
    list.writes = list.count;
    return list;
}

gpu_accesses kino_gpu_accesses(const gpu_op *op)
{
    gpu_accesses list = writes_of(op);
    add_layout(&list, &op->call.out);
    for (int i = 0; i < KINO_MAX_INPUTS; i++) {
        add_access(&list, op->call.in[i], kino_gpu_reach(op, i));
        add_layout(&list, &op->call.in[i]);
    }
    return list;
}

gpu_reach kino_gpu_conflict(const gpu_accesses *later, const gpu_accesses *earlier)
{
    gpu_reach found = GPU_NOTHING;
    for (int i = 0; i < later->count; i++)
        for (int j = 0; j < (i < later->writes ? earlier->count : earlier->writes); j++) {
            const gpu_access a = later->items[i], b = earlier->items[j];
            if (!kino_gpu_overlap(a, b))
                continue;
            if (a.start != b.start || a.row_bytes != b.row_bytes)
                return GPU_ANYWHERE;
            found = KINO_MAX(found, KINO_MAX(a.reach, b.reach));
        }
    return found;
}

bool kino_gpu_inputs_stand(const gpu_builder *builder, const gpu_op *op)
{
    const gpu_accesses own = kino_gpu_accesses(op);
    for (size_t later = op->number + 1; later < builder->ops.count; later++) {
        const gpu_accesses writes = writes_of(builder->ops.items[later]);
        for (int i = own.writes; i < own.count; i++)
            for (int j = 0; j < writes.count; j++)
                if (kino_gpu_overlap(own.items[i], writes.items[j]))
                    return false;
    }
    return true;
}
