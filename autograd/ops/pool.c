/* Max pooling. */
#include "autograd/node.h"

static const kino_op backward_op = {"max pool backward", .kernel = KINO_POOL_BACKWARD};

static void pool_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *x = y->input[0];
    kino_add_gradient(x, kino_record(y->graph, &backward_op, x->shape, .input = {x, dy}, .settings = y->settings));
}

static const kino_op pool_op = {"max pool", KINO_POOL, .gradient = pool_gradient};

/* Rounding up adds a window that is cut short, unless it would start past the last cell. */
static int windows_along(int length, kino_max_pool_args args)
{
    const int room = length + 2 * args.padding - args.size, whole = room / args.stride + 1;
    return whole + (args.round_up && room % args.stride && whole * args.stride < length + args.padding);
}

kino_tensor *kino_max_pool_with(kino_tensor *x, kino_max_pool_args args)
{
    const kino_grid *from = x->shape.grid;
    args.stride = args.stride > 0 ? args.stride : args.size;
    if (!from || from->cells < from->height * from->width)
        return kino_reject(x->graph, "a max pool needs a whole grid, which %s does not have", kino_describe(x));
    if (args.padding < 0 || args.size <= args.padding ||
        args.size > KINO_MIN(from->height, from->width) + 2 * args.padding)
        return kino_reject(x->graph, "cannot pool %d x %d cells in windows of %d with a padding of %d", from->height,
                           from->width, args.size, args.padding);
    const kino_grid *to =
        kino_grid_whole(x->graph->arena, windows_along(from->height, args), windows_along(from->width, args));
    return kino_record(x->graph, &pool_op, kino_with_grid(x->shape, to, kino_width(x)), .input = {x},
                       .settings.pool = {args.size, args.stride, args.padding, from, to});
}
