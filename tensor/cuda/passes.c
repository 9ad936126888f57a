/* Lists the instructions of a pass: its ops, with the loads of what they take from memory and the stores of what others
 * will. Stores wait for as long as they can, so that the compiler may start all loads at once. */
#include "schedule.h"

typedef KINO_LIST(gpu_instruction) instruction_list;

typedef struct {
    kino_arena *arena;
    gpu_ops ops;
    gpu_pass_shape shape;
    gpu_value *results; /* as the ops */
    instruction_list before, for_rows, after;
    instruction_list waiting_stores;
    KINO_LIST(gpu_access) shared_reads; /* since the last barrier: of cells that other threads own */
} lister;

static gpu_value new_value(lister *l, int width)
{
    gpu_value value = kino_gpu_shape_value(&l->shape, width);
    value.first = l->shape.pass.registers;
    l->shape.pass.registers += value.chunks * value.vector;
    return value;
}

static bool awaits_store(const lister *l, gpu_access access)
{
    for (size_t i = 0; i < l->waiting_stores.count; i++)
        if (kino_gpu_overlap(access, kino_gpu_access(&l->waiting_stores.items[i].call.out, GPU_OWN_CELLS)))
            return true;
    return false;
}

static void add_barrier(lister *l)
{
    KINO_PUSH(l->arena, &l->for_rows, (gpu_instruction){.kind = GPU_BARRIER});
    l->shared_reads.count = 0;
}

/* Where tensors share memory, a store may overwrite what another thread has yet to read. */
static void flush_stores(lister *l)
{
    for (size_t i = 0; i < l->shared_reads.count; i++)
        if (awaits_store(l, l->shared_reads.items[i]))
            add_barrier(l);
    for (size_t i = 0; i < l->waiting_stores.count; i++)
        KINO_PUSH(l->arena, &l->for_rows, l->waiting_stores.items[i]);
    l->waiting_stores.count = 0;
}

static void prepare_read(lister *l, const kino_view *view, gpu_reach reach)
{
    const gpu_access access = kino_gpu_access(view, reach);
    if (awaits_store(l, access)) {
        flush_stores(l);
        add_barrier(l);
    }
    if (access.reach > GPU_OWN_CELLS && l->shape.pass.lanes > 1)
        KINO_PUSH(l->arena, &l->shared_reads, access);
}

/* It takes the place of one that it would overwrite. */
static void add_store(lister *l, const kino_view *to, gpu_value value, gpu_packing how)
{
    size_t i = 0;
    while (i < l->waiting_stores.count && l->waiting_stores.items[i].call.out.data != to->data)
        i++;
    if (i == l->waiting_stores.count)
        KINO_PUSH(l->arena, &l->waiting_stores, (gpu_instruction){0});
    l->waiting_stores.items[i] = (gpu_instruction){
        GPU_STORE, {.out = kino_gpu_matrix(to->data, to->rows, to->width)}, .in = {value}, .packing = how};
}

static void add_plain_store(lister *l, const kino_view *to, gpu_value value)
{
    add_store(l, to, value, (gpu_packing){.parts = 1, .step = to->width});
}

/* The registers that hold an input: those of the op that made it, or of a load. The compiler merges equal loads. */
static gpu_value value_of(lister *l, const gpu_op *op, int input, kino_span span)
{
    for (size_t i = 0; i < l->ops.count; i++)
        if (l->ops.items[i] == op->sources[input])
            return l->results[i];
    const kino_view *from = &op->call.in[input];
    prepare_read(l, from, span == KINO_ONE_ROW ? GPU_OWN_CELLS : GPU_ANYWHERE);
    gpu_instruction load = {GPU_LOAD, .out = new_value(l, from->width)};
    load.call.in[0].data = from->data;
    load.call.settings.reduce.span = span;
    if (span == KINO_ONE_ITEM)
        load.call.out = gpu_shape(&op->call.out, 1);
    KINO_PUSH(l->arena, &l->for_rows, load);
    return load.out;
}

static bool reads_registers(const lister *l, const gpu_op *op, int input, kino_span *span)
{
    *span = KINO_ONE_ROW;
    return kino_gpu_moves_registers(&l->shape, l->ops, op) ? op->call.in[input].data != NULL
                                                           : kino_gpu_is_loaded(op, input, span);
}

