/* Describes the kernel that launches some tasks together. Launches that differ only in their addresses, such as those
 * of a model's layers or time steps, share one kernel for as long as the process lives. */
#include "schedule.h"

typedef KINO_LIST(gpu_ops) pass_list;
typedef KINO_LIST(void *) address_list;

static struct {
    kino_arena arena;
    kino_names fingerprints;
    KINO_LIST(gpu_kernel *) all; /* as the fingerprints */
    size_t compiled;
} kernels;

static bool follows(const gpu_op *op, gpu_ops ops)
{
    for (size_t i = 0; i < op->after.count; i++)
        if (kino_gpu_holds(ops, op->after.items[i].op))
            return true;
    return false;
}

/* An op joins the latest pass that can take it, but none before one that it follows. */
static void deal_out(gpu_op *op, pass_list *passes, kino_arena *arena)
{
    for (size_t p = passes->count; p-- > 0;) {
        gpu_ops *pass = &passes->items[p];
        KINO_PUSH(arena, pass, op);
        if (kino_gpu_parts_of_pass(*pass) != NO_PASS)
            return;
        pass->count--;
        if (follows(op, *pass))
            break;
    }
    KINO_PUSH(arena, passes, (gpu_ops){0});
    KINO_PUSH(arena, &passes->items[passes->count - 1], op);
}

/* Returns the blocks that it takes. */
static int list_task(gpu_listing *listing, const gpu_group *group, int first_block)
{
    KINO_SCOPED_ARENA(scratch);
    pass_list passes = {0};
    if (group->in_one_block)
        for (size_t i = 0; i < group->ops.count; i++)
            deal_out(group->ops.items[i], &passes, &scratch);
    else
        KINO_PUSH(&scratch, &passes, group->ops);

    gpu_pass_shape shape = {0};
    for (size_t p = 0, settled = 0; p < passes.count; p++) { /* the passes before `settled` are behind a barrier */
        shape = kino_gpu_shape_pass(passes.items[p], group->in_one_block);
        shape.pass.first_block = first_block;
        for (size_t earlier = settled; earlier < p; earlier++)
            for (size_t i = 0; i < passes.items[p].count; i++)
                shape.pass.waits |= follows(passes.items[p].items[i], passes.items[earlier]);
        settled = shape.pass.waits ? p : settled;
        kino_gpu_list_pass(listing, passes.items[p], shape);
    }
    return shape.pass.blocks;
}

static void *number_of(const void *pointer, address_list *addresses, kino_arena *arena)
{
    size_t i = 0;
    while (i < addresses->count && addresses->items[i] != pointer)
        i++;
    if (pointer && i == addresses->count)
        KINO_PUSH(arena, addresses, (void *)pointer);
    return pointer ? (void *)(i + 1) : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

static void number_view(kino_view *view, address_list *addresses, kino_arena *arena)
{
    view->data = number_of(view->data, addresses, arena);
    view->count = number_of(view->count, addresses, arena);
    view->offsets = number_of(view->offsets, addresses, arena);
}

static address_list number_addresses(gpu_listing *listing, kino_arena *arena)
{
    address_list addresses = {0};
    for (size_t p = 0; p < listing->passes.count; p++)
        number_view(&listing->passes.items[p].layout, &addresses, arena);
    for (size_t n = 0; n < listing->instructions.count; n++) {
        kino_call *call = &listing->instructions.items[n].call;
        number_view(&call->out, &addresses, arena);
        for (int i = 0; i < KINO_MAX_INPUTS; i++)
            number_view(&call->in[i], &addresses, arena);
    }
    return addresses;
}

static const gpu_kernel *kernel_for(const gpu_listing *listing, int addresses)
{
    const size_t passes = listing->passes.count, instructions = listing->instructions.count;
    uint64_t hash = kino_hash(0, listing->passes.items, passes * sizeof(gpu_pass));
    hash = kino_hash(hash, listing->instructions.items, instructions * sizeof(gpu_instruction));
    char fingerprint[2 * sizeof hash + 1];
    snprintf(fingerprint, sizeof fingerprint, "%016lx", (unsigned long)hash);

    kino_arena *arena = &kernels.arena;
    const size_t number = kino_names_add(arena, &kernels.fingerprints, fingerprint);
    if (number == kernels.all.count) {
        const gpu_kernel added = {kino_copy(arena, listing->passes.items, passes, sizeof(gpu_pass)),
                                  kino_copy(arena, listing->instructions.items, instructions, sizeof(gpu_instruction)),
                                  (int)passes, addresses, NULL};
        KINO_PUSH(arena, &kernels.all, kino_copy(arena, &added, 1, sizeof added));
    }
    return kernels.all.items[number];
}

gpu_tasks kino_gpu_make_tasks(gpu_groups groups, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    gpu_listing listing = {.arena = &scratch};
    int blocks = 0;
    for (size_t g = 0; g < groups.count; g++)
        blocks += list_task(&listing, groups.items[g], blocks);
    const address_list addresses = number_addresses(&listing, arena);
    return (gpu_tasks){kernel_for(&listing, (int)addresses.count), addresses.items, blocks};
}

void kino_gpu_finish_kernels(void)
{
    if (kernels.compiled < kernels.all.count)
        kino_gpu_compile_kernels(kernels.all.items + kernels.compiled, kernels.all.count - kernels.compiled);
    kernels.compiled = kernels.all.count;
}
