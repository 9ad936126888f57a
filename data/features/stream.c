/* Lists the videos of one stream of features, and finds one by its id. */
#include "data/features/stream.h"

#include "base/files.h"
#include "base/text.h"
#include "data/features/extracted.h"
#include "data/formats/tensor_file.h"
#include "data/video_names.h"

#include <fnmatch.h>
#include <glob.h>
#include <string.h>

enum {
    MAX_ARRAYS_OF_A_VIDEO = 16,
    MAX_VIDEOS = 1 << 22,
    PROBES = 1024, /* entries of a group that are opened to learn what it holds */
};

static const char array_extensions[] = ".npy .npz .csv";
static const char video_extensions[] = ".mp4 .flv .mkv .webm .avi .mov .wmv .mpg .mpeg .m4v";

bool kino_names_video_file(const char *name) { return kino_has_any_extension(name, video_extensions); }

const char *kino_choose_key(const char *keys, kino_strings names)
{
    const size_t length = strcspn(keys, "|");
    for (size_t i = 0; i < names.count; i++)
        if (strncmp(names.items[i], keys, length) == 0 && !names.items[i][length])
            return names.items[i];
    return keys[length] ? kino_choose_key(keys + length + 1, names) : NULL;
}

static size_t id_parts(const char *id) { return strchr(id, '/') ? 1 + id_parts(strchr(id, '/') + 1) : 1; }

static void add_short_name(kino_feature_stream *stream, const char *name, int video, kino_arena *arena)
{
    const size_t number = (size_t)kino_names_add(arena, &stream->short_names, name);
    if (number < stream->short_videos.count)
        stream->short_videos.items[number] = -1;
    else
        KINO_PUSH(arena, &stream->short_videos, video);
}

/* The id's short name follows the last of `separators` in it. */
static void add_place(kino_feature_stream *stream, const char *id, const char *separators, kino_feature_place place,
                      kino_arena *arena)
{
    const int number = kino_names_add(arena, &stream->videos, id);
    if ((size_t)number < stream->places.count) {
        stream->places.items[number].twin = place.label;
        return;
    }
    KINO_PUSH(arena, &stream->places, place);
    const char *last = id;
    while (strpbrk(last, separators))
        last = strpbrk(last, separators) + 1;
    if (last != id)
        add_short_name(stream, last, number, arena);
}

/* "topic.clip.mp4.hdf5" has the id "topic.clip", or "clip" for short. `prefix` is the way to its subfolder. */
static void add_file(kino_feature_stream *stream, const char *path, const char *prefix, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const char *stem = kino_file_stem(path, &scratch);
    const bool named_as_video = kino_names_video_file(stem);
    const char *id = kino_join_path(&scratch, prefix, named_as_video ? kino_file_stem(stem, &scratch) : stem);
    add_place(stream, id, named_as_video ? "/." : "/", (kino_feature_place){.label = path}, arena);
}

/* What the one star of a pattern such as "*_rgb.npy" stands for in a path, if that is a whole word of it and not
 * simply the file's name; or NULL. */
static const char *starred_part(const char *pattern, const char *path, kino_arena *arena)
{
    static const char separators[] = "/_-.";
    const char *star = strchr(pattern, '*');
    if (!star || strpbrk(star + 1, "*") || strpbrk(pattern, "?[\\") || !star[1] || !strchr(separators, star[1]))
        return NULL;
    const bool starts_name = star == pattern || star[-1] == '/';
    if (starts_name ? star[1] == '.' : !strchr(separators, star[-1]))
        return NULL;
    const size_t before = star - pattern;
    const size_t after =
        strlen(star + 1) + (fnmatch("*.gz", path, 0) == 0 && fnmatch("*.gz", pattern, 0) != 0 ? strlen(".gz") : 0);
    return strlen(path) > before + after ? kino_copy_text(arena, path + before, strlen(path) - before - after) : NULL;
}

/* A file that the stream's pattern names. If the pattern gives it an id, its own name serves as a short one. */
static void add_match(kino_feature_stream *stream, const char *path, kino_arena *arena)
{
    const char *id = starred_part(stream->pattern, path, arena);
    if (!id) {
        add_file(stream, path, "", arena);
        return;
    }
    add_place(stream, id, "", (kino_feature_place){.label = path}, arena);
    add_short_name(stream, kino_file_stem(path, arena), kino_names_find(&stream->videos, id), arena);
}

