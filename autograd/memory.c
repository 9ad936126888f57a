/* Lays a plan's tensors out in one block. The largest go first, each at the lowest address that is free for all its
 * life, which comes close to the least that the order of the nodes allows. */
#include "autograd/planner.h"

#include <limits.h>
#include <stdlib.h>

typedef struct buffer {
    int first_use, last_use; /* node ids */
    size_t bytes, offset;
    bool queued;
    struct buffer *above; /* among those placed, by offset */
} buffer;

static size_t bytes_held(const kino_tensor *node)
{
    if (!node->transient)
        return kino_bytes_of(node->shape);
    return kino_bytes_of(kino_matrix(KINO_MIN(node->shape.longest, KINO_MOST_CHUNK_ROWS), node->shape.width));
}

/* What a loop over chunks keeps beyond one chunk, and what it reads from outside, must last through all of it. */
static int first_writing(const kino_tensor *node)
{
    return node->loop && !node->transient ? node->loop->nodes.items[0]->id : node->id;
}

static int last_reading(const kino_tensor *node, const kino_tensor *read)
{
    if (node->output)
        return INT_MAX;
    return node->loop && !read->transient ? node->loop->nodes.items[node->loop->nodes.count - 1]->id : node->id;
}

static buffer *buffer_for(const kino_tensor *node, kino_arena *arena)
{
    /* Inputs are written before the first node runs, and constants only once. */
    const kino_storage storage = node->op->storage;
    const buffer fresh = {.first_use = storage == KINO_INPUT || storage == KINO_CONSTANT ? 0 : first_writing(node),
                          .last_use = storage == KINO_CONSTANT ? INT_MAX : last_reading(node, node),
                          .bytes = kino_aligned(bytes_held(node))};
    return kino_copy(arena, &fresh, 1, sizeof fresh);
}

/* owners[id] is the buffer that a node writes or views, or NULL for a variable's memory. */
static void find_lifetimes(kino_tensors nodes, buffer **owners, kino_arena *arena)
{
    for (size_t n = 0; n < nodes.count; n++) {
        const kino_tensor *node = nodes.items[n];
        const kino_storage storage = node->op->storage;
        if (storage == KINO_VIEW || storage == KINO_UPDATE)
            owners[node->id] = owners[node->input[0]->id];
        else if (storage != KINO_VARIABLE)
            owners[node->id] = buffer_for(node, arena);

        /* An output is a view, so this keeps what it views, and the count that says how much of it to read. */
        kino_tensor *needs[KINO_MAX_NEEDS];
        kino_list_needs(node, needs);
        for (int i = 0; i < KINO_MAX_NEEDS; i++) {
            buffer *read = needs[i] ? owners[needs[i]->id] : NULL;
            if (read)
                read->last_use = KINO_MAX(read->last_use, last_reading(node, needs[i]));
        }
    }
}

/* A map overwrites an operand of its own shape that it is the last to read: that memory is already in the cache. */
static void share_in_place(kino_tensors nodes, buffer **owners, size_t ids)
{
    for (size_t n = 0; n < nodes.count; n++) {
        const kino_tensor *node = nodes.items[n];
        if (node->op->storage != KINO_COMPUTED || node->op->kernel != KINO_MAP)
            continue;
        for (int i = 0; node->input[i]; i++) {
            buffer *own = owners[node->id], *operand = owners[node->input[i]->id];
            if (!operand || operand->last_use != node->id || !kino_same_shape(node->input[i]->shape, node->shape))
                continue;
            operand->last_use = own->last_use;
            for (size_t id = node->id; id < ids; id++)
                if (owners[id] == own)
                    owners[id] = operand;
            break;
        }
    }
}

static int largest_first(const void *a, const void *b)
{
    const buffer *x = *(buffer *const *)a, *y = *(buffer *const *)b;
    if (x->bytes != y->bytes)
        return x->bytes > y->bytes ? -1 : 1;
    return x->first_use - y->first_use;
}

static void place(buffer *next, buffer **lowest, bool reuse)
{
    for (const buffer *placed = *lowest; placed; placed = placed->above) {
        if (reuse && (placed->last_use < next->first_use || next->last_use < placed->first_use))
            continue;
        if (next->offset + next->bytes <= placed->offset)
            break;
        next->offset = KINO_MAX(next->offset, placed->offset + placed->bytes);
    }
    while (*lowest && (*lowest)->offset < next->offset)
        lowest = &(*lowest)->above;
    next->above = *lowest;
    *lowest = next;
}

size_t kino_lay_out(const kino_graph *graph, kino_tensors nodes, bool reuse, size_t *offsets)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t ids = graph->nodes.count;
    buffer **owners = KINO_NEW(&scratch, buffer *, ids), **queue = KINO_NEW(&scratch, buffer *, ids);
    find_lifetimes(nodes, owners, &scratch);
    if (reuse)
        share_in_place(nodes, owners, ids);

    size_t count = 0, total = 0;
    for (size_t id = 0; id < ids; id++)
        if (owners[id] && !owners[id]->queued) {
            owners[id]->queued = true;
            queue[count++] = owners[id];
        }
    qsort(queue, count, sizeof *queue, largest_first);
    buffer *lowest = NULL;
    for (size_t i = 0; i < count; i++) {
        place(queue[i], &lowest, reuse);
        total = KINO_MAX(total, queue[i]->offset + queue[i]->bytes);
    }
    for (size_t id = 0; id < ids; id++)
        offsets[id] = owners[id] ? owners[id]->offset : 0;
    return total;
}
