/* Ops that regroup, cut and choose. */
#include "autograd/node.h"

static void view_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *x = y->input[0];
    kino_add_gradient(x, kino_same_shape(dy->shape, x->shape) ? dy : kino_view_as(dy, x->shape));
}

static const kino_op view_op = {"view", .gradient = view_gradient, .storage = KINO_VIEW};
static const kino_op detach_op = {"detach", .storage = KINO_VIEW};

kino_tensor *kino_view_as(kino_tensor *x, kino_shape shape)
{
    return kino_record(x->graph, &view_op, shape, .input = {x});
}

kino_tensor *kino_detach(kino_tensor *x) { return kino_record(x->graph, &detach_op, x->shape, .input = {x}); }

kino_tensor *kino_reshape(kino_tensor *x, int width)
{
    const long size = (long)x->shape.length * x->shape.width;
    if (!size || width < 1 || size % width)
        return kino_reject(x->graph, "cannot regroup the items of %s as rows of %d", kino_describe(x), width);
    return kino_view_as(x, kino_with_length(x->shape, size / width, width));
}

static kino_tensor *shifted_columns(kino_tensor *x, int first, int count);

static void columns_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], shifted_columns(dy, -y->settings.first_column, kino_width(y->input[0])));
}

static const kino_op columns_op = {"columns", KINO_COLUMNS, .gradient = columns_gradient};

static kino_tensor *shifted_columns(kino_tensor *x, int first, int count)
{
    return kino_record(x->graph, &columns_op, kino_with_width(x->shape, count), .input = {x},
                       .settings.first_column = first);
}

kino_tensor *kino_columns(kino_tensor *x, int first, int count)
{
    if (first < 0 || first + count > kino_width(x))
        return kino_reject(x->graph, "%s has no columns %d to %d", kino_describe(x), first, first + count - 1);
    return shifted_columns(x, first, count);
}

static const kino_op tally_op = {"tally", KINO_TALLY, .integers = true};
static const kino_op select_op = {"select", KINO_SELECT, .integers = true};

kino_tensor *kino_select(kino_tensor *condition)
{
    kino_shape shape = kino_per_item(condition);
    if (!kino_same_shape(condition->shape, shape))
        return kino_reject(condition->graph, "a selection needs one condition per item, not %s",
                           kino_describe(condition));
    shape.count = kino_record(condition->graph, &tally_op, kino_matrix(1, 1), .input = {condition});
    return kino_record(condition->graph, &select_op, shape, .input = {condition});
}

static const kino_op put_op = {"put", .kernel = KINO_PUT};

static void take_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_record(y->graph, &put_op, y->input[0]->shape, .input = {dy, y->input[1]}));
}

static const kino_op take_op = {"take", KINO_TAKE, .gradient = take_gradient};

kino_tensor *kino_take(kino_tensor *x, kino_tensor *numbers)
{
    if (x->shape.offsets || !numbers->op->integers || !kino_same_shape(numbers->shape, kino_per_item(numbers)))
        return kino_reject(x->graph, "take needs items of one length and a column of integers, not %s and %s",
                           kino_describe(x), kino_describe(numbers));
    kino_shape shape = kino_with_length(numbers->shape, x->shape.length, x->shape.width);
    shape.grid = x->shape.grid;
    return kino_record(x->graph, &take_op, shape, .input = {x, numbers});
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
