/* Dropout, with masks that are drawn again for the gradient. */
#include "autograd/node.h"
#include "kino/base.h"

/* The same key gives the same mask, so none is stored. */
static void dropout_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0],
                      kino_record(y->graph, y->op, y->shape, .input = {dy, y->input[1]}, .settings = y->settings));
}

static const kino_op dropout_op = {"dropout", KINO_DROPOUT, .gradient = dropout_gradient};

kino_tensor *kino_dropout(kino_tensor *x, float rate)
{
    kino_graph *graph = x->graph;
    if (!(rate >= 0 && rate < 1))
        return kino_reject(graph, "a dropout rate of %g is outside [0, 1)", rate);
    /* Numbered even if it does nothing, so that one rate never shifts another's masks. */
    kino_random random = kino_random_stream(graph->weights->seed, "dropout", graph->dropouts++);
    if (graph->mode == KINO_INFERENCE || rate == 0)
        return x;
    const uint32_t low = kino_random_bits(&random), high = kino_random_bits(&random);
    return kino_record(graph, &dropout_op, x->shape, .input = {x, graph->step},
                       .settings.dropout = {{low, high}, .rate = rate});
}
