/* Writes groups of instructions out for the task kernel: the size of their tiles, and which values stay in slots. */
#include "schedule.h"

/* A task without partial sums may have more blocks than run at once, which evens out their ends. */
enum { BLOCKS_ON_A_MULTIPROCESSOR = 4, MOST_WAVES = 4, LEAST_TILE_COST = 1024 };

int kino_gpu_blocks_at_once(void) { return BLOCKS_ON_A_MULTIPROCESSOR * kino_gpu.multiprocessors; }

static gpu_instruction instruction_of(const gpu_op *op)
{
    gpu_instruction instruction = op->instruction;
    instruction.call = op->call;
    instruction.slot = NO_SLOT;
    for (int i = 0; i < KINO_MAX_INPUTS; i++)
        instruction.slots[i] = NO_SLOT;
    const gpu_op *source = op->sources[0];
    if (source && gpu_is(source, GPU_PARTIAL))
        instruction.call.in[0].items = instruction.call.in[0].rows = source->blocks;
    return instruction;
}

/* Tiles fit the slots, and are smaller where that gives every multiprocessor work. */
static gpu_task cut_into_tiles(const gpu_group *group, const gpu_instruction *first)
{
    long widest = 1, cost = 1;
    int waves = MOST_WAVES;
    for (size_t i = 0; i < group->ops.count; i++) {
        const gpu_op *op = group->ops.items[i];
        widest = KINO_MAX(widest, op->instruction.kind == GPU_PARTIAL ? op->cost : op->call.out.width);
        cost = KINO_MAX(cost, op->cost);
        waves = op->instruction.kind == GPU_PARTIAL ? 1 : waves;
    }
    const long units = (long)gpu_tiled_view(first, &first->call)->rows * gpu_units_in_row(first, &first->call);
    const long spread = KINO_MAX(gpu_divide_up(units, kino_gpu_blocks_at_once()), LEAST_TILE_COST / cost);
    const int tile = (int)KINO_MAX(KINO_MIN(TILE_FLOATS / widest, spread), 1);
    return (gpu_task){.tile = tile, .blocks = KINO_MIN(gpu_divide_up(units, tile), waves * kino_gpu_blocks_at_once())};
}

/* The number of the last op that reads a result, if it can stay in a slot; or -1. Integers may be layouts, which are
 * read where they lie, and an update needs its operand there too. */
static int last_reader_in_task(const gpu_op *op)
{
    const int kind = op->instruction.kind;
    if (op->call.kept || kind == KINO_COUNT_NONZERO || kind == KINO_SELECT || kind == KINO_OFFSETS ||
        kind == GPU_WINDOWS)
        return -1;
    int last = -1;
    for (size_t i = 0; i < op->readers.count; i++) {
        const gpu_op *reader = op->readers.items[i];
        if (reader->group != op->group || (reader->call.kept && reader->call.out.data == op->call.out.data))
            return -1;
        last = KINO_MAX(last, reader->number);
    }
    return last;
}

typedef struct {
    int start, end, until; /* `until` is the number of the last op that reads it */
} slot;

static int lowest_free_slot(const slot *slots, size_t count, int number, long size)
{
    int start = 0;
    for (size_t i = 0; i < count;) {
        const bool collides = slots[i].until >= number && slots[i].start < start + size && start < slots[i].end;
        if (collides)
            start = slots[i].end;
        i = collides ? 0 : i + 1;
    }
    return start + size <= SLOT_FLOATS ? start : NO_SLOT;
}

/* Returns the floats that they take. What does not fit goes through memory. */
static int place_slots(const gpu_group *group, int tile, gpu_instruction *instructions)
{
    KINO_SCOPED_ARENA(scratch);
    slot *slots = KINO_NEW(&scratch, slot, group->ops.count);
    int floats = 0;
    for (size_t n = 0; n < group->ops.count; n++) {
        const gpu_op *op = group->ops.items[n];
        for (size_t earlier = 0; earlier < n; earlier++)
            for (int i = 0; i < KINO_MAX_INPUTS; i++)
                if (op->sources[i] == group->ops.items[earlier])
                    instructions[n].slots[i] = instructions[earlier].slot;
        /* A tile may start inside a quad. */
        const long size = ((long)(tile ? tile : op->call.out.rows) * op->call.out.width + 3) / 4 * 4 + 4;
        const int until = last_reader_in_task(op);
        instructions[n].slot = until < 0 ? NO_SLOT : lowest_free_slot(slots, n, op->number, size);
        if (instructions[n].slot != NO_SLOT)
            slots[n] = (slot){instructions[n].slot, instructions[n].slot + (int)size, until};
        floats = KINO_MAX(floats, slots[n].end);
    }
    return floats;
}

gpu_tasks kino_gpu_make_tasks(gpu_builder *builder, gpu_groups groups)
{
    KINO_SCOPED_ARENA(scratch);
    KINO_LIST(gpu_instruction) instructions = {0};
    gpu_task *tasks = KINO_NEW(&scratch, gpu_task, groups.count);
    gpu_tasks launch = {0};
    for (size_t g = 0; g < groups.count; g++) {
        const gpu_group *group = groups.items[g];
        for (size_t i = 0; i < group->ops.count; i++)
            KINO_PUSH(&scratch, &instructions, instruction_of(group->ops.items[i]));
        gpu_instruction *own = instructions.items + instructions.count - group->ops.count;
        tasks[g] = !group->aligned && group->small ? (gpu_task){.blocks = 1} : cut_into_tiles(group, own);
        tasks[g].count = (int)group->ops.count;
        tasks[g].first_block = launch.blocks;
        launch.blocks += tasks[g].blocks;
        const int slot_floats = place_slots(group, tasks[g].tile, own);
        launch.slot_floats = KINO_MAX(launch.slot_floats, slot_floats);
        for (size_t i = 0; i < group->ops.count; i++)
            group->ops.items[i]->blocks = tasks[g].blocks;
    }

    const gpu_instruction *next = kino_gpu_constant(builder, instructions.items, sizeof *next * instructions.count);
    for (size_t g = 0; g < groups.count; g++) {
        tasks[g].instructions = next;
        next += tasks[g].count;
    }
    const gpu_task *uploaded = kino_gpu_constant(builder, tasks, sizeof *tasks * groups.count);
    const gpu_task **task_of_block = KINO_NEW(&scratch, const gpu_task *, launch.blocks);
    for (size_t g = 0; g < groups.count; g++)
        for (int block = 0; block < tasks[g].blocks; block++)
            task_of_block[tasks[g].first_block + block] = uploaded + g;
    launch.task_of_block = kino_gpu_constant(builder, task_of_block, sizeof *task_of_block * launch.blocks);
    return launch;
}

void kino_gpu_run_now(gpu_builder *builder, gpu_op *op)
{
    gpu_group group = {.ops = {&op, 1, 1}}, *groups = &group;
    const gpu_tasks tasks = kino_gpu_make_tasks(builder, (gpu_groups){&groups, 1, 1});
    if (!builder->out_of_memory)
        CHECK(kino_gpu_launch_tasks(&tasks, kino_gpu.streams[MAIN_STREAM]));
}
