/* What a file or a folder holds, and what is wrong with it. */
#pragma once

#include "data/formats/json.h"
#include "kino/task.h"

typedef struct {
    const char *key; /* of the array to look at, where a video has several; NULL for the usual ones */
    bool all;        /* read every value, where a large dump would be sampled */

    /* A folder of data is opened as `kino train` would open it. */
    const kino_task *const *tasks; /* or NULL, for no such verdict */
    const char *config;            /* NULL for the own-data configs that its manifest fits */
    kino_strings overrides;
    kino_manifest_layout layout; /* as those give it, for a manifest on its own */
} kino_inspect_config;

/* Fills the object with "path", "kind", the facts of that kind, and "problems": a list of {level, kind, count,
 * example}. A file that cannot be read is such a problem too. Returns how many are errors and not warnings. */
long kino_inspect(const char *path, const kino_inspect_config *config, cJSON *report);
