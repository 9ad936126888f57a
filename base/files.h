/* Paths, whole files, streams and atomic writes. Whatever is read may be gzipped. */
#pragma once

#include "kino/base.h"

#include <stdint.h>
#include <stdio.h>

/* The most that is read whole, after inflating. Larger inputs stream or are refused. */
#define KINO_MAX_FILE_BYTES ((size_t)1 << 30)

typedef struct {
    char *data; /* followed by a NUL that `size` does not count */
    size_t size;
} kino_bytes;

bool kino_read_file(const char *path, kino_arena *arena, kino_bytes *out, kino_error *err);
/* The same for text, which is UTF-8 unless a byte-order mark says otherwise. Gives UTF-8, and refuses a NUL. */
bool kino_read_text(const char *path, kino_arena *arena, kino_bytes *out, kino_error *err);
/* Its second half, for bytes that have been read. */
bool kino_decode_text(const char *path, kino_arena *arena, kino_bytes *text, kino_error *err);
#define KINO_ZERO_IN_TEXT "a byte is zero, so this is binary, or UTF-16 without its byte-order mark; save it as UTF-8"

/* Refuses a compression bomb: more bytes than the allowance, from far fewer than real data take. The message gives the
 * cause alone. */
typedef enum { KINO_GZIP_ALLOWANCE = 32 << 20, KINO_ARRAY_ALLOWANCE = 256 << 20 } kino_allowance;
bool kino_check_inflation(size_t stored, size_t inflated, kino_allowance allowance, kino_error *err);
/* The same for an array that is inflated whole, and so has the limit of a file too. */
bool kino_check_array_bytes(size_t stored, size_t inflated, kino_error *err);

/* A file read piece by piece. The arena closes it. */
typedef struct kino_stream kino_stream;
kino_stream *kino_stream_open(const char *path, kino_arena *arena, kino_error *err);
/* `*got` is below `size` only at the end of the file. */
bool kino_stream_read(kino_stream *stream, void *buffer, size_t size, size_t *got, kino_error *err);
/* That the bytes are a whole zlib stream, within the limits above, with the right checksum. Gives the cause alone. */
bool kino_check_zlib_stream(const char *bytes, uint32_t size, kino_error *err);

/* Replaces `path` with what `write` puts out, atomically and durably; after a failure the old file stands.
 * `write` need not check the stream: its error flag is read at the end. */
bool kino_write_file(const char *path, void (*write)(FILE *file, const void *content), const void *content,
                     kino_error *err);
/* The same for content that is made as it is written, and may fail on the way. */
bool kino_produce_file(const char *path, bool (*produce)(FILE *file, void *context, kino_error *err), void *context,
                       kino_error *err);
bool kino_write_text(const char *path, const char *text, kino_error *err);
/* The same for a library that opens its own files: it writes and closes the partial path, which the commit moves. */
const char *kino_partial_path(kino_arena *arena, const char *path);
bool kino_commit_file(const char *path, kino_error *err);
/* The last step of both, for a file that has been synced. */
bool kino_move_file(const char *from, const char *to, kino_error *err);

bool kino_exists(const char *path);
bool kino_is_folder(const char *path);
/* Whether both exist and are one file, however they are spelt or linked. */
bool kino_same_file(const char *path, const char *other);
/* Makes the folder and its missing parents. */
bool kino_make_folder(const char *path, kino_error *err);
/* With all that it holds, following no link. */
void kino_remove_folder(const char *path);
/* A new, empty folder under $TMPDIR. The arena removes it, with all that it then holds. */
bool kino_temporary_folder(kino_arena *arena, const char **path, kino_error *err);
/* Locks a folder against other processes until the arena is freed. If another has it, this sets `*busy`; or waits, if
 * that is NULL. Should the folder be moved meanwhile, writing to its old path fails. */
bool kino_take_lock(const char *folder, kino_arena *arena, bool *busy, kino_error *err);
/* The same with a lock file of one's own choice, which its holder may remove. */
bool kino_take_file_lock(const char *path, kino_arena *arena, bool *busy, kino_error *err);
/* False if the file is not there, or on a file system without locks, as Lustre and NFS can be mounted. */
bool kino_can_be_locked(const char *path);
/* The names in a folder, sorted by byte, without hidden ones. */
bool kino_list_folder(const char *path, kino_arena *arena, kino_strings *names, kino_error *err);

/* `name` under `folder`; an absolute name stands alone. */
const char *kino_join_path(kino_arena *arena, const char *folder, const char *name);
/* Whether joining it to a folder cannot lead out of that: it is relative, and no part of it is "..". */
bool kino_is_inner_path(const char *path);
/* From the working folder, or from the home folder for "~/...", which a shell leaves alone after `key.name=`. */
const char *kino_absolute_path(kino_arena *arena, const char *path);
const char *kino_folder_of(kino_arena *arena, const char *path);
/* What follows the last '/'. */
const char *kino_base_name(const char *path);
/* The same without its extension and a further ".gz". */
const char *kino_file_stem(const char *path, kino_arena *arena);
/* `path`, or `path`.gz if only that exists. */
const char *kino_plain_or_gzipped(kino_arena *arena, const char *path);
/* Whether the path ends in `extension` (".csv"), in any letter case, with or without a further ".gz". */
bool kino_has_extension(const char *path, const char *extension);
/* The same for any of several: ".h5 .hdf5". */
bool kino_has_any_extension(const char *path, const char *extensions);

/* The length of the first line of `*text`, without its LF, CRLF or CR. Moves `*text` past that line. */
size_t kino_pass_line(const char **text);
/* The same, but returns the line itself, ended in place. NULL after the last. */
char *kino_next_line(char **text);
