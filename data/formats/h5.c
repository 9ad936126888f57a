/* Reads HDF5 files, under the one lock that every use of HDF5 takes. */
#include "data/formats/h5_direct.h"
#include "data/formats/h5_stored.h"

#include <lzf.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

enum { LONGEST_TEXT = 1 << 24, SECONDS_FOR_A_TEXT = 5, IMAGE_GROWTH = 1 << 20 };

#define IN_USE "another program has it open for writing, or ended without closing it; close it there, or copy it"
#define NEWER                                            \
    "its layout is unknown to this Kino's " H5_VERS_INFO \
    "; HDF5 2 writes such with libver='latest', so write it without that"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

/* The settings of HDF5 that a turn changes. The host program may use HDF5 too, so it gets them back. */
static struct {
    H5E_auto2_t print_errors;
    void *stream;
    unsigned plugins;
    bool lacked_lzf;
} host;

static void end_turn(void *unused __attribute__((unused)))
{
    if (host.lacked_lzf)
        H5Zunregister(KINO_H5_LZF);
    H5PLset_loading_state(host.plugins);
    H5Eset_auto2(H5E_DEFAULT, host.print_errors, host.stream);
    pthread_mutex_unlock(&turn);
}

void kino_h5_take_turn(kino_arena *call)
{
    pthread_mutex_lock(&turn);
    kino_defer(call, end_turn, NULL);
    if (kino_owns_process())
        H5dont_atexit(); /* its clean-up crashes on a file that a full disk kept from closing */
    host.lacked_lzf = false;
    H5Eget_auto2(H5E_DEFAULT, &host.print_errors, &host.stream);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    H5PLget_loading_state(&host.plugins);
    H5PLset_loading_state(0); /* or a file could name a filter, and have HDF5 load a library for it */
}

static void release(void *id) { H5Idec_ref(*(hid_t *)id); }

hid_t kino_h5_hold(kino_arena *call, hid_t id)
{
    if (id >= 0)
        kino_defer(call, release, kino_copy(call, &id, 1, sizeof id));
    return id;
}

static herr_t note_cause(unsigned depth __attribute__((unused)), const H5E_error2_t *entry, void *err)
{
    /* The search for a filter's plug-in lies deeper than the entry that names the filter. */
    if (entry->maj_num == H5E_PLUGIN || !entry->desc)
        return 0;
    static const char lead[] = "error message = '"; /* the system's own words, amid a dump of buffers and offsets */
    const char *words = strstr(entry->desc, lead);
    if (strstr(entry->desc, "unable to lock file") || strstr(entry->desc, "already open for write"))
        kino_set_error(err, KINO_STATUS_FAILED, IN_USE);
    else if (strstr(entry->desc, "bad version number for layout") || strstr(entry->desc, "bad superblock version"))
        kino_set_error(err, KINO_STATUS_FAILED, NEWER);
    else if (words)
        kino_set_error(err, KINO_STATUS_FAILED, "%.*s", (int)strcspn(words + strlen(lead), "'"), words + strlen(lead));
    else
        kino_set_error(err, KINO_STATUS_FAILED, "%s", entry->desc);
    return 1;
}

void kino_h5_explain(const char *what, kino_error *err)
{
    kino_set_error(err, KINO_STATUS_FAILED, "HDF5 gives no cause");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, err);
    kino_prefix_error(err, "%s", what);
}

#define UNUSED __attribute__((unused))
static herr_t refuse_link(const char *file UNUSED, const char *group UNUSED, const char *target_file UNUSED,
                          const char *target UNUSED, unsigned *flags UNUSED, hid_t access UNUSED, void *data UNUSED)
{
    return -1;
}

/* For the dataset that is being read: whether a filter before LZF, such as scaleoffset, changes the size of a chunk. */
static bool lzf_size_varies;

