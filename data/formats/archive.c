/* The one caller of libzip. Deflated members go to libdeflate. */
#include "data/formats/archive.h"

#include "data/formats/inflate.h"

#include <zip.h>

static void discard_archive(void *archive) { zip_discard(archive); }
static void close_member(void *member) { zip_fclose(member); }

kino_archive *kino_archive_open(kino_bytes bytes, kino_arena *arena)
{
    zip_source_t *source = zip_source_buffer_create(bytes.data, bytes.size, false, NULL);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (archive)
        kino_defer(arena, discard_archive, archive);
    else
        zip_source_free(source);
    return archive;
}

kino_strings kino_archive_names(kino_archive *archive, kino_arena *arena)
{
    kino_strings names = {0};
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        const char *name = zip_get_name(archive, (zip_uint64_t)i, 0);
        if (name)
            KINO_PUSH(arena, &names, name);
    }
    return names;
}

bool kino_archive_has(kino_archive *archive, const char *name) { return zip_name_locate(archive, name, 0) >= 0; }

/* The member as it is stored, if `flags` has ZIP_FL_COMPRESSED. */
static bool read_member(zip_t *archive, const zip_stat_t *entry, zip_flags_t flags, kino_bytes to, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    zip_file_t *member = zip_fopen_index(archive, entry->index, flags);
    if (!member)
        return kino_fail(err, "cannot be read: %s", zip_strerror(archive));
    kino_defer(&scratch, close_member, member);
    const zip_int64_t got = zip_fread(member, to.data, to.size);
    return got == (zip_int64_t)to.size ||
           kino_fail(err, "damaged: %s", got < 0 ? zip_file_strerror(member) : "cut short");
}

/* libdeflate is three times as fast as libzip's zlib. */
static bool inflate_member(zip_t *archive, const zip_stat_t *entry, kino_bytes to, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_bytes stored = {kino_alloc(&scratch, entry->comp_size, 1), entry->comp_size};
    return read_member(archive, entry, ZIP_FL_COMPRESSED, stored, err) &&
           (kino_inflate(KINO_BARE_DEFLATE, stored, to) || kino_fail(err, "damaged: the compressed data are invalid"));
}

bool kino_archive_read(kino_archive *archive, const char *name, kino_arena *arena, kino_bytes *out, kino_error *err)
{
    zip_stat_t entry;
    if (zip_stat(archive, name, 0, &entry) != 0)
        return kino_fail(err, "is not in the archive");
    if (!kino_check_array_bytes(entry.comp_size, entry.size, err))
        return false;
    *out = (kino_bytes){kino_alloc(arena, entry.size, 1), entry.size};
    const bool deflated = entry.comp_method == ZIP_CM_DEFLATE && entry.comp_size <= entry.size;
    if (!(deflated ? inflate_member(archive, &entry, *out, err) : read_member(archive, &entry, 0, *out, err)))
        return false;
    /* PyTorch can be told to write no checksum. */
    return !entry.crc || entry.crc == kino_crc32(*out) || kino_fail(err, "damaged: CRC error");
}

static bool add_member(zip_t *archive, const kino_archive_member *member)
{
    enum { FIXED_TIME = 1000000000 };
    zip_source_t *source = zip_source_buffer(archive, member->bytes.data, member->bytes.size, false);
    const zip_int64_t index = zip_file_add(archive, member->name, source, 0);
    if (index < 0)
        zip_source_free(source);
    return index >= 0 && zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_mtime(archive, (zip_uint64_t)index, FIXED_TIME, 0) == 0;
}

/* libzip writes beside the file and renames. */
bool kino_archive_write(const char *path, const kino_archive_member *members, size_t count, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!archive)
        return kino_fail(err, "%s: cannot write", path);
    bool added = true;
    for (size_t i = 0; added && i < count; i++)
        added = add_member(archive, &members[i]);
    if (added && zip_close(archive) == 0)
        return true;
    kino_defer(&scratch, discard_archive, archive);
    return kino_fail(err, "%s: cannot write: %s", path, zip_strerror(archive));
}
