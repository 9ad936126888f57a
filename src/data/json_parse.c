/* cJSON's allocator is global. Ours draws on an arena only while this thread parses, which spares a malloc per value
 * and leaves every other use of cJSON in the process as it was. */
#include "data/json_parse.h"

#include "kino/base/files.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

static _Thread_local kino_arena *parsing_into;

static void *allocate(size_t size) { return parsing_into ? kino_alloc(parsing_into, size, 1) : malloc(size); }

static void release(void *memory)
{
    if (!parsing_into)
        free(memory);
}

__attribute__((constructor)) static void install_allocator(void) { cJSON_InitHooks(&(cJSON_Hooks){allocate, release}); }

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

/* cJSON says only where it stopped. */
static const char *likely_cause(const char *text, const char *at, const char *end, kino_arena *arena)
{
    if (starts_with(at, end, "NaN") || starts_with(at, end, "Infinity") || starts_with(at, end, "-Infinity"))
        return "NaN or Infinity, which is no number in JSON; the program that wrote it has a fault";
    if (at >= end)
        return "the JSON ends too early";
    if (*at == '\'' || (at > text && at[-1] == '\''))
        return "JSON needs double quotes, not single ones";
    int shown = 0;
    while (shown < 24 && at + shown < end && at[shown] >= ' ' && at[shown] <= '~')
        shown++;
    return shown ? kino_format(arena, "not valid JSON near `%.*s`", shown, at) : "not valid JSON";
}

cJSON *kino_json_parse_value(kino_text_origin origin, const char *text, size_t size, kino_arena *arena, kino_error *err)
{
    const char *stop = text, *end = text + size;
    parsing_into = arena;
    /* With one more byte, a value cut short stops at `end` rather than on its own last byte. */
    cJSON *value = cJSON_ParseWithLengthOpts(text, size + 1, &stop, false);
    parsing_into = NULL;
    if (stop > end) {
        value = NULL;
        stop = end;
    }
    while (value && stop < end && (unsigned char)*stop <= ' ')
        stop++;
    if (value && stop == end)
        return value;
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

static bool parse_list_of_rows(const char *name, const char *text, kino_arena *arena, kino_json_rows *out,
                               kino_error *err)
{
    kino_json list;
    if (!kino_json_parse(name, text, arena, &list, err))
        return false;
    for (const cJSON *row = list.root->child; row; row = row->next)
        KINO_PUSH(arena, out, (kino_json){list.path, row, .place = kino_format(arena, "[%zu]", out->count)});
    return true;
}

bool kino_json_parse_lines(const char *name, const char *text, kino_arena *arena, kino_json_rows *out, kino_error *err)
{
    *out = (kino_json_rows){0};
    if (text[strspn(text, BLANKS)] == '[')
        return parse_list_of_rows(name, text, arena, out, err);
    const char *path = kino_format(arena, "%s", name);
    for (int line = 1; *text; line++) {
        const size_t size = strchrnul(text, '\n') - text;
        if (strspn(text, " \t\r") < size) {
            const cJSON *row = kino_json_parse_value((kino_text_origin){path, line, 1}, text, size, arena, err);
            if (!row)
                return false;
            KINO_PUSH(arena, out, (kino_json){path, row, .line = line});
        }
        text += size + (text[size] == '\n');
    }
    return true;
}

bool kino_json_read_lines(const char *path, kino_arena *arena, kino_json_rows *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    return kino_read_text(path, &scratch, &file, err) && kino_json_parse_lines(path, file.data, arena, out, err);
}
