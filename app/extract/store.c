/* Keeps an extraction's parts, checks that new ids fit beside the old, and assembles the file. */
#include "app/extract/store.h"

#include "app/extract/entry.h"
#include "base/interrupt.h"
#include "data/features/extracted.h"
#include "data/features/stream.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PART_EXTENSION ".part"

typedef struct {
    const char *source, *part;
} waiting_entry;

struct kino_store {
    const char *path, *folder;
    kino_arena *arena;
    kino_recipe recipe;
    kino_h5 *file; /* as it was; NULL if there is none */

    kino_strings parts; /* oldest first */
    long last_number;
    kino_names ids; /* of the entries in the parts */
    KINO_LIST(waiting_entry) waiting;

    kino_names reserved, groups; /* ids beside the file's own; and the groups above them */
};

/* It stays as long as it holds anything. */
static void remove_if_empty(void *folder) { rmdir(folder); }

kino_store *kino_store_open(const char *path, kino_arena *arena, kino_error *err)
{
    char *real = realpath(path, NULL); /* a link must go on leading to the file */
    kino_defer(arena, free, real);
    const bool linked = real && strcmp(kino_absolute_path(arena, path), real) != 0;
    kino_store *store = KINO_NEW(arena, kino_store, 1);
    *store = (kino_store){linked ? real : path, .arena = arena};
    char *folder = kino_format(arena, "%s.parts", store->path);
    store->folder = folder;
    if (!kino_make_folder(kino_folder_of(arena, store->path), err) || !kino_h5_lock(store->path, arena, err) ||
        !kino_make_folder(folder, err))
        return NULL;
    kino_defer(arena, remove_if_empty, folder);
    return store;
}

const char *kino_store_folder(const kino_store *store) { return store->folder; }

static bool check_recipe(const kino_store *store, const char *place, kino_recipe found, kino_error *err)
{
    if (!*found.text)
        return kino_fail(err, "%s: was not written by `kino extract`; choose another file with -o", place);
    return strcmp(found.text, store->recipe.text) == 0 ||
           kino_fail(err, "%s: has features of the recipe \"%s\", not \"%s\"; choose another file with -o", place,
                     found.text, store->recipe.text);
}

static void note_id(kino_store *store, const char *id)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names_add(store->arena, &store->reserved, id);
    for (const char *slash = strchr(id, '/'); slash; slash = strchr(slash + 1, '/'))
        kino_names_add(store->arena, &store->groups, kino_copy_text(&scratch, id, slash - id));
}

/* An entry of a later part replaces that of an earlier one. */
static bool load_part(kino_store *store, const char *part, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_stream listed;
    if (!kino_feature_stream_open("", part, NULL, &scratch, &listed, err))
        return kino_fail(err, "%s; delete it, and its videos are extracted again",
                         kino_format(&scratch, "%s", err->message));
    if (!check_recipe(store, store->folder, listed.recipe, err))
        return false;
    KINO_PUSH(store->arena, &store->parts, part);
    for (const kino_feature_place *place = listed.places.items; place < listed.places.items + listed.places.count;
         place++) {
        const char *source = kino_h5_attribute(place->file, place->entry, KINO_SOURCE_ATTRIBUTE, store->arena);
        if (!source)
            return kino_fail(err, "%s: has no attribute " KINO_SOURCE_ATTRIBUTE "; delete that file", place->label);
        const size_t number = (size_t)kino_names_add(store->arena, &store->ids, place->entry);
        if (number == store->waiting.count)
            KINO_PUSH(store->arena, &store->waiting, (waiting_entry){0});
        store->waiting.items[number] = (waiting_entry){source, part};
        note_id(store, place->entry);
    }
    return true;
}

bool kino_store_load(kino_store *store, kino_recipe recipe, kino_error *err)
{
    kino_arena *arena = store->arena;
    kino_strings names;
    kino_recipe found;
    store->recipe = recipe;
    if (kino_exists(store->path)) {
        store->file = kino_h5_open(store->path, arena, err);
        if (!store->file || !kino_read_recipe(store->file, arena, &found, err) ||
            !check_recipe(store, store->path, found, err))
            return false;
    }
    if (!kino_list_folder(store->folder, arena, &names, err))
        return false;
    unlink(kino_partial_path(arena, store->path));
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kino_join_path(arena, store->folder, names.items[i]);
        if (kino_has_extension(path, ".partial"))
            unlink(path);
        if (!kino_has_extension(path, PART_EXTENSION))
            continue;
        store->last_number = strtol(names.items[i], NULL, 10);
        if (!load_part(store, path, err))
            return false;
    }
    return true;
}

