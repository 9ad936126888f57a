/* Paths as text, of base/files.h. */
#include "base/files.h"

#include "base/text.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *kino_join_path(kino_arena *arena, const char *folder, const char *name)
{
    if (name[0] == '/' || !folder[0])
        return kino_format(arena, "%s", name);
    return kino_format(arena, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

bool kino_is_inner_path(const char *path)
{
    KINO_SCOPED_ARENA(arena);
    return path[0] != '/' && !strstr(kino_format(&arena, "/%s/", path), "/../");
}

const char *kino_absolute_path(kino_arena *arena, const char *path)
{
    char here[PATH_MAX];
    const char *home = getenv("HOME");
    if (home && strncmp(path, "~/", 2) == 0)
        return kino_join_path(arena, home, path + 2);
    return kino_join_path(arena, getcwd(here, sizeof here) ? here : "", path);
}

const char *kino_folder_of(kino_arena *arena, const char *path) { return dirname(kino_format(arena, "%s", path)); }

const char *kino_base_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

const char *kino_file_stem(const char *path, kino_arena *arena)
{
    char *stem = kino_format(arena, "%s", kino_base_name(path));
    for (int dots = 1 + kino_has_extension(path, ".gz"); dots && strrchr(stem, '.'); dots--)
        *strrchr(stem, '.') = '\0';
    return stem;
}

const char *kino_plain_or_gzipped(kino_arena *arena, const char *path)
{
    const char *gzipped = kino_format(arena, "%s.gz", path);
    return !kino_exists(path) && kino_exists(gzipped) ? gzipped : path;
}

static bool ends_with(const char *text, size_t length, const char *end)
{
    return length >= strlen(end) && strncasecmp(text + length - strlen(end), end, strlen(end)) == 0;
}

bool kino_has_extension(const char *path, const char *extension)
{
    const size_t length = strlen(path);
    return ends_with(path, length, extension) ||
           (ends_with(path, length, ".gz") && ends_with(path, length - strlen(".gz"), extension));
}

bool kino_has_any_extension(const char *path, const char *extensions)
{
    KINO_SCOPED_ARENA(arena);
    const kino_strings listed = kino_split_words(extensions, " ", &arena);
    for (size_t i = 0; i < listed.count; i++)
        if (kino_has_extension(path, listed.items[i]))
            return true;
    return false;
}
