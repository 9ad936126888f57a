/* Gathers instructions into tasks, and gives each op a level above all that it must follow.
 *
 * Going forwards, an instruction joins the tasks that it follows if it can, and else starts the next level. Going
 * backwards, a pass then sinks into the later one that reads its results, which so need not be stored. Last, the passes
 * of a level that read the same tensor become one. */
#include "schedule.h"

#include <stdlib.h>

/* A task of several passes has one block. It pays while it is over sooner than one more launch would start. Efforts are
 * in values for each thread; a fold over the block counts as several. */
enum { MOST_EFFORT = 64, FOLD_EFFORT = 4 };

bool kino_gpu_holds(gpu_ops ops, const gpu_op *op)
{
    for (size_t i = 0; i < ops.count; i++)
        if (ops.items[i] == op)
            return true;
    return false;
}

static long row_cost(const gpu_op *op) { return kino_gpu_layout(op).width * kino_gpu_depth(op).terms; }

static gpu_reach reach_within(gpu_ops ops, const gpu_op *op)
{
    gpu_reach furthest = GPU_NOTHING;
    for (size_t i = 0; i < op->after.count; i++)
        if (op->after.items[i].reach > furthest && kino_gpu_holds(ops, op->after.items[i].op))
            furthest = op->after.items[i].reach;
    return furthest;
}

/* An op that did not ask for the parts must fit them, and not lose the blocks that it would have had. */
static bool goes_in_parts(const gpu_op *op, int parts)
{
    const bool sums_columns = gpu_is(op, GPU_PARTIAL) && op->call.out.width > 1;
    if (kino_gpu_parts(op))
        return kino_gpu_parts(op) == parts;
    return kino_gpu_layout(op).width % parts == 0 && row_cost(op) / parts <= MOST_FOR_A_BLOCK &&
           !(sums_columns && parts > 1);
}

int kino_gpu_parts_of_pass(gpu_ops ops)
{
    if (!ops.count)
        return NO_PASS;
    const kino_view first = kino_gpu_layout(ops.items[0]);
    int parts = 0;
    gpu_reach reach = GPU_NOTHING;
    for (size_t i = 0; i < ops.count; i++) {
        const gpu_op *op = ops.items[i];
        const kino_view own = kino_gpu_layout(op);
        reach = KINO_MAX(reach, reach_within(ops, op));
        if (reach == GPU_ANYWHERE || !kino_gpu_same_layout(&first, &own) || (kino_gpu_is_serial(op) && ops.count > 1))
            return NO_PASS;
        parts = KINO_MAX(parts, KINO_MAX(kino_gpu_parts(op), own.width != first.width));
    }
    if (reach == GPU_OWN_ROW && parts > 1)
        return NO_PASS;
    parts = reach == GPU_OWN_ROW ? 1 : parts;
    for (size_t i = 0; parts && i < ops.count; i++)
        if (!goes_in_parts(ops.items[i], parts))
            return NO_PASS;
    return parts;
}

int kino_gpu_count_addresses(gpu_ops ops)
{
    int count = 0;
    for (size_t i = 0; i < ops.count; i++)
        count += kino_gpu_accesses(ops.items[i]).count;
    return count;
}

static bool fits_one_block(gpu_ops ops)
{
    long effort = 0;
    for (size_t i = 0; i < ops.count; i++) {
        const gpu_op *op = ops.items[i];
        if (gpu_is(op, GPU_PARTIAL))
            return false;
        effort +=
            kino_gpu_layout(op).rows * row_cost(op) / TASK_THREADS + (kino_gpu_depth(op).shared ? FOLD_EFFORT : 1);
    }
    return effort <= MOST_EFFORT;
}

static int by_number(const void *a, const void *b)
{
    return (*(gpu_op *const *)a)->number - (*(gpu_op *const *)b)->number;
}

static void add_members(gpu_ops *ops, const gpu_op *member, kino_arena *arena)
{
    if (kino_gpu_holds(*ops, member))
        return;
    for (size_t i = 0; i < member->group->ops.count; i++)
        KINO_PUSH(arena, ops, member->group->ops.items[i]);
}

/* Makes one task of the ops, on that level, if they can be one. */
static bool unite(gpu_ops ops, int level, bool as_one_pass, kino_arena *arena)
{
    for (size_t i = 0; i < ops.count; i++)
        if (ops.items[i]->kind != GPU_INSTRUCTION)
            return false;
    const bool in_one_block = kino_gpu_parts_of_pass(ops) == NO_PASS;
    if (in_one_block && (as_one_pass || !fits_one_block(ops)))
        return false;
    if (kino_gpu_count_addresses(ops) > MOST_ADDRESSES)
        return false;
    gpu_group *group = ops.items[0]->group;
    group->ops = (gpu_ops){kino_copy(arena, ops.items, ops.count, sizeof *ops.items), ops.count, ops.count};
    group->level = level;
    group->in_one_block = in_one_block;
    qsort(group->ops.items, ops.count, sizeof *ops.items, by_number);
    for (size_t i = 0; i < ops.count; i++)
        ops.items[i]->group = group;
    return true;
}

