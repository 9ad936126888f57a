/* What layers and plans do for kino_watch. */
#pragma once

#include "kino/graph.h"

/* Gives x a name for a watcher alone: messages and kino_named do not know it. */
kino_tensor *kino_label(kino_tensor *x, const char *label);

/* Before a graph compiles, puts out the tensors that its weights' watcher wants; after a run, shows them to it. */
void kino_put_out_watched(kino_graph *graph);
void kino_show_watched(const kino_graph *graph);