/* h5py's compression="lzf", whose third setting is a chunk's size. Returns the inflated size, or 0 after a failure. */
static size_t inflate_lzf(unsigned flags, size_t setting_count, const unsigned settings[], size_t size,
                          size_t *capacity, void **chunk)
{
    enum { FILTER_HEADERS = 256 };
    const unsigned full = (flags & H5Z_FLAG_REVERSE) && setting_count >= 3 ? settings[2] : 0;
    const size_t most = (size_t)full + FILTER_HEADERS;
    void *inflated = full && size ? H5allocate_memory(most, true) : NULL;
    const unsigned got = inflated ? lzf_decompress(*chunk, (unsigned)size, inflated, (unsigned)most) : 0;
    if (!got || (got != full && !lzf_size_varies)) {
        H5free_memory(inflated);
        return 0;
    }
    H5free_memory(*chunk);
    *chunk = inflated;
    *capacity = most;
    return got;
}

/* For this turn, unless h5py has given HDF5 its own. */
static void provide_lzf(const kino_h5_dataset *set)
{
    static const H5Z_class2_t filter = {H5Z_CLASS_T_VERS, KINO_H5_LZF, .decoder_present = true, .name = "lzf",
                                        .filter = inflate_lzf};
    const H5Z_filter_t first =
        H5Pget_nfilters(set->creation) > 0 ? kino_h5_filter_at(set->creation, 0) : H5Z_FILTER_NONE;
    lzf_size_varies = first != KINO_H5_LZF && first != H5Z_FILTER_SHUFFLE;
    if (first != H5Z_FILTER_NONE && H5Pall_filters_avail(set->creation) <= 0 && H5Zfilter_avail(KINO_H5_LZF) <= 0)
        host.lacked_lzf = H5Zregister(&filter) >= 0;
}

static void close_file(void *handle)
{
    START_READING(call, ((kino_h5 *)handle)->path);
    H5Pclose(((kino_h5 *)handle)->access);
    H5Fclose(((kino_h5 *)handle)->id);
}

static bool open_file(kino_h5 *file, kino_error *err)
{
    START_READING(call, file->path);
    const hid_t access = kino_h5_hold(&call, H5Pcreate(H5P_FILE_ACCESS));
    const char *name = file->path;
    if (kino_has_extension(file->path, ".gz")) {
        kino_bytes image;
        if (!kino_read_file(file->path, &call, &image, err))
            return false;
        H5Pset_fapl_core(access, IMAGE_GROWTH, false);
        H5Pset_file_image(access, image.data, image.size);
        name = kino_format(&call, "%s/image", file->path);  /* a name that no file on disk has */
    } else if (!kino_stream_open(file->path, &call, err)) { /* for a plainer message than HDF5's */
        return false;
    }
    /* HDF5 locks a file that it reads, and fails if the file system has no locks, unless that says ENOSYS. */
    H5Pset_file_locking(access, kino_can_be_locked(file->path), true);
    file->id = H5Fopen(name, H5F_ACC_RDONLY, access);
    if (file->id < 0) {
        kino_h5_explain(file->path, err);
        const bool sound = strstr(err->message, IN_USE) || strstr(err->message, NEWER);
        return sound ? false
                     : hdf5_failed(kino_format(&call, "%s: cannot be read as HDF5, or is damaged", file->path), err);
    }
    void *descriptor;
    const bool on_disk = H5Pget_driver(access) == H5FD_SEC2 && H5Fget_vfd_handle(file->id, access, &descriptor) >= 0;
    file->descriptor = on_disk ? *(const int *)descriptor : -1;
    file->access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_elink_cb(file->access, refuse_link, NULL);
    return true;
}

kino_h5 *kino_h5_open(const char *path, kino_arena *arena, kino_error *err)
{
    kino_h5 *file = KINO_NEW(arena, kino_h5, 1);
    file->path = kino_format(arena, "%s", path);
    if (!open_file(file, err))
        return NULL;
    kino_defer(arena, close_file, file);
    return file;
}

