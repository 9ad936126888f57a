/* Shapes: how they are made, compared, broadcast and described. */
#include "autograd/node.h"

kino_shape kino_matrix(int rows, int width) { return kino_sequences(rows, 1, width); }

kino_shape kino_sequences(int items, int length, int width)
{
    return (kino_shape){
        .items = items, .length = length, .rows = (long)items * length, .longest = length, .width = width};
}

kino_shape kino_packed(kino_graph *graph, const char *offsets, int items, int rows, int longest, int width)
{
    kino_tensor *starts = kino_integer_input(graph, offsets, kino_matrix(items + 1, 1));
    return (kino_shape){.items = items, .rows = rows, .longest = longest, .width = width, .offsets = starts};
}

kino_shape kino_counted(kino_graph *graph, const char *count, kino_shape shape)
{
    shape.count = kino_integer_input(graph, count, kino_matrix(1, 1));
    return shape;
}

kino_shape kino_with_width(kino_shape shape, int width)
{
    shape.width = width;
    return shape;
}

kino_shape kino_with_length(kino_shape shape, int length, int width)
{
    kino_shape changed = kino_sequences(shape.items, length, width);
    changed.count = shape.count;
    return changed;
}

kino_shape kino_with_grid(kino_shape shape, const kino_grid *grid, int width)
{
    kino_shape changed = kino_with_length(shape, grid->cells, width);
    changed.grid = grid;
    return changed;
}

bool kino_same_items(kino_shape a, kino_shape b) { return a.items == b.items && a.count == b.count; }

bool kino_same_rows(kino_shape a, kino_shape b)
{
    return kino_same_items(a, b) && a.length == b.length && a.rows == b.rows && a.offsets == b.offsets;
}

bool kino_same_shape(kino_shape a, kino_shape b) { return kino_same_rows(a, b) && a.width == b.width; }

bool kino_is_fixed(kino_shape shape) { return !shape.count && !shape.offsets; }

bool kino_spreads_over(kino_shape small, kino_shape large, kino_span *span)
{
    if (kino_same_rows(small, large))
        *span = KINO_ONE_ROW;
    else if (small.rows == 1 && kino_is_fixed(small))
        *span = KINO_ALL_ROWS;
    else if (small.length == 1 && kino_same_items(small, large))
        *span = KINO_ONE_ITEM;
    else
        return false;
    return small.width == large.width || small.width == 1;
}

const char *kino_describe_shape(kino_graph *graph, kino_shape shape)
{
    const char *bound = shape.count ? "up to " : "";
    if (shape.offsets)
        return kino_format(graph->arena, "[%s%d packed in %ld, %d]", bound, shape.items, shape.rows, shape.width);
    if (shape.length == 1)
        return kino_format(graph->arena, "[%s%d, %d]", bound, shape.items, shape.width);
    return kino_format(graph->arena, "[%s%d x %d, %d]", bound, shape.items, shape.length, shape.width);
}

size_t kino_bytes_of(kino_shape shape) { return sizeof(float) * shape.rows * shape.width; }
