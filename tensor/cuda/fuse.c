/* Finds which ops must follow which, from the memory that they touch, and gives each the lowest level that this allows.
 * An instruction stays on the level of those before it if it can join their task. */
#include "schedule.h"

#include <stdlib.h>

enum { MOST_ACCESSES = 3 * (KINO_MAX_INPUTS + 2) };

typedef struct {
    uintptr_t start, end;
    size_t row_bytes; /* if a tile touches only its own rows; else 0 */
} access;

typedef struct {
    access items[MOST_ACCESSES];
    int writes, count; /* the writes come first */
} accesses;

static void add_range(accesses *list, const void *data, size_t bytes, size_t row_bytes)
{
    const access added = {(uintptr_t)data, (uintptr_t)data + bytes, row_bytes};
    for (int i = 0; i < list->count; i++)
        if (list->items[i].start == added.start && list->items[i].end == added.end &&
            list->items[i].row_bytes == row_bytes)
            return;
    if (data)
        list->items[list->count++] = added;
}

static void add_values(accesses *list, const kino_view *view, bool local)
{
    const size_t row_bytes = sizeof(float) * view->width;
    add_range(list, view->data, row_bytes * view->rows, local ? row_bytes : 0);
}

static void add_layout(accesses *list, const kino_view *view)
{
    add_range(list, view->count, sizeof(int), 0);
    add_range(list, view->offsets, sizeof(int) * (view->items + 1), 0);
}

static accesses accesses_of(const gpu_op *op)
{
    const kino_call *call = &op->call;
    accesses list = {0};
    add_values(&list, &call->out, !gpu_is(op, GPU_PARTIAL));
    add_values(&list, &op->half_copy, false);
    for (int moment = 2; gpu_is(op, KINO_OPTIMIZE) && moment <= 3; moment++)
        add_values(&list, &call->in[moment], true);
    if (op->kind == GPU_TEAM_AVERAGE) /* All write one made-up address, which keeps them in order. */
        add_range(&list, &kino_gpu, 1, 0);
    list.writes = list.count;
    add_layout(&list, &call->out);
    for (int i = 0; i < KINO_MAX_INPUTS; i++) {
        if (kino_gpu_reads(op, i))
            add_values(&list, &call->in[i], op->local >> i & 1);
        add_layout(&list, &call->in[i]);
    }
    return list;
}

typedef enum { FREE, ROW_BY_ROW, WHOLLY } dependence;

static dependence dependence_of(const accesses *later, const accesses *earlier)
{
    dependence found = FREE;
    for (int i = 0; i < later->count; i++)
        for (int j = 0; j < (i < later->writes ? earlier->count : earlier->writes); j++) {
            const access *a = &later->items[i], *b = &earlier->items[j];
            if (a->start >= b->end || b->start >= a->end)
                continue;
            if (a->start != b->start || !a->row_bytes || a->row_bytes != b->row_bytes)
                return WHOLLY;
            found = ROW_BY_ROW;
        }
    return found;
}

static const kino_view *layout_of(const gpu_op *op) { return gpu_tiled_view(&op->instruction, &op->call); }

static gpu_group *new_group(gpu_op *op, kino_arena *arena)
{
    gpu_group *group = KINO_NEW(arena, gpu_group, 1);
    KINO_PUSH(arena, &group->ops, op);
    if (op->kind != GPU_INSTRUCTION)
        return group;
    const bool serial = gpu_is(op, KINO_COUNT_NONZERO) || gpu_is(op, KINO_SELECT) || gpu_is(op, KINO_OFFSETS);
    const long units = (long)layout_of(op)->rows * gpu_units_in_row(&op->instruction, &op->call);
    group->small = serial || (!gpu_is(op, GPU_PARTIAL) && units * op->cost <= SMALL_COST);
    group->aligned = !serial && !gpu_is(op, GPU_FOLD_COLUMNS);
    return group;
}

static int by_number(const void *a, const void *b)
{
    return (*(gpu_op *const *)a)->number - (*(gpu_op *const *)b)->number;
}

