/* Each tensor, number and string of the pickle is named by the keys that lead to it. */
#include "base/text.h"
#include "data/formats/torch/torch.h"

#include <string.h>

enum { LONGEST_TEXT = 4096, LONGEST_SHOWN_LIST = 16, MOST_NAME_BYTES = 1 << 26 };

/* Where training scripts keep the model, the likeliest first. */
static const char *const model_entries[] = {"state_dict_ema", "state_dict", "model_state_dict", "model_state",
                                            "model",          "net",        "network"};

typedef struct {
    const char *name;
    const kino_pickled *view;
} named_view;

typedef struct {
    kino_torch_file *file;
    kino_safetensors *out;
    KINO_LIST(named_view) views;
    size_t name_bytes; /* with those of texts; a shared value counts at each use */
    bool model_only;
    kino_error *err;
} walker;

static bool visit(walker *w, kino_pickled *value, const char *name, int depth);

/* NULL for what is no short, plain value. */
static const char *scalar_text(const kino_pickled *value, kino_arena *arena)
{
    if (value->kind == KINO_PICKLED_NUMBER)
        return kino_format(arena, "%s", kino_json_digits(value->number).text);
    if (value->kind == KINO_PICKLED_BOOL)
        return value->number ? "true" : "false";
    if (value->kind == KINO_PICKLED_TEXT && value->size <= LONGEST_TEXT && strlen(value->text) == value->size)
        return value->text;
    return NULL;
}

static bool charge(walker *w, size_t bytes)
{
    w->name_bytes += bytes + 1;
    return w->name_bytes <= MOST_NAME_BYTES ||
           kino_fail(w->err, "its names and texts unfold into over %d MiB", MOST_NAME_BYTES >> 20);
}

static bool add_fact(walker *w, const char *name, const char *text)
{
    kino_arena *arena = w->file->arena;
    KINO_PUSH(arena, &w->out->metadata,
              (kino_metadata){kino_format(arena, "%s", name), kino_format(arena, "%s", text)});
    return charge(w, strlen(text) + sizeof(kino_metadata));
}

/* A whole pickled module keeps its tensors one level further down than its state dict does. */
static bool is_silent(const char *key)
{
    return strcmp(key, "_modules") == 0 || strcmp(key, "_parameters") == 0 || strcmp(key, "_buffers") == 0;
}

static bool visit_entry(walker *w, const kino_pickled *key, kino_pickled *value, const char *name, int depth)
{
    const char *text = scalar_text(key, w->file->scratch);
    if (text && !is_silent(text))
        name = kino_format(w->file->scratch, "%s%s%s", name, *name ? "." : "", text);
    return charge(w, strlen(name)) && (!text || visit(w, value, name, depth + 1));
}

/* A list of plain values is one fact, and a long one, such as a history of losses, is only counted. */
static bool visit_list(walker *w, const kino_pickled *list, const char *name, int depth)
{
    const size_t count = list->items.count;
    bool plain = true;
    for (size_t i = 0; i < count; i++)
        plain &= list->items.items[i]->kind <= KINO_PICKLED_TEXT;
    if (!charge(w, count))
        return false;
    for (size_t i = 0; !plain && i < count; i++)
        if (!visit_entry(w, &(kino_pickled){KINO_PICKLED_NUMBER, .number = (double)i}, list->items.items[i], name,
                         depth))
            return false;
    if (!plain)
        return true;
    KINO_SCOPED_ARENA(scratch);
    const char *shown = count > LONGEST_SHOWN_LIST ? kino_format(&scratch, "%zu values", count) : "";
    for (size_t i = 0; count <= LONGEST_SHOWN_LIST && i < count; i++) {
        const char *text = scalar_text(list->items.items[i], &scratch);
        shown = kino_format(&scratch, "%s%s%s", shown, i ? ", " : "", text ? text : "null");
    }
    return add_fact(w, name, kino_format(&scratch, "[%s]", shown));
}

/* Beside a model, NumPy's arrays are such things as the state of a random generator. */
static bool is_wanted_array(const walker *w, const kino_pickled *object)
{
    kino_stored_array stored;
    return !w->model_only && kino_is_pickled_array(object) &&
           kino_pickled_array(object, w->file->scratch, &stored, &(kino_error){0}) && stored.array.rank;
}

