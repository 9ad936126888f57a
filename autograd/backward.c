/* Reverse-mode differentiation. Gradients are written in ops, so they serve every device and the planner drops those
 * that nothing needs. */
#include "autograd/node.h"

void kino_add_gradient(kino_tensor *x, kino_tensor *part)
{
    if (!x->learns)
        return;
    part = kino_sum_to(part, x->shape);
    x->gradient = x->gradient ? kino_add(x->gradient, part) : part;
}

kino_tensor *kino_gradient(const kino_tensor *x) { return x->gradient; }

kino_tensors kino_backward(kino_tensor *loss)
{
    kino_graph *graph = loss->graph;
    kino_tensors parameters = {0};
    if (!kino_same_shape(loss->shape, kino_matrix(1, 1)))
        kino_reject(graph, "a loss is one number, not %s", kino_describe(loss));
    if (!loss->learns)
        kino_reject(graph, "the loss depends on no parameter");
    if (graph->error)
        return parameters;

    for (size_t id = 0; id < graph->nodes.count; id++)
        graph->nodes.items[id]->gradient = NULL;

    /* The recording is in the order of computation, so a node's gradient is whole once all later ones are done. */
    graph->backward = true;
    loss->gradient = kino_scalar(graph, 1);
    for (int id = loss->id; id >= 0 && !graph->error; id--) {
        kino_tensor *y = graph->nodes.items[id];
        graph->place = y->place;
        if (y->gradient && y->backward)
            kino_reject(graph, "the loss depends on a gradient, which has no gradient itself; kino_detach it");
        else if (y->gradient && y->op->gradient)
            y->op->gradient(y, y->gradient);
    }
    graph->backward = false;

    for (int id = 0; id <= loss->id; id++)
        if (graph->nodes.items[id]->variable && graph->nodes.items[id]->gradient)
            KINO_PUSH(graph->arena, &parameters, graph->nodes.items[id]);
    return parameters;
}
