/* A step that checks each tensor as it is made, for debug=true. */
#pragma once /* private to train */

#include "kino/graph.h"

/* Runs a step op by op. At the first NaN or infinity it writes the named tensors so far to `dump_path`, and fails with
 * that op's name and place. */
bool kino_run_checked(kino_plan *plan, const kino_batch *batch, int step, const char *dump_path, kino_error *err);
