#include "data/formats/pickle_value.h"

#include "data/formats/elements.h"

#include <math.h>
#include <string.h>

enum { MOST_ARRAY_VALUES = 1 << 20 };

uint64_t kino_little_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | (unsigned char)bytes[size];
    return value;
}

static bool is_exact(double whole, kino_error *err)
{
    return fabs(whole) < 0x1p53 || kino_fail(err, "a whole number of 2^53 or more");
}

bool kino_pickled_integer(const char *bytes, size_t size, kino_pickled *out, kino_error *err)
{
    *out = (kino_pickled){KINO_PICKLED_NUMBER, .number = size ? (signed char)bytes[--size] : 0};
    while (size--)
        out->number = 256 * out->number + (unsigned char)bytes[size];
    return is_exact(out->number, err);
}

typedef bool constructor(kino_pickled *const *arguments, size_t count, kino_arena *arena, kino_pickled *out,
                         kino_error *err);
#define CONSTRUCTOR(name)                                                                                     \
    static bool name(kino_pickled *const *arguments, size_t count, kino_arena *arena __attribute__((unused)), \
                     kino_pickled *out, kino_error *err)

static bool misused(kino_error *err) { return kino_fail(err, "its arguments are not those that Python writes"); }

/* The set takes the list's items without a copy, and leaves it no room to add to them in place. */
CONSTRUCTOR(make_set)
{
    *out = (kino_pickled){.kind = KINO_PICKLED_LIST};
    if (count > 1 || (count && arguments[0]->kind != KINO_PICKLED_LIST))
        return misused(err);
    if (count) {
        out->items = arguments[0]->items;
        out->items.capacity = out->items.count;
    }
    return true;
}

/* The entries follow as opcodes. The argument of a defaultdict is its factory, which is of no use here. */
CONSTRUCTOR(make_dict)
{
    *out = (kino_pickled){.kind = KINO_PICKLED_DICT};
    return !count || (count == 1 && arguments[0]->kind == KINO_PICKLED_GLOBAL) || misused(err);
}

/* Protocol 2 writes bytes as the text that has them as its code points. Only a NumPy scalar needs them back. */
CONSTRUCTOR(make_bytes)
{
    enum { LONGEST = 4096 };
    if (count != 2 || arguments[0]->kind != KINO_PICKLED_TEXT || arguments[0]->size > LONGEST)
        return misused(err);
    const char *text = arguments[0]->text, *end = text + arguments[0]->size;
    char *bytes = KINO_NEW(arena, char, end - text + 1);
    size_t size = 0;
    for (; text < end; text += *text & 0x80 ? 2 : 1)
        bytes[size++] = (char)(*text & 0x80 ? (text[0] & 0x03) << 6 | (text[1] & 0x3F) : *text);
    *out = (kino_pickled){KINO_PICKLED_TEXT, .text = bytes, .size = size};
    return true;
}

CONSTRUCTOR(make_dtype)
{
    if (!count || arguments[0]->kind != KINO_PICKLED_TEXT)
        return misused(err);
    *out = (kino_pickled){KINO_PICKLED_DTYPE, .text = arguments[0]->text};
    return true;
}

/* NumPy's strings are UTF-32. */
static bool make_ascii(const kino_pickled *wide, kino_arena *arena, kino_pickled *out, kino_error *err)
{
    enum { LONGEST = 1024 };
    const size_t size = wide->size / 4;
    if (size > LONGEST)
        return kino_fail(err, "a string of over %d characters", LONGEST);
    char *text = KINO_NEW(arena, char, size + 1);
    for (size_t i = 0; i < size; i++) {
        if (kino_little_endian(wide->text + 4 * i, 4) > 0x7F)
            return kino_fail(err, "a string that is not ASCII; save it as a Python str");
        text[i] = wide->text[4 * i];
    }
    *out = (kino_pickled){KINO_PICKLED_TEXT, .text = text, .size = strlen(text)};
    return true;
}

