/* Shows the named tensors of each run to the watcher of a graph's weights. */
#include "autograd/watch.h"

#include "autograd/planner.h"

void kino_watch(kino_weights *weights, const kino_watcher *watcher) { weights->watcher = watcher; }

kino_tensor *kino_label(kino_tensor *x, const char *label)
{
    x->label = kino_format(x->graph->arena, "%s", label);
    return x;
}

/* The second tensor that is called "attention" becomes "attention_2". */
static const char *distinct_name(const char *name, kino_names *taken, kino_arena *arena)
{
    const char *distinct = name;
    for (int copy = 2; kino_names_find(taken, distinct) >= 0; copy++)
        distinct = kino_format(arena, "%s_%d", name, copy);
    kino_names_add(arena, taken, distinct);
    return distinct;
}

void kino_put_out_watched(kino_graph *graph)
{
    const kino_watcher *watcher = graph->weights->watcher;
    const size_t recorded = watcher ? graph->nodes.count : 0;
    kino_names taken = {0};
    for (size_t i = 0; i < recorded; i++) {
        kino_tensor *x = graph->nodes.items[i];
        if (x->variable || x->values || x->op->integers)
            continue;
        const char *const names[] = {x->label, x->name};
        for (size_t n = 0; n < KINO_COUNT(names); n++) {
            const char *name = names[n] ? distinct_name(names[n], &taken, graph->arena) : NULL;
            if (name && watcher->wants(watcher->context, name))
                KINO_PUSH(graph->arena, &graph->watched, kino_output(x, name));
        }
    }
}

void kino_show_watched(const kino_graph *graph)
{
    const kino_watcher *watcher = graph->weights->watcher;
    for (size_t i = 0; i < graph->watched.count; i++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_tensor *x = graph->watched.items[i];
        const kino_host_input all = kino_download(x, &scratch);
        for (int item = 0; item < all.items; item++) {
            const float *values = (const float *)all.values + (size_t)all.starts[item] * all.width;
            const int rows = all.starts[item + 1] - all.starts[item];
            if (rows)
                watcher->see(watcher->context, x->name, values, rows, all.width);
        }
    }
}
