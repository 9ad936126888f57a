/* The planner's passes, in the order that kino_compile applies them, and what a plan does on the host. */
#pragma once /* private to autograd */

#include "autograd/node.h"
#include "kino/graph.h"

/* A node reads its inputs, and the count and the offsets of its own and their shapes. Absent ones are NULL. */
enum { KINO_MAX_NEEDS = 3 * KINO_MAX_INPUTS + 2 };
void kino_list_needs(const kino_tensor *node, kino_tensor *needs[KINO_MAX_NEEDS]);

static inline bool kino_is_computed_by(const kino_tensor *node, kino_kernel kernel)
{
    return node->op->storage == KINO_COMPUTED && node->op->kernel == kernel;
}

static inline bool kino_is_leaf(const kino_tensor *node)
{
    const kino_storage storage = node->op->storage;
    return storage == KINO_INPUT || storage == KINO_CONSTANT || storage == KINO_VARIABLE;
}

/* Leaves the graph with these nodes, numbered in this order. */
void kino_reorder(kino_graph *graph, kino_tensors order);

/* The nodes that the outputs and the updates need, in the order of the recording. */
kino_tensors kino_prune(const kino_graph *graph);

/* Folds a bias, a residual, a ReLU or a ReLU's gradient mask into the product before it. The product's old node is
 * left unneeded. */
void kino_fuse(const kino_graph *graph, kino_tensors nodes);

/* Prepacks frozen weights for good, in memory of their own. Their plain form is left unneeded. */
bool kino_prepack_frozen(const kino_graph *graph, kino_tensors nodes, kino_error *err);

/* Lets the backward pass compute cheap tensors of at least that size again. The graph is left with `nodes` and the
 * second copies of those tensors. */
void kino_recompute(kino_graph *graph, kino_tensors nodes, size_t least_bytes);

/* Lets long attention, or all, run in loops that never hold all its scores. The graph is left with `nodes`, but with
 * each loop's own copies of the transient ones. */
void kino_chunk_attention(kino_graph *graph, kino_tensors nodes, bool short_too);
void kino_run_chunks(const kino_chunk_loop *loop);

/* Gives each node that needs memory of its own a place in one block, as offsets[id], and returns the block's size.
 * With `reuse`, tensors whose lives do not overlap may share a place. */
size_t kino_lay_out(const kino_graph *graph, kino_tensors nodes, bool reuse, size_t *offsets);

/* Tensors that share a block of memory start at multiples of 256 bytes, as a GPU's libraries want. */
static inline size_t kino_aligned(size_t bytes) { return (bytes + 255) / 256 * 256; }

kino_call kino_call_of(const kino_tensor *node);

/* A host copy of what a planned tensor has in use. */
kino_host_input kino_download(const kino_tensor *x, kino_arena *arena);
void kino_run_on_host(const kino_tensor *node);

/* The start and the end of a run. `program` is NULL on the CPU. */
struct kino_program;
void kino_feed(const kino_graph *graph, struct kino_program *program, const kino_batch *batch, int step);
void kino_collect(const kino_batch *batch);