CONSTRUCTOR(make_scalar)
{
    if (count != 2 || arguments[0]->kind != KINO_PICKLED_DTYPE || arguments[1]->kind != KINO_PICKLED_TEXT)
        return misused(err);
    const char *type = arguments[0]->text, *bytes = arguments[1]->text;
    const size_t size = arguments[1]->size;
    const kino_element element = {*type, size, arguments[0]->big_endian};
    if (*type == 'U' && !element.big_endian)
        return make_ascii(arguments[1], arena, out, err);
    if (*type == 'B' || !kino_element_is_known(element))
        return kino_fail(err, "values of type %.20s are not read", type);
    *out = (kino_pickled){.kind = *type == 'b' ? KINO_PICKLED_BOOL : KINO_PICKLED_NUMBER};
    kino_convert_elements(element, bytes, 1, &(kino_array){.doubles = &out->number}, 0);
    return *type == 'f' || is_exact(out->number, err);
}

/* An array starts empty, and its state fills it. */
CONSTRUCTOR(make_array)
{
    *out = (kino_pickled){.kind = KINO_PICKLED_LIST};
    return (count == 3 && arguments[0]->kind == KINO_PICKLED_GLOBAL) || misused(err);
}

static const struct {
    const char *module, *name;
    constructor *make;
} globals[] = {
    {"builtins", "set", make_set},
    {"builtins", "frozenset", make_set},
    {"builtins", "list", make_set},
    {"builtins", "dict", make_dict},
    {"collections", "OrderedDict", make_dict},
    {"collections", "defaultdict", make_dict},
    {"_codecs", "encode", make_bytes},
    {"numpy", "dtype", make_dtype},
    {"numpy", "ndarray", make_array},
    {"numpy.core.multiarray", "_reconstruct", make_array},
    {"numpy._core.multiarray", "_reconstruct", make_array},
    {"numpy.core.multiarray", "scalar", make_scalar},
    {"numpy._core.multiarray", "scalar", make_scalar},
};

bool kino_pickled_global(const char *module, const char *name, kino_pickled *out, kino_error *err)
{
    const char *modern = strcmp(module, "__builtin__") == 0 ? "builtins" : module;
    for (size_t i = 0; i < KINO_COUNT(globals); i++)
        if (strcmp(modern, globals[i].module) == 0 && strcmp(name, globals[i].name) == 0) {
            *out = (kino_pickled){KINO_PICKLED_GLOBAL, .size = i};
            return true;
        }
    return kino_fail(err,
                     "needs %.80s.%.80s, but only plain data is read: dicts, lists, tuples, sets, strings, numbers",
                     module, name);
}

bool kino_pickled_call(const kino_pickled *global, const kino_pickled *arguments, kino_arena *arena, kino_pickled *out,
                       kino_error *err)
{
    if (global->kind != KINO_PICKLED_GLOBAL || arguments->kind != KINO_PICKLED_LIST)
        return kino_fail(err, "calls what is no function");
    return globals[global->size].make(arguments->items.items, arguments->items.count, arena, out, err) ||
           kino_fail_at(err, "%s.%s", globals[global->size].module, globals[global->size].name);
}

/* An array's state is (version, shape, dtype, Fortran order, bytes). Only matrices of floats in C order are read. */
static bool fill_array(kino_pickled *array, kino_pickled *const *state, kino_arena *arena, kino_error *err)
{
    const kino_pickled *shape = state[1], *dtype = state[2], *bytes = state[4];
    if (shape->items.count != 2 || dtype->kind != KINO_PICKLED_DTYPE || *dtype->text != 'f' || state[3]->number ||
        bytes->kind != KINO_PICKLED_TEXT)
        return kino_fail(err, "of NumPy's arrays, only matrices of floats in C order are read");
    const double rows = shape->items.items[0]->number, width = shape->items.items[1]->number;
    const kino_element element = {'f', (size_t)(dtype->text[1] - '0'), dtype->big_endian};
    if (!kino_element_is_known(element) || !(rows >= 1 && width >= 1 && rows * width <= MOST_ARRAY_VALUES) ||
        (size_t)rows * (size_t)width * element.size != bytes->size || bytes->taken)
        return kino_fail(err, "an array is damaged, or has over %d values", MOST_ARRAY_VALUES);
    state[4]->taken = true;
    for (const char *at = bytes->text; at < bytes->text + bytes->size;) {
        kino_pickled *row = KINO_NEW(arena, kino_pickled, (size_t)width + 1);
        row->kind = KINO_PICKLED_LIST;
        for (size_t i = 1; i <= (size_t)width; i++, at += element.size) {
            row[i].kind = KINO_PICKLED_NUMBER;
            kino_convert_elements(element, at, 1, &(kino_array){.doubles = &row[i].number}, 0);
            KINO_PUSH(arena, &row->items, &row[i]);
        }
        KINO_PUSH(arena, &array->items, row);
    }
    return true;
}

