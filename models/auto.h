/* The options of a run that were given as `auto`. kino/model.h says how they are settled. */
#pragma once

#include "kino/model.h"

#define KINO_AUTO "auto"

typedef struct {
    const char *key;
    const kino_option *option;
    void *config;       /* the struct that holds its field */
    const char *reason; /* for its value; NULL until it is settled, and "" if it is a stored run's */
    const char *misfit; /* why the option refused the value that the data called for; or NULL */
} kino_auto_option;

typedef struct kino_auto_options {
    KINO_LIST(kino_auto_option *) list;
} kino_auto_options;
