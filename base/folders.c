/* What exists, and the folders of base/files.h. */
#include "base/files.h"
#include "base/guest.h"
#include "base/outputs.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool kino_exists(const char *path) { return kino_find_lent_file(path, NULL) || access(path, F_OK) == 0; }

bool kino_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool kino_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
    return remove(path);
}

void kino_remove_folder(const char *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

static void remove_folder(void *path) { kino_remove_folder(path); }

bool kino_temporary_folder(kino_arena *arena, const char **path, kino_error *err)
{
    const char *parent = getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir;
    char *folder = kino_format(arena, "%s/kino-XXXXXX", parent);
    if (!mkdtemp(folder))
        return kino_fail(err, "%s: cannot make a temporary folder there: %s", parent, strerror(errno));
    kino_defer(arena, remove_folder, folder);
    *path = folder;
    return true;
}

bool kino_make_folder(const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const char *parent = kino_folder_of(&arena, path);
    if (!kino_may_write(path, err))
        return false;
    if (!kino_exists(parent) && strcmp(parent, path) != 0 && !kino_make_folder(parent, err))
        return false;
    if (mkdir(path, 0777) == 0)
        return true;
    const int cause = errno;
    return kino_is_folder(path) || kino_fail(err, "%s: cannot make the folder: %s", path, strerror(cause));
}

bool kino_list_folder(const char *path, kino_arena *arena, kino_strings *names, kino_error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return kino_fail(err, "%s: %s", path, strerror(errno));
    *names = (kino_strings){0};
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            KINO_PUSH(arena, names, kino_format(arena, "%s", entry->d_name));
    closedir(folder);
    kino_sort_names(names);
    return true;
}
