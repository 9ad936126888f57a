/* Keeps the rules of base/outputs.h. Paths are compared as they are spelt, since a command makes all of its own from
 * the one that it was given. A list of outputs has a line for each version of a file: its digest, and what it is. */
#include "base/outputs.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct rule {
    const char *path;    /* of a file; or of a folder, with a final '/' */
    const char *purpose; /* if its outputs are guarded */
    const char *lock_path;
    int lock_file; /* if it is held */
    struct rule *next;
} rule;

static rule *rules;
static pthread_mutex_t rules_lock = PTHREAD_MUTEX_INITIALIZER;

static void drop_rule(void *dropped)
{
    pthread_mutex_lock(&rules_lock);
    rule **link = &rules;
    while (*link != dropped)
        link = &(*link)->next;
    *link = (*link)->next;
    pthread_mutex_unlock(&rules_lock);
}

static void add_rule(rule new_rule, kino_arena *arena)
{
    rule *added = kino_copy(arena, &new_rule, 1, sizeof new_rule);
    pthread_mutex_lock(&rules_lock);
    added->next = rules;
    rules = added;
    pthread_mutex_unlock(&rules_lock);
    kino_defer(arena, drop_rule, added);
}

bool kino_guard_file(const char *path, const char *purpose, kino_arena *arena, kino_error *err)
{
    add_rule((rule){kino_format(arena, "%s", path), .purpose = purpose}, arena);
    return kino_may_write(path, err);
}

void kino_guard_folder(const char *path, const char *purpose, kino_arena *arena)
{
    add_rule((rule){kino_join_path(arena, path, ""), .purpose = purpose}, arena);
}

void kino_hold_folder(const char *folder, const char *lock_path, int lock_file, kino_arena *arena)
{
    add_rule((rule){kino_join_path(arena, folder, ""), .lock_path = lock_path, .lock_file = lock_file}, arena);
}

bool kino_has_lost_name(int file, const char *path)
{
    struct stat held, named;
    return fstat(file, &held) == 0 && (lstat(path, &named) == 0 ? named.st_ino != held.st_ino : errno == ENOENT);
}

/* What the rules say of one path. */
typedef struct {
    const char *lost_folder;    /* a held folder above it that is no longer there; or NULL */
    const char *purpose, *list; /* NULL unless it is guarded */
    const char *name;           /* from the list's folder */
} verdict;

static verdict look_up(const char *path, kino_arena *arena)
{
    verdict found = {0};
    pthread_mutex_lock(&rules_lock);
    for (const rule *own = rules; own; own = own->next) {
        const size_t folder_length = (size_t)(kino_base_name(own->path) - own->path);
        const bool is_folder = !own->path[folder_length];
        if (is_folder ? !kino_starts_with(path, own->path) : strcmp(path, own->path) != 0)
            continue;
        if (own->lock_path && kino_has_lost_name(own->lock_file, own->lock_path))
            found.lost_folder = kino_copy_text(arena, own->path, folder_length - 1);
        if (own->purpose) {
            found.purpose = own->purpose;
            found.list = kino_format(arena, "%.*s" KINO_OUTPUT_LIST, (int)folder_length, path);
            found.name = path + folder_length;
        }
    }
    pthread_mutex_unlock(&rules_lock);
    return found;
}

/* The line that lists the file `content` as that output; or NULL if it cannot be read. */
static const char *line_for(const verdict *output, const char *content, kino_arena *arena)
{
    enum { BLOCK = 1 << 20 };
    FILE *file = fopen(content, "rbe");
    if (!file)
        return NULL;
    char *block = kino_alloc(arena, BLOCK, 1);
    uint64_t digest = 0;
    for (size_t got; (got = fread(block, 1, BLOCK, file));)
        digest = kino_hash(digest, block, got);
    fclose(file);
    return kino_format(arena, "%016" PRIx64 " %s %s\n", digest, output->purpose, output->name);
}

static bool is_listed(const verdict *output, const char *line, kino_arena *arena)
{
    kino_bytes list;
    return line && kino_read_file(output->list, arena, &list, &(kino_error){0}) && strstr(list.data, line);
}

bool kino_may_write(const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const verdict output = look_up(path, &scratch);
    if (output.lost_folder)
        return kino_fail(err, "%s: was moved or removed while in use, so nothing more is written to that path",
                         output.lost_folder);
    struct stat old;
    if (!output.purpose || stat(path, &old) != 0 || !S_ISREG(old.st_mode) || old.st_size == 0)
        return true;
    return is_listed(&output, line_for(&output, path, &scratch), &scratch) ||
           kino_fail(err, "%s: exists, and is not as `kino %s` left it; remove it, or choose another name with -o",
                     path, output.purpose);
}

/* The line goes in before the file takes its place, and the old one stays, so a kill leaves either version listed. If
 * it cannot be written, the worst is a refusal the next time. */
void kino_list_output(const char *path, const char *content)
{
    KINO_SCOPED_ARENA(scratch);
    const verdict output = look_up(path, &scratch);
    const char *line = output.purpose ? line_for(&output, content, &scratch) : NULL;
    if (!line || is_listed(&output, line, &scratch))
        return;
    const int list = open(output.list, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (list < 0)
        return;
    dprintf(list, "%s", line);
    close(list);
}
