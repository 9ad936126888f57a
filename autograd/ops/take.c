/* Ops that choose items and rows. */
#include "autograd/node.h"

static const kino_op count_op = {"count", KINO_COUNT_NONZERO, .integers = true};
static const kino_op select_op = {"select", KINO_SELECT, .integers = true};

static void put_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_take_as(dy, y->input[1], y->input[0]->shape));
}

static const kino_op put_op = {"put", KINO_PUT, .gradient = put_gradient};

kino_tensor *kino_select(kino_tensor *condition)
{
    kino_shape shape = kino_per_item(condition);
    if (!kino_same_shape(condition->shape, shape))
        return kino_reject(condition->graph, "a selection needs one condition per item, not %s",
                           kino_describe(condition));
    shape.count = kino_record(condition->graph, &count_op, kino_matrix(1, 1), .input = {condition});
    return kino_record(condition->graph, &select_op, shape, .input = {condition});
}

/* Without numbers, each item goes back to its own place, which is another take. */
static void take_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *x = y->input[0], *numbers = y->input[1];
    kino_add_gradient(
        x, kino_record(y->graph, numbers ? &put_op : y->op, x->shape, .input = {dy, numbers}, .settings = y->settings));
}

static const kino_op take_op = {"take", KINO_TAKE, .gradient = take_gradient};

kino_tensor *kino_take_as(kino_tensor *x, kino_tensor *numbers, kino_shape shape)
{
    return kino_record(x->graph, &take_op, kino_with_width(shape, kino_width(x)), .input = {x, numbers});
}

kino_tensor *kino_take(kino_tensor *x, kino_tensor *numbers)
{
    if (!numbers->op->integers || !kino_same_shape(numbers->shape, kino_per_item(numbers)))
        return kino_reject(x->graph, "take needs one integer per item, not %s", kino_describe(numbers));
    kino_shape shape = kino_with_length(numbers->shape, x->shape.longest, x->shape.width);
    shape.grid = x->shape.grid;
    if (x->shape.offsets) {
        shape.length = 0;
        shape.rows = numbers->op == &select_op ? x->shape.rows : shape.rows; /* a selection repeats no item */
        shape.offsets = kino_offsets_of(x, NULL, numbers);
    }
    return kino_take_as(x, numbers, shape);
}

kino_tensor *kino_put(kino_tensor *x, kino_tensor *numbers, kino_shape shape)
{
    if (!numbers->op->integers || !kino_same_shape(numbers->shape, kino_per_item(x)))
        return kino_reject(x->graph, "put needs one integer for each item of %s, not %s", kino_describe(x),
                           kino_describe(numbers));
    return kino_record(x->graph, &put_op, kino_with_width(shape, kino_width(x)), .input = {x, numbers});
}

kino_tensor *kino_item_numbers(kino_graph *graph, int first, kino_shape shape)
{
    KINO_SCOPED_ARENA(scratch);
    int *numbers = KINO_NEW(&scratch, int, shape.items);
    for (int i = 0; i < shape.items; i++)
        numbers[i] = first + i;
    return kino_integer_constant(graph, kino_with_length(shape, 1, 1), numbers);
}

/* The numbers of x's items from `first` on, one for each item of `shape`. */
static kino_tensor *range_of(const kino_tensor *x, int first, kino_shape shape)
{
    if (first < 0 || shape.items < 1 || first + shape.items > x->shape.items)
        return kino_reject(x->graph, "%s has no items %d to %d", kino_describe(x), first, first + shape.items - 1);
    return kino_item_numbers(x->graph, first, shape);
}

kino_tensor *kino_items(kino_tensor *x, int first, int count)
{
    return kino_take(x, range_of(x, first, kino_matrix(count, 1)));
}

kino_tensor *kino_items_like(kino_tensor *x, int first, kino_shape shape)
{
    return kino_take_as(x, range_of(x, first, shape), shape);
}

kino_tensor *kino_gather(kino_tensor *x, kino_tensor *rows)
{
    if (!rows->op->integers || kino_width(rows) != 1)
        return kino_reject(x->graph, "gather needs a column of integers, not %s", kino_describe(rows));
    return kino_record(x->graph, &take_op, kino_with_width(rows->shape, kino_width(x)), .input = {x, rows},
                       .settings.take.by_row = true);
}

kino_tensor *kino_fit_rows(kino_tensor *x, kino_shape shape, kino_anchor anchor)
{
    if (!kino_same_items(x->shape, shape))
        return kino_reject(x->graph, "%s has other items than %s", kino_describe(x),
                           kino_describe_shape(x->graph, shape));
    if (kino_same_rows(x->shape, shape))
        return x;
    return kino_record(x->graph, &take_op, kino_with_width(shape, kino_width(x)), .input = {x},
                       .settings.take.from_end = anchor == KINO_FROM_END);
}

kino_tensor *kino_join_rows(kino_tensor *a, kino_tensor *b)
{
    if (!kino_same_items(a->shape, b->shape) || kino_width(a) != kino_width(b))
        return kino_reject(a->graph, "cannot put %s after %s", kino_describe(b), kino_describe(a));
    kino_shape shape = kino_with_length(a->shape, a->shape.longest + b->shape.longest, kino_width(a));
    if (a->shape.offsets || b->shape.offsets) {
        shape.length = 0;
        shape.rows = a->shape.rows + b->shape.rows;
        shape.offsets = kino_offsets_of(a, b, NULL);
    }
    return kino_add(kino_fit_rows(a, shape, KINO_FROM_START), kino_fit_rows(b, shape, KINO_FROM_END));
}
