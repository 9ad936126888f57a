/* A run made from weights that were trained elsewhere. */
#pragma once

#include "train/setup.h"

typedef struct {
    const char *config, *checkpoint, *folder;
    kino_strings overrides; /* "key=value" */
    kino_strings parts;     /* "name=file": more checkpoints, whose tensors go under "name." */
} kino_import_job;

typedef struct {
    size_t tensors, values;
    kino_strings options; /* "key=value": where the checkpoint has changed the config */
} kino_imported;

/* The checkpoint must have exactly the model's tensors. No dataset is read, and nothing is written after a refusal. */
bool kino_import(const kino_import_job *job, const kino_task *const *tasks, kino_arena *arena, kino_imported *out,
                 kino_error *err);
