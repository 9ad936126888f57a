/* Writes an HDF5 file under a partial name, and moves it into place when it is whole. */
#include "base/crash.h"
#include "data/formats/h5_call.h"
#include "data/formats/h5_stored.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 22, HEADER_BYTES = 1 << 13 };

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

bool kino_check_h5_name(const char *path, kino_error *err)
{
    return (kino_has_any_extension(path, KINO_H5_EXTENSIONS) && !kino_has_extension(path, ".gz")) ||
           kino_fail_usage(err, "%s: the output's name must end in .h5 or .hdf5", path);
}

static void close_descriptor(void *file) { close(*(int *)file); }

static int open_in(kino_arena *arena, const char *path, int flags, mode_t mode)
{
    const int file = open(path, flags | O_CLOEXEC, mode);
    if (file >= 0)
        kino_defer(arena, close_descriptor, kino_copy(arena, &file, 1, sizeof file));
    return file;
}

static void remove_file(void *path) { unlink(path); }

bool kino_h5_lock(const char *path, kino_arena *arena, kino_error *err)
{
    char *lock = kino_format(arena, "%s.lock", path);
    bool busy;
    if (!kino_take_file_lock(lock, arena, &busy, err))
        return false;
    if (busy)
        return kino_fail(err, "%s: another process is writing it", path);
    kino_defer(arena, remove_file, lock);
    return true;
}

/* The kernel copies; on Btrfs, XFS and NFS 4.2 it need not move the bytes at all. */
static bool copy_to_partial(const kino_h5_writer *writer, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    struct stat status;
    const int from = open_in(&scratch, writer->path, O_RDONLY, 0);
    const int to = from < 0 ? -1 : open_in(&scratch, writer->partial, O_WRONLY | O_CREAT | O_EXCL, 0600);
    ssize_t copied = to >= 0 && fstat(from, &status) == 0 ? 1 : -1;
    if (copied > 0)
        fchmod(to, status.st_mode | S_IWUSR);
    while (copied > 0)
        copied = copy_file_range(from, NULL, to, NULL, (size_t)1 << 30, 0);
    return copied == 0 || kino_fail(err, "%s: cannot write a copy to add to: %s", writer->path, strerror(errno));
}

