/* JSON that is in memory: one value, or one on each line. cJSON parses it, and this file explains its failures. */
#include "data/formats/json_parse.h"

#include "base/files.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define BLANKS " \t\r\n"

kino_text_origin kino_origin_after(kino_text_origin origin, const char *text, size_t size)
{
    const char *end = text + size;
    for (const char *newline; (newline = memchr(text, '\n', end - text)); text = newline + 1)
        origin = (kino_text_origin){origin.path, origin.line + 1, 1};
    origin.column += end - text;
    return origin;
}

bool kino_fail_at_origin(kino_text_origin origin, const char *cause, kino_error *err)
{
    return kino_fail(err, "%s: line %ld, column %ld: %s", origin.path, origin.line, origin.column, cause);
}

static bool starts_with(const char *at, const char *end, const char *word)
{
    return (size_t)(end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

/* cJSON stops on the bracket that follows such a comma, or just past it. */
static bool follows_stray_comma(const char *text, const char *at)
{
    at -= at > text && at[-1] == '}';
    if (*at != '}' && *at != ']')
        return false;
    while (at > text && strchr(BLANKS, at[-1]))
        at--;
    return at > text && at[-1] == ',';
}

/* cJSON says only where it stopped. */
static const char *likely_cause(const char *text, const char *at, const char *end, kino_arena *arena)
{
    if (follows_stray_comma(text, at))
        return "a comma before a closing bracket, which JSON forbids";
    if (at >= end)
        return "the JSON ends too early";
    if (*at == '\'' || (at > text && at[-1] == '\''))
        return "JSON needs double quotes, not single ones";
    int shown = 0;
    while (shown < 24 && at + shown < end && at[shown] >= ' ' && at[shown] <= '~')
        shown++;
    return shown ? kino_format(arena, "not valid JSON near `%.*s`", shown, at) : "not valid JSON";
}

/* Python writes NaN and Infinity, which cJSON does not know. They become null, and a number out of range. */
static const char *respell_python(const char *text, size_t size, kino_arena *arena)
{
    kino_text respelt;
    FILE *out = kino_text_open(&respelt);
    bool quoted = false, escaped = false;
    for (const char *at = text, *end = text + size; at < end;) {
        const bool nan = !quoted && starts_with(at, end, "NaN"), infinity = !quoted && starts_with(at, end, "Infinity");
        if (nan || infinity) {
            fputs(nan ? "null" : "1e999999", out);
            at += strlen(nan ? "NaN" : "Infinity");
            continue;
        }
        quoted ^= *at == '"' && !escaped;
        escaped = *at == '\\' && !escaped;
        fputc_unlocked(*at++, out);
    }
    return kino_text_close(&respelt, arena);
}

static cJSON *parse(const char *text, size_t size, const char **stop, kino_arena *arena)
{
    /* With one more byte, a value cut short stops at its end rather than on its own last byte. */
    return kino_json_own(cJSON_ParseWithLengthOpts(text, size + 1, stop, false), arena);
}

static bool is_long(const cJSON *item) { return item->type == cJSON_Number && fabs(item->valuedouble) >= 0x1p53; }

static bool has_long_number(const cJSON *item)
{
    for (; item; item = item->next)
        if (is_long(item) || (item->child && has_long_number(item->child)))
            return true;
    return false;
}

/* In valid JSON, the start of the next number outside a string. */
static const char *next_number(const char *at)
{
    for (bool quoted = false; quoted || (*at != '-' && !isdigit((unsigned char)*at)); at++) {
        if (*at == '\\')
            at++;
        else if (*at == '"')
            quoted = !quoted;
    }
    return at;
}

/* Ids of 19 digits do not fit a double. Goes through the tree and its text in step, and moves `*text` on. */
static void keep_digits(cJSON *item, const char **text)
{
    for (; item; item = item->next) {
        keep_digits(item->child, text);
        if (item->type != cJSON_Number)
            continue;
        const char *number = next_number(*text);
        const size_t length = strspn(number, "+-.0123456789eE");
        *text = number + length;
        if (is_long(item) && strspn(number, "-0123456789") == length) {
            item->valuestring = memcpy(cJSON_malloc(length + 1), number, length);
            item->valuestring[length] = '\0';
        }
    }
}

/* As in Python, a key that is given twice keeps its first place and its last value. An object may have 200,000 keys,
 * so they are found again in a table, which unlike a kino_names copies none. */
static void drop_repeated_keys(cJSON *object, size_t count)
{
    enum { FEW = 8 };
    KINO_SCOPED_ARENA(scratch);
    cJSON *few[2 * FEW] = {0};
    const size_t size = 2 * KINO_MAX(count, FEW);
    cJSON **slots = count > FEW ? KINO_NEW(&scratch, cJSON *, size) : few;
    for (cJSON *member = object->child, *next; member; member = next) {
        next = member->next;
        size_t slot = count > FEW ? kino_hash(0, member->string, strlen(member->string)) % size : 0;
        while (slots[slot] && strcmp(slots[slot]->string, member->string) != 0)
            slot = (slot + 1) % size;
        if (slots[slot])
            cJSON_ReplaceItemViaPointer(object, slots[slot], cJSON_DetachItemViaPointer(object, member));
        slots[slot] = member;
    }
}

static void keep_last_values(cJSON *item)
{
    size_t count = 0;
    for (cJSON *child = item->child; child; child = child->next, count++)
        if (child->child)
            keep_last_values(child);
    if (item->type == cJSON_Object)
        drop_repeated_keys(item, count);
}

cJSON *kino_json_parse_value(kino_text_origin origin, const char *text, size_t size, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *stop = text;
    cJSON *value = parse(text, size, &stop, arena);
    if (!value && (memmem(text, size, "NaN", strlen("NaN")) || memmem(text, size, "Infinity", strlen("Infinity")))) {
        text = respell_python(text, size, &scratch);
        size = strlen(text);
        value = parse(text, size, &stop, arena);
    }
    const char *end = text + size;
    if (stop > end) {
        value = NULL;
        stop = end;
    }
    while (value && stop < end && (unsigned char)*stop <= ' ')
        stop++;
    if (value && stop == end) {
        if (has_long_number(value))
            keep_digits(value, &text);
        keep_last_values(value);
        return value;
    }
    kino_fail_at_origin(kino_origin_after(origin, text, stop - text),
                        value ? "more text follows the end of the JSON value" : likely_cause(text, stop, end, arena),
                        err);
    return NULL;
}

bool kino_json_parse(const char *name, const char *text, kino_arena *arena, kino_json *out, kino_error *err)
{
    if (!text[strspn(text, BLANKS)])
        return kino_fail(err, "%s: the file is empty", name);
    *out = (kino_json){.path = kino_format(arena, "%s", name)};
    out->root = kino_json_parse_value((kino_text_origin){name, 1, 1}, text, strlen(text), arena, err);
    return out->root != NULL;
}

bool kino_json_read(const char *path, kino_arena *arena, kino_json *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    return kino_read_text(path, &scratch, &file, err) && kino_json_parse(path, file.data, arena, out, err);
}

static bool visit_items(const char *name, const char *text, kino_arena *arena, kino_json_visitor *visit, void *context,
                        kino_error *err)
{
    kino_json list;
    if (!kino_json_parse(name, text, arena, &list, err))
        return false;
    int index = 0;
    for (const cJSON *item = list.root->child; item; item = item->next)
        if (!visit(&(kino_json){list.path, item, .place = kino_format(arena, "[%d]", index++)}, context, err))
            return false;
    return true;
}

bool kino_json_visit_piece(kino_text_origin *origin, const char *text, kino_arena *keep, kino_json_visitor *visit,
                           void *context, kino_error *err)
{
    for (; *text; origin->line++) {
        KINO_SCOPED_ARENA(scratch);
        const char *start = text;
        const size_t size = kino_pass_line(&text);
        if (strspn(start, " \t") == size)
            continue;
        const cJSON *row = kino_json_parse_value(*origin, start, size, keep ? keep : &scratch, err);
        if (!row || !visit(&(kino_json){origin->path, row, .line = (int)origin->line}, context, err))
            return false;
    }
    return true;
}

static bool visit_rows(const char *name, const char *text, kino_arena *keep, kino_json_visitor *visit, void *context,
                       kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (text[strspn(text, BLANKS)] == '[')
        return visit_items(name, text, keep ? keep : &scratch, visit, context, err);
    return kino_json_visit_piece(&(kino_text_origin){name, 1, 1}, text, keep, visit, context, err);
}

bool kino_json_visit_lines(const char *name, const char *text, kino_json_visitor *visit, void *context, kino_error *err)
{
    return visit_rows(name, text, NULL, visit, context, err);
}

typedef struct {
    kino_arena *arena;
    kino_json_rows *rows;
} collection;

static bool collect(const kino_json *row, void *context, kino_error *err __attribute__((unused)))
{
    const collection *into = context;
    KINO_PUSH(into->arena, into->rows, *row);
    return true;
}

bool kino_json_read_lines(const char *path, kino_arena *arena, kino_json_rows *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    *out = (kino_json_rows){0};
    return kino_read_text(path, &scratch, &file, err) &&
           visit_rows(kino_format(arena, "%s", path), file.data, arena, collect, &(collection){arena, out}, err);
}
