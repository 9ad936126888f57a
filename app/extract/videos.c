/* Finds video files in folders, tells them from features, and fingerprints them. */
#include "app/extract/videos.h"

#include "base/files.h"
#include "base/progress.h"

#include "data/video/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCKS = 16, BLOCK_BYTES = 1 << 20 };

typedef struct {
    kino_arena *arena;
    kino_video_files *videos;
    bool only_looking, met_features;
} walk;

/* The folders above, so that a link to one of them is not followed round and round. */
typedef struct trail {
    const char *folder;
    const struct trail *above;
} trail;

static bool is_on(const trail *way, const char *folder)
{
    return way && (kino_same_file(way->folder, folder) || is_on(way->above, folder));
}

static bool is_answer(const char *folder, const char *parent)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_exists(kino_join_path(&scratch, folder, KINO_ANSWER_PAGE)) &&
           kino_exists(kino_join_path(&scratch, parent, KINO_ANSWERS_FILE));
}

static void add_video(const walk *to, const char *path, const char *prefix)
{
    const char *id = kino_join_path(to->arena, prefix, kino_file_stem(path, to->arena));
    KINO_PUSH(to->arena, to->videos, (kino_video_file){id, path});
}

static bool add_folder(walk *to, const trail *way, const char *prefix, kino_error *err)
{
    kino_strings names;
    if (!kino_list_folder(way->folder, to->arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kino_join_path(to->arena, way->folder, names.items[i]);
        if (kino_is_folder(path)) {
            const bool skipped = is_on(way, path) || strcmp(names.items[i], "lost+found") == 0 ||
                                 (way->above && is_answer(path, way->folder));
            if (!skipped &&
                !add_folder(to, &(trail){path, way}, kino_join_path(to->arena, prefix, names.items[i]), err) &&
                !to->only_looking)
                return false;
        } else if (kino_is_video_name(path)) {
            add_video(to, path, prefix);
        } else {
            to->met_features |= kino_has_any_extension(path, KINO_FEATURE_EXTENSIONS);
        }
    }
    return true;
}

bool kino_names_videos(const char *path)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video_files videos = {0};
    walk found = {&scratch, &videos, .only_looking = true};
    kino_error ignored; /* until the folder is read for its features */
    if (!kino_is_folder(path))
        return kino_is_video_name(path) ||
               (kino_exists(path) && !kino_has_any_extension(path, KINO_FEATURE_EXTENSIONS " .csv .json .jsonl .gz") &&
                kino_video_open(path, &scratch, &ignored));
    if (!add_folder(&found, &(trail){.folder = path}, "", &ignored) || !videos.count)
        return false;
    if (found.met_features)
        kino_warn("%s: has both features and videos, and the features are read; to read the videos, name their files",
                  path);
    return !found.met_features;
}

bool kino_list_videos(const char *path, kino_arena *arena, kino_video_files *videos, kino_error *err)
{
    walk found = {arena, .videos = videos};
    const size_t before = videos->count;
    if (!kino_is_folder(path))
        add_video(&found, path, "");
    else if (!add_folder(&found, &(trail){.folder = path}, "", err))
        return false;
    return videos->count > before || kino_fail(err, "%s: has no video files", path);
}

static bool hash_blocks(int file, off_t size, uint64_t *hash)
{
    KINO_SCOPED_ARENA(scratch);
    char *block = kino_alloc(&scratch, BLOCK_BYTES, 1);
    const off_t stride = KINO_MAX(BLOCK_BYTES, (size - BLOCK_BYTES) / (BLOCKS - 1));
    *hash = (uint64_t)size;
    for (int i = 0; i < BLOCKS && i * stride < size; i++) {
        const ssize_t got = pread(file, block, BLOCK_BYTES, i * stride);
        if (got < 0)
            return false;
        *hash = kino_hash(*hash, block, (size_t)got);
    }
    return true;
}

bool kino_fingerprint_video(const char *path, uint64_t *fingerprint, kino_error *err)
{
    struct stat status;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool read = file >= 0 && fstat(file, &status) == 0 && hash_blocks(file, status.st_size, fingerprint);
    const int cause = errno;
    if (file >= 0)
        close(file);
    return read || kino_fail(err, "%s: %s", path, strerror(cause));
}
