/* Keeps long videos' change points in the user's cache folder, since KTS takes seconds and each run needs the same.
 * A file is named after all that its points depend on, and may be removed at any time. */
#include "eval/benchmarks/summarization/shot_cache.h"

#include "base/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_VIDEO = 2000 }; /* steps */

static const char *path_for(const float *features, int steps, int width, const kino_kts_settings *kts,
                            kino_arena *arena)
{
    const char *job = kino_format(arena, "%s %d %d %d %d %a %d %d %d", kino_code_fingerprint, steps, width, kts->fixed,
                                  kts->count, kts->vmax, kts->unit_rows, kts->min_length, kts->max_length);
    const uint64_t name = kino_hash(kino_hash(0, job, strlen(job)), features, sizeof(float) * steps * width);
    const char *chosen = getenv("XDG_CACHE_HOME");
    const char *cache = chosen && *chosen == '/' ? chosen : kino_absolute_path(arena, "~/.cache");
    return kino_format(arena, "%s/kino/shots/%016" PRIx64, cache, name);
}

static bool recall(const char *path, int steps, kino_arena *arena, kino_change_points *out)
{
    kino_bytes file;
    if (!kino_read_file(path, arena, &file, &(kino_error){0}) || file.size % sizeof(int))
        return false;
    *out = (kino_change_points){.count = (int)(file.size / sizeof(int)), .points = (const int *)file.data};
    for (int i = 0; i < out->count; i++)
        if (out->points[i] <= (i ? out->points[i - 1] : 0) || out->points[i] >= steps)
            return false;
    return true;
}

static void put_points(FILE *file, const void *content)
{
    const kino_change_points *found = content;
    fwrite(found->points, sizeof(int), found->count, file);
}

bool kino_cached_kts(const float *features, int steps, int width, const kino_kts_settings *settings, kino_arena *arena,
                     kino_change_points *out, kino_error *err)
{
    const char *path = steps >= LONG_VIDEO ? path_for(features, steps, width, settings, arena) : NULL;
    if (path && recall(path, steps, arena, out))
        return true;
    if (!kino_kts(features, steps, width, settings, arena, out, err))
        return false;
    kino_error unwritten; /* which only costs time */
    if (path && kino_make_folder(kino_folder_of(arena, path), &unwritten))
        kino_write_file(path, put_points, out, &unwritten);
    return true;
}
