/* A model's folder holds blobs/HASH, the links snapshots/COMMIT/FILE to those, and refs/REVISION with a commit. */
#include "base/files.h"
#include "base/progress.h"
#include "data/hub/steps.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char *path_in(const kino_hub_model *model, const char *part, const char *name)
{
    return kino_format(model->arena, "%s/%s/%s", model->folder, part, name);
}

const char *kino_hub_snapshot(const kino_hub_model *model, const char *commit)
{
    return path_in(model, "snapshots", commit);
}

const char *kino_hub_absence_mark(const kino_hub_model *model, const char *commit, const char *name)
{
    return kino_join_path(model->arena, path_in(model, ".no_exist", commit), name);
}

const char *kino_hub_cached_commit(const kino_hub_model *model)
{
    if (kino_is_hub_hash(model->revision))
        return model->revision;
    kino_bytes ref;
    kino_error ignored;
    const bool read = kino_read_text(path_in(model, "refs", model->revision), model->arena, &ref, &ignored);
    const char *commit = read ? kino_next_line(&ref.data) : NULL;
    return kino_is_hub_hash(commit) ? commit : NULL;
}

void kino_hub_remember_commit(const kino_hub_model *model, const char *commit)
{
    KINO_SCOPED_ARENA(turn);
    const char *known = kino_hub_cached_commit(model), *path = path_in(model, "refs", model->revision);
    kino_error ignored;
    if ((!known || strcmp(known, commit) != 0) && kino_make_folder(kino_folder_of(&turn, path), &ignored) &&
        kino_make_folder(model->locks, &ignored) && kino_take_lock(model->locks, &turn, NULL, &ignored))
        kino_write_text(path, commit, &ignored);
}

/* The lock that huggingface_hub takes too. */
static bool take_turn(const kino_hub_model *model, const kino_hub_file *file, kino_arena *turn, kino_error *err)
{
    const char *lock = kino_format(turn, "%s/%s.lock", model->locks, file->hash);
    bool busy;
    if (!kino_make_folder(model->locks, err) || !kino_take_file_lock(lock, turn, &busy, err))
        return false;
    if (busy)
        kino_note("waiting for another process, which is fetching %s of %s", file->name, model->name);
    return !busy || kino_take_file_lock(lock, turn, NULL, err);
}

static bool move(const char *from, const char *to, kino_error *err)
{
    return rename(from, to) == 0 || kino_fail(err, "%s: cannot write: %s", to, strerror(errno));
}

static bool fetch_blob(const kino_hub_model *model, const kino_hub_file *file, const char *blob, kino_error *err)
{
    const char *incomplete = kino_format(model->arena, "%s.incomplete", blob);
    if (!kino_make_folder(kino_folder_of(model->arena, blob), err))
        return false;
    kino_note("fetching %s of %s (%.1f MB) into %s", file->name, model->name, 1e-6 * (double)file->size, model->folder);
    return kino_hub_download(model, file, incomplete, err) && move(incomplete, blob, err);
}

bool kino_hub_fetch(const kino_hub_model *model, const kino_hub_file *file, kino_error *err)
{
    KINO_SCOPED_ARENA(turn);
    const char *snapshot = kino_hub_snapshot(model, file->commit), *blob = path_in(model, "blobs", file->hash);
    const char *link = kino_join_path(&turn, snapshot, file->name);
    if (!take_turn(model, file, &turn, err))
        return false;
    if (kino_exists(link))
        return true;
    const bool fresh = !kino_exists(blob);
    if ((fresh && !fetch_blob(model, file, blob, err)) || !kino_make_folder(snapshot, err))
        return false;
    unlink(link); /* one whose blob was deleted */
    /* Without links, the snapshot holds the file itself. */
    return ((!model->without_links || !fresh) &&
            symlink(kino_format(&turn, "../../blobs/%s", file->hash), link) == 0) ||
           move(blob, link, err);
}
