/* A thread that fills the next step's batch while this one's runs. */
#pragma once /* private to train */

#include "train/setup.h"

typedef struct kino_loader kino_loader;

/* The arena stops it. */
kino_loader *kino_loader_start(kino_setup *setup, const kino_graph *graph, kino_arena *arena, kino_error *err);

/* Starts on a batch. Each request is followed by one kino_loader_await. */
void kino_loader_request(kino_loader *loader, kino_progress progress);

/* The requested batch, which stays untouched through the next two requests; or NULL. */
kino_batch *kino_loader_await(kino_loader *loader, kino_error *err);
