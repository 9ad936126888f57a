/* Ops that choose items and rows. */
#include "autograd/node.h"

static const kino_op count_op = {"count", KINO_COUNT_NONZERO, .integers = true};
static const kino_op select_op = {"select", KINO_SELECT, .integers = true};
static const kino_op offsets_op = {"offsets", KINO_OFFSETS, .integers = true};

static void put_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_take(dy, y->input[1]));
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

static bool same_layout(const kino_tensor *a, const kino_tensor *b)
{
    return a && b ? kino_same_rows(a->shape, b->shape) : a == b;
}

/* The same layouts give the same tensor, so that what is joined or taken alike has one shape. */
static kino_tensor *offsets_for(int items, kino_tensor *a, kino_tensor *b, kino_tensor *numbers)
{
    const kino_tensors nodes = a->graph->nodes;
    for (size_t i = 0; i < nodes.count; i++) {
        kino_tensor *const *in = nodes.items[i]->input;
        if (nodes.items[i]->op == &offsets_op && same_layout(in[0], a) && same_layout(in[1], b) && in[2] == numbers)
            return nodes.items[i];
    }
    return kino_record(a->graph, &offsets_op, kino_matrix(items + 1, 1), .input = {a, b, numbers});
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
        shape.offsets = offsets_for(shape.items, x, NULL, numbers);
    }
    return kino_record(x->graph, &take_op, shape, .input = {x, numbers});
}

kino_tensor *kino_put(kino_tensor *x, kino_tensor *numbers, kino_shape shape)
{
    if (!numbers->op->integers || !kino_same_shape(numbers->shape, kino_per_item(x)))
        return kino_reject(x->graph, "put needs one integer for each item of %s, not %s", kino_describe(x),
                           kino_describe(numbers));
    return kino_record(x->graph, &put_op, kino_with_width(shape, kino_width(x)), .input = {x, numbers});
}

kino_tensor *kino_items(kino_tensor *x, int first, int count)
{
    if (first < 0 || count < 1 || first + count > x->shape.items)
        return kino_reject(x->graph, "%s has no items %d to %d", kino_describe(x), first, first + count - 1);
    int *numbers = KINO_NEW(x->graph->arena, int, count);
    for (int i = 0; i < count; i++)
        numbers[i] = first + i;
    return kino_take(x, kino_integer_constant(x->graph, kino_matrix(count, 1), numbers));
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
        shape.offsets = offsets_for(shape.items, a, b, NULL);
    }
    return kino_add(kino_fit_rows(a, shape, KINO_FROM_START), kino_fit_rows(b, shape, KINO_FROM_END));
}
