/* A run's weights, read back with what its checkpoint says of them. */
#pragma once /* private to train */

#include "train/folder.h"
#include "train/run.h"

/* The chosen weights. */
bool kino_load_model(const kino_run_folder *run, kino_trained *trained, kino_error *err);
/* Those of either checkpoint, whose facts are left to the caller. */
bool kino_load_weights(const kino_run_folder *run, const char *name, kino_trained *trained, kino_json *facts,
                       kino_error *err);
