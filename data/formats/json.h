/* JSON and JSON lines, plain or gzipped, as cJSON trees. Any thread may read at any time.
 * A whole number that a double cannot hold also has its digits as its `valuestring`. A key that an object has
 * twice keeps its last value, as in Python; only a walk, which holds one member at a time, visits both.
 * Python's NaN is read as null and its Infinity as such, so that they are errors only where a number is needed.
 *
 * What is read belongs to an arena: never pass it to cJSON_Delete, and cJSON_Duplicate it before editing it or adding
 * it to another tree. Every message names the file, and the line or the path of keys. */
#pragma once

#include "kino/base.h"

#include <cjson/cJSON.h>

/* A value and where it came from. */
typedef struct {
    const char *path;
    const cJSON *root; /* in a walk, root->string is the member's key */
    int line;          /* of a row of JSON lines; otherwise 0 */
    const char *place; /* the keys that lead to the root, if it is a part of a document; otherwise NULL */
} kino_json;

typedef KINO_LIST(kino_json) kino_json_rows;

bool kino_json_read(const char *path, kino_arena *arena, kino_json *out, kino_error *err);
/* The same for text in memory; `name` stands for the path in messages. */
bool kino_json_parse(const char *name, const char *text, kino_arena *arena, kino_json *out, kino_error *err);
/* One value on each line that is not blank. A file that is one list gives its items. */
bool kino_json_read_lines(const char *path, kino_arena *arena, kino_json_rows *out, kino_error *err);

/* Visits each member of the top-level object, or of the object under its `key` if that is not NULL. Only one member
 * is in memory at a time, so the file may have any size; a visitor copies what it keeps. */
typedef bool kino_json_visitor(const kino_json *member, void *context, kino_error *err);
bool kino_json_walk(const char *path, const char *key, kino_json_visitor *visit, void *context, kino_error *err);
/* The same for each row of JSON lines, in a file of any size or in text from one. */
bool kino_json_walk_lines(const char *path, kino_json_visitor *visit, void *context, kino_error *err);
bool kino_json_visit_lines(const char *name, const char *text, kino_json_visitor *visit, void *context,
                           kino_error *err);

/* Is false, and leaves "file: line 3: results.abc[2].score: cause" for an item anywhere under json->root. */
#define kino_json_fail(json, item, err, ...) (kino_json_set_error(json, item, err, __VA_ARGS__), false)
void kino_json_set_error(const kino_json *json, const cJSON *item, kino_error *err, const char *format, ...)
    KINO_PRINTF(4);

/* The member under `key`, or NULL if it is absent or null, or `item` is no object. */
const cJSON *kino_json_find(const cJSON *item, const char *key);
/* For what Kino wrote itself, or can do without: a member that is absent or of another type is "" or NaN. */
const char *kino_json_text_at(const cJSON *item, const char *key);
double kino_json_number_at(const cJSON *item, const char *key);
/* Likewise the first member of the object, or the first item of the list, under `key`; or NULL. */
const cJSON *kino_first_member(const cJSON *object, const char *key);
const cJSON *kino_first_item(const cJSON *object, const char *key);

/* Each getter reads the member `key` of `item`, which must be there, or `item` itself if `key` is NULL. */
bool kino_json_object(const kino_json *json, const cJSON *item, const char *key, const cJSON **out, kino_error *err);
bool kino_json_list(const kino_json *json, const cJSON *item, const char *key, const cJSON **out, kino_error *err);
bool kino_json_string(const kino_json *json, const cJSON *item, const char *key, const char **out, kino_error *err);
/* Finite, and perhaps in quotes, as in "12.5"; a clock's time such as "1:50.4" gives its seconds. */
bool kino_json_number(const kino_json *json, const cJSON *item, const char *key, double *out, kino_error *err);
bool kino_json_int(const kino_json *json, const cJSON *item, const char *key, int *out, kino_error *err);
/* A string or a whole number, as text in the arena: 7 and "7" are one id. */
bool kino_json_id(const kino_json *json, const cJSON *item, const char *key, kino_arena *arena, const char **out,
                  kino_error *err);
/* A list of numbers of any length, and one of exactly `count`. */
bool kino_json_numbers(const kino_json *json, const cJSON *item, const char *key, kino_arena *arena, kino_numbers *out,
                       kino_error *err);
bool kino_json_tuple(const kino_json *json, const cJSON *item, const char *key, int count, double *out,
                     kino_error *err);

/* An empty object to build on with cJSON's own functions. The arena deletes it. */
cJSON *kino_json_new(kino_arena *arena);
/* A new object at the end of a list. */
cJSON *kino_json_append(cJSON *list);
/* Each adds a list, even an empty one. */
void kino_json_add_strings(cJSON *object, const char *key, kino_strings texts);
void kino_json_add_numbers(cJSON *object, const char *key, const double *numbers, size_t count);
/* Text whose numbers read back to the same bits, which cJSON_Print's do not. NaN and infinity become null. */
const char *kino_json_text(const cJSON *item, bool indented, kino_arena *arena);
/* Writes the indented text atomically. */
bool kino_json_write(const char *path, const cJSON *item, kino_error *err);

/* The pieces, for files too large to build as a tree: fprintf(file, "%s", kino_json_digits(x).text). */
typedef struct {
    char text[32];
} kino_digits;
kino_digits kino_json_digits(double number);
const char *kino_json_quote(const char *text, kino_arena *arena);
