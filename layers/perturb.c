/* Perturbations of features: dropout of channels, and moves along time. */
#include "kino/layers.h"

kino_tensor *kino_channel_dropout(kino_tensor *x, float rate)
{
    kino_tensor *ones = kino_full(kino_graph_of(x), kino_with_width(kino_per_item(x), kino_width(x)), 1);
    kino_tensor *mask = kino_dropout(ones, rate);
    return mask == ones ? x : kino_multiply(x, mask);
}

static kino_tensor *steps_of(const kino_tensor *x) { return kino_row_places(kino_graph_of(x), kino_shape_of(x)); }
static kino_tensor *lengths_of(const kino_tensor *x) { return kino_item_lengths(kino_graph_of(x), kino_shape_of(x)); }

kino_tensor *kino_shift_time(kino_tensor *x, int by) { return kino_rows_at(x, kino_plus(steps_of(x), (float)by)); }

kino_tensor *kino_roll_time(kino_tensor *x, int by)
{
    kino_tensor *shifted = kino_plus(steps_of(x), (float)by), *length = lengths_of(x);
    kino_tensor *turns = kino_floor(kino_divide(shifted, length));
    return kino_rows_at(x, kino_subtract(shifted, kino_multiply(turns, length)));
}

kino_tensor *kino_reverse_time(kino_tensor *x)
{
    return kino_rows_at(x, kino_subtract(kino_plus(lengths_of(x), -1), steps_of(x)));
}
