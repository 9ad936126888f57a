/* What a pickle's values mean: the inert calls that stand for Python's containers and NumPy's arrays, and the tree of
 * JSON that plain data becomes. No name is ever looked up outside this file. */
#include "data/formats/pickle_value.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint64_t kino_little_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | (unsigned char)bytes[size];
    return value;
}

bool kino_check_exact(double whole, kino_error *err)
{
    return fabs(whole) < 0x1p53 || kino_fail(err, "a whole number of 2^53 or more");
}

const kino_pickled *kino_pickled_item(const kino_pickled *list, size_t place)
{
    static const kino_pickled none = {.kind = KINO_PICKLED_NONE};
    return list && list->kind == KINO_PICKLED_LIST && place < list->items.count ? list->items.items[place] : &none;
}

bool kino_pickled_is(const kino_pickled *value, const char *text)
{
    return value->text && strcmp(value->text, text) == 0;
}

bool kino_pickled_axes(const kino_pickled *tuple, kino_array *axes, kino_error *err)
{
    if (tuple->items.count > KINO_MAX_ARRAY_RANK)
        return kino_fail(err, "more than the limit of %d axes", KINO_MAX_ARRAY_RANK);
    *axes = (kino_array){.rank = (int)tuple->items.count};
    for (int axis = 0; axis < axes->rank; axis++) {
        const kino_pickled *length = kino_pickled_item(tuple, axis);
        if (length->kind != KINO_PICKLED_NUMBER || !kino_is_size(length->number))
            return kino_fail(err, "its shape or strides are damaged");
        axes->shape[axis] = (size_t)length->number;
    }
    return true;
}

kino_constructor kino_constructor_called(const char *global)
{
    static const struct {
        const char *name;
        kino_constructor constructor;
    } known[] = {
        {"builtins.set", KINO_MAKES_SET},
        {"builtins.frozenset", KINO_MAKES_SET},
        {"builtins.list", KINO_MAKES_SET},
        {"builtins.dict", KINO_MAKES_DICT},
        {"collections.OrderedDict", KINO_MAKES_DICT},
        {"collections.defaultdict", KINO_MAKES_DICT},
        {"builtins.bytes", KINO_MAKES_BYTES},
        {"_codecs.encode", KINO_MAKES_BYTES},
        {"numpy.dtype", KINO_MAKES_TYPE},
        {"numpy.ndarray", KINO_MAKES_TYPE},
        {"numpy._core.multiarray.scalar", KINO_MAKES_SCALAR},
        {"numpy._core.multiarray._reconstruct", KINO_MAKES_ARRAY},
        {"numpy._core.numeric._frombuffer", KINO_MAKES_ARRAY_FROM_BUFFER},
    };
    KINO_SCOPED_ARENA(scratch);
    if (kino_starts_with(global, "__builtin__.")) /* Python 2 */
        global = kino_format(&scratch, "builtins%s", kino_after(global, "__builtin__"));
    if (kino_starts_with(global, "numpy.core.")) /* NumPy 1 */
        global = kino_format(&scratch, "numpy._%s", kino_after(global, "numpy."));
    for (size_t i = 0; i < KINO_COUNT(known); i++)
        if (strcmp(global, known[i].name) == 0)
            return known[i].constructor;
    return KINO_MAKES_UNKNOWN;
}

/* Protocol 2 writes bytes as a call on the text that has them as its code points. That call becomes the bytes. */
static kino_bytes bytes_of(const kino_pickled *value, kino_arena *arena)
{
    if (value->kind == KINO_PICKLED_INERT && value->constructor == KINO_MAKES_BYTES) {
        const kino_pickled *encoded = kino_pickled_item(value->arguments, 0);
        char *bytes = KINO_NEW(arena, char, encoded->size + 1);
        size_t size = 0;
        for (size_t at = 0; at < encoded->size; size++) {
            const char *letter = encoded->text + at;
            const bool wide = *letter & 0x80;
            bytes[size] = (char)(wide ? (letter[0] & 0x03) << 6 | (letter[1] & 0x3F) : *letter);
            at += wide ? 2 : 1;
        }
        *(kino_pickled *)value = (kino_pickled){KINO_PICKLED_TEXT, .text = bytes, .size = size};
    }
    return (kino_bytes){(char *)value->text, value->size};
}

