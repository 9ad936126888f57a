#include "kino/extract/videos.h"

#include "kino/base/files.h"
#include "kino/data/h5.h"
#include "kino/video/reader.h"

typedef struct {
    kino_arena *arena;
    kino_video_files *videos;
    bool met_features;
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
            if (!is_on(way, path) &&
                !add_folder(to, &(trail){path, way}, kino_join_path(to->arena, prefix, names.items[i]), err))
                return false;
        } else if (kino_is_video_name(path)) {
            add_video(to, path, prefix);
        } else {
            to->met_features |= kino_has_any_extension(path, ".npy .npz " KINO_H5_EXTENSIONS);
        }
    }
    return true;
}

bool kino_names_videos(const char *path)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video_files videos = {0};
    walk found = {&scratch, .videos = &videos};
    kino_error ignored; /* until the folder is read for its features */
    if (!kino_is_folder(path))
        return kino_is_video_name(path);
    return add_folder(&found, &(trail){.folder = path}, "", &ignored) && videos.count && !found.met_features;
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