static bool open_partial(kino_h5_writer *writer, bool revise, kino_error *err)
{
    START_CALL(call);
    /* Without the sieve's buffer, a full disk shows when a dataset is written and not when it is closed. */
    const hid_t access = kino_h5_hold(&call, H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_sieve_buf_size(access, 0);
    H5Pset_file_locking(access, false, true); /* nobody else opens a partial file, and HDF5 fails where locks do */
    writer->id = revise ? H5Fopen(writer->partial, H5F_ACC_RDWR, access)
                        : H5Fcreate(writer->partial, H5F_ACC_EXCL, H5P_DEFAULT, access);
    return writer->id >= 0 || write_failed(writer, "cannot write", err);
}

static kino_h5_writer *start(const char *path, bool revise, kino_arena *arena, kino_error *err)
{
    kino_h5_writer *writer = KINO_NEW(arena, kino_h5_writer, 1);
    *writer = (kino_h5_writer){kino_format(arena, "%s", path), kino_partial_path(arena, path), -1};
    kino_defer(arena, abandon, writer);
    unlink(writer->partial);
    if ((!revise || copy_to_partial(writer, err)) && open_partial(writer, revise, err))
        return writer;
    unlink(writer->partial);
    return NULL;
}

kino_h5_writer *kino_h5_create(const char *path, kino_arena *arena, kino_error *err)
{
    return start(path, false, arena, err);
}

kino_h5_writer *kino_h5_revise(const char *path, kino_arena *arena, kino_error *err)
{
    return start(path, true, arena, err);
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

static bool cannot_put(const kino_h5_writer *writer, const char *name, kino_arena *call, kino_error *err)
{
    return write_failed(writer, kino_format(call, "cannot write %s", name), err);
}

static hid_t space_of(const kino_array *shape, kino_arena *call)
{
    hsize_t sizes[KINO_MAX_ARRAY_RANK];
    kino_h5_copy_shape(shape, sizes);
    return kino_h5_hold(call, H5Screate_simple(shape->rank, sizes, NULL));
}

static hid_t new_dataset(const kino_h5_writer *writer, const char *name, hid_t type, hid_t space, kino_arena *call)
{
    const hid_t creation = kino_h5_hold(call, H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_obj_track_times(creation, false); /* so that equal arrays give equal files */
    return kino_h5_hold(call, H5Dcreate2(writer->id, name, type, space, making_groups(call), creation, H5P_DEFAULT));
}

static bool put_whole(const kino_h5_writer *writer, const char *name, const kino_array *shape, hid_t type,
                      const void *values, kino_arena *call, kino_error *err)
{
    const hid_t id = new_dataset(writer, name, type, space_of(shape, call), call);
    return (id >= 0 && H5Dwrite(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0) ||
           cannot_put(writer, name, call, err);
}

bool kino_h5_put(kino_h5_writer *writer, const char *name, const kino_array *shape, kino_element type,
                 const void *values, kino_error *err)
{
    START_CALL(call);
    return put_whole(writer, name, shape, stored_type(type, &call), values, &call, err);
}

bool kino_h5_put_file(kino_h5_writer *writer, const char *name, const kino_array *shape, kino_element type,
                      FILE *values, kino_error *err)
{
    START_CALL(call);
    const hid_t stored = stored_type(type, &call), space = space_of(shape, &call);
    const hid_t id = new_dataset(writer, name, stored, space, &call);
    const size_t row_bytes = kino_array_width(shape) * type.size, at_once = BLOCK_BYTES / row_bytes + 1;
    void *block = kino_alloc(&call, KINO_MIN(at_once, shape->shape[0]), row_bytes);
    hsize_t first[KINO_MAX_ARRAY_RANK] = {0}, count[KINO_MAX_ARRAY_RANK];
    kino_h5_copy_shape(shape, count);
    if (id < 0)
        return cannot_put(writer, name, &call, err);
    for (bool at_start = fseek(values, 0, SEEK_SET) == 0; first[0] < shape->shape[0]; first[0] += count[0]) {
        count[0] = KINO_MIN(at_once, shape->shape[0] - first[0]);
        if (!at_start || fread(block, row_bytes, count[0], values) != count[0])
            return kino_fail(err, "%s: the values of %s cannot be read back", writer->path, name);
        const hid_t memory = kino_h5_hold(&call, H5Screate_simple(shape->rank, count, NULL));
        if (H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, count, NULL) < 0 ||
            H5Dwrite(id, stored, memory, space, H5P_DEFAULT, block) < 0)
            return cannot_put(writer, name, &call, err);
    }
    return true;
}

/* Of variable length, which h5py gives as a str. */
static hid_t text_type(kino_arena *call)
{
    const hid_t type = kino_h5_hold(call, H5Tcopy(H5T_C_S1));
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

bool kino_h5_put_text(kino_h5_writer *writer, const char *name, const char *text, kino_error *err)
{
    START_CALL(call);
    return put_whole(writer, name, &(kino_array){0}, text_type(&call), (const void *)&text, &call, err);
}

bool kino_h5_put_attribute(kino_h5_writer *writer, const char *key, const char *name, const char *text, kino_error *err)
{
    START_CALL(call);
    const hid_t type = text_type(&call), space = space_of(&(kino_array){0}, &call);
    const hid_t id = kino_h5_hold(
        &call, H5Acreate_by_name(writer->id, key, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    return (id >= 0 && H5Awrite(id, type, (const void *)&text) >= 0) || cannot_put(writer, key, &call, err);
}

typedef struct {
    const kino_h5 *file;
    hsize_t bytes;
} measure;

static herr_t add_size(hid_t group, const char *name, const H5L_info_t *link __attribute__((unused)), void *state)
{
    KINO_SCOPED_ARENA(held);
    measure *sum = state;
    const hid_t id = kino_h5_hold(&held, H5Oopen(group, name, sum->file->access));
    sum->bytes += HEADER_BYTES + (H5Iget_type(id) == H5I_DATASET ? H5Dget_storage_size(id) : 0);
    return 0;
}

/* H5Ocopy crashes if a write fails (seen in HDF5 1.10.8), so the disk's room is taken first, and the rest given back.
 */
bool kino_h5_copy(kino_h5_writer *writer, const char *name, kino_h5 *from, const char *key, kino_error *err)
{
    START_CALL(call);
    measure sum = {from, 0};
    add_size(from->id, key, NULL, &sum);
    H5Lvisit_by_name(from->id, key, H5_INDEX_NAME, H5_ITER_NATIVE, add_size, &sum, from->access);
    const int file = open_in(&call, writer->partial, O_RDWR, 0);
    hsize_t size = 0;
    H5Fget_filesize(writer->id, &size);
    const int refusal = file < 0 ? errno : posix_fallocate(file, (off_t)size, (off_t)(sum.bytes + sum.bytes / 64));
    if (refusal)
        return kino_fail(err, "%s: cannot write %s: %s", writer->path, name, strerror(refusal));
    kino_expect_crash_on_failed_write(writer->path, &call); /* which may happen even so */
    if (H5Ocopy(from->id, key, writer->id, name, H5P_DEFAULT, making_groups(&call)) < 0 ||
        H5Fget_filesize(writer->id, &size) < 0)
        return cannot_put(writer, name, &call, err);
    return ftruncate(file, (off_t)size) == 0 || kino_fail(err, "%s: cannot write: %s", writer->path, strerror(errno));
}

bool kino_h5_remove(kino_h5_writer *writer, const char *name, kino_error *err)
{
    START_CALL(call);
    return H5Ldelete(writer->id, name, H5P_DEFAULT) >= 0 || cannot_put(writer, name, &call, err);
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