/* A .pt or .pkl file that is the whole stream. Unless it has the key or only one array, it is a dict of videos, each of
 * which is an array or has the key. */
static bool add_pickled(kino_feature_stream *stream, const char *path, kino_arena *arena, kino_error *err)
{
    kino_safetensors file;
    kino_strings names = {0};
    if (!kino_tensor_file_read(path, arena, &file, err))
        return false;
    const char *key = NULL;
    for (size_t i = 0; i < file.arrays.count; i++) {
        const char *name = file.arrays.items[i].name, *dot = strrchr(name, '.');
        KINO_PUSH(arena, &names, name);
        if (!key && dot)
            key = kino_choose_key(stream->keys, kino_split_text(dot + 1, "", arena));
    }
    if (names.count < 2 || kino_choose_key(stream->keys, names)) {
        add_match(stream, path, arena);
        return true;
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *dot = strrchr(name, '.');
        if (key && (!dot || strcmp(dot + 1, key) != 0))
            continue;
        const kino_feature_place place = {kino_format(arena, "%s: %s", path, name),
                                          .loaded = &file.arrays.items[i].array};
        add_place(stream, key ? kino_copy_text(arena, name, dot - name) : name, "/", place, arena);
    }
    return true;
}

static bool check_count(const kino_feature_stream *stream, kino_error *err)
{
    return stream->places.count <= MAX_VIDEOS ||
           kino_fail(err, "%s: more than the limit of %d videos", stream->pattern, MAX_VIDEOS);
}

static bool add_hdf5(kino_feature_stream *stream, const char *path, kino_arena *arena, kino_error *err);

/* The files of `kino extract` name their videos themselves. A folder's first HDF5 file speaks for all. */
static bool holds_extractions(const char *folder, kino_strings files)
{
    KINO_SCOPED_ARENA(scratch);
    kino_error ignored; /* until that video is read */
    for (size_t i = 0; i < files.count; i++)
        if (kino_has_any_extension(files.items[i], KINO_H5_EXTENSIONS)) {
            kino_h5 *file = kino_h5_open(kino_join_path(&scratch, folder, files.items[i]), &scratch, &ignored);
            return file && kino_h5_attribute(file, "/", KINO_FORMAT_ATTRIBUTE, &scratch);
        }
    return false;
}

/* Beside features of another kind, a pickle is something else, such as a list of ids or a checkpoint. */
static bool holds_pickled_features(kino_strings files)
{
    for (size_t i = 0; i < files.count; i++)
        if (kino_has_any_extension(files.items[i], KINO_FEATURE_EXTENSIONS))
            return false;
    return true;
}

/* `prefix` is the way from the stream's own folder to this one. */
static bool add_folder(kino_feature_stream *stream, const char *folder, const char *prefix, kino_arena *arena,
                       kino_error *err)
{
    KINO_SCOPED_ARENA(listing); /* a folder may have millions of files, of which only the paths stay */
    kino_strings files;
    if (!check_count(stream, err) || !kino_list_folder(folder, &listing, &files, err))
        return false;
    const bool extracted = holds_extractions(folder, files), pickled = holds_pickled_features(files);
    for (size_t i = 0; i < files.count; i++) {
        KINO_SCOPED_ARENA(scratch);
        const char *path = kino_join_path(arena, folder, files.items[i]);
        const char *name = kino_join_path(&scratch, prefix, files.items[i]);
        const bool is_hdf5 = kino_has_any_extension(name, KINO_H5_EXTENSIONS);
        bool added = true;
        if (is_hdf5 && extracted)
            added = add_hdf5(stream, path, arena, err);
        else if (is_hdf5 || kino_has_any_extension(name, array_extensions) ||
                 (pickled && kino_has_any_extension(name, KINO_PICKLED_EXTENSIONS)))
            add_file(stream, path, prefix, arena);
        else if (id_parts(name) < KINO_MAX_ID_PARTS && kino_is_folder(path))
            added = add_folder(stream, path, name, arena, err);
        if (!added)
            return false;
    }
    return true;
}

