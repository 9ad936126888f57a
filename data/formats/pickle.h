/* Python's pickles of plain data (protocols 2 to 5), as the tree that the same data would give as JSON.
 *
 * Tuples, sets and NumPy arrays become lists, numbers used as keys become text, and NumPy scalars become numbers or
 * strings. Nothing in a file is ever imported or called: a pickle that needs any other class or function is refused. */
#pragma once

#include "data/formats/json.h"

enum {
    KINO_PICKLE_MAX_DEPTH = 64,
    KINO_PICKLE_MAX_VALUES = 1 << 23, /* counting a shared value each time it is used */
};

#define KINO_PICKLE_EXTENSIONS ".pickle .pkl .pk"

/* Reads a pickle if the path has one of the extensions above, and JSON otherwise. */
bool kino_pickle_or_json_read(const char *path, kino_arena *arena, kino_json *out, kino_error *err);