static bool needs_memory(const lister *l, const gpu_op *op)
{
    kino_span span;
    for (size_t r = 0; r < op->readers.count; r++) {
        const gpu_op *reader = op->readers.items[r];
        for (int i = 0; i < KINO_MAX_INPUTS; i++)
            if (reader->sources[i] == op && !(kino_gpu_holds(l->ops, reader) && reads_registers(l, reader, i, &span)))
                return true;
    }
    return op->call.kept;
}

/* It keeps only the addresses that it uses itself. */
static gpu_instruction with_inputs(lister *l, const gpu_op *op)
{
    const bool moves = kino_gpu_moves_registers(&l->shape, l->ops, op);
    gpu_instruction instruction = {moves ? GPU_MOVE_REGISTERS : op->instruction, .call.settings = op->call.settings};
    instruction.call.out = kino_gpu_is_serial(op) ? op->call.out : gpu_shape(&op->call.out, op->call.out.width);
    for (int i = 0; i < KINO_MAX_INPUTS; i++) {
        kino_span span;
        if (reads_registers(l, op, i, &span)) {
            instruction.in[i] = value_of(l, op, i, span);
            continue;
        }
        if (kino_gpu_reach(op, i))
            prepare_read(l, &op->call.in[i], kino_gpu_reach(op, i));
        instruction.call.in[i] = op->call.in[i];
    }
    /* The consumer of partial folds learns only now how many there are. */
    if (op->sources[0] && gpu_is(op->sources[0], GPU_PARTIAL))
        instruction.call.in[0].items = instruction.call.in[0].rows = op->sources[0]->blocks;
    return instruction;
}

static void add_partial(lister *l, gpu_op *op, gpu_instruction instruction)
{
    op->blocks = l->shape.pass.blocks / (op->call.out.width > 1 ? l->shape.pass.parts : 1);
    instruction.kind = GPU_START_PARTIAL;
    KINO_PUSH(l->arena, &l->before, instruction);
    instruction.kind = GPU_STORE_PARTIAL;
    instruction.call.out = op->call.out;
    KINO_PUSH(l->arena, &l->after, instruction);
}

static gpu_value add_op(lister *l, gpu_op *op)
{
    gpu_instruction instruction = with_inputs(l, op);
    if (gpu_is(op, GPU_CLEAR) || op->packing.clears)
        KINO_PUSH(l->arena, &l->after, (gpu_instruction){GPU_CLEAR, .call = {.out = op->call.out}});
    if (gpu_is(op, GPU_STORE))
        add_store(l, &op->call.out, instruction.in[0], op->packing);
    if (gpu_is(op, GPU_CLEAR) || gpu_is(op, GPU_STORE))
        return instruction.out;

    if (!kino_gpu_is_serial(op))
        instruction.out = new_value(l, op->call.out.width);
    KINO_PUSH(l->arena, &l->for_rows, instruction);
    if (gpu_is(op, GPU_PARTIAL))
        add_partial(l, op, instruction);
    else if (!kino_gpu_is_serial(op) && needs_memory(l, op))
        add_plain_store(l, &op->call.out, instruction.out);
    for (int moment = 2; gpu_is(op, KINO_OPTIMIZE) && moment <= 3 && op->call.in[moment].data; moment++)
        add_plain_store(l, &op->call.in[moment], instruction.in[moment]);
    return instruction.out;
}

/* Returns where they end. */
static int append(gpu_listing *listing, instruction_list instructions)
{
    for (size_t i = 0; i < instructions.count; i++)
        KINO_PUSH(listing->arena, &listing->instructions, instructions.items[i]);
    return (int)listing->instructions.count;
}

void kino_gpu_list_pass(gpu_listing *listing, gpu_ops ops, gpu_pass_shape shape)
{
    KINO_SCOPED_ARENA(scratch);
    lister l = {&scratch, ops, shape, .results = KINO_NEW(&scratch, gpu_value, ops.count)};
    for (size_t i = 0; i < ops.count; i++)
        l.results[i] = add_op(&l, ops.items[i]);
    flush_stores(&l);

    gpu_pass *pass = &l.shape.pass;
    pass->first = (int)listing->instructions.count;
    pass->first_for_rows = append(listing, l.before);
    pass->first_after = append(listing, l.for_rows);
    pass->end = append(listing, l.after);
    KINO_PUSH(listing->arena, &listing->passes, *pass);
}
