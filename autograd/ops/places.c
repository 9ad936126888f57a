/* Ops that address a row by its place in its item. Places are floats, so any op can compute them, and a move along time
 * is one formula whatever the items' lengths. */
#include "autograd/node.h"

enum { MOST_PLACES = 1 << 24 }; /* a float holds every whole number up to this */

/* A table of the longest item's places, which each item cuts to its own length. */
kino_tensor *kino_row_places(kino_graph *graph, kino_shape shape)
{
    if (shape.longest > MOST_PLACES)
        return kino_reject(graph, "items of %d rows are more than the limit of %d", shape.longest, MOST_PLACES);
    KINO_SCOPED_ARENA(scratch);
    const kino_shape padded = shape.offsets ? kino_with_length(shape, shape.longest, 1) : kino_with_width(shape, 1);
    float *places = KINO_NEW(&scratch, float, padded.rows);
    for (long row = 0; row < padded.rows; row++)
        places[row] = (float)(row % shape.longest);
    return kino_fit_rows(kino_constant(graph, padded, places), shape, KINO_FROM_START);
}

kino_tensor *kino_item_lengths(kino_graph *graph, kino_shape shape)
{
    const kino_shape per_item = kino_with_length(shape, 1, 1);
    if (!shape.offsets)
        return kino_full(graph, per_item, (float)shape.length);
    return kino_sum_to(kino_full(graph, kino_with_width(shape, 1), 1), per_item);
}

static const kino_op locate_op = {"locate", KINO_LOCATE, .integers = true};

kino_tensor *kino_rows_at(kino_tensor *x, kino_tensor *places)
{
    if (places->op->integers || kino_width(places) != 1 || !kino_same_items(x->shape, places->shape))
        return kino_reject(x->graph, "%s is not a column of places in the items of %s", kino_describe(places),
                           kino_describe(x));
    return kino_gather(x, kino_record(x->graph, &locate_op, places->shape, .input = {places, x}));
}
