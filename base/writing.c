/* Atomic writes and locks, of base/files.h. On NFS an exclusive flock needs a file that is open for writing, and a
 * write may fail as late as its fsync, so every sync is checked. */
#include "base/files.h"
#include "base/outputs.h"
#include "base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { LOCK_TAKEN, LOCK_BUSY, LOCK_UNSUPPORTED } lock_outcome;

static bool cannot_write(const char *path, kino_error *err)
{
    return kino_fail(err, "%s: cannot write: %s", path, strerror(errno));
}

static lock_outcome lock(int file, int operation)
{
    while (flock(file, operation) != 0)
        if (errno != EINTR)
            return errno == EWOULDBLOCK ? LOCK_BUSY : LOCK_UNSUPPORTED;
    return LOCK_TAKEN;
}

/* Open for writing, as a lock on NFS must be; or -1. A link that someone has put there is never followed. The last
 * holder may have moved or removed the file, and then the lock is taken anew. */
static int open_locked(const char *path, bool wait, lock_outcome *outcome)
{
    for (;;) {
        const int file = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
        if (file < 0)
            return -1;
        *outcome = lock(file, LOCK_EX | (wait ? 0 : LOCK_NB));
        if (*outcome != LOCK_TAKEN || !kino_has_lost_name(file, path))
            return file;
        close(file);
    }
}

static void close_lock(void *file) { close(*(int *)file); }

static bool take_lock(const char *path, kino_arena *arena, int *file, bool *busy, kino_error *err)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    lock_outcome outcome;
    *file = open_locked(path, !busy, &outcome);
    if (*file < 0)
        return cannot_write(path, err);
    kino_defer(arena, close_lock, kino_copy(arena, file, 1, sizeof *file));
    if (outcome == LOCK_UNSUPPORTED && !atomic_flag_test_and_set(&warned))
        kino_warn("%s: its file system has no locks, so a second process that writes here would not be refused",
                  kino_folder_of(arena, path));
    if (busy)
        *busy = outcome == LOCK_BUSY;
    return true;
}

bool kino_take_file_lock(const char *path, kino_arena *arena, bool *busy, kino_error *err)
{
    return take_lock(path, arena, &(int){0}, busy, err);
}

bool kino_take_lock(const char *folder, kino_arena *arena, bool *busy, kino_error *err)
{
    const char *path = kino_join_path(arena, folder, ".lock");
    int file;
    if (!kino_may_write(path, err) || !take_lock(path, arena, &file, busy, err))
        return false;
    kino_hold_folder(folder, path, file, arena);
    return true;
}

bool kino_can_be_locked(const char *path)
{
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    const lock_outcome outcome = lock(file, LOCK_SH | LOCK_NB);
    close(file);
    return outcome != LOCK_UNSUPPORTED;
}

const char *kino_partial_path(kino_arena *arena, const char *path) { return kino_format(arena, "%s.partial", path); }

/* Some file systems cannot sync, which is no failure. */
static bool sync_file(int file) { return fsync(file) == 0 || errno == EINVAL || errno == ENOTSUP; }

static bool sync_path(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool synced = sync_file(file);
    return close(file) == 0 && synced;
}

bool kino_move_file(const char *from, const char *to, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    if (!kino_may_write(to, err))
        return false;
    kino_list_output(to, from);
    if (rename(from, to) != 0)
        return cannot_write(to, err);
    sync_path(kino_folder_of(&arena, to)); /* or a power cut could bring the old file back */
    return true;
}

bool kino_commit_file(const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const char *partial = kino_partial_path(&arena, path);
    const bool moved = (sync_path(partial) || cannot_write(path, err)) && kino_move_file(partial, path, err);
    if (!moved)
        unlink(partial);
    return moved;
}

/* Locked until it is closed, so that two processes that write one file take turns. */
static FILE *open_partial(const char *partial)
{
    struct stat status;
    lock_outcome outcome;
    if (lstat(partial, &status) == 0 && !S_ISREG(status.st_mode))
        unlink(partial);
    const int descriptor = open_locked(partial, true, &outcome);
    FILE *file = descriptor >= 0 && ftruncate(descriptor, 0) == 0 ? fdopen(descriptor, "wb") : NULL;
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

bool kino_produce_file(const char *path, bool (*produce)(FILE *file, void *context, kino_error *err), void *context,
                       kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return kino_fail(err, "%s: cannot write: it is a %s, not a plain file", path,
                         S_ISDIR(old.st_mode) ? "folder" : "device or a pipe");
    if (!kino_may_write(path, err))
        return false;
    const char *partial = kino_partial_path(&arena, path);
    FILE *file = open_partial(partial);
    if (!file)
        return cannot_write(path, err);
    const bool moved = produce(file, context, err) &&
                       ((fflush(file) == 0 && !ferror(file) && sync_file(fileno(file))) || cannot_write(path, err)) &&
                       kino_move_file(partial, path, err);
    if (!moved && !kino_has_lost_name(fileno(file), partial))
        unlink(partial);
    fclose(file); /* the sync has reported all that can fail, on NFS too */
    return moved;
}

typedef struct {
    void (*write)(FILE *file, const void *content);
    const void *content;
} ready_content;

static bool put_ready(FILE *file, void *context, kino_error *err __attribute__((unused)))
{
    const ready_content *ready = context;
    ready->write(file, ready->content);
    return true;
}

bool kino_write_file(const char *path, void (*write)(FILE *file, const void *content), const void *content,
                     kino_error *err)
{
    return kino_produce_file(path, put_ready, &(ready_content){write, content}, err);
}

static void put_text(FILE *file, const void *text) { fputs(text, file); }

bool kino_write_text(const char *path, const char *text, kino_error *err)
{
    return kino_write_file(path, put_text, text, err);
}
