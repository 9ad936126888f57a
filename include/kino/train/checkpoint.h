/* Weights in safetensors files. */
#pragma once

#include "kino/autograd/weights.h"
#include "kino/data/safetensors.h"

/* The file's arrays whose names start with `prefix`, under the rest of their names. */
kino_weight_list kino_weights_in(const kino_safetensors *file, const char *prefix, kino_arena *arena);

void kino_add_weight(kino_safetensors *file, kino_weight weight, kino_arena *arena);
