/* A network as a value, so that a program can put its own in the place of a built-in one. */
#pragma once

#include "autograd/graph.h"

typedef kino_tensor *kino_network(const void *options, kino_tensor *x);

typedef struct {
    const char *name;
    kino_network *network; /* NULL for none */
    const void *options;
} kino_module;

/* The module's result, which must have x's rows and this width. */
kino_tensor *kino_apply_module(kino_module module, kino_tensor *x, int width);
