/* A run's weights as a state dict that the PyTorch model loads strictly. */
#pragma once

#include "train/setup.h"

/* An import takes back this JSON object of the metadata, with the recipes and whatever else a prediction must know of
 * the training data. */
#define KINO_EXPORTED_FACTS "kino.facts"

bool kino_is_exported_option(const kino_bound_option *bound);

typedef struct {
    const char *source; /* the folder of the run, or of the fold or stage that was exported */
    size_t tensors;
    kino_strings unmatched; /* "key=value" of the run, for which the PyTorch model has no counterpart */
    kino_strings notes;
} kino_exported;

/* It replaces no file but an earlier export. */
bool kino_export(const char *folder, kino_strings overrides, const char *path, const kino_task *const *tasks,
                 kino_arena *arena, kino_exported *out, kino_error *err);
