#pragma once

#include "data/formats/npy.h"

/* One whole array of a .npz file, which the library reads only as features. */
static inline bool read_npz(const char *path, const char *key, kino_read_as as, kino_arena *into, kino_array *out,
                            kino_error *error)
{
    kino_stored_array view;
    return kino_npz_open(path, key, into, &view, error) && kino_convert_array(&view, as, into, out, error);
}
