/* Reading rows with most of the work outside HDF5's one lock. Under it, a dataset is only located, or its compressed
 * chunks are fetched; then any number of threads read, inflate and convert at once. */
#pragma once /* private to data/formats */

#include "data/formats/elements.h"
#include "data/formats/h5_call.h"

enum { KINO_H5_LZF = 32000 }; /* the number of h5py's filter */

typedef struct kino_h5_fetched kino_h5_fetched;

/* Inside a call. NULL where the type, the layout or the filters are unusual, and HDF5 must read the rows itself. */
const kino_h5_fetched *kino_h5_fetch(const kino_h5 *file, const kino_h5_dataset *set, kino_row_range rows,
                                     kino_arena *arena);

/* Outside one. Fills its floats [rows.count, width]. The message gives the cause alone. */
bool kino_h5_unpack(const kino_h5_fetched *fetched, const kino_array *out, kino_error *err);

bool kino_h5_is_half(hid_t type);
H5Z_filter_t kino_h5_filter_at(hid_t creation, unsigned place);
