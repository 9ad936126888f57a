/* The one call of cJSON's parser, shared by the readers of whole files and the walk. */
#pragma once /* private to data/formats */

#include "data/formats/json.h"

/* Where a piece of text starts in its file; both count from 1. */
typedef struct {
    const char *path;
    long line, column;
} kino_text_origin;

/* The origin of what follows `size` bytes of text. */
kino_text_origin kino_origin_after(kino_text_origin origin, const char *text, size_t size);

/* Is false, and leaves "file: line 3, column 7: cause". */
bool kino_fail_at_origin(kino_text_origin origin, const char *cause, kino_error *err);

/* Returns the tree, which the arena deletes. */
cJSON *kino_json_own(cJSON *tree, kino_arena *arena);

/* Parses `size` bytes that hold one value, into the arena. The byte after them must be readable. */
cJSON *kino_json_parse_value(kino_text_origin origin, const char *text, size_t size, kino_arena *arena,
                             kino_error *err);

/* Visits whole lines of a file, and moves `origin` past them. Rows go into `keep`, or if that is NULL last only for
 * their visit. */
bool kino_json_visit_piece(kino_text_origin *origin, const char *text, kino_arena *keep, kino_json_visitor *visit,
                           void *context, kino_error *err);
