/* Streams and whole files, of base/files.h. */
#include "base/files.h"
#include "base/guest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

struct kino_stream {
    const char *path;
    gzFile file;     /* or NULL, and */
    kino_bytes lent; /* what is left of a lent file */
};

static void close_stream(void *stream) { gzclose(((kino_stream *)stream)->file); }

kino_stream *kino_stream_open(const char *path, kino_arena *arena, kino_error *err)
{
    kino_stream *stream = KINO_NEW(arena, kino_stream, 1);
    stream->path = kino_format(arena, "%s", path);
    if (kino_find_lent_file(path, &stream->lent))
        return stream;
    errno = EISDIR;
    gzFile file = kino_is_folder(path) ? NULL : gzopen(path, "rbe");
    if (!file) {
        kino_set_error(err, KINO_STATUS_FAILED, "%s: %s", path, strerror(errno));
        return NULL;
    }
    gzbuffer(file, 1 << 16);
    stream->file = file;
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
    if (!stream->file) {
        *got = KINO_MIN(size, stream->lent.size);
        memcpy(buffer, stream->lent.data, *got);
        stream->lent = (kino_bytes){stream->lent.data + *got, stream->lent.size - *got};
        return true;
    }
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
    size_t capacity = stat(path, &status) == 0 ? (size_t)status.st_size : stream->lent.size, size = 0, got;
    char *data = NULL;
    /* A plain file fits the first capacity; a gzipped one or a pipe doubles it until a read falls short. */
    for (bool fits = capacity <= KINO_MAX_FILE_BYTES; fits; fits = size <= KINO_MAX_FILE_BYTES) {
        capacity = KINO_MIN(KINO_MAX(capacity, KINO_MAX(2 * size, 4096)), KINO_MAX_FILE_BYTES) + 1;
        char *grown = realloc(data, capacity);
        if (!grown || !kino_stream_read(stream, grown + size, capacity - size, &got, err)) {
            free(grown ? grown : data);
            return grown ? false : kino_fail(err, "%s: too little memory to read it", path);
        }
        data = grown;
        size += got;
        if (size < capacity) {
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
