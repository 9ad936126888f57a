/* What chance gives when the test videos choose among many checkpoints. */
#pragma once /* private to train */

#include "train/folder.h"

/* If the result of a test-selected run has the baseline "random" for its criterion, adds "random_best" beside it: the
 * best of as many random predictions as the run had candidates. */
bool kino_add_best_of_chance(const kino_run_folder *run, kino_result *result, kino_error *err);

/* The expected greatest of `among` draws, from `count` such draws, which are at least as many. */
double kino_expected_best(const double *draws, int count, int among);
