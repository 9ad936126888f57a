/* A fixed sparse matrix times each item, given as a list of taps. */
#include "autograd/node.h"

/* y = M x in each item, so dx = M' dy. */
static void sample_gradient(kino_tensor *y, kino_tensor *dy)
{
    KINO_SCOPED_ARENA(scratch);
    const int *starts = y->input[1]->values;
    const kino_entry *entries = y->input[2]->values;
    const size_t count = starts[y->shape.length];
    const kino_taps transposed = {KINO_NEW(&scratch, kino_tap, count), count, count};
    for (int row = 0; row < y->shape.length; row++)
        for (int i = starts[row]; i < starts[row + 1]; i++)
            transposed.items[i] = (kino_tap){entries[i].source, row, entries[i].weight};
    kino_add_gradient(y->input[0], kino_sample(dy, y->input[0]->shape, transposed));
}

static const kino_op sample_op = {"sample", KINO_SAMPLE, .gradient = sample_gradient};

/* Compressed rows: a stable counting sort by row, in which the taps of a row that share a source are merged. */
static void compress(kino_taps taps, int rows, int sources, int *starts, kino_entry *entries, kino_arena *scratch)
{
    int *ends = KINO_NEW(scratch, int, rows + 1), *latest = KINO_NEW(scratch, int, sources);
    for (size_t i = 0; i < taps.count; i++)
        ends[taps.items[i].row + 1]++;
    for (int row = 0; row < rows; row++)
        ends[row + 1] += ends[row];
    for (size_t i = 0; i < taps.count; i++)
        entries[ends[taps.items[i].row]++] = (kino_entry){taps.items[i].source, taps.items[i].weight};

    /* latest[source] is one past the last entry that was kept for that source. */
    int next = 0, kept = 0;
    for (int row = 0; row < rows; row++) {
        for (; next < ends[row]; next++) {
            const kino_entry entry = entries[next];
            if (latest[entry.source] > starts[row]) {
                entries[latest[entry.source] - 1].weight += entry.weight;
            } else {
                entries[kept++] = entry;
                latest[entry.source] = kept;
            }
        }
        starts[row + 1] = kept;
    }
}

kino_tensor *kino_sample(kino_tensor *x, kino_shape shape, kino_taps taps)
{
    kino_graph *graph = x->graph;
    if (!kino_same_items(x->shape, shape) || kino_width(x) != shape.width || x->shape.length < 1 || shape.length < 1)
        return kino_reject(graph, "cannot sample %s from %s", kino_describe_shape(graph, shape), kino_describe(x));
    for (size_t i = 0; i < taps.count; i++) {
        const kino_tap tap = taps.items[i];
        if (tap.row < 0 || tap.row >= shape.length || tap.source < 0 || tap.source >= x->shape.length)
            return kino_reject(graph, "a tap from row %d to row %d is outside its item", tap.source, tap.row);
    }
    KINO_SCOPED_ARENA(scratch);
    int *starts = KINO_NEW(&scratch, int, shape.length + 1);
    kino_entry *entries = KINO_NEW(&scratch, kino_entry, taps.count + 1);
    compress(taps, shape.length, x->shape.length, starts, entries, &scratch);
    kino_tensor *row_starts = kino_integer_constant(graph, kino_matrix(shape.length + 1, 1), starts);
    kino_tensor *table =
        kino_integer_constant(graph, kino_matrix(KINO_MAX(starts[shape.length], 1), 2), (int *)entries);
    return kino_record(graph, &sample_op, shape, .input = {x, row_starts, table});
}
