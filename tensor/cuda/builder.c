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
    added->number = (int)builder->ops.count;
    for (int i = 0; i < KINO_MAX_INPUTS; i++) {
        added->sources[i] = kino_gpu_reach(added, i) ? kino_gpu_source(builder, op.call.in[i].data) : NULL;
        if (added->sources[i])
            KINO_PUSH(builder->arena, &added->sources[i]->readers, added);
    }
    KINO_PUSH(builder->arena, &builder->ops, added);
    return added;
}

gpu_op *kino_gpu_add_instruction(gpu_builder *builder, int kind, kino_call call)
{
    return kino_gpu_add_op(builder, (gpu_op){GPU_INSTRUCTION, call, .instruction = kind});
}

static bool same_shape(const kino_view *a, const kino_view *b)
{
    return kino_gpu_same_layout(a, b) && a->length == b->length && a->width == b->width;
}

static bool same_work(const kino_call *a, const kino_call *b)
{
    for (int i = 0; i < KINO_MAX_INPUTS; i++)
        if (a->in[i].data != b->in[i].data || !same_shape(&a->in[i], &b->in[i]))
            return false;
    /* NOLINTNEXTLINE(*-memory-comparison): padding that differs would only cost a second copy */
    return same_shape(&a->out, &b->out) && memcmp(&a->settings, &b->settings, sizeof a->settings) == 0;
}

kino_view kino_gpu_derive(gpu_builder *builder, int kind, kino_call call)
{
    for (size_t i = builder->ops.count; i-- > 0;) {
        const gpu_op *known = builder->ops.items[i];
        if (known->derived && known->instruction == kind && same_work(&known->call, &call) &&
            kino_gpu_inputs_stand(builder, known))
            return known->call.out;
    }
    call.out = kino_gpu_scratch_like(builder, call.out, call.out.width);
    kino_gpu_add_instruction(builder, kind, call)->derived = true;
    return call.out;
}

static void forget_reader(gpu_op *source, const gpu_op *reader)
{
    size_t kept = 0;
    for (size_t i = 0; i < source->readers.count; i++)
        if (source->readers.items[i] != reader)
            source->readers.items[kept++] = source->readers.items[i];
    source->readers.count = kept;
}

/* Counts and offsets are read as layouts, and so have no readers. */
void kino_gpu_drop_unread(gpu_builder *builder)
{
    gpu_op **first = builder->ops.items + builder->ops.count;
    for (size_t n = builder->ops.count; n-- > 0;) {
        gpu_op *op = builder->ops.items[n];
        if (op->kind != GPU_INSTRUCTION || kino_gpu_is_serial(op) || op->call.kept || op->readers.count) {
            *--first = op;
            continue;
        }
        for (int i = 0; i < KINO_MAX_INPUTS; i++)
            if (op->sources[i])
                forget_reader(op->sources[i], op);
    }
    builder->ops.count -= first - builder->ops.items;
    builder->ops.capacity = builder->ops.count;
    builder->ops.items = first;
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
