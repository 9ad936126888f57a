#include "autograd/node.h"

static const kino_op average_op = {"mean over ranks", .kernel = KINO_AVERAGE};

kino_tensor *kino_mean_over_ranks(kino_tensor *x)
{
    if (!x->graph->weights->device->queue || !kino_is_fixed(x->shape))
        return kino_reject(x->graph, "%s cannot average %s over ranks", x->graph->weights->device->name,
                           kino_describe(x));
    return kino_record(x->graph, &average_op, x->shape, .input = {x});
}