static const char *source_in_file(const kino_store *store, const char *id, kino_arena *arena)
{
    return store->file ? kino_h5_attribute(store->file, id, KINO_SOURCE_ATTRIBUTE, arena) : NULL;
}

const char *kino_stored_source(const kino_store *store, const char *id, kino_arena *arena)
{
    const int number = kino_names_find(&store->ids, id);
    return number >= 0 ? store->waiting.items[number].source : source_in_file(store, id, arena);
}

bool kino_reserve_id(kino_store *store, const char *id, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *slashed = kino_format(&scratch, "/%s/", id);
    if (strstr(slashed, "//") || strstr(slashed, "/./"))
        return kino_fail(err, "\"%s\" cannot be an id in an HDF5 file", id);
    int levels = 1;
    for (const char *slash = strchr(id, '/'); slash; slash = strchr(slash + 1, '/'), levels++) {
        const char *above = kino_copy_text(&scratch, id, slash - id);
        if (kino_names_find(&store->reserved, above) >= 0 || source_in_file(store, above, &scratch))
            return kino_fail(err, "its id %s would lie inside the id %s; rename one", id, above);
    }
    if (levels > KINO_MAX_ID_PARTS)
        return kino_fail(err, "its id %s has more than the limit of %d levels; name a deeper folder", id,
                         KINO_MAX_ID_PARTS);
    if (kino_names_find(&store->groups, id) >= 0 ||
        (store->file && !source_in_file(store, id, &scratch) && kino_h5_kind_of(store->file, id) != KINO_H5_ABSENT))
        return kino_fail(err, "its id %s is also the folder of other ids; rename one", id);
    note_id(store, id);
    return true;
}

static const char *next_part(const kino_store *store, kino_arena *arena)
{
    return kino_format(arena, "%s/%09ld" PART_EXTENSION, store->folder, store->last_number + 1);
}

kino_h5_writer *kino_begin_part(kino_store *store, kino_arena *arena, kino_error *err)
{
    kino_h5_writer *part = kino_h5_create(next_part(store, arena), arena, err);
    return part && kino_put_recipe(part, store->recipe, err) ? part : NULL;
}

bool kino_commit_part(kino_store *store, kino_h5_writer *part, kino_error *err)
{
    const char *path = next_part(store, store->arena);
    store->last_number++;
    return kino_h5_commit(part, err) && load_part(store, path, err);
}

/* A kill just after the file was replaced leaves parts that it has already. */
static kino_strings new_ids(const kino_store *store, kino_arena *arena)
{
    kino_strings ids = {0};
    for (size_t i = 0; i < store->waiting.count; i++) {
        const char *old = source_in_file(store, store->ids.list.items[i], arena);
        if (!old || strcmp(old, store->waiting.items[i].source) != 0)
            KINO_PUSH(arena, &ids, store->ids.list.items[i]);
    }
    kino_sort_names(&ids);
    return ids;
}

static bool add_entries(const kino_store *store, kino_strings ids, kino_h5_writer *writer, kino_error *err)
{
    KINO_SCOPED_ARENA(opened);
    kino_h5 *part = NULL;
    kino_progress_bar progress = kino_progress_start("assembling", 0, (long)ids.count);
    for (size_t i = 0; i < ids.count; i++) {
        const char *id = ids.items[i], *path = store->waiting.items[kino_names_find(&store->ids, id)].part;
        kino_progress_show(&progress, (long)i, "");
        if (!part || strcmp(kino_h5_path(part), path) != 0) {
            kino_arena_free(&opened);
            part = kino_h5_open(path, &opened, err);
        }
        if (!part || !kino_not_interrupted(err) ||
            (source_in_file(store, id, &opened) && !kino_h5_remove(writer, id, err)) ||
            !kino_h5_copy(writer, id, part, id, err))
            return false;
    }
    kino_progress_clear();
    return true;
}

bool kino_store_assemble(kino_store *store, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings ids = new_ids(store, &scratch);
    if (ids.count) {
        kino_h5_writer *writer = (store->file ? kino_h5_revise : kino_h5_create)(store->path, &scratch, err);
        if (!writer || (!store->file && !kino_put_recipe(writer, store->recipe, err)) ||
            !add_entries(store, ids, writer, err) || !kino_h5_commit(writer, err))
            return false;
    }
    /* Oldest first, so that no kill leaves an entry without the one that replaced it. */
    for (size_t i = 0; i < store->parts.count; i++)
        unlink(store->parts.items[i]);
    return true;
}
