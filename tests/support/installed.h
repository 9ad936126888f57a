/* For tests of an installed Kino. `make test` stages one for those in tests/install and tests/examples. */
#pragma once

#include "support/support.h"

#define STAGED BUILD_FOLDER "/staged"

/* Runs a shell command in the scratch folder, as a user of the Kino in `prefix`. It must succeed. */
outcome run_installed(const char *prefix, const char *command);

/* Copies a source file to the scratch folder, and builds it there as `program` with pkg-config's flags alone. */
void build_against(const char *prefix, const char *source, const char *program);

/* A metric of what a command printed under --json. */
double metric_of(outcome printed, const char *name);
