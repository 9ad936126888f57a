/* The k nearest neighbours of each row, inside its item. */
#include "autograd/node.h"

static const kino_op nearest_op = {"nearest rows", KINO_NEAREST, .integers = true};

kino_tensor *kino_nearest_rows(kino_tensor *x, int count)
{
    const int length = x->shape.length;
    if (count < 1 || count > length)
        return kino_reject(x->graph, "the rows of %s cannot have %d neighbours each", kino_describe(x), count);
    const kino_grid *edges = kino_grid_whole(x->graph->arena, length, count);
    return kino_record(x->graph, &nearest_op, kino_with_grid(x->shape, edges, 1), .input = {x});
}