static bool has_key(const kino_feature_stream *stream, kino_h5 *file, const char *group)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings keys = kino_split_text(stream->keys, "|", &scratch);
    for (size_t i = 0; i < keys.count; i++)
        if (kino_h5_kind_of(file, kino_join_path(&scratch, group, keys.items[i])) == KINO_H5_DATASET)
            return true;
    return false;
}

static bool holds_videos(const kino_feature_stream *stream, kino_h5 *file, const char *entry)
{
    return id_parts(entry) < KINO_MAX_ID_PARTS && kino_h5_kind_of(file, entry) == KINO_H5_GROUP &&
           !has_key(stream, file, entry);
}

static bool is_extracted(kino_h5 *file, const char *entry)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_h5_attribute(file, entry, KINO_SOURCE_ATTRIBUTE, &scratch) || id_parts(entry) >= KINO_MAX_ID_PARTS ||
           kino_h5_kind_of(file, entry) != KINO_H5_GROUP;
}

/* Groups with the same few members, as video_1/score and video_2/score, are videos even without the key. */
static bool are_alike(kino_h5 *file, kino_strings entries)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings first, second;
    kino_error ignored; /* they may be no groups */
    if (entries.count < 2 || !kino_h5_list(file, entries.items[0], &scratch, &first, &ignored) ||
        first.count > MAX_ARRAYS_OF_A_VIDEO || !kino_h5_list(file, entries.items[1], &scratch, &second, &ignored))
        return false;
    bool alike = first.count == second.count;
    for (size_t i = 0; alike && i < first.count; i++)
        alike = strcmp(first.items[i], second.items[i]) == 0;
    return alike;
}

/* Each entry that is opened costs a seek, so a huge group whose sampled entries are all videos is taken to be so. */
static bool add_group(kino_feature_stream *stream, kino_h5 *file, const char *group, kino_arena *arena, kino_error *err)
{
    kino_strings entries;
    if (!check_count(stream, err) || !kino_h5_list(file, *group ? group : "/", arena, &entries, err))
        return false;
    for (size_t i = 0; *group && i < entries.count; i++)
        entries.items[i] = kino_join_path(arena, group, entries.items[i]);
    const bool extracted = *stream->recipe.text, alike = !extracted && are_alike(file, entries);
    bool nested = extracted;
    for (size_t i = 0; i < entries.count && !alike && !nested; i += entries.count / PROBES + 1)
        nested = holds_videos(stream, file, entries.items[i]);
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        if (!nested || (extracted ? is_extracted(file, entry) : !holds_videos(stream, file, entry))) {
            const char *label = kino_format(arena, "%s: %s", kino_h5_path(file), entry);
            add_place(stream, entry, "/", (kino_feature_place){label, file, .entry = entry}, arena);
        } else if (!add_group(stream, file, entry, arena, err)) {
            return false;
        }
    }
    return true;
}

static bool take_recipe(kino_feature_stream *stream, kino_h5 *file, kino_arena *arena, kino_error *err)
{
    kino_recipe recipe;
    if (!kino_read_recipe(file, arena, &recipe, err))
        return false;
    if (stream->places.count && strcmp(recipe.text, stream->recipe.text) != 0)
        return kino_fail(err, "%s: has features of %s, but %s is of %s", kino_h5_path(file),
                         kino_describe_recipe(recipe.text, arena), stream->places.items[0].label,
                         kino_describe_recipe(stream->recipe.text, arena));
    stream->recipe = recipe;
    return true;
}

/* A file with the key at its top is one video. */
static bool add_hdf5(kino_feature_stream *stream, const char *path, kino_arena *arena, kino_error *err)
{
    kino_h5 *file = kino_h5_open(path, arena, err);
    if (!file || !take_recipe(stream, file, arena, err))
        return false;
    if (!has_key(stream, file, ""))
        return add_group(stream, file, "", arena, err);
    add_match(stream, path, arena);
    return true;
}

