/* Starting from other runs' weights: those of `train.init`, and of the run's earlier stages. */
#pragma once

#include "train/folder.h"

/* Gives each `learned` option that the user has left alone the value that these weights were trained with. `source` is
 * a run, or a file of weights. */
bool kino_follow_weights(kino_setup *setup, const char *source, kino_error *err);

/* Gives each `auto` option the value that it has in the run in that folder, and likewise each option that one of Kino's
 * own-data configs has set. So the command that began a run resumes it, whatever those configs say by then. */
bool kino_follow_run(kino_setup *setup, const char *folder, kino_error *err);

/* Has `weights` start from them, where they have a tensor. `given` lists them, and stays empty if there are none. */
bool kino_offer_weights(const kino_run_folder *run, kino_weights *weights, kino_arena *arena, kino_weight_list *given,
                        kino_error *err);

/* Once the model is recorded, says what it took. It is an error if that is nothing. */
bool kino_report_offer(kino_weight_list given, const kino_weights *weights, kino_error *err);

/* The file of one of `train.init`, which may be a run's folder. */
const char *kino_weights_file(const char *source, kino_arena *arena);
