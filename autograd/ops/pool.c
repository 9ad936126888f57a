/* Max and mean pooling, along time or over a whole grid. */
#include "autograd/node.h"

static const kino_op backward_op = {"pool backward", .kernel = KINO_POOL_BACKWARD};

static void pool_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *x = y->input[0];
    kino_add_gradient(x, kino_record(y->graph, &backward_op, x->shape, .input = {x, dy}, .settings = y->settings));
}

static const kino_op max_op = {"max pool", KINO_POOL, .gradient = pool_gradient};
static const kino_op mean_op = {"mean pool", KINO_POOL, .gradient = pool_gradient};

/* For kino_count_windows. Rounding up adds a window that is cut short, unless it would start past the last cell. */
static int extra_cells(kino_max_pool_args args)
{
    const int whole = 2 * args.padding - args.size + args.stride;
    return args.round_up ? KINO_MIN(whole, args.padding) + args.stride - 1 : whole;
}

static kino_tensor *pool(const kino_op *op, kino_tensor *x, kino_max_pool_args args)
{
    const kino_grid *from = x->shape.grid;
    const int height = from ? from->height : 1, width = from ? from->width : x->shape.longest;
    const int shortest_side = from ? KINO_MIN(height, width) : width;
    args.stride = args.stride > 0 ? args.stride : args.size;
    if (from && from->cells < height * width)
        return kino_reject(x->graph, "a pool needs a whole grid, which %s does not have", kino_describe(x));
    if (args.padding < 0 || args.size <= args.padding || args.size > shortest_side + 2L * args.padding)
        return kino_reject(x->graph, "cannot pool %d x %d cells in windows of %d with a padding of %d", height, width,
                           args.size, args.padding);
    const kino_shape shape = kino_windowed(x, extra_cells(args), args.stride);
    return kino_record(x->graph, op, shape, .input = {x},
                       .settings.pool = {args.size, args.stride, args.padding, from, shape.grid, op == &mean_op});
}

kino_tensor *kino_max_pool_with(kino_tensor *x, kino_max_pool_args args) { return pool(&max_op, x, args); }
kino_tensor *kino_mean_pool_with(kino_tensor *x, kino_mean_pool_args args) { return pool(&mean_op, x, args); }