const char *kino_h5_path(const kino_h5 *file) { return file->path; }

static bool open_object(const kino_h5 *file, const char *key, H5I_type_t type, kino_arena *call, hid_t *id,
                        kino_error *err)
{
    const char *wanted = type == H5I_GROUP ? "group" : "dataset";
    *id = kino_h5_hold(call, H5Oopen(file->id, key, file->access));
    if (*id >= 0)
        return H5Iget_type(*id) == type || kino_fail(err, "not a %s", wanted);
    kino_h5_explain("cannot be opened", err);
    H5L_info_t link;
    if (H5Lget_info(file->id, key, &link, file->access) < 0)
        return kino_fail(err, "no such %s", wanted);
    if (link.type == H5L_TYPE_EXTERNAL)
        return kino_fail(err, KINO_H5_LINK_REFUSED);
    return false;
}

kino_h5_kind kino_h5_kind_of(kino_h5 *file, const char *key)
{
    START_READING(call, file->path);
    const H5I_type_t type = H5Iget_type(kino_h5_hold(&call, H5Oopen(file->id, key, file->access)));
    if (type == H5I_GROUP)
        return KINO_H5_GROUP;
    return type == H5I_DATASET ? KINO_H5_DATASET : KINO_H5_ABSENT;
}

static bool blame(const kino_h5 *file, const char *key, kino_error *err)
{
    return kino_fail_at(err, "%s: %s", file->path, key);
}

typedef struct {
    kino_arena *arena;
    kino_strings *names;
} listing;

static herr_t add_name(hid_t group UNUSED, const char *name, const H5L_info_t *link UNUSED, void *state)
{
    const listing *list = state;
    KINO_PUSH(list->arena, list->names, kino_format(list->arena, "%s", name));
    return 0;
}

bool kino_h5_list(kino_h5 *file, const char *group, kino_arena *arena, kino_strings *names, kino_error *err)
{
    START_READING(call, file->path);
    *names = (kino_strings){0};
    hid_t id;
    return (open_object(file, group, H5I_GROUP, &call, &id, err) &&
            (H5Literate(id, H5_INDEX_NAME, H5_ITER_INC, NULL, add_name, &(listing){arena, names}) >= 0 ||
             hdf5_failed("cannot be listed", err))) ||
           blame(file, group, err);
}

/* Chunks that were never written cost no space, and a chunk may be larger than its dataset. */
static bool check_inflation(const kino_h5_dataset *set, kino_error *err)
{
    hsize_t chunk[H5S_MAX_RANK];
    const int axes = H5Pget_layout(set->creation) == H5D_CHUNKED ? H5Pget_chunk(set->creation, H5S_MAX_RANK, chunk) : 0;
    double values = 1;
    for (int axis = 0; axis < axes; axis++)
        values *= (double)chunk[axis];
    values = fmax(values, (double)kino_array_size(&set->array));
    const size_t bytes = (size_t)fmin(values * (double)H5Tget_size(set->type), 0x1p62);
    return bytes <= KINO_ARRAY_ALLOWANCE || /* finding the stored size may take a walk over all chunks */
           kino_check_inflation(H5Dget_storage_size(set->id), bytes, KINO_ARRAY_ALLOWANCE, err);
}

