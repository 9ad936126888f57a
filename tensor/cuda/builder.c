/* What lowering builds on: a program's own memory, its list of ops, and which op made which value. */
#include "ops.h"

#include <string.h>

void *kino_gpu_scratch(gpu_builder *builder, size_t bytes)
{
    void *memory = builder->out_of_memory ? NULL : kino_gpu_allocate(bytes);
    builder->bytes += bytes;
    builder->out_of_memory = !memory;
    if (memory)
        kino_defer(builder->arena, kino_gpu_release, memory);
    return memory ? memory : kino_alloc(builder->arena, 1, 1);
}

void *kino_gpu_constant(gpu_builder *builder, const void *values, size_t bytes)
{
    void *memory = kino_gpu_scratch(builder, bytes);
    if (!builder->out_of_memory)
        kino_gpu_copy(memory, values, bytes);
    return memory;
}

kino_view kino_gpu_matrix(void *data, int rows, int width)
{
    return (kino_view){data, .items = rows, .length = 1, .longest = 1, .width = width, .rows = rows};
}

kino_view kino_gpu_scratch_like(gpu_builder *builder, kino_view view, int width)
{
    view.data = kino_gpu_scratch(builder, sizeof(float) * view.rows * width);
    view.width = width;
    return view;
}

bool kino_gpu_same_layout(const kino_view *a, const kino_view *b)
{
    if (a->rows != b->rows || a->count != b->count || a->offsets != b->offsets)
        return false;
    return (!a->count && !a->offsets) || (a->items == b->items && a->length == b->length);
}

/* Some instructions need only the layout of an input, and none of its values. */
bool kino_gpu_reads(const gpu_op *op, int input)
{
    const bool layout_only =
        gpu_is(op, GPU_WINDOWS) || (gpu_is(op, KINO_OFFSETS) && input < 2) || (gpu_is(op, KINO_LOCATE) && input == 1);
    return op->call.in[input].data && !layout_only;
}

gpu_op *kino_gpu_source(const gpu_builder *builder, const void *data)
{
    for (size_t i = builder->ops.count; data && i-- > 0;)
        if (builder->ops.items[i]->call.out.data == data)
            return builder->ops.items[i];
    return NULL;
}

gpu_op *kino_gpu_add_op(gpu_builder *builder, gpu_op op)
{
    gpu_op *added = kino_copy(builder->arena, &op, 1, sizeof op);
    for (int i = 0; i < KINO_MAX_INPUTS; i++) {
        added->sources[i] = kino_gpu_reads(added, i) ? kino_gpu_source(builder, op.call.in[i].data) : NULL;
        if (added->sources[i])
            KINO_PUSH(builder->arena, &added->sources[i]->readers, added);
    }
    KINO_PUSH(builder->arena, &builder->ops, added);
    return added;
}

const gpu_bound *kino_gpu_bound(gpu_builder *builder, const kino_view *view)
{
    const gpu_op *offsets = kino_gpu_source(builder, view->offsets);
    gpu_bound bound = {*view, .given = !offsets && !kino_gpu_source(builder, view->count),
                       .number = (int)builder->bounds.count};
    if (offsets && offsets->bound) {
        memcpy(bound.parts, offsets->bound->parts, sizeof bound.parts);
        bound.rule = offsets->bound->rule;
    }
    for (size_t i = 0; i < builder->bounds.count; i++) {
        const gpu_bound *known = builder->bounds.items[i];
        const bool same_origin = known->parts[0] == bound.parts[0] && known->parts[1] == bound.parts[1] &&
                                 memcmp(&known->rule, &bound.rule, sizeof bound.rule) == 0;
        if (kino_gpu_same_layout(&known->view, view) && known->given == bound.given && same_origin)
            return known;
    }
    KINO_PUSH(builder->arena, &builder->bounds, kino_copy(builder->arena, &bound, 1, sizeof bound));
    return builder->bounds.items[bound.number];
}
