/* Reads configs and overrides into entries. */
#include "train/entries.h"

#include "train/migration.h"

#include "train/configs.h"

#include <string.h>
#include <strings.h>

enum { MAX_BASES = 16, MAX_ENTRIES = 4096 };

static bool add_entry(const char *path, const char *key, const kino_yaml *node, kino_arena *arena,
                      kino_config_entries *entries, kino_error *err)
{
    kino_config_entry entry = {kino_current_key(key), kino_format(arena, "%s: line %d", path, node->line),
                               .listed = node->kind == KINO_YAML_LIST, .empty = node->kind == KINO_YAML_NULL};
    if (entries->count >= MAX_ENTRIES)
        return kino_fail(err, "%s: more than %d keys", entry.origin, MAX_ENTRIES);
    if (node->kind == KINO_YAML_TEXT)
        KINO_PUSH(arena, &entry.values, node->text);
    for (size_t i = 0; i < node->children.count; i++) {
        if (node->children.items[i].kind != KINO_YAML_TEXT)
            return kino_fail(err, "%s: %s: a list holds plain values alone", entry.origin, key);
        KINO_PUSH(arena, &entry.values, node->children.items[i].text);
    }
    KINO_PUSH(arena, entries, entry);
    return true;
}

bool kino_add_entries(const char *path, const char *key, const kino_yaml *node, kino_arena *arena,
                      kino_config_entries *entries, kino_error *err)
{
    if (node->kind != KINO_YAML_MAP)
        return add_entry(path, key, node, arena, entries, err);
    for (size_t i = 0; i < node->children.count; i++) {
        const kino_yaml *child = &node->children.items[i];
        if (!kino_add_entries(path, kino_format(arena, "%s.%s", key, child->key), child, arena, entries, err))
            return false;
    }
    return node->children.count || add_entry(path, key, &(kino_yaml){.line = node->line}, arena, entries, err);
}

static bool read_with_bases(const char *path, int depth, kino_arena *arena, kino_config_entries *entries,
                            kino_error *err)
{
    kino_yaml root;
    if (!kino_yaml_read(path, arena, &root, err))
        return false;
    if (root.kind != KINO_YAML_MAP)
        return kino_fail(err, "%s: line %d: a config is lines of `key: value`", path, root.line);
    for (size_t i = 0, bases = 0; i < root.children.count; i++) {
        const kino_yaml *base = &root.children.items[i];
        if (strcasecmp(base->key, "base") != 0)
            continue;
        if (base->kind != KINO_YAML_TEXT || bases++)
            return kino_fail(err, "%s: line %d: base: must name one file", path, base->line);
        if (depth == MAX_BASES)
            return kino_fail(err, "%s: line %d: base: more than %d files deep; is it a circle?", path, base->line,
                             MAX_BASES);
        const char *parent = kino_find_config(base->text, path, arena, err);
        if (!parent)
            return kino_fail_at(err, "%s: line %d: base", path, base->line);
        if (!read_with_bases(parent, depth + 1, arena, entries, err))
            return false;
    }
    const size_t first = entries->count;
    for (size_t i = 0; i < root.children.count; i++) {
        const kino_yaml *node = &root.children.items[i];
        const bool is_option = strcasecmp(node->key, "base") != 0 && strcasecmp(node->key, "format") != 0;
        if (is_option && !kino_add_entries(path, node->key, node, arena, entries, err))
            return false;
    }
    if (!kino_migrate_config(path, &root, first, arena, entries, err))
        return false;
    for (size_t i = first; i < entries->count; i++)
        entries->items[i].file_end = entries->count;
    return true;
}

bool kino_read_entries(const char *path, kino_arena *arena, kino_config_entries *entries, kino_error *err)
{
    path = kino_find_config(path, NULL, arena, err);
    return path && read_with_bases(path, 0, arena, entries, err);
}

bool kino_add_overrides(kino_strings overrides, kino_arena *arena, kino_config_entries *entries, kino_error *err)
{
    for (size_t i = 0; i < overrides.count; i++) {
        const char *word = overrides.items[i], *equals = strchr(word, '=');
        if (!equals)
            return kino_fail_usage(err, "%s: expected key=value", word);
        KINO_PUSH(
            arena, entries,
            (kino_config_entry){kino_current_key(kino_copy_text(arena, word, equals - word)), .text = equals + 1});
    }
    return true;
}

const kino_config_entry *kino_last_entry(const kino_config_entries *entries, size_t count, const char *key)
{
    while (count--)
        if (strcasecmp(entries->items[count].key, key) == 0)
            return &entries->items[count];
    return NULL;
}

bool kino_blame_entry(const kino_config_entry *entry, kino_error *err)
{
    return entry->origin ? kino_fail_at(err, "%s: %s", entry->origin, entry->key) : kino_fail_at(err, "%s", entry->key);
}

bool kino_takes_text(const kino_option *option)
{
    return option->type == KINO_OPTION_TEXT || option->type == KINO_OPTION_TEXTS;
}