bool kino_h5_describe(hid_t id, kino_arena *call, kino_h5_dataset *set, kino_error *err)
{
    const hid_t creation = kino_h5_hold(call, H5Dget_create_plist(id));
    *set = (kino_h5_dataset){.id = id, .creation = creation};
    if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0)
        return kino_fail(err, "its values lie in other files, which are not followed");
    set->type = kino_h5_hold(call, H5Dget_type(set->id));
    set->space = kino_h5_hold(call, H5Dget_space(set->id));
    hsize_t shape[H5S_MAX_RANK];
    set->array.rank = H5Sget_simple_extent_dims(set->space, shape, NULL);
    if (set->array.rank < 0 || H5Sget_simple_extent_type(set->space) == H5S_NULL)
        return kino_fail(err, "it has no shape");
    if (set->array.rank > KINO_MAX_ARRAY_RANK)
        return kino_fail(err, "more than the limit of %d axes", KINO_MAX_ARRAY_RANK);
    for (int axis = 0; axis < set->array.rank; axis++)
        set->array.shape[axis] = shape[axis];
    return kino_check_shape(&set->array, err) && check_inflation(set, err);
}

static bool open_dataset(const kino_h5 *file, const char *key, kino_arena *call, kino_h5_dataset *set, kino_error *err)
{
    hid_t id;
    return open_object(file, key, H5I_DATASET, call, &id, err) && kino_h5_describe(id, call, set, err);
}

static bool open_numbers(const kino_h5 *file, const char *key, kino_arena *call, kino_h5_dataset *set, kino_error *err)
{
    if (!open_dataset(file, key, call, set, err))
        return false;
    const H5T_class_t class = H5Tget_class(set->type); /* h5py stores booleans as an enum */
    return class == H5T_FLOAT || class == H5T_INTEGER || class == H5T_ENUM || kino_fail(err, "it holds no numbers");
}

/* Reads what is selected in the dataset's space; `memory` is a space of as many values. */
static bool read_selection(const kino_h5_dataset *set, hid_t memory, size_t count, const kino_array *out,
                           kino_arena *call, kino_error *err)
{
    hid_t type = out->floats ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    void *values = out->floats ? (void *)out->floats : out->doubles;
    const bool half = kino_h5_is_half(set->type); /* HDF5 would convert these bit by bit */
    if (half) {
        type = set->type;
        values = kino_alloc(call, count, 2);
    }
    provide_lzf(set);
    if (count && H5Dread(set->id, type, memory, set->space, H5P_DEFAULT, values) < 0)
        return hdf5_failed("cannot be read", err);
    if (half)
        kino_convert_elements((kino_element){'f', 2, H5Tget_order(type) == H5T_ORDER_BE}, values, count, out, 0);
    return true;
}

bool kino_h5_read(kino_h5 *file, const char *key, kino_read_as as, kino_arena *arena, kino_array *out, kino_error *err)
{
    START_READING(call, file->path);
    kino_h5_dataset set;
    if (!open_numbers(file, key, &call, &set, err) || !kino_allocate_array(&set.array, as, arena, err))
        return blame(file, key, err);
    *out = set.array;
    return read_selection(&set, set.space, kino_array_size(out), out, &call, err) || blame(file, key, err);
}

bool kino_h5_shape(kino_h5 *file, const char *key, kino_array *out, kino_error *err)
{
    START_READING(call, file->path);
    kino_h5_dataset set;
    if (!open_numbers(file, key, &call, &set, err))
        return blame(file, key, err);
    *out = set.array;
    return true;
}

bool kino_h5_element(kino_h5 *file, const char *key, kino_element *type, kino_error *err)
{
    START_READING(call, file->path);
    kino_h5_dataset set;
    if (!open_numbers(file, key, &call, &set, err))
        return blame(file, key, err);
    *type = (kino_element){'b', H5Tget_size(set.type), H5Tget_order(set.type) == H5T_ORDER_BE};
    if (H5Tget_class(set.type) == H5T_FLOAT)
        type->kind = 'f';
    else if (H5Tget_class(set.type) == H5T_INTEGER)
        type->kind = H5Tget_sign(set.type) == H5T_SGN_NONE ? 'u' : 'i';
    return true;
}

void kino_h5_copy_shape(const kino_array *array, hsize_t *shape)
{
    for (int axis = 0; axis < array->rank; axis++)
        shape[axis] = array->shape[axis];
}

