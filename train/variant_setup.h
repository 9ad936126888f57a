/* What a variant changes in a setup. Its options lie behind the task's own struct, in the same block. */
#pragma once /* private to train */

#include "train/setup.h"

/* The task's sections, less those of a replaced model, and then the variant's. */
const kino_section *kino_sections_of(const kino_task *task, kino_arena *arena);
/* A zeroed `self` for those sections, with the variant's model in its slot. NULL if the variant does not fit. */
void *kino_new_self(const kino_task *task, kino_arena *arena, kino_error *err);

/* The task's objective, under the variant's loss. */
kino_objective kino_record_objective(const kino_setup *setup, kino_graph *graph);
