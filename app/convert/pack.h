/* A folder with a file per video, as one HDF5 file. */
#pragma once

#include "kino/base.h"

#include <stddef.h>

typedef struct {
    const char *folder, *output;
    const char *key; /* the only array to take from each file; NULL for all */
    bool replace;    /* an output that exists already */
} kino_pack_job;

/* A file with one array becomes a dataset named after its video, and one with several a group. Shapes and types stay.
 * One file is in memory at a time, and the output appears whole or not at all. */
bool kino_pack(const kino_pack_job *job, size_t *videos, kino_error *err);