/* The root is a plain name, whatever signs it has. */
static const char *escape_for_glob(const char *text, kino_arena *arena)
{
    char *escaped = kino_alloc(arena, 2 * strlen(text) + 1, 1);
    for (char *at = escaped; *text; *at++ = *text++)
        if (strchr("*?[\\", *text))
            *at++ = '\\';
    return escaped;
}

static void add_matches(const char *pattern, kino_arena *arena, kino_strings *paths)
{
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            KINO_PUSH(arena, paths, kino_format(arena, "%s", found.gl_pathv[i]));
    globfree(&found);
}

/* Packing a folder changes no option: "clip" and "clip.h5" stand for each other where only one is there. */
static const char *packed_or_not(const char *path, kino_arena *arena)
{
    const char *plain = kino_plain_or_gzipped(arena, path);
    if (kino_exists(plain))
        return plain;
    if (!kino_has_extension(path, ".h5"))
        return kino_format(arena, "%s.h5", path);
    const char *folder = kino_join_path(arena, kino_folder_of(arena, path), kino_file_stem(path, arena));
    return kino_is_folder(folder) ? folder : plain;
}

static kino_strings matching_paths(const char *root, const char *pattern, kino_arena *arena)
{
    kino_strings paths = {0}, gzipped = {0};
    const char *plain = packed_or_not(kino_join_path(arena, root, pattern), arena);
    if (kino_exists(plain)) {
        KINO_PUSH(arena, &paths, plain);
        return paths;
    }
    const char *rooted = kino_join_path(arena, escape_for_glob(root, arena), pattern);
    add_matches(rooted, arena, &paths);
    if (rooted[strlen(rooted) - 1] != '*')
        add_matches(kino_format(arena, "%s.gz", rooted), arena, &gzipped);
    for (size_t i = 0; i < gzipped.count; i++)
        if (!kino_exists(kino_copy_text(arena, gzipped.items[i], strlen(gzipped.items[i]) - strlen(".gz"))))
            KINO_PUSH(arena, &paths, gzipped.items[i]);
    return paths;
}

bool kino_feature_stream_open(const char *root, const char *pattern, const char *keys, kino_arena *arena,
                              kino_feature_stream *stream, kino_error *err)
{
    *stream = (kino_feature_stream){.pattern = kino_join_path(arena, root, pattern),
                                    .keys = keys && *keys ? keys : KINO_DEFAULT_KEY,
                                    .recipe.text = ""};
    const kino_strings paths = *pattern ? matching_paths(root, pattern, arena) : (kino_strings){0};
    if (!paths.count)
        return kino_fail(err, "%s: no such file or folder of features", stream->pattern);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        const bool pickled = kino_has_any_extension(path, KINO_PICKLED_EXTENSIONS);
        bool added = true;
        if (kino_is_folder(path))
            added = add_folder(stream, path, "", arena, err);
        else if (pickled && paths.count == 1)
            added = add_pickled(stream, path, arena, err);
        else if (pickled || kino_has_any_extension(path, array_extensions))
            add_match(stream, path, arena);
        else
            added = add_hdf5(stream, path, arena, err);
        if (!added)
            return false;
    }
    return true;
}

static const kino_feature_place *find_id(const kino_feature_stream *stream, const char *video)
{
    KINO_SCOPED_ARENA(scratch);
    int number = kino_find_id(&stream->videos, video);
    const int short_name = number < 0 ? kino_names_find(&stream->short_names, video) : -1;
    if (short_name >= 0)
        number = stream->short_videos.items[short_name];
    else if (number < 0 && strchr(video, '/'))
        number = kino_names_find(&stream->videos, strrchr(video, '/') + 1);
    else if (number < 0 && strcmp(video + strspn(video, "0123456789"), ".0") == 0) /* as pandas may save the id 7 */
        number = kino_names_find(&stream->videos, kino_file_stem(video, &scratch));
    return number < 0 ? NULL : &stream->places.items[number];
}

const kino_feature_place *kino_feature_stream_find(const kino_feature_stream *stream, const char *video)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_feature_place *place = find_id(stream, video);
    if (place || !kino_names_video_file(video))
        return place;
    return find_id(stream, kino_copy_text(&scratch, video, strrchr(video, '.') - video));
}
