/* `kino pack` leaves its folder in place, and NAME.h5 is then read for it. So features that are made again in the
 * folder would go unseen. Times of files alone do not tell, since copying changes them; the values decide. */
#include "base/files.h"
#include "data/features/store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* So many of the files that are newer than the packed one are compared with it, the newest first. */
enum { COMPARED = 32 };

typedef struct {
    size_t video;
    double written;
} dated_file;

static double written_at(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 ? (double)facts.st_mtim.tv_sec + (double)facts.st_mtim.tv_nsec / 1e9 : 0;
}

static int newest_first(const void *left, const void *right)
{
    const dated_file *a = left, *b = right;
    return (a->written < b->written) - (a->written > b->written);
}

/* Without values if they cannot be read, which is reported when they are needed. */
static kino_array values_at(const kino_feature_place *place, const char *keys, kino_arena *arena)
{
    kino_feature_rows rows;
    kino_error ignored;
    if (!kino_feature_rows_open(place, keys, arena, &rows, &ignored) || !kino_array_size(&rows.array))
        return (kino_array){0};
    kino_array values = {2, {kino_array_rows(&rows.array), kino_array_width(&rows.array)}, NULL, NULL};
    const kino_row_range all = {0, values.shape[0], 1};
    if (!kino_allocate_array(&values, KINO_AS_FLOAT, arena, &ignored) ||
        !kino_feature_rows_fetch(&rows, all, values.floats, &ignored))
        return (kino_array){0};
    return values;
}

static bool differ(const kino_feature_place *first, const kino_feature_place *second, const char *keys)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_array a = values_at(first, keys, &scratch), b = values_at(second, keys, &scratch);
    if (!a.floats || !b.floats)
        return false;
    const size_t size = kino_array_size(&a);
    return size != kino_array_size(&b) || memcmp(a.floats, b.floats, size * sizeof(float)) != 0;
}

bool kino_check_packed_is_current(const kino_feature_stream *packed, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *path = packed->pattern;
    if (!kino_has_extension(path, ".h5") || !kino_exists(path) || kino_is_folder(path))
        return true;
    const char *folder = kino_join_path(&scratch, kino_folder_of(&scratch, path), kino_file_stem(path, &scratch));
    kino_feature_stream loose;
    if (!kino_is_folder(folder) ||
        !kino_feature_stream_open("", folder, packed->keys, &scratch, &loose, &(kino_error){0}))
        return true;

    const double packed_at = written_at(path);
    KINO_LIST(dated_file) newer = {0};
    for (size_t i = 0; i < loose.places.count; i++) {
        const dated_file file = {i, written_at(loose.places.items[i].label)};
        if (file.written >= packed_at)
            KINO_PUSH(&scratch, &newer, file);
    }
    if (newer.count)
        qsort(newer.items, newer.count, sizeof *newer.items, newest_first);
    for (size_t i = 0; i < KINO_MIN(newer.count, COMPARED); i++) {
        const kino_feature_place *own = &loose.places.items[newer.items[i].video];
        const kino_feature_place *old = kino_feature_stream_find(packed, loose.videos.list.items[newer.items[i].video]);
        if (old && differ(own, old, packed->keys))
            return kino_fail(err,
                             "%s: is older than %s, and has other values for that video; remove or rename one of the "
                             "file and the folder, or run `kino pack` again",
                             path, own->label);
    }
    return true;
}
