/* Ops that regroup values, and cut and join columns. */
#include "autograd/node.h"
#include "autograd/recurrence.h"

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

static void twinned_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *twin = *y->twin;
    kino_add_gradient(y->input[0], dy);
    if (!twin || !twin->op->gradient || !kino_same_shape(twin->shape, y->shape))
        kino_reject(y->graph, "%s has no twin of its shape that has a gradient", kino_describe(y));
    else
        twin->op->gradient(twin, dy);
}

static const kino_op twinned_op = {"twinned", .gradient = twinned_gradient, .storage = KINO_VIEW};

kino_tensor *kino_twinned(kino_tensor *x, kino_tensor *const *twin)
{
    return kino_record(x->graph, &twinned_op, x->shape, .input = {x}, .twin = twin, .learns = true);
}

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
    kino_tensor *a = y->input[0], *b = y->input[1];
    kino_add_gradient(a, shifted_columns(dy, -y->settings.first_column, kino_width(a)));
    if (b)
        kino_add_gradient(b, shifted_columns(dy, kino_width(a), kino_width(b)));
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

kino_tensor *kino_join_columns(kino_tensor *a, kino_tensor *b)
{
    if (!kino_same_rows(a->shape, b->shape))
        return kino_reject(a->graph, "cannot put %s beside %s", kino_describe(b), kino_describe(a));
    return kino_record(a->graph, &columns_op, kino_with_width(a->shape, kino_width(a) + kino_width(b)),
                       .input = {a, b});
}
