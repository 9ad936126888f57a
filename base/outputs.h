/* What a command may write over. Every file is committed by kino_move_file, which holds it to the rules that the
 * command has set here for the time of an arena. */
#pragma once

#include "kino/base.h"

/* The hidden file in which a folder lists the guarded outputs that Kino has written there. */
#define KINO_OUTPUT_LIST ".kino-outputs"

/* From now on, a file at `path` or under it is replaced only if it is empty, or if Kino wrote it for this purpose, such
 * as "search", and nobody has changed it since. It fails at once if `path` is another file. */
bool kino_guard_file(const char *path, const char *purpose, kino_arena *arena, kino_error *err);
void kino_guard_folder(const char *path, const char *purpose, kino_arena *arena);

/* From now on, nothing is written under the folder unless the open file is still its `lock_path`. So a folder that is
 * renamed or removed never lends its path to another's files. */
void kino_hold_folder(const char *folder, const char *lock_path, int lock_file, kino_arena *arena);

/* Whether those rules allow a file or a folder at this path. A command asks early, to fail before its work. */
bool kino_may_write(const char *path, kino_error *err);
/* Lists the file `content` as the output that is about to stand at `path`, if that is guarded. */
void kino_list_output(const char *path, const char *content);

/* Whether an open file has been moved from its path, or removed. */
bool kino_has_lost_name(int file, const char *path);
