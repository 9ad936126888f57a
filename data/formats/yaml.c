/* The one caller of libyaml. It builds a tree from the parser's events, within limits on what aliases repeat. */
#include "data/formats/yaml.h"

#include "base/files.h"

#include <string.h>
#include <yaml.h>

enum { MOST_NODES = 1 << 21, MOST_BYTES = 4 * KINO_MAX_YAML_BYTES, MOST_REPEATED = 4 << 20 };

typedef struct {
    const char *path;
    kino_arena *arena;
    yaml_parser_t parser;
    yaml_event_t event; /* the one being looked at */
    kino_names anchors;
    KINO_LIST(kino_yaml) anchored;
    size_t repeated; /* nodes and bytes, by all aliases */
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

static bool add_child(const reader *r, kino_yaml *node, kino_yaml child, kino_error *err)
{
    KINO_PUSH(r->arena, &node->children, child);
    node->height = KINO_MAX(node->height, child.height + 1);
    node->nodes += child.nodes;
    node->bytes += child.bytes + child.nodes * (child.key ? strlen(child.key) : 0);
    return (node->nodes <= MOST_NODES && node->bytes <= MOST_BYTES) ||
           kino_fail(err, "%s: line %d: unfolds into more than the limit of %d values or %d MiB", r->path, line_of(r),
                     MOST_NODES, MOST_BYTES >> 20);
}

/* `<<: *defaults`, or a list of such maps, gives the members that are not there yet. */
static bool merge(const reader *r, const kino_yaml *from, kino_names *keys, kino_arena *scratch, kino_yaml *node,
                  kino_error *err)
{
    if (from->kind != KINO_YAML_MAP && from->kind != KINO_YAML_LIST)
        return kino_fail(err, "%s: line %d: << takes a map, or a list of maps", r->path, from->line);
    for (size_t i = 0; i < from->children.count; i++) {
        const kino_yaml *child = &from->children.items[i];
        if (!child->key && !merge(r, child, keys, scratch, node, err))
            return false;
        const bool is_new = child->key && (size_t)kino_names_add(scratch, keys, child->key) == node->children.count;
        if (is_new && !add_child(r, node, *child, err))
            return false;
    }
    return true;
}

static bool read_children(reader *r, int depth, kino_yaml *node, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names keys = {0};
    kino_yaml merged = {0};
    while (advance(r, err)) {
        if (r->event.type == YAML_SEQUENCE_END_EVENT || r->event.type == YAML_MAPPING_END_EVENT)
            return !merged.key || merge(r, &merged, &keys, &scratch, node, err);
        kino_yaml key = {0}, child;
        bool merges = false;
        if (node->kind == KINO_YAML_MAP) {
            if (!read_node(r, depth + 1, &key, err) || !advance(r, err))
                return false;
            if (key.kind != KINO_YAML_TEXT)
                return kino_fail(err, "%s: line %d: a key must be plain text", r->path, key.line);
            merges = strcmp(key.text, "<<") == 0;
            if (merges ? merged.key != NULL : kino_names_add(&scratch, &keys, key.text) != (int)node->children.count)
                return kino_fail(err, "%s: line %d: %s: given twice", r->path, key.line, key.text);
        }
        if (!read_node(r, depth + 1, &child, err))
            return false;
        child.key = key.text;
        child.line = key.line ? key.line : child.line;
        if (merges)
            merged = child;
        else if (!add_child(r, node, child, err))
            return false;
    }
    return false;
}

static bool is_null(const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    return event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!text[0] || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
}

static bool check_depth(const reader *r, int depth, kino_error *err)
{
    return depth <= KINO_MAX_YAML_DEPTH ||
           kino_fail(err, "%s: line %d: nested deeper than %d levels", r->path, line_of(r), KINO_MAX_YAML_DEPTH);
}

static bool read_alias(reader *r, kino_yaml *node, kino_error *err)
{
    const char *anchor = (const char *)r->event.data.alias.anchor;
    const int known = kino_names_find(&r->anchors, anchor);
    if (known < 0)
        return kino_fail(err, "%s: line %d: *%s names no anchor above it; quote text that starts with *", r->path,
                         node->line, anchor);
    *node = r->anchored.items[known];
    r->repeated += node->nodes + node->bytes;
    return r->repeated <= MOST_REPEATED || kino_fail(err, "%s: line %d: aliases repeat more than the limit of %d MiB",
                                                     r->path, line_of(r), MOST_REPEATED >> 20);
}

/* From the node's first event to its last. */
static bool read_node(reader *r, int depth, kino_yaml *node, kino_error *err)
{
    const yaml_event_t *event = &r->event;
    *node = (kino_yaml){.text = "", .line = line_of(r), .nodes = 1};
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(r, node, err) && check_depth(r, depth + node->height, err);
    if (!check_depth(r, depth, err))
        return false;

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
        node->bytes = event->data.scalar.length;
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
    if (!read && r.parser.error && strstr(file.data, "\u00A0"))
        kino_set_error(err, err->status, "%s; the file has no-break spaces, which YAML takes for letters",
                       kino_format(&scratch, "%s", err->message));
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return read;
}