/* Groups of one level do not depend on each other, so an op may unite all those that it follows. */
static bool join_groups(gpu_op *op, const dependence *how, int level, kino_arena *arena)
{
    gpu_group *own = op->group;
    bool small = own->small, aligned = own->aligned;
    for (size_t i = 0; i < op->after.count; i++) {
        const gpu_op *earlier = op->after.items[i];
        if (earlier->group->level != level)
            continue;
        small &= earlier->group->small;
        aligned &=
            earlier->group->aligned && how[i] == ROW_BY_ROW && kino_gpu_same_layout(layout_of(op), layout_of(earlier));
    }
    if (!small && !aligned)
        return false;
    for (size_t i = 0; i < op->after.count; i++) {
        gpu_group *other = op->after.items[i]->group;
        if (other == own || other->level != level)
            continue;
        while (other->ops.count) {
            gpu_op *moved = other->ops.items[--other->ops.count];
            moved->group = own;
            KINO_PUSH(arena, &own->ops, moved);
        }
    }
    own->small = small;
    own->aligned = aligned;
    return true;
}

static int level_for(gpu_op *op, const dependence *how, int floor, kino_arena *arena)
{
    int latest = floor - 1;
    for (size_t i = 0; i < op->after.count; i++)
        latest = KINO_MAX(latest, op->after.items[i]->group->level);
    return latest >= floor && join_groups(op, how, latest, arena) ? latest : latest + 1;
}

/* Small tasks take longest, so they start first. */
static int by_level(const void *a, const void *b)
{
    const gpu_group *x = *(gpu_group *const *)a, *y = *(gpu_group *const *)b;
    if (x->level != y->level)
        return x->level - y->level;
    return x->small != y->small ? y->small - x->small : x->ops.items[0]->number - y->ops.items[0]->number;
}

static gpu_groups in_order(gpu_builder *builder)
{
    gpu_groups groups = {0};
    for (size_t n = 0; n < builder->ops.count; n++) {
        gpu_group *group = builder->ops.items[n]->group;
        if (group->ops.items[0] == builder->ops.items[n])
            KINO_PUSH(builder->arena, &groups, group);
    }
    for (size_t i = 0; i < groups.count; i++)
        qsort(groups.items[i]->ops.items, groups.items[i]->ops.count, sizeof(gpu_op *), by_number);
    if (groups.count)
        qsort(groups.items, groups.count, sizeof *groups.items, by_level);
    return groups;
}

/* Nothing moves across a host op. Nor does what follows the sums over ranks start before the last of them, for a level
 * is one launch, and the backward pass would wait with it. */
static bool is_fenced(const gpu_op *before, const gpu_op *op)
{
    return op->kind == GPU_HOST_OP || before->kind == GPU_HOST_OP ||
           (before->kind == GPU_TEAM_AVERAGE && op->kind != GPU_TEAM_AVERAGE);
}

gpu_groups kino_gpu_group(gpu_builder *builder)
{
    KINO_SCOPED_ARENA(scratch);
    const gpu_ops ops = builder->ops;
    accesses *touched = KINO_NEW(&scratch, accesses, ops.count);
    dependence *how = KINO_NEW(&scratch, dependence, ops.count); /* as an op's `after` */
    int floor = 0, deepest = -1;
    for (size_t n = 0; n < ops.count; n++) {
        gpu_op *op = ops.items[n];
        op->number = (int)n;
        op->group = new_group(op, builder->arena);
        touched[n] = accesses_of(op);
        for (size_t earlier = 0; earlier < n; earlier++) {
            how[op->after.count] = dependence_of(&touched[n], &touched[earlier]);
            if (how[op->after.count] != FREE)
                KINO_PUSH(builder->arena, &op->after, ops.items[earlier]);
        }
        if (n > 0 && is_fenced(ops.items[n - 1], op))
            floor = deepest + 1;
        op->group->level = level_for(op, how, floor, builder->arena);
        deepest = KINO_MAX(deepest, op->group->level);
    }
    return in_order(builder);
}
