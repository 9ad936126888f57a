/* The config of a run of format 1 has no key `format`, and lists the options of every model of its task, although only
 * the chosen one's had an effect. */
#include "train/migration.h"

#include "base/files.h"
#include "train/folder.h"

#include <stdlib.h>
#include <strings.h>

static const char draw_key[] = "data.draw";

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

static double number_at(const kino_yaml *map, const char *key, double otherwise)
{
    const kino_yaml *value = member(map, key);
    return value && value->text ? strtod(value->text, NULL) : otherwise;
}

/* A run that drew no videos keeps today's draw, for the configs that are based on it. */
static bool drew_videos(const kino_yaml *root)
{
    const kino_yaml *data = member(root, "data");
    if (!data || !member(data, "split_seed"))
        return false;
    return number_at(data, "labelled_fraction", 1) < 1 || number_at(data, "held_out", 0) > 0 ||
           member(data, "fold_seed");
}

bool kino_migrate_config(const char *path, const kino_yaml *root, size_t first, kino_arena *arena,
                         kino_config_entries *entries, kino_error *err)
{
    const kino_yaml *format = member(root, "format");
    if (format && !(strtod(format->text, NULL) <= KINO_RUN_FORMAT))
        return kino_fail(err, "%s: has format %s, which needs a newer Kino", path, format->text);
    if (format || !was_saved_by_a_run(root))
        return true;
    if (drew_videos(root))
        KINO_PUSH(arena, entries, (kino_config_entry){draw_key, path, .text = "per_class"});
    for (size_t i = first; i < entries->count; i++)
        entries->items[i].of_format_1 = true;
    return true;
}

bool kino_follow_begun_run(kino_setup *setup, const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (!kino_exists(kino_join_path(&scratch, folder, KINO_STATE_FILE)))
        return true;
    setup->has_begun = true;
    setup->began_in_fp32 = kino_ran_in_fp32(folder);
    const kino_bound_option *draw = kino_find_option(setup, draw_key);
    const char *path = kino_join_path(&scratch, folder, KINO_CONFIG_FILE);
    kino_config_entries stored = {0};
    if (!draw || setup->given[draw - setup->options.items] ||
        !kino_read_entries(path, &scratch, &stored, &(kino_error){0}))
        return true;
    const kino_config_entry *entry = kino_last_entry(&stored, stored.count, draw_key);
    return !entry || kino_parse_entry(draw, entry, setup->arena, err);
}
