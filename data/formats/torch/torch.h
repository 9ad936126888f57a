/* A PyTorch file is a pickle in which each tensor is a view of a numbered storage, and the storages' bytes.
 * storages.c opens both layouts and reads views; names.c walks the pickle. Messages give the cause alone. */
#pragma once /* private to data/formats */

#include "data/formats/archive.h"
#include "data/formats/pickle_value.h"
#include "data/formats/safetensors.h"

typedef struct {
    kino_element type; /* of size 0 if it is not read */
    kino_bytes bytes;  /* an archive's are read on first use */
} kino_torch_storage;

typedef struct {
    kino_arena *arena, *scratch; /* the tensors' values outlive the file */
    kino_pickled *root;
    kino_names keys;
    KINO_LIST(kino_torch_storage) storages; /* by key */
    kino_archive *archive;                  /* NULL in the older format */
    const char *folder;                     /* of its members, with the slash */
    double values_left;                     /* that may still be unfolded */
} kino_torch_file;

bool kino_is_torch_file(kino_bytes bytes);
/* Takes a plain pickle too. `file` arrives with its arenas. The bytes last as long as `arena`. */
bool kino_torch_open(kino_bytes bytes, kino_torch_file *file, kino_error *err);

/* The arguments (storage, offset, shape, strides, ...) of a dense tensor of real numbers, or NULL for anything else. */
const kino_pickled *kino_torch_view_of(const kino_pickled *value);
/* Of those, or of a NumPy array. */
bool kino_torch_read_view(kino_torch_file *file, const kino_pickled *view, kino_array *out, kino_error *err);

/* Reads all tensors, or only those of the entry that holds the model. */
bool kino_torch_read_named(kino_torch_file *file, bool model_only, kino_safetensors *out, kino_error *err);
