/* A tensor in many parts, as a recurrence needs it. Plain takes would each have a gradient as large as the whole;
 * here all parts are added into one block of memory, which nothing reads before the last has arrived. */
#include "autograd/node.h"
#include "autograd/recurrence.h"

static void later_put_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], dy);
    kino_add_gradient(y->input[2], kino_take_as(dy, y->input[1], y->input[2]->shape));
}

static const kino_op later_put_op = {"put", KINO_PUT, .gradient = later_put_gradient, .storage = KINO_UPDATE};

/* `so_far` is NULL or the result of the call before, and is overwritten. */
static kino_tensor *put(kino_tensor *so_far, kino_tensor *part, kino_tensor *numbers, kino_shape shape)
{
    return so_far ? kino_record(part->graph, &later_put_op, shape, .input = {so_far, numbers, part})
                  : kino_put(part, numbers, shape);
}

kino_tensor *kino_merge_items(kino_tensors parts, kino_tensors numbers, kino_shape shape)
{
    kino_tensor *whole = NULL;
    for (size_t i = 0; i < parts.count; i++) {
        kino_tensor *part = parts.items[i], *places = numbers.items[i];
        if (!shape.length || !places->op->integers || !kino_same_shape(places->shape, kino_per_item(part)) ||
            !kino_same_shape(part->shape, kino_with_length(places->shape, shape.length, shape.width)))
            return kino_reject(part->graph, "cannot put %s at the items %s of %s", kino_describe(part),
                               kino_describe(places), kino_describe_shape(part->graph, shape));
        whole = put(whole, part, places, shape);
    }
    return whole;
}

/* Each part put at its own range of the items of `shape`. */
static kino_tensor *put_in_turn(kino_tensors parts, kino_shape shape)
{
    kino_tensor *whole = NULL;
    int first = 0;
    for (size_t i = 0; i < parts.count; i++) {
        kino_tensor *part = parts.items[i];
        whole = put(whole, part, kino_item_numbers(part->graph, first, part->shape), shape);
        first += part->shape.items;
    }
    return whole;
}

kino_tensor *kino_join_items(kino_graph *graph, kino_tensors parts)
{
    if (!parts.count)
        return kino_reject(graph, "there are no items to join");
    const kino_shape first = parts.items[0]->shape;
    kino_shape all = first;
    all.items = 0;
    all.rows = 0;
    bool alike = true;
    for (size_t i = 0; i < parts.count; i++) {
        const kino_shape own = parts.items[i]->shape;
        if (own.width != first.width)
            return kino_reject(graph, "cannot put the items of %s after those of %s", kino_describe(parts.items[i]),
                               kino_describe(parts.items[0]));
        alike &= kino_is_fixed(own) && own.length == first.length && own.grid == first.grid;
        all.items += own.items;
        all.rows += own.rows;
        all.longest = KINO_MAX(all.longest, own.longest);
    }
    if (alike)
        return put_in_turn(parts, all);

    kino_tensors lengths = {0};
    for (size_t i = 0; i < parts.count; i++)
        KINO_PUSH(graph->arena, &lengths, kino_item_lengths(graph, parts.items[i]->shape));
    kino_tensor *all_lengths = put_in_turn(lengths, kino_matrix(all.items, 1));
    return put_in_turn(parts, kino_with_lengths(all_lengths, (int)all.rows, all.longest, all.width));
}

static void part_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *whole = y->input[0];
    whole->gradient = put(whole->gradient, dy, y->input[1], whole->shape);
}

static const kino_op part_op = {"take", KINO_TAKE, .gradient = part_gradient};

/* The parts are taken from a view of their own, so no other op shares its gradient. */
kino_tensors kino_split_items(kino_tensor *whole, kino_tensors numbers)
{
    kino_graph *graph = whole->graph;
    kino_tensor *own = kino_view_as(whole, whole->shape);
    kino_tensors parts = {0};
    for (size_t i = 0; i < numbers.count; i++) {
        kino_tensor *part = kino_take(own, numbers.items[i]);
        if (!graph->error)
            part->op = &part_op;
        KINO_PUSH(graph->arena, &parts, part);
    }
    return parts;
}
