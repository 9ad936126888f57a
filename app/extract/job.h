/* `kino extract`: videos, or the queries of label files, into one HDF5 file. */
#pragma once

#include "app/extract/recipes.h"

typedef struct {
    kino_recipe_config recipe;
    const char *given; /* its name and the settings that the user chose, which no weights overrule; may be NULL */
    kino_strings inputs;
    const char *output;
    bool replace; /* the features of an id whose source is now another */
    const kino_device *device;
} kino_extraction;

typedef struct {
    const char *id, *path, *message;
} kino_extraction_failure;

typedef struct {
    const char *recipe;
    long added, known;
    KINO_LIST(kino_extraction_failure) failures;
} kino_extraction_tally;

/* Makes the file, or adds to it. A video or a query that fails is noted, joins the tally and does not fail the call.
 * However a call ends, the same call again goes on from there. */
bool kino_extract(const kino_extraction *job, kino_arena *arena, kino_extraction_tally *tally, kino_error *err);
