/* Records with named fields, as a table with a header or as JSON lines. Either becomes a kino_table, so
 * kino_table_name, kino_table_number and kino_table_fail serve both. */
#pragma once

#include "data/formats/json.h"
#include "data/formats/table.h"

#define KINO_JSON_EXTENSIONS ".jsonl .ndjson .json"

/* clang-format off */
#define KINO_VIDEO_COLUMN_NAMES "video|video-name|video-id|vid"
#define KINO_VIDEO_COLUMN {.names = KINO_VIDEO_COLUMN_NAMES}
/* clang-format on */

/* A .jsonl, .ndjson or .json file is JSON lines, or one list of objects. A field that is absent or null is an empty
 * cell, and a list is its JSON text. A file without rows is an error. */
bool kino_records_read(const char *path, const kino_column *columns, kino_arena *arena, kino_table *table,
                       kino_error *err);
/* The same for objects that have been read, of which there may be none. */
bool kino_records_of(const char *path, kino_json_rows rows, const kino_column *columns, kino_arena *arena,
                     kino_table *table, kino_error *err);

/* A number above 0, such as a rate, or a duration in seconds or as on a clock. An empty cell leaves `*value` as it is.
 */
bool kino_table_positive(const kino_table *table, size_t row, int column, double *value, kino_error *err);
/* The numbers of a cell such as "0.1 0.5", "0:05;1:30" or "[[0, 2], [4, 6]]", in their order; none if it is empty. */
bool kino_table_numbers(const kino_table *table, size_t row, int column, kino_arena *arena, kino_numbers *numbers,
                        kino_error *err);