/* A dtype is made from a text such as "f8", and its state is (version, byte order, ...). */
static bool read_type(const kino_pickled *dtype, kino_element *type, kino_error *err)
{
    const char *name = kino_pickled_item(dtype->arguments, 0)->text;
    if (dtype->constructor != KINO_MAKES_TYPE || !name || !*name)
        return kino_fail(err, "a NumPy array is damaged: it has no type");
    *type =
        (kino_element){*name, strtoul(name + 1, NULL, 10), kino_pickled_is(kino_pickled_item(dtype->state, 1), ">")};
    return (type->kind != 'B' && kino_element_is_known(*type)) ||
           kino_fail(err, "NumPy's values of type %.20s are not read", name);
}

bool kino_is_pickled_array(const kino_pickled *value)
{
    return value->kind == KINO_PICKLED_INERT && value->arguments && value->constructor >= KINO_MAKES_SCALAR;
}

typedef struct {
    const kino_pickled *bytes, *dtype, *shape;
    bool fortran_order;
} array_parts;

static array_parts parts_of(const kino_pickled *array)
{
    const kino_pickled *given = array->arguments, *state = array->state;
    if (array->constructor == KINO_MAKES_SCALAR) /* (dtype, bytes) */
        return (array_parts){kino_pickled_item(given, 1), kino_pickled_item(given, 0), kino_pickled_item(NULL, 0),
                             false};
    if (array->constructor == KINO_MAKES_ARRAY) /* its state is (version, shape, dtype, Fortran order, bytes) */
        return (array_parts){kino_pickled_item(state, 4), kino_pickled_item(state, 2), kino_pickled_item(state, 1),
                             kino_pickled_item(state, 3)->number != 0};
    /* Protocol 5: (bytes, dtype, shape, order), and after the order "K" the axes to transpose it to. */
    return (array_parts){kino_pickled_item(given, 0), kino_pickled_item(given, 1), kino_pickled_item(given, 2),
                         kino_pickled_is(kino_pickled_item(given, 3), "F")};
}

static bool transpose(kino_stored_array *stored, const kino_pickled *tuple, kino_error *err)
{
    const kino_stored_array before = *stored;
    kino_array axes;
    unsigned taken = 0;
    if (!kino_pickled_axes(tuple, &axes, err))
        return false;
    for (int axis = 0; axis < axes.rank && axes.shape[axis] < (size_t)axes.rank; axis++) {
        stored->array.shape[axis] = before.array.shape[axes.shape[axis]];
        stored->strides[axis] = before.strides[axes.shape[axis]];
        taken |= 1U << axes.shape[axis];
    }
    return taken == (1U << before.array.rank) - 1 || kino_fail(err, "a NumPy array's order of axes is damaged");
}

bool kino_pickled_array(const kino_pickled *value, kino_arena *arena, kino_stored_array *out, kino_error *err)
{
    const array_parts parts = parts_of(value);
    kino_array shape;
    kino_element type;
    if (!read_type(parts.dtype, &type, err) || !kino_pickled_axes(parts.shape, &shape, err) ||
        !kino_check_shape(&shape, err))
        return false;
    const kino_bytes bytes = bytes_of(parts.bytes, arena);
    if (kino_array_size(&shape) * type.size != bytes.size)
        return kino_fail(err, "a NumPy array is damaged: its bytes do not fill its shape");
    *out = kino_packed_array(shape, type, bytes.data, parts.fortran_order);
    return !kino_pickled_is(kino_pickled_item(value->arguments, 3), "K") ||
           transpose(out, kino_pickled_item(value->arguments, 4), err);
}

