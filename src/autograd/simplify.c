#include "autograd/planner.h"

void kino_list_needs(const kino_tensor *node, kino_tensor *needs[KINO_MAX_NEEDS])
{
    *needs++ = node->shape.count;
    *needs++ = node->shape.offsets;
    for (int i = 0; i < KINO_MAX_INPUTS; i++) {
        kino_tensor *input = node->input[i];
        *needs++ = input;
        *needs++ = input ? input->shape.count : NULL;
        *needs++ = input ? input->shape.offsets : NULL;
    }
}

kino_tensors kino_prune(const kino_graph *graph)
{
    KINO_SCOPED_ARENA(scratch);
    bool *needed = KINO_NEW(&scratch, bool, graph->nodes.count);
    for (size_t id = graph->nodes.count; id-- > 0;) {
        const kino_tensor *node = graph->nodes.items[id];
        needed[id] |= node->output || (node->op->storage == KINO_UPDATE && node->input[0]->variable);
        kino_tensor *needs[KINO_MAX_NEEDS];
        kino_list_needs(node, needs);
        for (int i = 0; needed[id] && i < KINO_MAX_NEEDS; i++)
            if (needs[i])
                needed[needs[i]->id] = true;
    }
    kino_tensors nodes = {0};
    for (size_t id = 0; id < graph->nodes.count; id++)
        if (needed[id])
            KINO_PUSH(graph->arena, &nodes, graph->nodes.items[id]);
    return nodes;
}

static bool computed_by(const kino_tensor *node, kino_kernel kernel)
{
    return node->op->storage == KINO_COMPUTED && node->op->kernel == kernel;
}

/* Adds a map to a product's finish, if the fixed order of bias, ReLU and mask allows. */
static bool absorb(kino_tensor *product, const kino_tensor *map)
{
    kino_tensor *other = map->input[1];
    const kino_formula formula = map->settings.map.formula;
    if (product->input[KINO_MASK])
        return false;
    if (formula == KINO_RELU_SLOPE)
        product->input[KINO_MASK] = other;
    else if (formula == KINO_RELU)
        product->settings.relu = true;
    else if (formula == KINO_ADD && !product->settings.relu && !product->input[KINO_BIAS] &&
             kino_same_shape(other->shape, kino_matrix(1, kino_width(product))))
        product->input[KINO_BIAS] = other;
    else
        return false;
    return true;
}

void kino_fuse(const kino_graph *graph, kino_tensors nodes)
{
    KINO_SCOPED_ARENA(scratch);
    int *readers = KINO_NEW(&scratch, int, graph->nodes.count);
    for (size_t n = 0; n < nodes.count; n++)
        for (int i = 0; i < KINO_MAX_INPUTS; i++)
            if (nodes.items[n]->input[i])
                readers[nodes.items[n]->input[i]->id]++;

    for (size_t n = 0; n < nodes.count; n++) {
        kino_tensor *map = nodes.items[n];
        if (!computed_by(map, KINO_MAP))
            continue;
        kino_tensor product = *map->input[0];
        const bool finishes = computed_by(&product, KINO_GEMM) || computed_by(&product, KINO_CONVOLVE) ||
                              computed_by(&product, KINO_SAMPLE);
        if (!finishes || readers[product.id] > 1 || !absorb(&product, map))
            continue;
        map->op = product.op;
        map->settings = product.settings;
        for (int i = 0; i < KINO_MAX_INPUTS; i++)
            map->input[i] = product.input[i];
    }
}