/* A dtype's state is (version, byte order, ...). */
bool kino_pickled_set_state(kino_pickled *value, const kino_pickled *state, kino_arena *arena, kino_error *err)
{
    if (value->kind == KINO_PICKLED_LIST && state->items.count == 5)
        return fill_array(value, state->items.items, arena, err);
    if (value->kind != KINO_PICKLED_DTYPE || state->items.count < 2 || state->items.items[1]->kind != KINO_PICKLED_TEXT)
        return kino_fail(err, "sets the state of an object, but only plain data is read");
    value->big_endian = state->items.items[1]->text[0] == '>';
    return true;
}

static bool convert(kino_pickled *value, int depth, kino_arena *arena, kino_error *err);

static bool name_entry(cJSON *entry, const kino_pickled *key, kino_arena *arena, kino_error *err)
{
    if (key->kind != KINO_PICKLED_TEXT && key->kind != KINO_PICKLED_NUMBER)
        return kino_fail(err, "a dict has a key that is neither a string nor a number");
    entry->string = key->text ? (char *)key->text : kino_format(arena, "%s", kino_json_digits(key->number).text);
    return true;
}

/* Each use of a value gets a node of its own, but all share its children, so sharing costs no memory. */
static bool add_children(kino_pickled *value, cJSON *node, int depth, kino_arena *arena, kino_error *err)
{
    const size_t stride = value->kind == KINO_PICKLED_DICT ? 2 : 1, count = value->items.count / stride;
    for (size_t i = 0; i < value->items.count; i++) {
        kino_pickled *item = value->items.items[i];
        if (!convert(item, depth + 1, arena, err))
            return false;
        value->height = KINO_MAX(value->height, item->height + 1);
        value->weight += item->weight;
        if (value->weight > KINO_PICKLE_MAX_VALUES)
            return kino_fail(err, "unfolds into over %d values", KINO_PICKLE_MAX_VALUES);
    }
    cJSON *children = node->child = count ? KINO_NEW(arena, cJSON, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        children[i] = *value->items.items[stride * i + stride - 1]->node;
        children[i].prev = &children[i ? i - 1 : count - 1];
        children[i].next = i + 1 < count ? &children[i + 1] : NULL;
        if (stride == 2 && !name_entry(&children[i], value->items.items[2 * i], arena, err))
            return false;
    }
    return true;
}

/* A cycle never finishes a value, and so ends at the limit of depth. */
static bool convert(kino_pickled *value, int depth, kino_arena *arena, kino_error *err)
{
    static const int types[] = {
        [KINO_PICKLED_NONE] = cJSON_NULL,   [KINO_PICKLED_BOOL] = cJSON_False, [KINO_PICKLED_NUMBER] = cJSON_Number,
        [KINO_PICKLED_TEXT] = cJSON_String, [KINO_PICKLED_LIST] = cJSON_Array, [KINO_PICKLED_DICT] = cJSON_Object};
    if (depth + value->height > KINO_PICKLE_MAX_DEPTH)
        return kino_fail(err, "nests over %d deep, or contains itself", KINO_PICKLE_MAX_DEPTH);
    if (value->node)
        return true;
    if (value->kind >= KINO_COUNT(types))
        return kino_fail(err, "holds a class, a function or a dtype, but only plain data is read");
    if (value->text && strlen(value->text) < value->size)
        return kino_fail(err, "holds binary data where text is expected");
    cJSON *node = KINO_NEW(arena, cJSON, 1);
    node->type = value->kind == KINO_PICKLED_BOOL && value->number ? cJSON_True : types[value->kind];
    node->valuestring = (char *)value->text;
    node->valuedouble = value->number;
    value->weight = 1 + (int)(value->size / sizeof *node); /* readers copy a long text as often as it is used */
    if (!add_children(value, node, depth, arena, err))
        return false;
    value->node = node;
    return true;
}

const cJSON *kino_pickled_tree(kino_pickled *root, kino_arena *arena, kino_error *err)
{
    return convert(root, 0, arena, err) ? root->node : NULL;
}
