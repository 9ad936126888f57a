/* The config of a run of format 1 has no key `format`, and lists the options of every model of its task, although only
 * the chosen one's had an effect. */
#include "train/migration.h"

#include "train/layout.h"

#include <stdlib.h>
#include <strings.h>

const char *kino_current_key(const char *key) { return strcasecmp(key, "model.backbone") == 0 ? "model.network" : key; }

static const kino_yaml *member(const kino_yaml *map, const char *key)
{
    for (size_t i = 0; i < map->children.count; i++)
        if (strcasecmp(map->children.items[i].key, key) == 0)
            return &map->children.items[i];
    return NULL;
}

/* Nobody writes all of these by hand. */
static bool was_saved_by_a_run(const kino_yaml *root)
{
    static const char *const keys[] = {"task", "seed", "protocol", "threads", "device", "precision", "debug"};
    for (size_t i = 0; i < KINO_COUNT(keys); i++)
        if (!member(root, keys[i]))
            return false;
    return true;
}

bool kino_migrate_config(const char *path, const kino_yaml *root, size_t first, kino_config_entries *entries,
                         kino_error *err)
{
    const kino_yaml *format = member(root, "format");
    if (format && !(strtod(format->text, NULL) <= KINO_RUN_FORMAT))
        return kino_fail(err, "%s: has format %s, which needs a newer Kino", path, format->text);
    if (format || !was_saved_by_a_run(root))
        return true;
    for (size_t i = first; i < entries->count; i++)
        entries->items[i].of_format_1 = true;
    return true;
}
