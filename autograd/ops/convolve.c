/* Convolution along time or over a grid. */
#include "autograd/node.h"

enum { WIDEST_WINDOW = 1 << 24 }; /* so that no coordinate overflows */

static const kino_op transposed_op = {"transposed convolution", .kernel = KINO_CONVOLVE};
static const kino_op correlate_op = {"correlation", .kernel = KINO_CORRELATE};

/* dx is dy under the mirrored filters; each filter value's gradient is the correlation of x with dy at its tap. */
static void convolve_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *x = y->input[0], *filters = kino_plain_weights(y);
    const kino_window forth = y->settings.window;
    kino_window back = forth;
    back.from = forth.to;
    back.to = forth.from;
    back.transposed = true;
    kino_add_gradient(filters,
                      kino_record(y->graph, &correlate_op, filters->shape, .input = {x, dy}, .settings.window = forth));
    kino_add_gradient(
        x, kino_record_product(y->graph, &transposed_op, x->shape, .input = {dy, filters}, .settings.window = back));
}

static const kino_op convolve_op = {"convolution", KINO_CONVOLVE, .gradient = convolve_gradient};

kino_tensor *kino_convolve_with(kino_tensor *x, kino_tensor *filters, kino_convolve_args args)
{
    const int size = KINO_MAX(args.size, 1), groups = KINO_MAX(args.groups, 1);
    const int inputs = kino_width(x), outputs = kino_width(filters);
    const kino_grid *grid = x->shape.grid;
    kino_window window = {grid ? size : 1, size, groups, KINO_MAX(args.stride, 1), KINO_MAX(args.dilation, 1),
                          .from = grid};
    if (window.stride > 1 && grid && grid->cells < grid->height * grid->width)
        return kino_reject(x->graph, "a stride needs a whole grid, which %s does not have", kino_describe(x));
    if (inputs % groups || outputs % groups)
        return kino_reject(x->graph, "%d inputs and %d outputs do not divide into %d groups", inputs, outputs, groups);
    if (size % 2 == 0 || !kino_is_fixed(filters->shape) ||
        filters->shape.rows != (long)window.height * window.width * (inputs / groups))
        return kino_reject(x->graph, "%s are not filters of size %d for %s", kino_describe(filters), size,
                           kino_describe(x));
    const long extent = (size - 1L) * window.dilation + 1;
    if (extent > WIDEST_WINDOW || window.stride > WIDEST_WINDOW)
        return kino_reject(x->graph, "a window of %ld rows or a stride of %d is more than the limit of %d", extent,
                           window.stride, WIDEST_WINDOW);
    kino_shape shape = kino_with_width(kino_strided(x, window.stride), outputs);
    if (grid && window.stride == 1)
        shape = kino_with_grid(shape, kino_grid_interior(x->graph->arena, grid, (int)extent, (int)extent), outputs);
    window.to = shape.grid;
    return kino_record_product(x->graph, &convolve_op, shape, .input = {x, filters}, .settings.window = window);
}
