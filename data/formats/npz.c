#include "data/formats/npz.h"

#include "data/formats/archive.h"
#include "data/formats/npy_view.h"

#include <string.h>

enum { MOST_ARRAYS = 1024 };

static const char suffix[] = ".npy";

static kino_archive *open_archive(const char *path, kino_arena *arena, kino_error *err)
{
    kino_bytes bytes;
    if (!kino_map_file(path, arena, &bytes, err))
        return NULL;
    kino_archive *archive = kino_archive_open(bytes, arena);
    if (!archive)
        kino_set_error(err, KINO_STATUS_FAILED, "%s: not a .npz file, or cut short", path);
    return archive;
}

bool kino_npz_list(const char *path, kino_arena *arena, kino_strings *keys, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_archive *archive = open_archive(path, &scratch, err);
    if (!archive)
        return false;
    const kino_strings names = kino_archive_names(archive, &scratch);
    if (names.count > MOST_ARRAYS)
        return kino_fail(err, "%s: more than the limit of %d arrays; a .npz file holds one video", path, MOST_ARRAYS);
    *keys = (kino_strings){0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *dot = strrchr(name, '.');
        if (dot && strcmp(dot, suffix) == 0)
            KINO_PUSH(arena, keys, kino_copy_text(arena, name, (size_t)(dot - name)));
    }
    return true;
}

static bool read_member(kino_archive *archive, const char *key, kino_arena *arena, kino_bytes *out, kino_error *err)
{
    const char *name = kino_format(arena, "%s%s", key, suffix);
    return kino_archive_has(archive, name) ? kino_archive_read(archive, name, arena, out, err)
                                           : kino_fail(err, "no such array");
}

bool kino_npz_open(const char *path, const char *key, kino_arena *arena, kino_npy_view *view, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_archive *archive = open_archive(path, &scratch, err);
    kino_bytes bytes;
    return archive && ((read_member(archive, key, arena, &bytes, err) && kino_npy_parse(bytes, view, err)) ||
                       kino_fail_at(err, "%s: %s", path, key));
}

bool kino_npz_write(const char *path, const kino_named_array *arrays, size_t count, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_archive_member *members = KINO_NEW(&scratch, kino_archive_member, count);
    for (size_t i = 0; i < count; i++) {
        kino_text text;
        kino_npy_put(kino_text_open(&text), &arrays[i].array);
        char *bytes = kino_text_close(&text, &scratch);
        members[i] = (kino_archive_member){kino_format(&scratch, "%s%s", arrays[i].name, suffix), {bytes, text.size}};
    }
    return kino_archive_write(path, members, count, err);
}
