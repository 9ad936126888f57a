#pragma once

#include "data/formats/npy_view.h"

/* One whole array of a .npz file, which the library reads only as features. */
static inline bool read_npz(const char *path, const char *key, kino_read_as as, kino_arena *into, kino_array *out,
                            kino_error *error)
{
    kino_npy_view view;
    return kino_npz_open(path, key, into, &view, error) && kino_npy_convert(&view, as, into, out, error);
}
