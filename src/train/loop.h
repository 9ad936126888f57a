#pragma once

#include "train/folder.h"

/* The one training loop: takes the folder's checkpoint, or fresh weights, to the last step, and saves them. */
bool kino_run_loop(const kino_run_folder *opened, long *steps, kino_error *err);
