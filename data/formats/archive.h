/* Zip archives, which hold .npz files and PyTorch's checkpoints. */
#pragma once /* private to data/formats */

#include "base/files.h"

typedef struct zip kino_archive;

/* Over bytes that outlive it. NULL if they are no whole archive. The arena closes it. */
kino_archive *kino_archive_open(kino_bytes bytes, kino_arena *arena);
/* They last as long as the archive. */
kino_strings kino_archive_names(kino_archive *archive, kino_arena *arena);
bool kino_archive_has(kino_archive *archive, const char *name);
/* A member, checked against its checksum. The message gives the cause alone. */
bool kino_archive_read(kino_archive *archive, const char *name, kino_arena *arena, kino_bytes *out, kino_error *err);

typedef struct {
    const char *name;
    kino_bytes bytes;
} kino_archive_member;

/* Uncompressed and atomically. The same members give the same bytes. */
bool kino_archive_write(const char *path, const kino_archive_member *members, size_t count, kino_error *err);
