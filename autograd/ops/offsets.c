/* Shapes whose offsets the graph computes: of items that are joined, chosen, strided, or as long as a tensor says. */
#include "autograd/node.h"

#include <string.h>

static const kino_op offsets_op = {"offsets", KINO_OFFSETS, .integers = true};

static bool same_layout(const kino_tensor *a, const kino_tensor *b)
{
    return a && b ? kino_same_rows(a->shape, b->shape) : a == b;
}

/* Equal requests give one tensor. So what is joined, taken or strided alike has one shape, and can be added. */
static kino_tensor *find_or_record(kino_tensor *const in[4], kino_offsets_rule rule)
{
    kino_graph *graph = in[0]->graph;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        kino_tensor *known = graph->nodes.items[i];
        if (known->op != &offsets_op || memcmp(&known->settings.offsets, &rule, sizeof rule) != 0)
            continue;
        const bool same_layouts = same_layout(known->input[0], in[0]) && same_layout(known->input[1], in[1]);
        if (same_layouts && known->input[2] == in[2] && known->input[3] == in[3])
            return known;
    }
    const int items = in[in[2] ? 2 : 0]->shape.items;
    return kino_record(graph, &offsets_op, kino_matrix(items + 1, 1), .input = {in[0], in[1], in[2], in[3]},
                       .settings.offsets = rule);
}

kino_tensor *kino_offsets_of(kino_tensor *a, kino_tensor *b, kino_tensor *numbers)
{
    return find_or_record((kino_tensor *[4]){a, b, numbers}, (kino_offsets_rule){.stride = 1});
}

kino_shape kino_windowed(kino_tensor *x, int extra, int stride)
{
    kino_shape shape = x->shape;
    if (stride == 1 && extra == 0)
        return shape;
    if (shape.grid) {
        const int height = kino_count_windows(shape.grid->height, extra, stride);
        const int width = kino_count_windows(shape.grid->width, extra, stride);
        return kino_with_grid(shape, kino_grid_whole(x->graph->arena, height, width), shape.width);
    }
    shape.longest = kino_count_windows(shape.longest, extra, stride);
    if (!shape.offsets)
        return kino_with_length(shape, shape.longest, shape.width);
    const long most_rows = (shape.rows + (long)shape.items * KINO_MAX(extra, 0)) / stride;
    shape.rows = KINO_MIN(most_rows, (long)shape.items * shape.longest);
    shape.offsets = find_or_record((kino_tensor *[4]){x}, (kino_offsets_rule){.extra = extra, .stride = stride});
    return shape;
}

kino_shape kino_strided(kino_tensor *x, int stride)
{
    if (stride < 1)
        return kino_reject(x->graph, "a stride of %d is less than 1", stride)->shape;
    return kino_windowed(x, stride - 1, stride);
}

kino_shape kino_with_lengths(kino_tensor *lengths, int rows, int longest, int width)
{
    kino_shape shape = kino_per_item(lengths);
    if (lengths->op->integers || !kino_same_shape(lengths->shape, shape) || rows < 1 || longest < 1)
        return kino_reject(lengths->graph, "%s is not a length for each item, of up to %d and %d in all",
                           kino_describe(lengths), longest, rows)
            ->shape;
    kino_tensor *offsets = find_or_record((kino_tensor *[4]){lengths, NULL, NULL, lengths},
                                          (kino_offsets_rule){.longest = longest, .rows = rows});
    return (kino_shape){.items = shape.items,
                        .rows = rows,
                        .longest = longest,
                        .width = width,
                        .count = shape.count,
                        .offsets = offsets};
}
