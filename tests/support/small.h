/* Overrides under which the shipped configs train in a moment, on the files of demo-data. */
#pragma once

#include "support/support.h"

typedef struct {
    const char *folder; /* of demo-data's, to be data.root; NULL if no config is known */
    const char *overrides;
} small_run;

/* For a table or a command that names its configs by their paths. */
small_run small_run_for(const char *text);
