#include "kino/data/npz.h"

#include "data/npy_view.h"

#include <string.h>
#include <zip.h>

enum { MOST_ARRAYS = 1024 };

static const char suffix[] = ".npy";

static void discard_archive(void *archive) { zip_discard(archive); }
static void close_member(void *member) { zip_fclose(member); }

static zip_t *open_archive(const char *path, kino_arena *arena, kino_error *err)
{
    kino_bytes bytes;
    if (!kino_map_file(path, arena, &bytes, err))
        return NULL;
    zip_source_t *source = zip_source_buffer_create(bytes.data, bytes.size, false, NULL);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (archive) {
        kino_defer(arena, discard_archive, archive);
    } else {
        zip_source_free(source);
        kino_set_error(err, KINO_STATUS_FAILED, "%s: not a .npz file, or cut short", path);
    }
    return archive;
}

bool kino_npz_list(const char *path, kino_arena *arena, kino_strings *keys, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    zip_t *archive = open_archive(path, &scratch, err);
    if (!archive)
        return false;
    if (zip_get_num_entries(archive, 0) > MOST_ARRAYS)
        return kino_fail(err, "%s: more than the limit of %d arrays; a .npz file holds one video", path, MOST_ARRAYS);
    *keys = (kino_strings){0};
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        const char *name = zip_get_name(archive, (zip_uint64_t)i, 0), *dot = name ? strrchr(name, '.') : NULL;
        if (dot && strcmp(dot, suffix) == 0)
            KINO_PUSH(arena, keys, kino_copy_text(arena, name, (size_t)(dot - name)));
    }
    return true;
}

static bool read_member(zip_t *archive, const char *key, kino_arena *arena, kino_bytes *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    zip_stat_t entry;
    if (zip_stat(archive, kino_format(&scratch, "%s%s", key, suffix), 0, &entry) != 0)
        return kino_fail(err, "no such array");
    if (!kino_check_array_bytes(entry.comp_size, entry.size, err))
        return false;
    zip_file_t *member = zip_fopen_index(archive, entry.index, 0);
    if (!member)
        return kino_fail(err, "cannot be read: %s", zip_strerror(archive));
    kino_defer(&scratch, close_member, member);

    *out = (kino_bytes){kino_alloc(arena, entry.size, 1), entry.size};
    char beyond; /* the checksum is tested by the read that meets the end */
    if (zip_fread(member, out->data, out->size) == (zip_int64_t)out->size && zip_fread(member, &beyond, 1) == 0)
        return true;
    return kino_fail(err, "damaged: %s", zip_file_strerror(member));
}

bool kino_npz_open(const char *path, const char *key, kino_arena *arena, kino_npy_view *view, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    zip_t *archive = open_archive(path, &scratch, err);
    kino_bytes bytes;
    return archive && ((read_member(archive, key, arena, &bytes, err) && kino_npy_parse(bytes, view, err)) ||
                       kino_fail_at(err, "%s: %s", path, key));
}

bool kino_npz_read(const char *path, const char *key, kino_read_as as, kino_arena *arena, kino_array *out,
                   kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_npy_view view;
    return kino_npz_open(path, key, &scratch, &view, err) &&
           (kino_npy_convert(&view, as, arena, out, err) || kino_fail_at(err, "%s: %s", path, key));
}

static bool add_member(zip_t *archive, const kino_named_array *named, kino_arena *arena)
{
    enum { FIXED_TIME = 1000000000 };
    kino_text text;
    kino_npy_put(kino_text_open(&text), &named->array);
    const char *bytes = kino_text_close(&text, arena);
    zip_source_t *source = zip_source_buffer(archive, bytes, text.size, false);
    const zip_int64_t index = zip_file_add(archive, kino_format(arena, "%s%s", named->name, suffix), source, 0);
    if (index < 0)
        zip_source_free(source);
    return index >= 0 && zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_mtime(archive, (zip_uint64_t)index, FIXED_TIME, 0) == 0;
}

/* libzip writes beside the file and renames. */
bool kino_npz_write(const char *path, const kino_named_array *arrays, size_t count, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!archive)
        return kino_fail(err, "%s: cannot write", path);
    bool added = true;
    for (size_t i = 0; added && i < count; i++)
        added = add_member(archive, &arrays[i], &scratch);
    if (added && zip_close(archive) == 0)
        return true;
    kino_defer(&scratch, discard_archive, archive);
    return kino_fail(err, "%s: cannot write: %s", path, zip_strerror(archive));
}
