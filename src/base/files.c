#include "kino/base/files.h"

#include "kino/base/names.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct kino_stream {
    const char *path;
    gzFile file;
};

static void close_stream(void *stream) { gzclose(((kino_stream *)stream)->file); }

kino_stream *kino_stream_open(const char *path, kino_arena *arena, kino_error *err)
{
    errno = EISDIR;
    gzFile file = kino_is_folder(path) ? NULL : gzopen(path, "rbe");
    if (!file) {
        kino_set_error(err, KINO_STATUS_FAILED, "%s: %s", path, strerror(errno));
        return NULL;
    }
    gzbuffer(file, 1 << 16);
    kino_stream *stream = KINO_NEW(arena, kino_stream, 1);
    *stream = (kino_stream){kino_format(arena, "%s", path), file};
    kino_defer(arena, close_stream, stream);
    return stream;
}

bool kino_check_inflation(size_t stored, size_t inflated, kino_allowance allowance, kino_error *err)
{
    enum { GREATEST_RATIO = 250 };
    return inflated <= allowance || inflated / GREATEST_RATIO <= stored ||
           kino_fail(err,
                     "%zu bytes unfold into %zu MiB or more, and past %d MiB the limit is %d times the stored size",
                     stored, inflated >> 20, allowance >> 20, GREATEST_RATIO);
}

bool kino_check_array_bytes(size_t stored, size_t inflated, kino_error *err)
{
    if (inflated > KINO_MAX_FILE_BYTES)
        return kino_fail(err, "larger than the limit of %zu MiB", KINO_MAX_FILE_BYTES >> 20);
    return kino_check_inflation(stored, inflated, KINO_ARRAY_ALLOWANCE, err);
}

bool kino_stream_read(kino_stream *stream, void *buffer, size_t size, size_t *got, kino_error *err)
{
    *got = gzfread(buffer, 1, size, stream->file);
    int code;
    const char *path_and_cause = gzerror(stream->file, &code);
    if (code != Z_OK)
        return kino_fail(err, "%s%s", path_and_cause, code == Z_ERRNO ? "" : " (a damaged gzip file)");
    /* A pipe has no offset, and -1 passes as the greatest. */
    return kino_check_inflation((size_t)gzoffset(stream->file), (size_t)gztell(stream->file), KINO_GZIP_ALLOWANCE,
                                err) ||
           kino_fail_at(err, "%s", stream->path);
}

bool kino_check_zlib_stream(const char *bytes, uint32_t size, kino_error *err)
{
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = size};
    Bytef discarded[1 << 14];
    int status = inflateInit(&stream);
    bool fits = true;
    while (status == Z_OK && fits) {
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
        status = inflate(&stream, Z_NO_FLUSH);
        fits = kino_check_array_bytes(stream.total_in, stream.total_out, err);
    }
    inflateEnd(&stream);
    return fits &&
           (status == Z_STREAM_END || kino_fail(err, "the file is damaged: the compressed data fail their check"));
}

bool kino_read_file(const char *path, kino_arena *arena, kino_bytes *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_stream *stream = kino_stream_open(path, &scratch, err);
    if (!stream)
        return false;
    struct stat status;
    size_t room = stat(path, &status) == 0 ? (size_t)status.st_size : 0, size = 0, got;
    char *data = NULL;
    /* A plain file fits the first room; a gzipped one or a pipe doubles it until a read falls short. */
    for (bool fits = room <= KINO_MAX_FILE_BYTES; fits; fits = size <= KINO_MAX_FILE_BYTES) {
        room = KINO_MIN(KINO_MAX(room, KINO_MAX(2 * size, 4096)), KINO_MAX_FILE_BYTES) + 1;
        char *grown = realloc(data, room);
        if (!grown || !kino_stream_read(stream, grown + size, room - size, &got, err)) {
            free(grown ? grown : data);
            return grown ? false : kino_fail(err, "%s: too little memory to read it", path);
        }
        data = grown;
        size += got;
        if (size < room) {
            data[size] = '\0';
            char *trimmed = realloc(data, size + 1);
            data = trimmed ? trimmed : data;
            kino_defer(arena, free, data);
            *out = (kino_bytes){data, size};
            return true;
        }
    }
    free(data);
    return kino_fail(err, "%s: larger than the limit of %zu MiB", path, KINO_MAX_FILE_BYTES >> 20);
}

bool kino_exists(const char *path) { return access(path, F_OK) == 0; }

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
    char *rest = kino_format(&arena, "%s", extensions);
    for (const char *extension; (extension = strsep(&rest, " "));)
        if (kino_has_extension(path, extension))
            return true;
    return false;
}

size_t kino_pass_line(const char **text)
{
    const size_t length = strcspn(*text, "\r\n");
    *text += length;
    *text += **text == '\r';
    *text += **text == '\n';
    return length;
}

char *kino_next_line(char **text)
{
    char *line = *text;
    const char *next = line;
    if (!*line)
        return NULL;
    line[kino_pass_line(&next)] = '\0';
    *text += next - line;
    return line;
}