/* Fills `out`, or else leaves that to be done with `*fetched`, once the lock is free. */
static bool read_or_fetch(kino_h5 *file, const char *key, kino_row_range rows, size_t width, float *out,
                          kino_arena *arena, const kino_h5_fetched **fetched, kino_error *err)
{
    START_READING(call, file->path);
    kino_h5_dataset set;
    if (!open_numbers(file, key, &call, &set, err) || !kino_check_rows(&set.array, rows, width, err))
        return false;
    *fetched = kino_h5_fetch(file, &set, rows, arena);
    if (*fetched)
        return true;
    /* Blocks of one whole row, read into a space of the same rank, keep HDF5 on its fast path. */
    hsize_t start[KINO_MAX_ARRAY_RANK] = {rows.first}, step[KINO_MAX_ARRAY_RANK], count[KINO_MAX_ARRAY_RANK];
    for (int axis = 0; axis < KINO_MAX_ARRAY_RANK; axis++)
        step[axis] = axis ? 1 : rows.step;
    kino_h5_copy_shape(&set.array, count);
    count[0] = rows.count;
    if (set.array.rank && H5Sselect_hyperslab(set.space, H5S_SELECT_SET, start, step, count, NULL) < 0)
        return hdf5_failed("cannot select rows", err);
    const hid_t memory = kino_h5_hold(&call, H5Screate_simple(set.array.rank, count, NULL));
    return read_selection(&set, memory, rows.count * width, &(kino_array){.floats = out}, &call, err);
}

bool kino_h5_read_rows(kino_h5 *file, const char *key, kino_row_range rows, size_t width, float *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_h5_fetched *fetched = NULL;
    return (read_or_fetch(file, key, rows, width, out, &scratch, &fetched, err) &&
            (!fetched || kino_h5_unpack(fetched, &(kino_array){.floats = out}, err))) ||
           blame(file, key, err);
}

typedef herr_t text_reader(hid_t id, hid_t type, void *into);

static herr_t read_whole(hid_t id, hid_t type, void *into)
{
    return H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, into);
}

/* Of a dataset or an attribute. HDF5 can loop for ever in a damaged heap of strings. */
static bool read_text(text_reader *read, hid_t id, hid_t type, hid_t space, kino_arena *arena, const char **text,
                      kino_error *err)
{
    KINO_SCOPED_ARENA(reading);
    const size_t size = H5Tget_size(type);
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1 || size > LONGEST_TEXT)
        return kino_fail(err, "not one string of at most %d MiB", LONGEST_TEXT >> 20);
    char *fixed = kino_alloc(arena, size + 1, 1), *variable = NULL;
    kino_limit_reading(SECONDS_FOR_A_TEXT, &reading);
    if (read(id, type, H5Tis_variable_str(type) > 0 ? (void *)&variable : fixed) < 0)
        return hdf5_failed("cannot be read", err);
    *text = variable ? kino_format(arena, "%s", variable) : fixed;
    H5free_memory(variable);
    return true;
}

bool kino_h5_read_text(kino_h5 *file, const char *key, kino_arena *arena, const char **text, kino_error *err)
{
    START_READING(call, file->path);
    kino_h5_dataset set;
    return (open_dataset(file, key, &call, &set, err) &&
            read_text(read_whole, set.id, set.type, set.space, arena, text, err)) ||
           blame(file, key, err);
}

const char *kino_h5_attribute(kino_h5 *file, const char *key, const char *name, kino_arena *arena)
{
    START_READING(call, file->path);
    const hid_t id = kino_h5_hold(&call, H5Aopen_by_name(file->id, key, name, H5P_DEFAULT, file->access));
    const hid_t type = kino_h5_hold(&call, H5Aget_type(id)), space = kino_h5_hold(&call, H5Aget_space(id));
    const char *text;
    return read_text(H5Aread, id, type, space, arena, &text, &(kino_error){0}) ? text : NULL;
}
