/* A shard is one file of an index: some videos' names and embeddings, laid out to be used where they are mapped. */
#pragma once

#include "kino/train/retriever.h"

/* `maker` stands for the model and its settings. */
bool kino_write_shard(const char *path, uint64_t maker, int width, kino_strings names, const kino_embedding *videos,
                      kino_error *err);

/* Appends its names. A shard of another maker is an error. The arena unmaps it. */
bool kino_map_shard(const char *path, uint64_t maker, int width, kino_arena *arena, kino_strings *names,
                    kino_embeddings *out, kino_error *err);
