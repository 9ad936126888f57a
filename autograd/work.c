/* Counts each op's arithmetic and memory traffic, for the profiler. */
#include "autograd/work.h"

#include "autograd/node.h"

/* F(4 x 4, 3 x 3) makes 16 outputs with 36 multiplications in place of 144. */
static const double WINOGRAD_SHARE = 0.25;

static double rows_in_use(const kino_tensor *x)
{
    const kino_device *device = x->graph->weights->device;
    int items = x->shape.items, rows;
    if (x->shape.count)
        device->download(&items, x->shape.count->data, sizeof items);
    if (!x->shape.offsets)
        return (double)items * x->shape.length;
    device->download(&rows, (const int *)x->shape.offsets->data + items, sizeof rows);
    return rows;
}

static double values_in_use(const kino_tensor *x) { return x ? rows_in_use(x) * x->shape.width : 0; }

/* Of an item that meets its own rows or `keys`', on average. */
static double keys_met(const kino_tensor *y, const kino_tensor *keys)
{
    const double mean = rows_in_use(keys) / keys->shape.items;
    const int block = y->settings.pairs.block;
    return block ? KINO_MIN(mean, (2.0 * y->settings.pairs.reach + 1) * block) : mean;
}

static double filter_values(const kino_tensor *y)
{
    const kino_window *window = &y->settings.window;
    return (double)window->height * window->width * y->input[0]->shape.width * y->shape.width / window->groups;
}

static double multiply_adds(const kino_tensor *y)
{
    const kino_tensor *a = y->input[0], *b = y->input[1];
    switch (y->op->kernel) {
    case KINO_GEMM:
        return values_in_use(a) * y->shape.width;
    case KINO_OPTIMIZE:
        return y->input[KINO_RIGHT_FACTOR] ? values_in_use(b) * y->shape.width : 0;
    case KINO_CONVOLVE:
        return rows_in_use(y->settings.window.transposed ? a : y) * filter_values(y);
    case KINO_CORRELATE:
        return rows_in_use(b) * values_in_use(y);
    case KINO_SAMPLE:
        return values_in_use(y) / y->shape.length * (double)y->input[2]->shape.rows;
    case KINO_PAIR:
        return values_in_use(a) * keys_met(y, b);
    case KINO_MIX:
        return values_in_use(y) * keys_met(y, b);
    default:
        return 0;
    }
}

static bool suits_winograd(const kino_tensor *y)
{
    const kino_window *window = &y->settings.window;
    return (y->op->kernel == KINO_CONVOLVE || y->op->kernel == KINO_CORRELATE) && window->height == 3 &&
           window->width == 3 && window->stride == 1 && window->dilation == 1;
}

kino_work kino_work_of(const kino_tensor *x)
{
    kino_work work = {.flops = 2 * multiply_adds(x), .bytes = sizeof(float) * values_in_use(x)};
    work.least_flops = work.flops * (suits_winograd(x) ? WINOGRAD_SHARE : 1);
    for (int i = 0; i < KINO_MAX_INPUTS; i++) {
        const double bytes = sizeof(float) * values_in_use(x->input[i]);
        work.bytes += bytes;
        if (bytes && x->input[i]->variable)
            work.least_bytes += x->op->storage == KINO_UPDATE ? 2 * bytes : bytes;
    }
    return work;
}