typedef struct {
    kino_arena *arena;
    double unfolded; /* values of all arrays so far */
    kino_error *err;
} converter;

static bool too_many_values(const converter *c)
{
    return kino_fail(c->err, "unfolds into over %d values", KINO_PICKLE_MAX_VALUES);
}

/* Links `count` nodes that lie side by side, as cJSON links a node's children. */
static void adopt(cJSON *parent, cJSON *children, size_t count)
{
    parent->child = count ? children : NULL;
    for (size_t i = 0; i < count; i++) {
        children[i].prev = &children[i ? i - 1 : count - 1];
        children[i].next = i + 1 < count ? &children[i + 1] : NULL;
    }
}

/* Makes the node nested lists of the array's axes from `axis` on, and moves `*next` past their values. */
static void unfold(const kino_stored_array *stored, int axis, const double **next, cJSON *node, kino_arena *arena)
{
    if (axis == stored->array.rank) {
        node->valuedouble = *(*next)++;
        node->type = cJSON_Number;
        if (stored->type.kind == 'b')
            node->type = node->valuedouble ? cJSON_True : cJSON_False;
        return;
    }
    const size_t count = stored->array.shape[axis];
    cJSON *children = KINO_NEW(arena, cJSON, count);
    for (size_t i = 0; i < count; i++)
        unfold(stored, axis + 1, next, &children[i], arena);
    node->type = cJSON_Array;
    adopt(node, children, count);
}

static bool convert_array(converter *c, kino_pickled *value, cJSON *node)
{
    KINO_SCOPED_ARENA(scratch);
    kino_stored_array stored;
    kino_array numbers;
    if (!kino_pickled_array(value, c->arena, &stored, c->err))
        return false;
    double nodes = 1, on_axis = 1;
    for (int axis = 0; axis < stored.array.rank; axis++) {
        on_axis *= (double)stored.array.shape[axis];
        nodes += on_axis;
    }
    c->unfolded += nodes;
    if (c->unfolded > KINO_PICKLE_MAX_VALUES)
        return too_many_values(c);
    value->weight = (int)nodes;
    if (!kino_convert_array(&stored, KINO_AS_DOUBLE, &scratch, &numbers, c->err))
        return false;
    for (size_t i = 0; stored.type.kind != 'f' && i < kino_array_size(&numbers); i++)
        if (!kino_check_exact(numbers.doubles[i], c->err))
            return false;
    unfold(&stored, 0, &(const double *){numbers.doubles}, node, c->arena);
    return true;
}

/* NumPy's strings are UTF-32. */
static bool become_text(const converter *c, kino_pickled *scalar, kino_bytes wide)
{
    enum { LONGEST = 1024 };
    const size_t size = wide.size / 4;
    if (size > LONGEST)
        return kino_fail(c->err, "a string of over %d characters", LONGEST);
    char *text = KINO_NEW(c->arena, char, size + 1);
    for (size_t i = 0; i < size; i++) {
        if (kino_little_endian(wide.data + 4 * i, 4) > 0x7F)
            return kino_fail(c->err, "a NumPy string that is not ASCII; save it as a Python str");
        text[i] = wide.data[4 * i];
    }
    *scalar = (kino_pickled){KINO_PICKLED_TEXT, .text = text, .size = strlen(text)};
    return true;
}

/* Turns an inert call that stands for a container or a text into that. A dict's entries have come as opcodes, and the
 * argument of a defaultdict is its factory. */
static bool evaluate(const converter *c, kino_pickled *call)
{
    const kino_pickled *first = kino_pickled_item(call->arguments, 0);
    const char *type = kino_pickled_item(first->arguments, 0)->text;
    if (call->constructor == KINO_MAKES_SET && (first->kind == KINO_PICKLED_LIST || first->kind == KINO_PICKLED_NONE))
        *call = (kino_pickled){KINO_PICKLED_LIST, .items = first->items};
    else if (call->constructor == KINO_MAKES_DICT && first->kind != KINO_PICKLED_LIST)
        call->kind = KINO_PICKLED_DICT;
    else if (call->constructor == KINO_MAKES_BYTES)
        bytes_of(call, c->arena);
    else if (call->constructor == KINO_MAKES_SCALAR && type && *type == 'U')
        return become_text(c, call, bytes_of(parts_of(call).bytes, c->arena));
    return true;
}

