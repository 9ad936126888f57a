/* Reads a table file: its captions, columns, benchmarks and stages. */
#include "app/sweep/design.h"

#include "app/sweep/settings.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

const kino_yaml *kino_member(const kino_yaml *map, const char *key)
{
    static const kino_yaml absent = {.text = ""};
    for (size_t i = 0; map->kind == KINO_YAML_MAP && i < map->children.count; i++)
        if (strcasecmp(map->children.items[i].key, key) == 0)
            return &map->children.items[i];
    return &absent;
}

bool kino_add_members(const kino_design *design, const kino_yaml *map, const char *except, kino_config_entries *entries,
                      kino_error *err)
{
    if (map->kind != KINO_YAML_MAP && map->kind != KINO_YAML_NULL)
        return kino_fail_node(design, map, err, "expected `key: value` pairs");
    for (size_t i = 0; i < map->children.count; i++) {
        const kino_yaml *node = &map->children.items[i];
        if (!kino_is_one_of(node->key, except) &&
            !kino_add_entries(design->path, node->key, node, design->arena, entries, err))
            return false;
    }
    return true;
}

static bool read_columns(kino_design *design, const char *benchmark, const kino_yaml *owner, const kino_yaml *columns,
                         kino_error *err)
{
    if (!columns->children.count)
        return kino_fail_node(
            design, owner, err,
            "needs `columns`, a list of metrics such as [mAP, AUC]; a table names its config as `base`");
    for (size_t i = 0; i < columns->children.count; i++) {
        const kino_yaml *node = &columns->children.items[i];
        if (node->kind != KINO_YAML_TEXT)
            return kino_fail_node(design, node, err, "columns: expected the name of a metric");
        if (design->table.columns.count == KINO_MAX_COLUMNS)
            return kino_fail_node(design, node, err, "more than %d columns", KINO_MAX_COLUMNS);
        KINO_PUSH(design->arena, &design->table.columns,
                  (kino_sweep_column){benchmark, node->key ? node->key : node->text, node->text, .decimals = -1});
    }
    return true;
}

static bool read_scopes(kino_design *design, const kino_yaml *map, const char *except, kino_scopes *scopes,
                        kino_error *err)
{
    if (map->kind != KINO_YAML_MAP && map->kind != KINO_YAML_NULL)
        return kino_fail_node(design, map, err, "%s: expected `name: {key: value, ...}` for each", map->key);
    if (map->children.count > KINO_MAX_COLUMNS)
        return kino_fail_node(design, map, err, "more than %d %s", KINO_MAX_COLUMNS, map->key);
    for (size_t i = 0; i < map->children.count; i++) {
        const kino_yaml *node = &map->children.items[i];
        if (!node->key[0] || kino_is_one_of(node->key, "data|model|train|eval|" KINO_TABLE_KEYS) ||
            kino_find_scope(&design->benchmarks, node->key) || kino_find_scope(&design->stages, node->key))
            return kino_fail_node(design, node, err, "%s: the name \"%s\" is taken", map->key, node->key);
        kino_scope scope = {.name = node->key};
        if (!kino_add_members(design, node, except, &scope.entries, err))
            return false;
        KINO_PUSH(design->arena, scopes, scope);
    }
    return true;
}

/* A benchmark without columns of its own has the table's. */
static bool read_benchmarks(kino_design *design, const kino_yaml *root, kino_error *err)
{
    const kino_yaml *map = kino_member(root, "benchmarks"), *common = kino_member(root, "columns");
    if (!read_scopes(design, map, "columns", &design->benchmarks, err))
        return false;
    for (size_t i = 0; i < map->children.count; i++) {
        const kino_yaml *benchmark = &map->children.items[i], *own = kino_member(benchmark, "columns");
        if (!read_columns(design, benchmark->key, benchmark, own->kind == KINO_YAML_NULL ? common : own, err))
            return false;
    }
    if (map->children.count)
        return true;
    KINO_PUSH(design->arena, &design->benchmarks, (kino_scope){.name = ""});
    return read_columns(design, "", root, common, err);
}

#define CAPTION_KEYS "title|caption|label|notes|decimals|x|x_label"

/* Takes those of the command line out of `typed`, which is about runs. */
static kino_config_entries take_typed_captions(kino_design *design)
{
    kino_config_entries captions = {0}, others = {0};
    for (size_t i = 0; i < design->typed.count; i++) {
        kino_config_entries *list = kino_is_one_of(design->typed.items[i].key, CAPTION_KEYS) ? &captions : &others;
        KINO_PUSH(design->arena, list, design->typed.items[i]);
    }
    design->typed = others;
    return captions;
}

static bool read_captions(kino_design *design, const kino_yaml *root, kino_error *err)
{
    typedef struct {
        const char *title, *x, *x_label, *caption, *label;
        kino_strings notes;
        int decimals;
    } captions;
    static const kino_option options[] = {
        KINO_OPTION(captions, title),
        KINO_OPTION(captions, x),
        KINO_OPTION(captions, x_label),
        KINO_OPTION(captions, caption),
        KINO_OPTION(captions, label),
        KINO_OPTION(captions, notes),
        KINO_OPTION(captions, decimals, .range = "[0, 12]"),
    };
    captions given = {"", "", "", "", "", .decimals = -1};
    const kino_config_entries typed = take_typed_captions(design);
    for (size_t i = 0; i < KINO_COUNT(options); i++) {
        const kino_yaml *node = kino_member(root, options[i].name);
        kino_config_entries entries = {0};
        if (node->kind == KINO_YAML_MAP)
            return kino_fail_node(design, node, err, "%s: put text that has a colon in quotes", node->key);
        if (node->kind != KINO_YAML_NULL &&
            !kino_add_entries(design->path, node->key, node, design->arena, &entries, err))
            return false;
        const kino_config_entry *entry = kino_last_entry(&typed, typed.count, options[i].name);
        const kino_bound_option bound = {options[i].name, &options[i], .config = &given};
        if ((entry || entries.count) && !kino_parse_entry(&bound, entry ? entry : entries.items, design->arena, err))
            return false;
    }
    for (const char *at = given.label; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(":._-", *at))
            return kino_fail_node(design, kino_member(root, "label"), err,
                                  "label: expected letters, digits and : . _ -, as in tab:fractions");
    design->table.x_label = given.x_label;
    design->table.caption = given.caption;
    design->table.label = given.label;
    design->table.title = given.title;
    design->table.x_name = given.x;
    design->table.notes = given.notes;
    for (size_t i = 0; i < design->table.columns.count; i++)
        design->table.columns.items[i].decimals = given.decimals;
    return true;
}

bool kino_read_design(const char *path, kino_strings overrides, kino_arena *arena, kino_design *design, kino_error *err)
{
    *design = (kino_design){.path = path, .arena = arena};
    kino_yaml root;
    return kino_yaml_read(path, arena, &root, err) && kino_add_overrides(overrides, arena, &design->typed, err) &&
           kino_add_members(design, &root, CAPTION_KEYS "|columns|rows|grid|benchmarks|stages", &design->top, err) &&
           read_benchmarks(design, &root, err) && read_captions(design, &root, err) &&
           read_scopes(design, kino_member(&root, "stages"), "", &design->stages, err) &&
           kino_read_design_rows(design, kino_member(&root, "rows"), kino_member(&root, "grid"), err);
}
