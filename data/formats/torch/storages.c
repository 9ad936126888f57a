/* Opens both layouts of PyTorch's files, and reads each tensor as a view of its storage. */
#include "data/formats/torch/torch.h"

#include "base/limits.h"

#include <math.h>
#include <string.h>

/* A reference to a storage is ("storage", class, key, device, length), and in the older format also None or the part
 * (key, offset, length) that is meant. */
enum { STORAGE_CLASS = 1, STORAGE_KEY = 2, STORAGE_PART = 5 };
enum { VIEW_STORAGE, VIEW_OFFSET, VIEW_SHAPE, VIEW_STRIDES };

/* Views may repeat values, and an archive may be compressed, but not beyond all measure. */
enum { FREE_VALUES = 1 << 26, VALUES_PER_BYTE = 16 };

static const char zip_signature[] = "PK\3\4", magic_number[] = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

static const struct {
    const char *name;
    kino_element type;
} classes[] = {
    {"FloatStorage", {'f', 4, false}},  {"HalfStorage", {'f', 2, false}}, {"BFloat16Storage", {'B', 2, false}},
    {"DoubleStorage", {'f', 8, false}}, {"LongStorage", {'i', 8, false}}, {"IntStorage", {'i', 4, false}},
    {"ShortStorage", {'i', 2, false}},  {"CharStorage", {'i', 1, false}}, {"ByteStorage", {'u', 1, false}},
    {"BoolStorage", {'b', 1, false}},
};

/* NULL for anything but a reference to a storage. */
static const char *key_of(const kino_pickled *reference)
{
    return kino_pickled_is(kino_pickled_item(reference, 0), "storage") ? kino_pickled_item(reference, STORAGE_KEY)->text
                                                                       : NULL;
}

/* The class is of the module torch, or torch.cuda. */
static kino_element type_of(const kino_pickled *reference)
{
    const char *class = kino_pickled_item(reference, STORAGE_CLASS)->text, *dot = class ? strrchr(class, '.') : NULL;
    for (size_t i = 0; dot && i < KINO_COUNT(classes); i++)
        if (strcmp(dot + 1, classes[i].name) == 0)
            return classes[i].type;
    return (kino_element){0};
}

static bool read_root(kino_torch_file *file, kino_inert_pickles *pickles, bool big_endian, kino_error *err)
{
    if (!kino_read_inert_pickle(pickles, file->scratch, &file->root, err))
        return kino_fail_at(err, "its pickle");
    for (size_t i = 0; i < pickles->references.count; i++) {
        const char *key = key_of(pickles->references.items[i]);
        if (!key || (size_t)kino_names_add(file->scratch, &file->keys, key) < file->storages.count)
            continue;
        kino_torch_storage storage = {.type = type_of(pickles->references.items[i])};
        storage.type.big_endian = big_endian;
        KINO_PUSH(file->scratch, &file->storages, storage);
    }
    return true;
}

static bool read_member(const kino_torch_file *file, const char *name, kino_arena *arena, kino_bytes *out,
                        kino_error *err)
{
    name = kino_format(file->scratch, "%s%s", file->folder, name);
    return kino_archive_read(file->archive, name, arena, out, err) || kino_fail_at(err, "%s", name);
}

/* All members lie in one folder: data.pkl, data/KEY and, from PyTorch 2.1, byteorder. */
static bool open_archive(kino_bytes bytes, kino_torch_file *file, kino_error *err)
{
    file->archive = kino_archive_open(bytes, file->scratch);
    if (!file->archive)
        return kino_fail(err, "the zip archive is cut short or damaged");
    const kino_strings names = kino_archive_names(file->archive, file->scratch);
    for (size_t i = 0; i < names.count && !file->folder; i++)
        if (strcmp(kino_base_name(names.items[i]), "data.pkl") == 0)
            file->folder =
                kino_copy_text(file->scratch, names.items[i], kino_base_name(names.items[i]) - names.items[i]);
    if (!file->folder)
        return kino_fail(err, "is a zip archive, but not PyTorch's: it has no data.pkl");
    kino_bytes pickle, order;
    const bool big_endian = read_member(file, "byteorder", file->scratch, &order, err) && order.size == strlen("big");
    return read_member(file, "data.pkl", file->scratch, &pickle, err) &&
           read_root(file, &(kino_inert_pickles){pickle.data, pickle.data + pickle.size, {0}}, big_endian, err);
}

/* A storage is the number of its values in 8 bytes, and then those. */
static bool place_storage(kino_torch_file *file, const char *key, kino_inert_pickles *rest, kino_error *err)
{
    const int number = key ? kino_names_find(&file->keys, key) : -1;
    if (number < 0 || !file->storages.items[number].type.size)
        return kino_fail(err, "holds a storage of a type that is not read");
    kino_torch_storage *storage = &file->storages.items[number];
    const size_t left = rest->end - rest->at, header = sizeof(uint64_t);
    if (left < header || kino_little_endian(rest->at, header) > (left - header) / storage->type.size)
        return kino_fail(err, "the file is cut short");
    storage->bytes = (kino_bytes){(char *)rest->at + header, kino_little_endian(rest->at, header) * storage->type.size};
    rest->at += header + storage->bytes.size;
    return true;
}