static bool visit_object(walker *w, const kino_pickled *object, const char *name, int depth)
{
    const kino_pickled *view = is_wanted_array(w, object) ? object : kino_torch_view_of(object);
    if (view) {
        KINO_PUSH(w->file->scratch, &w->views, (named_view){name, view});
        return charge(w, sizeof(kino_named_array));
    }
    if (strcmp(object->text, "collections.OrderedDict") != 0)
        return object->state ? visit(w, object->state, name, depth + 1)
                             : add_fact(w, name, kino_format(w->file->scratch, "<%.*s>", LONGEST_TEXT, object->text));
    /* It is empty, or Python 2 wrote its entries as a list of pairs. */
    const kino_pickled *pairs = kino_pickled_item(object->arguments, 0);
    for (size_t i = 0; i < pairs->items.count; i++) {
        const kino_pickled *pair = pairs->items.items[i];
        if (!charge(w, 0) ||
            (pair->items.count == 2 && !visit_entry(w, pair->items.items[0], pair->items.items[1], name, depth)))
            return false;
    }
    return true;
}

static bool visit_content(walker *w, const kino_pickled *value, const char *name, int depth)
{
    if (value->kind == KINO_PICKLED_INERT)
        return visit_object(w, value, name, depth);
    if (value->kind == KINO_PICKLED_LIST)
        return visit_list(w, value, name, depth);
    for (size_t i = 0; i + 1 < value->items.count; i += 2)
        if (!visit_entry(w, value->items.items[i], value->items.items[i + 1], name, depth))
            return false;
    const char *text = scalar_text(value, w->file->scratch);
    return !text || add_fact(w, name, text);
}

/* Objects may point back at their owners, which adds nothing. */
static bool visit(walker *w, kino_pickled *value, const char *name, int depth)
{
    if (value->entered)
        return true;
    if (depth > KINO_PICKLE_MAX_DEPTH)
        return kino_fail(w->err, "nests over %d deep", KINO_PICKLE_MAX_DEPTH);
    value->entered = true;
    const bool visited = visit_content(w, value, name, depth);
    value->entered = false;
    return visited;
}

static bool has_entry(const kino_pickled *dict, const char *key)
{
    for (size_t i = 0; dict->kind == KINO_PICKLED_DICT && i < dict->items.count; i += 2)
        if (dict->items.items[i]->text && strcmp(dict->items.items[i]->text, key) == 0)
            return true;
    return false;
}

/* A bare state dict whose names merely start with "model." has no such entry. */
static const char *model_prefix(const walker *w)
{
    for (size_t e = 0; e < KINO_COUNT(model_entries); e++) {
        const char *prefix = kino_format(w->file->scratch, "%s.", model_entries[e]);
        for (size_t i = 0; i < w->views.count; i++)
            if (kino_starts_with(w->views.items[i].name, prefix)) {
                if (has_entry(w->file->root, model_entries[e]))
                    return prefix;
                break;
            }
    }
    return "";
}

bool kino_torch_read_named(kino_torch_file *file, bool model_only, kino_safetensors *out, kino_error *err)
{
    *out = (kino_safetensors){0};
    walker w = {file, out, .model_only = model_only, .err = err};
    if (!visit(&w, file->root, "", 0))
        return false;
    const char *prefix = model_only ? model_prefix(&w) : "";
    kino_names names = {0};
    for (size_t i = 0; i < w.views.count; i++) {
        const char *name = w.views.items[i].name;
        if (!kino_starts_with(name, prefix))
            continue;
        if ((size_t)kino_names_add(file->scratch, &names, name) != out->arrays.count)
            return kino_fail(err, "two tensors are called %s", name);
        kino_named_array named = {.name = kino_format(file->arena, "%s", name + strlen(prefix))};
        if (!kino_torch_read_view(file, w.views.items[i].view, &named.array, err))
            return kino_fail_at(err, "%s", name);
        KINO_PUSH(file->arena, &out->arrays, named);
    }
    return true;
}
