#include "data/h5_call.h"
#include "data/h5_stored.h"

#include <unistd.h>

struct kino_h5_writer {
    const char *path, *partial;
    hid_t id; /* negative once it is closed */
};

static bool write_failed(const kino_h5_writer *writer, const char *what, kino_error *err)
{
    kino_h5_explain(what, err);
    return kino_fail_at(err, "%s", writer->path);
}

static void abandon(void *handle)
{
    START_CALL(call);
    const kino_h5_writer *writer = handle;
    if (writer->id >= 0) {
        H5Fclose(writer->id);
        unlink(writer->partial);
    }
}

static bool create_file(kino_h5_writer *writer, kino_error *err)
{
    START_CALL(call);
    /* Without the sieve's buffer, a full disk shows when a dataset is written and not when it is closed. */
    const hid_t access = kino_h5_hold(&call, H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_sieve_buf_size(access, 0);
    writer->id = H5Fcreate(writer->partial, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    return writer->id >= 0 || write_failed(writer, "cannot write", err);
}

kino_h5_writer *kino_h5_create(const char *path, kino_arena *arena, kino_error *err)
{
    kino_h5_writer *writer = KINO_NEW(arena, kino_h5_writer, 1);
    *writer = (kino_h5_writer){kino_format(arena, "%s", path), kino_partial_path(arena, path), -1};
    kino_defer(arena, abandon, writer);
    return create_file(writer, err) ? writer : NULL;
}

static hid_t stored_type(kino_element element, kino_arena *call)
{
    const hid_t floats = element.size == sizeof(double) ? H5T_IEEE_F64LE : H5T_IEEE_F32LE;
    const hid_t integers = element.kind == 'i' ? H5T_STD_I64LE : H5T_STD_U64LE;
    const hid_t type = kino_h5_hold(call, H5Tcopy(element.kind == 'f' ? floats : integers));
    if (element.kind == 'f' && element.size == 2) { /* a sign, 5 bits of exponent and 10 of fraction */
        H5Tset_fields(type, 15, 10, 5, 0, 10);
        H5Tset_ebias(type, 15);
    }
    H5Tset_size(type, element.size);
    H5Tset_order(type, element.big_endian ? H5T_ORDER_BE : H5T_ORDER_LE);
    return type;
}

static hid_t making_groups(kino_arena *call)
{
    const hid_t links = kino_h5_hold(call, H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(links, true);
    return links;
}

bool kino_h5_put(kino_h5_writer *writer, const char *name, const kino_array *shape, kino_element type,
                 const void *values, kino_error *err)
{
    START_CALL(call);
    const hid_t creation = kino_h5_hold(&call, H5Pcreate(H5P_DATASET_CREATE)), stored = stored_type(type, &call);
    H5Pset_obj_track_times(creation, false); /* so that equal arrays give equal files */
    hsize_t sizes[KINO_MAX_ARRAY_RANK];
    kino_h5_copy_shape(shape, sizes);
    const hid_t space = kino_h5_hold(&call, H5Screate_simple(shape->rank, sizes, NULL));
    const hid_t id =
        kino_h5_hold(&call, H5Dcreate2(writer->id, name, stored, space, making_groups(&call), creation, H5P_DEFAULT));
    return (id >= 0 && H5Dwrite(id, stored, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0) ||
           write_failed(writer, kino_format(&call, "cannot write %s", name), err);
}

bool kino_h5_copy(kino_h5_writer *writer, const char *name, kino_h5 *from, const char *key, kino_error *err)
{
    START_CALL(call);
    return H5Ocopy(from->id, key, writer->id, name, H5P_DEFAULT, making_groups(&call)) >= 0 ||
           write_failed(writer, kino_format(&call, "cannot write %s", name), err);
}

bool kino_h5_commit(kino_h5_writer *writer, kino_error *err)
{
    START_CALL(call);
    const bool closed = H5Fclose(writer->id) >= 0 || write_failed(writer, "cannot write", err);
    writer->id = -1;
    if (!closed)
        unlink(writer->partial);
    return closed && kino_commit_file(writer->path, err);
}

bool kino_h5_write(const char *path, const kino_named_array *datasets, size_t count, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_h5_writer *writer = kino_h5_create(path, &scratch, err);
    const kino_element floats = {'f', sizeof(float), false};
    for (size_t i = 0; writer && i < count; i++)
        if (!kino_h5_put(writer, datasets[i].name, &datasets[i].array, floats, datasets[i].array.floats, err))
            return false;
    return writer && kino_h5_commit(writer, err);
}
