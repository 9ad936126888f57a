/* A device may want a product's weights in a form of its own, such as packed panels or Winograd's transform. That form
 * is a node of the graph. So it is computed once a step, however many products read it; and of frozen weights once in
 * all, as the plan is built. */
#include "autograd/planner.h"

#include <string.h>

static const kino_op prepack_op = {"prepacking", .kernel = KINO_PREPACK};
static const kino_op prepacked_op = {"prepacked weights", .storage = KINO_VARIABLE};

static kino_tensor *prepacked(kino_tensor *weights, kino_prepacking wanted)
{
    const kino_tensors nodes = weights->graph->nodes;
    for (size_t id = weights->id; id < nodes.count; id++) {
        kino_tensor *known = nodes.items[id];
        if (known->op == &prepack_op && known->input[0] == weights &&
            memcmp(&known->settings.prepacking, &wanted, sizeof wanted) == 0)
            return known;
    }
    return kino_record(weights->graph, &prepack_op, kino_matrix(wanted.rows, wanted.width), .input = {weights},
                       .settings.prepacking = wanted, .learns = weights->learns);
}

kino_tensor *kino_record_product_node(kino_tensor node)
{
    const kino_device *device = node.graph->weights->device;
    if (device->prepacking && !node.graph->error) {
        kino_call call = kino_call_of(&node);
        call.settings.precision = device->precision;
        const kino_prepacking wanted = device->prepacking(&call);
        node.settings.form = wanted.form;
        if (wanted.form)
            node.input[1] = prepacked(node.input[1], wanted);
    }
    return kino_record_node(node);
}

kino_tensor *kino_plain_weights(const kino_tensor *product)
{
    return product->settings.form ? product->input[1]->input[0] : product->input[1];
}

static bool prepacks_frozen(const kino_tensor *node) { return node->op == &prepack_op && node->input[0]->frozen; }
static size_t aligned_size(const kino_tensor *x) { return kino_aligned(kino_bytes_of(x->shape)); }

bool kino_prepack_frozen(const kino_graph *graph, kino_tensors nodes, kino_error *err)
{
    const kino_device *device = graph->weights->device;
    size_t total = 0, largest = 0;
    for (size_t n = 0; n < nodes.count; n++)
        if (prepacks_frozen(nodes.items[n])) {
            total += aligned_size(nodes.items[n]);
            largest = KINO_MAX(largest, aligned_size(nodes.items[n]->input[0]));
        }
    if (!total)
        return true;
    char *staging = device->allocate(largest + total);
    if (!staging)
        return kino_fail(err, "the frozen weights need %.2f GB, which is more than %s has", 1e-9 * total, device->name);
    kino_defer(graph->arena, device->release, staging);

    char *next = staging + largest;
    for (size_t n = 0; n < nodes.count; n++) {
        kino_tensor *node = nodes.items[n];
        if (!prepacks_frozen(node))
            continue;
        node->data = next;
        next += aligned_size(node);
        kino_call call = kino_call_of(node);
        call.in[0].data = staging;
        device->upload(staging, node->input[0]->values, kino_bytes_of(node->input[0]->shape));
        device->run(device, &call, 1);
        node->op = &prepacked_op;
        node->input[0] = NULL;
    }
    return true;
}