/* Five pickles: the magic number, a version, the machine's sizes, the content, and the keys of the storages after. */
static bool open_older(kino_bytes bytes, kino_torch_file *file, kino_error *err)
{
    kino_inert_pickles pickles = {bytes.data, bytes.data + bytes.size, {0}};
    kino_pickled *other;
    for (int i = 0; i < 3; i++)
        if (!kino_read_inert_pickle(&pickles, file->scratch, &other, err))
            return kino_fail_at(err, "its header");
    if (!read_root(file, &pickles, false, err))
        return false;
    if (!kino_read_inert_pickle(&pickles, file->scratch, &other, err))
        return kino_fail_at(err, "its list of storages");
    for (size_t i = 0; i < other->items.count; i++)
        if (!place_storage(file, other->items.items[i]->text, &pickles, err))
            return false;
    return true;
}

static bool is_archive(kino_bytes bytes)
{
    return bytes.size >= strlen(zip_signature) && memcmp(bytes.data, zip_signature, strlen(zip_signature)) == 0;
}

bool kino_is_torch_file(kino_bytes bytes)
{
    enum { FIRST_PICKLE = 24 };
    return is_archive(bytes) ||
           memmem(bytes.data, KINO_MIN(bytes.size, FIRST_PICKLE), magic_number, strlen(magic_number));
}

bool kino_torch_open(kino_bytes bytes, kino_torch_file *file, kino_error *err)
{
    file->values_left = fmin(FREE_VALUES + VALUES_PER_BYTE * (double)bytes.size, kino_memory_limit() / sizeof(float));
    if (!kino_is_torch_file(bytes))
        return read_root(file, &(kino_inert_pickles){bytes.data, bytes.data + bytes.size, {0}}, false, err);
    return (is_archive(bytes) ? open_archive : open_older)(bytes, file, err);
}

const kino_pickled *kino_torch_view_of(const kino_pickled *value)
{
    if (kino_pickled_is(value, "torch._utils._rebuild_parameter") ||
        kino_pickled_is(value, "torch._utils._rebuild_parameter_with_state"))
        value = kino_pickled_item(value->arguments, 0);
    const kino_pickled *view = value->arguments;
    if (kino_pickled_is(value, "torch._tensor._rebuild_from_type_v2")) { /* (function, class, arguments, attributes) */
        value = kino_pickled_item(view, 0);
        view = kino_pickled_item(view, 2);
    }
    const bool dense = kino_pickled_is(value, "torch._utils._rebuild_tensor_v2") ||
                       kino_pickled_is(value, "torch._utils._rebuild_tensor");
    return dense && type_of(kino_pickled_item(view, VIEW_STORAGE)).size ? view : NULL;
}

static bool spend(kino_torch_file *file, size_t values, kino_error *err)
{
    file->values_left -= (double)values;
    return file->values_left >= 0 ||
           kino_fail(err, "the tensors unfold into more than %d values for each byte of the file, or than memory holds",
                     VALUES_PER_BYTE);
}

static bool find_storage(kino_torch_file *file, const char *key, const kino_torch_storage **found, kino_error *err)
{
    const int number = key ? kino_names_find(&file->keys, key) : -1;
    if (number < 0 || !file->storages.items[number].type.size)
        return kino_fail(err, "names no storage");
    kino_torch_storage *storage = &file->storages.items[number];
    *found = storage;
    return storage->bytes.data || !file->archive ||
           (read_member(file, kino_format(file->scratch, "data/%s", key),
                        kino_is_native_float(storage->type) ? file->arena : file->scratch, &storage->bytes, err) &&
            spend(file, storage->bytes.size / sizeof(float), err));
}

/* Finds the view's values in its storage, and checks that all lie inside. */
static bool locate(const kino_pickled *view, const kino_torch_storage *storage, kino_stored_array *out, kino_error *err)
{
    const kino_pickled *part = kino_pickled_item(kino_pickled_item(view, VIEW_STORAGE), STORAGE_PART);
    const double first = kino_pickled_item(view, VIEW_OFFSET)->number + kino_pickled_item(part, 1)->number;
    kino_array strides;
    *out = (kino_stored_array){.type = storage->type};
    if (!kino_pickled_axes(kino_pickled_item(view, VIEW_SHAPE), &out->array, err) ||
        !kino_pickled_axes(kino_pickled_item(view, VIEW_STRIDES), &strides, err) || !kino_check_shape(&out->array, err))
        return false;
    if (kino_pickled_item(view, VIEW_OFFSET)->kind != KINO_PICKLED_NUMBER || !kino_is_size(first) ||
        strides.rank != out->array.rank)
        return kino_fail(err, "its offset or strides are damaged");
    if (!kino_array_size(&out->array))
        return true;
    double last = first;
    for (int axis = 0; axis < strides.rank; axis++) {
        out->strides[axis] = strides.shape[axis];
        last += (double)(out->array.shape[axis] - 1) * (double)strides.shape[axis];
    }
    const size_t stored = storage->bytes.size / storage->type.size;
    if (last >= (double)stored)
        return kino_fail(err, "needs value %.0f of a storage of %zu; the file is damaged", last, stored);
    out->values = storage->bytes.data + (size_t)first * storage->type.size;
    return true;
}

bool kino_torch_read_view(kino_torch_file *file, const kino_pickled *view, kino_array *out, kino_error *err)
{
    const kino_torch_storage *storage;
    kino_stored_array stored;
    if (kino_is_pickled_array(view)) /* its bytes last no longer than the pickle */
        return kino_pickled_array(view, file->scratch, &stored, err) &&
               spend(file, kino_array_size(&stored.array), err) &&
               kino_convert_array(&stored, KINO_AS_FLOAT, file->arena, out, err);
    return find_storage(file, key_of(kino_pickled_item(view, VIEW_STORAGE)), &storage, err) &&
           locate(view, storage, &stored, err) && spend(file, kino_array_size(&stored.array), err) &&
           kino_borrow_floats(&stored, file->arena, out, err);
}
