/* A walk finds where each member ends, by counting brackets outside strings, and leaves the rest to cJSON. */
#include "base/files.h"
#include "data/formats/json_parse.h"

#include <string.h>

enum { FIRST_CAPACITY = 1 << 18 };

/* A window on the file: text[start, size) is unread, and a NUL follows it. */
typedef struct {
    kino_stream *stream;
    kino_arena *arena;
    char *text;
    size_t start, size, capacity;
    bool ended;
    kino_text_origin origin; /* of text[start] */
    kino_json_visitor *visit;
    void *context;
} walker;

static bool refuse(const walker *walk, const char *cause, kino_error *err)
{
    return kino_fail_at_origin(walk->origin, cause, err);
}

/* Reads on, to at least twice as much unread text. */
static bool read_on(walker *walk, kino_error *err)
{
    const char *unread = walk->text + walk->start;
    size_t kept = walk->size - walk->start, got;
    if (kept > KINO_MAX_FILE_BYTES / 4)
        return refuse(walk, kino_format(walk->arena, "a member of over %zu MiB", KINO_MAX_FILE_BYTES >> 22), err);
    if (2 * kept > walk->capacity) {
        walk->capacity *= 2;
        walk->text = kino_alloc(walk->arena, walk->capacity + 1, 1);
    }
    memmove(walk->text, unread, kept);
    if (!kino_stream_read(walk->stream, walk->text + kept, walk->capacity - kept, &got, err))
        return false;
    walk->start = 0;
    walk->size = kept + got;
    walk->ended = walk->size < walk->capacity;
    walk->text[walk->size] = '\0';
    return true;
}

static bool refill(walker *walk, kino_error *err)
{
    return read_on(walk, err) &&
           (strlen(walk->text) == walk->size || kino_fail(err, "%s: " KINO_ZERO_IN_TEXT, walk->origin.path));
}

static void advance(walker *walk, size_t size)
{
    walk->origin = kino_origin_after(walk->origin, walk->text + walk->start, size);
    walk->start += size;
}

/* Skips blanks. `*next` is NUL at the end of the file. */
static bool peek(walker *walk, char *next, kino_error *err)
{
    for (;;) {
        advance(walk, strspn(walk->text + walk->start, " \t\r\n"));
        *next = walk->text[walk->start];
        if (*next || walk->ended)
            return true;
        if (!refill(walk, err))
            return false;
    }
}

static bool expect(walker *walk, char mark, const char *otherwise, kino_error *err)
{
    char next;
    if (!peek(walk, &next, err))
        return false;
    if (next != mark)
        return refuse(walk, next ? otherwise : "the JSON ends too early", err);
    advance(walk, 1);
    return true;
}

/* Just past the value that starts at `at`, or at the NUL if the value is not all there. */
static const char *end_of_value(const char *at)
{
    if (!strchr("\"[{", *at))
        return at + strcspn(at, ",]} \t\r\n");
    int depth = 0;
    bool quoted = false;
    for (; *(at += strcspn(at, "\"\\[]{}")); at++) {
        if (*at == '\\')
            at += at[1] != '\0';
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted)
            depth += *at == '[' || *at == '{' ? 1 : -1;
        if (!quoted && !depth)
            return at + 1;
    }
    return at;
}

static cJSON *take_value(walker *walk, kino_arena *arena, kino_error *err)
{
    for (char next; peek(walk, &next, err);) {
        const char *text = walk->text + walk->start, *end = end_of_value(text);
        if (*end || walk->ended) {
            cJSON *value = kino_json_parse_value(walk->origin, text, end - text, arena, err);
            advance(walk, end - text);
            return value;
        }
        if (!refill(walk, err))
            break;
    }
    return NULL;
}

static bool walk_object(walker *walk, const char *place, const char *wanted, kino_error *err);

/* With a `wanted` key, walks into that member and passes over the others; without, visits the member. */
static bool take_member(walker *walk, const char *place, const char *wanted, bool *found, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    char next;
    if (!peek(walk, &next, err))
        return false;
    if (next != '"')
        return refuse(walk, next ? "expected a key in double quotes" : "the JSON ends too early", err);
    cJSON *key = take_value(walk, &arena, err);
    if (!key || !expect(walk, ':', "expected a colon after the key", err))
        return false;
    if (wanted && strcmp(key->valuestring, wanted) == 0) {
        if (*found)
            return refuse(walk, kino_format(&arena, "a second \"%s\"", wanted), err);
        *found = true;
        return walk_object(walk, wanted, NULL, err);
    }
    cJSON *value = take_value(walk, &arena, err);
    if (!value || wanted)
        return value != NULL;
    value->string = key->valuestring;
    key->valuestring = NULL; /* the value owns it now */
    const kino_json member = {walk->origin.path, value,
                              .place = place ? kino_format(&arena, "%s.%s", place, value->string) : value->string};
    return walk->visit(&member, walk->context, err);
}

static bool walk_object(walker *walk, const char *place, const char *wanted, kino_error *err)
{
    char next;
    bool found = false;
    if (!expect(walk, '{', "expected a JSON object, which starts with {", err) || !peek(walk, &next, err))
        return false;
    for (bool more = next != '}'; more;) {
        if (!take_member(walk, place, wanted, &found, err) || !peek(walk, &next, err))
            return false;
        more = next == ',';
        if (more)
            advance(walk, 1);
    }
    return expect(walk, '}', "expected a comma or a closing brace", err) &&
           (!wanted || found || kino_fail(err, "%s: has no key \"%s\"", walk->origin.path, wanted));
}

static bool start_walk(walker *walk, const char *path, kino_error *err)
{
    walk->stream = kino_stream_open(path, walk->arena, err);
    walk->text = kino_alloc(walk->arena, FIRST_CAPACITY + 1, 1);
    walk->capacity = FIRST_CAPACITY;
    walk->origin = (kino_text_origin){path, 1, 1};
    if (!walk->stream)
        return false;
    /* Wide text has a zero among its first bytes, and is decoded whole. */
    do {
        if (!read_on(walk, err))
            return false;
    } while (!walk->ended && strlen(walk->text) < sizeof(uint32_t));
    kino_bytes text = {walk->text, walk->size};
    if (!kino_decode_text(path, walk->arena, &text, err))
        return false;
    walk->text = text.data;
    walk->size = walk->capacity = text.size;
    return true;
}

bool kino_json_walk(const char *path, const char *key, kino_json_visitor *visit, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    walker walk = {.arena = &arena, .visit = visit, .context = context};
    char next;
    return start_walk(&walk, path, err) && walk_object(&walk, NULL, key, err) && peek(&walk, &next, err) &&
           (!next || refuse(&walk, "more text follows the end of the JSON value", err));
}

/* A file that is one list is read whole. */
bool kino_json_walk_lines(const char *path, kino_json_visitor *visit, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    walker walk = {.arena = &arena};
    if (!start_walk(&walk, path, err))
        return false;
    const bool list = walk.text[walk.start + strspn(walk.text + walk.start, " \t\r\n")] == '[';
    while (!walk.ended) {
        char *end = list ? NULL : strrchr(walk.text + walk.start, '\n');
        if (end) {
            const char after = *++end;
            *end = '\0';
            if (!kino_json_visit_piece(&walk.origin, walk.text + walk.start, NULL, visit, context, err))
                return false;
            *end = after;
            walk.start = end - walk.text;
        }
        if (!refill(&walk, err))
            return false;
    }
    return list ? kino_json_visit_lines(path, walk.text + walk.start, visit, context, err)
                : kino_json_visit_piece(&walk.origin, walk.text + walk.start, NULL, visit, context, err);
}
