/* Tensors are fp32 in the plan. A product that needs a factor in bf16, or aligned, reads a copy. Each value is copied
 * once for all its products, by an instruction that joins the task that makes the value, or by the product that does.
 * Where nothing else reads the value, it is then never stored in fp32. */
#include "library.h"

static bool is_copy(const gpu_op *op) { return gpu_is(op, GPU_STORE); }

static bool is_plain_half_copy(const gpu_op *op)
{
    const gpu_packing how = op->packing;
    return is_copy(op) && how.half && how.parts * how.step == op->call.in[0].width;
}

static bool copies(const gpu_op *op, const kino_view *view, const gpu_op *source)
{
    const kino_view *own = &op->call.in[0];
    return is_copy(op) && own->data == view->data && op->sources[0] == source && own->width == view->width &&
           kino_gpu_same_layout(own, view);
}

/* Its memory has rows of zeros up to a multiple of 8, so that a library can be given a padded size. */
static gpu_op *add_copy(gpu_builder *builder, const kino_view *view, gpu_packing how)
{
    kino_view copy = *view;
    copy.width = how.parts * how.step / (how.half ? 2 : 1);
    copy.data =
        kino_gpu_scratch(builder, sizeof(float) * gpu_round_up(copy.rows, gpu_aligned_values(true)) * copy.width);
    return kino_gpu_add_op(
        builder, (gpu_op){GPU_INSTRUCTION, {.out = copy, .in = {*view}}, .instruction = GPU_STORE, .packing = how});
}

static gpu_op *find_or_add_copy(gpu_builder *builder, const kino_view *view, gpu_packing how)
{
    const gpu_op *source = kino_gpu_source(builder, view->data);
    for (size_t i = builder->ops.count; i-- > 0;) {
        gpu_op *op = builder->ops.items[i];
        gpu_packing *own = &op->packing;
        if (copies(op, view, source) && own->half == how.half && own->parts == how.parts && own->step == how.step) {
            own->clears |= how.clears;
            return op;
        }
    }
    return add_copy(builder, view, how);
}

static void read_copy(kino_view *view, const gpu_op *copy)
{
    view->data = copy->call.out.data;
    view->width = copy->call.out.width;
}

gpu_factor kino_gpu_factor(gpu_builder *builder, kino_view *view, gpu_packing how, bool along_depth)
{
    const int part = view->width / how.parts;
    const int step = gpu_round_up(part, gpu_aligned_values(how.half));
    const int stride = how.parts * step;
    how.parts = step == part ? 1 : how.parts;
    how.step = stride / how.parts;
    if (how.half || how.clears || step != part)
        read_copy(view, find_or_add_copy(builder, view, how));
    return (gpu_factor){view->data, stride, step, .taps = 1, .along_depth = along_depth};
}

bool kino_gpu_find_half_copy(const gpu_builder *builder, kino_view *view)
{
    const gpu_op *source = kino_gpu_source(builder, view->data);
    for (size_t i = 0; source && i < source->readers.count; i++)
        if (copies(source->readers.items[i], view, source) && is_plain_half_copy(source->readers.items[i])) {
            read_copy(view, source->readers.items[i]);
            return true;
        }
    return false;
}

/* cuBLASLt writes one result, unused rows and all, and wants its bias and its addend in the same type. */
static bool library_writes_half(gpu_builder *builder, gpu_op *product, const gpu_op *copy)
{
    gpu_op trial = *product;
    trial.plans = (typeof(trial.plans)){0};
    trial.product.half_copy = copy->call.out.data;
    kino_view *bias = &trial.call.in[KINO_BIAS];
    if (product->readers.count > 1 || product->call.kept || product->call.in[KINO_ADDEND].data ||
        copy->packing.clears || product->product.precision != KINO_BF16 ||
        !kino_gpu_library_accepts(&trial, builder->arena))
        return false;
    if (bias->data)
        read_copy(bias, add_copy(builder, bias, (gpu_packing){1, bias->width, .half = true}));
    *product = trial;
    return true;
}

static void absorb_copy(gpu_builder *builder, gpu_op *product)
{
    for (size_t i = 0; i < product->readers.count; i++) {
        gpu_op *copy = product->readers.items[i];
        if (!is_plain_half_copy(copy) || (product->kind == GPU_LIBRARY && !library_writes_half(builder, product, copy)))
            continue;
        if (copy->packing.clears)
            kino_gpu_add_instruction(builder, GPU_CLEAR, (kino_call){.out = copy->call.out});
        product->half_copy = copy->call.out;
        product->product.half_copy = copy->call.out.data;
        if (product->readers.count == 1 && !product->call.kept)
            product->call.out.data = NULL;
        copy->call.out.data = NULL;
        return;
    }
}

void kino_gpu_absorb_copies(gpu_builder *builder)
{
    const gpu_ops before = builder->ops;
    builder->ops = (gpu_ops){0};
    for (size_t i = 0; i < before.count; i++) {
        gpu_op *op = before.items[i];
        if (op->kind == GPU_PRODUCT || op->kind == GPU_LIBRARY)
            absorb_copy(builder, op);
        if (!is_copy(op) || op->call.out.data)
            KINO_PUSH(builder->arena, &builder->ops, op);
    }
}
