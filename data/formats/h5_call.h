/* HDF5 is not safe for threads, so every public function starts a `call`, which holds the one lock and closes the
 * handles opened under it when its scope ends. */
#pragma once /* private to data/formats */

#include "base/crash.h"
#include "data/formats/h5.h"

#include <hdf5.h>

struct kino_h5 {
    const char *path;
    hid_t id;
    hid_t access;   /* for links and datasets: follows no link out of the file */
    int descriptor; /* HDF5's own; -1 for a gzipped file, which is an image in memory */
};

void kino_h5_take_turn(kino_arena *call);
#define START_CALL(call)     \
    KINO_SCOPED_ARENA(call); \
    kino_h5_take_turn(&(call))

#define START_READING(call, path) \
    START_CALL(call);             \
    kino_blame_crashes_on(path, &(call))

/* Returns the handle, which the call closes. */
hid_t kino_h5_hold(kino_arena *call, hid_t id);

/* Takes the deepest cause of HDF5's last failure. */
void kino_h5_explain(const char *what, kino_error *err);
#define hdf5_failed(what, err) (kino_h5_explain(what, err), false)

void kino_h5_copy_shape(const kino_array *array, hsize_t *shape);

#define KINO_H5_LINK_REFUSED "a link into another file, which is not followed"

typedef struct {
    hid_t id, type, space, creation;
    kino_array array; /* the shape alone */
} kino_h5_dataset;

/* Refuses a dataset whose values lie outside its file, or would unfold past the limits. Gives the cause alone. */
bool kino_h5_describe(hid_t id, kino_arena *call, kino_h5_dataset *set, kino_error *err);
