/* The passes that make a graph smaller: pruning what nothing needs, and fusing ops into products and into updates. */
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

void kino_reorder(kino_graph *graph, kino_tensors order)
{
    for (size_t n = 0; n < order.count; n++)
        order.items[n]->id = (int)n;
    graph->nodes = order;
}

static bool finishes(const kino_tensor *node)
{
    return kino_is_computed_by(node, KINO_GEMM) || kino_is_computed_by(node, KINO_CONVOLVE) ||
           kino_is_computed_by(node, KINO_SAMPLE);
}

/* Adds a map of a product and of `other` to the product's finish, if the order of sums, ReLU and mask allows. */
static bool absorb(kino_tensor *product, kino_formula formula, kino_tensor *other)
{
    const bool adds = formula == KINO_ADD && !product->settings.relu && !product->input[KINO_ADDEND];
    if (product->input[KINO_MASK])
        return false;
    if (formula == KINO_RELU_BACKWARD)
        product->input[KINO_MASK] = other;
    else if (formula == KINO_RELU)
        product->settings.relu = true;
    else if (adds && !product->input[KINO_BIAS] && kino_same_shape(other->shape, kino_matrix(1, kino_width(product))))
        product->input[KINO_BIAS] = other;
    else if (adds && kino_same_shape(other->shape, product->shape))
        product->input[KINO_ADDEND] = other;
    else
        return false;
    return true;
}

static bool fold_into_operand(kino_tensor *map, int operand, const int *readers)
{
    kino_tensor product = *map->input[operand];
    if (!finishes(&product) || readers[product.id] > 1 || !kino_same_shape(product.shape, map->shape) ||
        !absorb(&product, map->settings.map.formula, map->input[1 - operand]))
        return false;
    map->op = product.op;
    map->settings = product.settings;
    for (int i = 0; i < KINO_MAX_INPUTS; i++)
        map->input[i] = product.input[i];
    return true;
}

/* Of a sum's two operands the later is tried first, since the other is ready by then and nothing lives longer. */
static void fold_map(kino_tensor *map, const int *readers)
{
    const bool is_sum = map->settings.map.formula == KINO_ADD;
    const int first = is_sum && map->input[1]->id > map->input[0]->id ? 1 : 0;
    if (fold_into_operand(map, first, readers))
        return;
    if (is_sum)
        fold_into_operand(map, 1 - first, readers);
}

static bool is_updated(const kino_tensor *x)
{
    return x->variable || (x->op->storage == KINO_VIEW && is_updated(x->input[0]));
}

/* A gradient a' b that is larger than its factors is formed inside the update, and never stored. */
static void fold_gradient(kino_tensor *update, const int *readers)
{
    const kino_tensor *gradient = update->input[1];
    if (!kino_is_computed_by(gradient, KINO_GEMM) || !gradient->settings.gemm.transpose_a || readers[gradient->id] > 1)
        return;
    if (gradient->settings.relu || gradient->input[KINO_ADDEND] || gradient->input[KINO_BIAS] ||
        gradient->input[KINO_MASK])
        return;
    kino_tensor *a = gradient->input[0], *b = gradient->input[1];
    if (is_updated(a) || is_updated(b) ||
        kino_bytes_of(a->shape) + kino_bytes_of(b->shape) > kino_bytes_of(gradient->shape) / 2)
        return;
    update->input[1] = a;
    update->input[KINO_RIGHT_FACTOR] = b;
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
        kino_tensor *node = nodes.items[n];
        if (kino_is_computed_by(node, KINO_MAP))
            fold_map(node, readers);
        else if (node->op->kernel == KINO_OPTIMIZE && graph->weights->device->updates_from_factors)
            fold_gradient(node, readers);
    }
}