/* Groups of one level do not depend on each other, so an op may unite all those that it follows. */
static void place(gpu_op *op, int floor, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    op->group = KINO_NEW(arena, gpu_group, 1);
    KINO_PUSH(arena, &op->group->ops, op);
    int latest = floor - 1;
    for (size_t i = 0; i < op->after.count; i++)
        latest = KINO_MAX(latest, op->after.items[i].op->group->level);
    gpu_ops joined = {0};
    add_members(&joined, op, &scratch);
    for (size_t i = 0; i < op->after.count; i++)
        if (op->after.items[i].op->group->level == latest)
            add_members(&joined, op->after.items[i].op, &scratch);
    if (latest < floor || !unite(joined, latest, false, arena))
        op->group->level = latest + 1;
}

/* Nothing rises across a host op. Nor does what follows the sums over ranks start before the last of them, for a level
 * is one launch, and the backward pass would wait with it. */
static bool is_fenced(const gpu_op *before, const gpu_op *op)
{
    return op->kind == GPU_HOST_OP || before->kind == GPU_HOST_OP ||
           (before->kind == GPU_TEAM_AVERAGE && op->kind != GPU_TEAM_AVERAGE);
}

static void place_all(gpu_ops ops, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    gpu_accesses *touched = KINO_NEW(&scratch, gpu_accesses, ops.count);
    int floor = 0, deepest = -1;
    for (size_t n = 0; n < ops.count; n++) {
        gpu_op *op = ops.items[n];
        op->number = (int)n;
        touched[n] = kino_gpu_accesses(op);
        for (size_t earlier = 0; earlier < n; earlier++) {
            const gpu_reach reach = kino_gpu_conflict(&touched[n], &touched[earlier]);
            if (reach == GPU_NOTHING)
                continue;
            KINO_PUSH(arena, &op->after, (gpu_dependence){ops.items[earlier], reach});
            KINO_PUSH(arena, &ops.items[earlier]->followers, op);
        }
        if (n > 0 && is_fenced(ops.items[n - 1], op))
            floor = deepest + 1;
        place(op, floor, arena);
        deepest = KINO_MAX(deepest, op->group->level);
    }
}

/* A task of several passes has only one block and takes longest, so it starts first. */
static int by_level(const void *a, const void *b)
{
    const gpu_group *x = *(gpu_group *const *)a, *y = *(gpu_group *const *)b;
    if (x->level != y->level)
        return x->level - y->level;
    return x->in_one_block != y->in_one_block ? y->in_one_block - x->in_one_block
                                              : by_number(x->ops.items, y->ops.items);
}

static gpu_groups groups_of(gpu_ops ops, kino_arena *arena)
{
    gpu_groups groups = {0};
    for (size_t n = 0; n < ops.count; n++)
        if (ops.items[n]->group->ops.items[0] == ops.items[n])
            KINO_PUSH(arena, &groups, ops.items[n]->group);
    if (groups.count)
        qsort(groups.items, groups.count, sizeof *groups.items, by_level);
    return groups;
}

static gpu_ops followers_of(const gpu_group *group, kino_arena *arena)
{
    gpu_ops all = {0};
    for (size_t i = 0; i < group->ops.count; i++)
        for (size_t f = 0; f < group->ops.items[i]->followers.count; f++)
            if (group->ops.items[i]->followers.items[f]->group != group)
                KINO_PUSH(arena, &all, group->ops.items[i]->followers.items[f]);
    return all;
}

/* Into all of its first followers; the others still come after it. */
static void sink(const gpu_group *group, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const gpu_ops followers = followers_of(group, &scratch);
    if (!followers.count)
        return;
    int first = followers.items[0]->group->level;
    for (size_t i = 0; i < followers.count; i++)
        first = KINO_MIN(first, followers.items[i]->group->level);
    gpu_ops joined = {0};
    for (size_t i = 0; i < followers.count; i++)
        if (followers.items[i]->group->level == first)
            add_members(&joined, followers.items[i], &scratch);
    add_members(&joined, group->ops.items[0], &scratch);
    unite(joined, first, true, arena);
}

static bool reads_cells_of(const gpu_op *op, const gpu_op *source)
{
    for (int i = 0; i < KINO_MAX_INPUTS; i++)
        if (op->sources[i] == source && kino_gpu_reach(op, i) == GPU_OWN_CELLS)
            return true;
    return false;
}

static void unite_readers(const gpu_op *source, kino_arena *arena)
{
    for (size_t i = 0; i < source->readers.count; i++)
        for (size_t j = 0; j < i; j++) {
            KINO_SCOPED_ARENA(scratch);
            const gpu_op *a = source->readers.items[i], *b = source->readers.items[j];
            if (!a->group || !b->group || a->group == b->group || a->group->level != b->group->level ||
                !reads_cells_of(a, source) || !reads_cells_of(b, source))
                continue;
            gpu_ops joined = {0};
            add_members(&joined, a, &scratch);
            add_members(&joined, b, &scratch);
            unite(joined, a->group->level, true, arena);
        }
}

gpu_groups kino_gpu_group(gpu_ops ops, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    place_all(ops, arena);
    const gpu_groups placed = groups_of(ops, &scratch);
    for (size_t g = placed.count; g-- > 0;)
        sink(placed.items[g], arena);
    for (size_t n = 0; n < ops.count; n++)
        unite_readers(ops.items[n], arena);

    const gpu_groups groups = groups_of(ops, arena);
    for (size_t g = groups.count; g-- > 0;) {
        const gpu_ops followers = followers_of(groups.items[g], &scratch);
        for (size_t i = 0; i < followers.count; i++)
            groups.items[g]->height = KINO_MAX(groups.items[g]->height, followers.items[i]->group->height + 1);
    }
    return groups;
}
