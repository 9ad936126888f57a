#include "kino/data/yaml.h"

#include "kino/base/files.h"
#include "kino/base/names.h"

#include <string.h>
#include <yaml.h>

typedef struct {
    const char *path;
    kino_arena *arena;
    yaml_parser_t parser;
    yaml_event_t event; /* the one being looked at */
    kino_names anchors;
    KINO_LIST(kino_yaml) anchored;
} reader;

static int line_of(const reader *r) { return (int)r->event.start_mark.line + 1; }

static bool advance(reader *r, kino_error *err)
{
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event))
        return true;
    if (r->parser.error == YAML_READER_ERROR)
        return kino_fail(err, "%s: byte %zu: %s", r->path, r->parser.problem_offset + 1, r->parser.problem);
    const bool tab = r->parser.buffer.pointer && *r->parser.buffer.pointer == '\t';
    return kino_fail(err, "%s: line %zu: %s%s", r->path, r->parser.problem_mark.line + 1, r->parser.problem,
                     tab ? "; YAML is indented with spaces, not tabs" : "");
}

static bool read_node(reader *r, int depth, kino_yaml *node, kino_error *err);

static bool read_children(reader *r, int depth, kino_yaml *node, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names keys = {0};
    while (advance(r, err)) {
        if (r->event.type == YAML_SEQUENCE_END_EVENT || r->event.type == YAML_MAPPING_END_EVENT)
            return true;
        kino_yaml key = {0}, child;
        if (node->kind == KINO_YAML_MAP) {
            if (!read_node(r, depth + 1, &key, err) || !advance(r, err))
                return false;
            if (key.kind != KINO_YAML_TEXT)
                return kino_fail(err, "%s: line %d: a key must be plain text", r->path, key.line);
            if (kino_names_add(&scratch, &keys, key.text) != (int)node->children.count)
                return kino_fail(err, "%s: line %d: %s: given twice", r->path, key.line, key.text);
        }
        if (!read_node(r, depth + 1, &child, err))
            return false;
        child.key = key.text;
        child.line = key.line ? key.line : child.line;
        KINO_PUSH(r->arena, &node->children, child);
    }
    return false;
}

static bool is_null(const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    return event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!text[0] || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
}

/* From the node's first event to its last. */
static bool read_node(reader *r, int depth, kino_yaml *node, kino_error *err)
{
    const yaml_event_t *event = &r->event;
    *node = (kino_yaml){.text = "", .line = line_of(r)};
    if (depth > KINO_MAX_YAML_DEPTH)
        return kino_fail(err, "%s: line %d: nested deeper than %d levels", r->path, node->line, KINO_MAX_YAML_DEPTH);
    if (event->type == YAML_ALIAS_EVENT) {
        const int known = kino_names_find(&r->anchors, (const char *)event->data.alias.anchor);
        if (known >= 0)
            *node = r->anchored.items[known];
        return known >= 0 || kino_fail(err, "%s: line %d: *%s names no anchor above it; quote text that starts with *",
                                       r->path, node->line, event->data.alias.anchor);
    }

    const yaml_char_t *given = event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
                               : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                          : event->data.mapping_start.anchor;
    const char *anchor = given ? kino_format(r->arena, "%s", given) : NULL;
    if (event->type != YAML_SCALAR_EVENT) {
        node->kind = event->type == YAML_SEQUENCE_START_EVENT ? KINO_YAML_LIST : KINO_YAML_MAP;
        if (!read_children(r, depth, node, err))
            return false;
    } else if (!is_null(event)) {
        node->kind = KINO_YAML_TEXT;
        node->text = kino_format(r->arena, "%s", event->data.scalar.value);
    }
    if (anchor) {
        const size_t place = kino_names_add(r->arena, &r->anchors, anchor);
        if (place == r->anchored.count)
            KINO_PUSH(r->arena, &r->anchored, *node);
        r->anchored.items[place] = *node;
    }
    return true;
}

static bool read_document(reader *r, kino_yaml *root, kino_error *err)
{
    *root = (kino_yaml){.text = "", .line = 1};
    while (advance(r, err)) {
        if (r->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (r->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        kino_yaml document;
        if (!advance(r, err) || !read_node(r, 0, &document, err))
            return false;
        if (document.kind != KINO_YAML_NULL && root->kind != KINO_YAML_NULL)
            return kino_fail(err, "%s: line %d: a second document starts here", r->path, document.line);
        if (document.kind != KINO_YAML_NULL)
            *root = document;
    }
    return false;
}

bool kino_yaml_read(const char *path, kino_arena *arena, kino_yaml *root, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file; /* libyaml decodes it */
    if (!kino_read_file(path, &scratch, &file, err))
        return false;
    if (file.size > KINO_MAX_YAML_BYTES)
        return kino_fail(err, "%s: larger than the limit of %d MiB for YAML", path, KINO_MAX_YAML_BYTES >> 20);
    reader r = {.path = path, .arena = arena};
    if (!yaml_parser_initialize(&r.parser))
        kino_out_of_memory(1, sizeof r.parser);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)file.data, file.size);
    const bool read = read_document(&r, root, err);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return read;
}
