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

const kino_pickled *kino_pickled_item(const kino_pickled *list, size_t place)
{
    static const kino_pickled none = {.kind = KINO_PICKLED_NONE};
    return list && list->kind == KINO_PICKLED_LIST && place < list->items.count ? list->items.items[place] : &none;
}

static bool is_named(const kino_pickled *value, const char *name)
{
    return value->text && strcmp(value->text, name) == 0;
}

static bool is_size(const kino_pickled *value)
{
    return value->kind == KINO_PICKLED_NUMBER && value->number >= 0 && value->number <= 0x1p53 &&
           value->number == floor(value->number);
}

/* NULL for anything but a reference to a storage. */
static const char *key_of(const kino_pickled *reference)
{
    return is_named(kino_pickled_item(reference, 0), "storage") ? kino_pickled_item(reference, STORAGE_KEY)->text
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
    return (is_archive(bytes) ? open_archive : open_older)(bytes, file, err);
}

const kino_pickled *kino_torch_view_of(const kino_pickled *value)
{
    if (is_named(value, "torch._utils._rebuild_parameter") ||
        is_named(value, "torch._utils._rebuild_parameter_with_state"))
        value = kino_pickled_item(value->arguments, 0);
    const kino_pickled *view = value->arguments;
    if (is_named(value, "torch._tensor._rebuild_from_type_v2")) { /* (function, class, arguments, attributes) */
        value = kino_pickled_item(view, 0);
        view = kino_pickled_item(view, 2);
    }
    const bool dense =
        is_named(value, "torch._utils._rebuild_tensor_v2") || is_named(value, "torch._utils._rebuild_tensor");
    return dense && type_of(kino_pickled_item(view, VIEW_STORAGE)).size ? view : NULL;
}

static bool spend(kino_torch_file *file, size_t values, kino_error *err)
{
    file->values_left -= (double)values;
    return file->values_left >= 0 ||
           kino_fail(err, "the tensors unfold into more than %d values for each byte of the file, or than memory holds",
                     VALUES_PER_BYTE);
}

static bool is_float(kino_element type) { return type.kind == 'f' && type.size == sizeof(float) && !type.big_endian; }

static bool find_storage(kino_torch_file *file, const char *key, const kino_torch_storage **found, kino_error *err)
{
    const int number = key ? kino_names_find(&file->keys, key) : -1;
    if (number < 0 || !file->storages.items[number].type.size)
        return kino_fail(err, "names no storage");
    kino_torch_storage *storage = &file->storages.items[number];
    *found = storage;
    return storage->bytes.data || !file->archive ||
           (read_member(file, kino_format(file->scratch, "data/%s", key),
                        is_float(storage->type) ? file->arena : file->scratch, &storage->bytes, err) &&
            spend(file, storage->bytes.size / sizeof(float), err));
}

typedef struct {
    size_t first, strides[KINO_MAX_ARRAY_RANK]; /* in values */
} layout;

static bool read_layout(const kino_pickled *view, size_t stored, kino_array *array, layout *out, kino_error *err)
{
    const kino_pickled *shape = kino_pickled_item(view, VIEW_SHAPE), *offset = kino_pickled_item(view, VIEW_OFFSET);
    const kino_pickled *part =
        kino_pickled_item(kino_pickled_item(kino_pickled_item(view, VIEW_STORAGE), STORAGE_PART), 1);
    if (shape->items.count > KINO_MAX_ARRAY_RANK)
        return kino_fail(err, "more than the limit of %d axes", KINO_MAX_ARRAY_RANK);
    if (!is_size(offset) || (part->kind != KINO_PICKLED_NONE && !is_size(part)))
        return kino_fail(err, "its offset is damaged");
    *out = (layout){.first = (size_t)(offset->number + part->number)};
    *array = (kino_array){.rank = (int)shape->items.count};
    double last = (double)out->first;
    for (int axis = 0; axis < array->rank; axis++) {
        const kino_pickled *length = kino_pickled_item(shape, axis);
        const kino_pickled *stride = kino_pickled_item(kino_pickled_item(view, VIEW_STRIDES), axis);
        if (!is_size(length) || !is_size(stride))
            return kino_fail(err, "its shape or strides are damaged");
        array->shape[axis] = (size_t)length->number;
        out->strides[axis] = (size_t)stride->number;
        last += (length->number - 1) * stride->number;
    }
    return kino_check_shape(array, err) &&
           (!kino_array_size(array) || last < (double)stored ||
            kino_fail(err, "needs value %.0f of a storage of %zu; the file is damaged", last, stored));
}

/* The number of values, over the last axes, that lie side by side. */
static size_t run_length(const kino_array *array, const layout *where)
{
    size_t run = 1;
    for (int axis = array->rank - 1; axis >= 0 && (array->shape[axis] == 1 || where->strides[axis] == run); axis--)
        run *= array->shape[axis];
    return run;
}

static const char *place_of(const kino_torch_storage *storage, const kino_array *array, const layout *where,
                            size_t index)
{
    size_t place = where->first;
    for (int axis = array->rank - 1; axis >= 0; index /= array->shape[axis--])
        place += index % array->shape[axis] * where->strides[axis];
    return storage->bytes.data + place * storage->type.size;
}

bool kino_torch_read_view(kino_torch_file *file, const kino_pickled *view, kino_array *out, kino_error *err)
{
    const kino_torch_storage *storage;
    layout where;
    if (!find_storage(file, key_of(kino_pickled_item(view, VIEW_STORAGE)), &storage, err) ||
        !read_layout(view, storage->bytes.size / storage->type.size, out, &where, err) ||
        !spend(file, kino_array_size(out), err))
        return false;
    const size_t size = kino_array_size(out), run = run_length(out, &where);
    if (size && run == size && is_float(storage->type) && (uintptr_t)storage->bytes.data % sizeof(float) == 0) {
        out->floats = (float *)place_of(storage, out, &where, 0);
        return true;
    }
    if (!kino_allocate_array(out, KINO_AS_FLOAT, file->arena, err))
        return false;
    for (size_t index = 0; index < size; index += run)
        kino_convert_elements(storage->type, place_of(storage, out, &where, index), run, out, index);
    return true;
}