static bool convert(converter *c, kino_pickled *value, int depth);

static bool name_entry(const converter *c, cJSON *entry, const cJSON *key)
{
    if (!cJSON_IsString(key) && !cJSON_IsNumber(key))
        return kino_fail(c->err, "a dict has a key that is neither a string nor a number");
    entry->string = key->valuestring;
    if (!entry->string)
        entry->string = kino_format(c->arena, "%s", kino_json_digits(key->valuedouble).text);
    return true;
}

/* Each use of a value gets a node of its own, but all share its children, so sharing costs no memory. */
static bool add_children(converter *c, kino_pickled *value, cJSON *node, int depth)
{
    for (size_t i = 0; i < value->items.count; i++) {
        kino_pickled *item = value->items.items[i];
        if (!convert(c, item, depth + 1))
            return false;
        value->height = KINO_MAX(value->height, item->height + 1);
        value->weight += item->weight;
        if (value->weight > KINO_PICKLE_MAX_VALUES)
            return too_many_values(c);
    }
    const size_t stride = value->kind == KINO_PICKLED_DICT ? 2 : 1, count = value->items.count / stride;
    cJSON *children = count ? KINO_NEW(c->arena, cJSON, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        children[i] = *value->items.items[stride * i + stride - 1]->node;
        if (stride == 2 && !name_entry(c, &children[i], value->items.items[2 * i]->node))
            return false;
    }
    adopt(node, children, count);
    return true;
}

static bool convert_plain(converter *c, kino_pickled *value, cJSON *node, int depth)
{
    static const int types[] = {
        [KINO_PICKLED_NONE] = cJSON_NULL,   [KINO_PICKLED_BOOL] = cJSON_False, [KINO_PICKLED_NUMBER] = cJSON_Number,
        [KINO_PICKLED_TEXT] = cJSON_String, [KINO_PICKLED_LIST] = cJSON_Array, [KINO_PICKLED_DICT] = cJSON_Object};
    if (value->kind == KINO_PICKLED_INERT)
        return kino_fail(c->err, "holds a class, a function or a dtype, but only plain data is read");
    if (value->size && strlen(value->text) < value->size)
        return kino_fail(c->err, "holds binary data where text is expected");
    node->type = value->kind == KINO_PICKLED_BOOL && value->number ? cJSON_True : types[value->kind];
    node->valuestring = value->kind == KINO_PICKLED_TEXT ? (char *)value->text : NULL;
    node->valuedouble = value->number;
    value->weight = 1 + (int)(value->size / sizeof *node); /* readers copy a long text as often as it is used */
    return add_children(c, value, node, depth);
}

/* A cycle never finishes a value, and so ends at the limit of depth. */
static bool convert(converter *c, kino_pickled *value, int depth)
{
    if (depth + value->height > KINO_PICKLE_MAX_DEPTH)
        return kino_fail(c->err, "nests over %d deep, or contains itself", KINO_PICKLE_MAX_DEPTH);
    if (value->node)
        return true;
    if (value->kind == KINO_PICKLED_INERT && value->arguments && !evaluate(c, value))
        return false;
    cJSON *node = KINO_NEW(c->arena, cJSON, 1);
    if (!(kino_is_pickled_array(value) ? convert_array(c, value, node) : convert_plain(c, value, node, depth)))
        return false;
    value->node = node;
    return true;
}

const cJSON *kino_pickled_tree(kino_pickled *root, kino_arena *arena, kino_error *err)
{
    return convert(&(converter){arena, .err = err}, root, 0) ? root->node : NULL;
}
