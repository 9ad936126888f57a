/* The backward pass reads many tensors that follow cheaply from others that it reads too: a norm's output from its
 * input, a selection from the whole. It computes those again, so that they need not wait in memory. */
#include "autograd/planner.h"

enum { LONGEST_CHAIN = 8, SMALLER_BY = 16 };

typedef struct {
    bool read_backward;
    int chain; /* the ops that compute it again; 0 if it cannot be */
    kino_tensor *copy;
} node_info;

static bool is_cheap(const kino_tensor *x)
{
    const kino_kernel kernel = x->op->kernel;
    return x->op->storage == KINO_COMPUTED && (kernel == KINO_MAP || kernel == KINO_DROPOUT || kernel == KINO_ROWWISE ||
                                               kernel == KINO_TAKE || kernel == KINO_COLUMNS);
}

/* Whether the backward pass can have `input` without keeping about as much as `x` would take. */
static bool is_at_hand(const kino_tensor *input, const kino_tensor *x, const node_info *infos)
{
    if (input->op->storage == KINO_VIEW && is_at_hand(input->input[0], x, infos))
        return true;
    const bool is_small = kino_bytes_of(input->shape) * SMALLER_BY < kino_bytes_of(x->shape);
    return kino_is_leaf(input) || is_small || infos[input->id].read_backward || infos[input->id].chain;
}

static int chain_of(const kino_tensor *x, const node_info *infos)
{
    int chain = 1;
    for (int i = 0; i < KINO_MAX_INPUTS && x->input[i]; i++) {
        if (!is_at_hand(x->input[i], x, infos))
            return 0;
        chain += infos[x->input[i]->id].chain;
    }
    return chain <= LONGEST_CHAIN ? chain : 0;
}

/* Points a node at second copies of its inputs, and appends those that are new to `order`. */
static void read_copies(kino_tensor *node, node_info *infos, kino_tensors *order)
{
    for (int i = 0; i < KINO_MAX_INPUTS; i++) {
        node_info *input = node->input[i] ? &infos[node->input[i]->id] : NULL;
        if (!input || !input->chain)
            continue;
        if (!input->copy) {
            input->copy = kino_copy(node->graph->arena, node->input[i], 1, sizeof *node);
            input->copy->backward = true;
            read_copies(input->copy, infos, order);
            KINO_PUSH(node->graph->arena, order, input->copy);
        }
        node->input[i] = input->copy;
    }
}

void kino_recompute(kino_graph *graph, kino_tensors nodes, size_t least_bytes)
{
    KINO_SCOPED_ARENA(scratch);
    node_info *infos = KINO_NEW(&scratch, node_info, graph->nodes.count);
    for (size_t n = 0; n < nodes.count; n++)
        for (int i = 0; nodes.items[n]->backward && i < KINO_MAX_INPUTS; i++)
            if (nodes.items[n]->input[i])
                infos[nodes.items[n]->input[i]->id].read_backward = true;
    for (size_t n = 0; n < nodes.count; n++) {
        const kino_tensor *x = nodes.items[n];
        if (!x->backward && is_cheap(x) && kino_bytes_of(x->shape) >= least_bytes)
            infos[x->id].chain = chain_of(x, infos);
    }

    kino_tensors order = {0};
    for (size_t n = 0; n < nodes.count; n++) {
        if (nodes.items[n]->backward)
            read_copies(nodes.items[n], infos, &order);
        KINO_PUSH(graph->arena, &order, nodes.items[n]);
    }
    kino_reorder(graph, order);
}
