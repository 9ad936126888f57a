/* Layers along time, on items of any lengths: moves, resizing and sinusoids of positions. */
#include "kino/layers.h"

#include <math.h>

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

kino_tensor *kino_resize_time(kino_tensor *x, kino_shape shape, kino_interpolation how)
{
    kino_graph *graph = kino_graph_of(x);
    kino_tensor *length = lengths_of(x), *last = kino_plus(length, -1), *step = kino_row_places(graph, shape);
    kino_tensor *scale = kino_divide(length, kino_at_least(kino_item_lengths(graph, shape), 1));
    if (how == KINO_NEAREST_STEP)
        return kino_rows_at(x, kino_minimum(kino_floor(kino_multiply(step, scale)), last));

    /* The centre of a new step, as a place among the old ones. */
    kino_tensor *centre = kino_at_least(kino_plus(kino_multiply(kino_plus(step, 0.5F), scale), -0.5F), 0);
    kino_tensor *before = kino_floor(centre), *after = kino_minimum(kino_plus(before, 1), last);
    kino_tensor *share = kino_subtract(centre, before);
    kino_tensor *from_before = kino_multiply(kino_rows_at(x, before), kino_one_minus(share));
    return kino_add(from_before, kino_multiply(kino_rows_at(x, after), share));
}

kino_tensor *kino_sinusoids(kino_tensor *positions, int width)
{
    kino_graph *graph = kino_graph_of(positions);
    if (kino_width(positions) != 1 || width < 1)
        return kino_reject(graph, "cannot make %d sinusoids of %s", width, kino_describe(positions));
    KINO_SCOPED_ARENA(scratch);
    float *periods = KINO_NEW(&scratch, float, width), *is_odd = KINO_NEW(&scratch, float, width);
    for (int column = 0; column < width; column++) {
        periods[column] = (float)pow(10000, (double)(column - column % 2) / width);
        is_odd[column] = (float)(column % 2);
    }
    const kino_shape row = kino_matrix(1, width);
    kino_tensor *angle = kino_divide(positions, kino_constant(graph, row, periods));
    return kino_where(kino_constant(graph, row, is_odd), kino_cos(angle), kino_sin(angle));
}
