/* Weights in safetensors files. */
#pragma once

#include "data/formats/safetensors.h"
#include "kino/graph.h"

/* The file's arrays whose names start with `prefix`, under the rest of their names. */
kino_weight_list kino_weights_in(const kino_safetensors *file, const char *prefix, kino_arena *arena);

void kino_add_weight(kino_safetensors *file, kino_weight weight, kino_arena *arena);

/* Whether a tensor of this name serves training alone, and so is no part of a model. */
bool kino_is_training_state(const char *name);
