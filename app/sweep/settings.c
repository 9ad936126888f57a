/* Layers a table's settings for one run, and resolves them into its setup. */
#include "app/sweep/settings.h"

#include "base/files.h"
#include "train/configs.h"

#include <string.h>
#include <strings.h>

const kino_scope *kino_find_scope(const kino_scopes *scopes, const char *name)
{
    for (size_t i = 0; i < scopes->count; i++)
        if (strcasecmp(scopes->items[i].name, name) == 0)
            return &scopes->items[i];
    return NULL;
}

void kino_append_entries(kino_config_entries *entries, kino_config_entries more, kino_arena *arena)
{
    for (size_t i = 0; i < more.count; i++)
        KINO_PUSH(arena, entries, more.items[i]);
}

static bool is_under(const char *key, const char *prefix)
{
    return strncasecmp(key, prefix, strlen(prefix)) == 0 && key[strlen(prefix)] == '.';
}

static bool is_scoped(const char *key, const kino_scopes *scopes)
{
    for (size_t i = 0; i < scopes->count; i++)
        if (is_under(key, scopes->items[i].name))
            return true;
    return false;
}

kino_config_entries kino_entries_under(kino_config_entries entries, const char *prefix, kino_arena *arena)
{
    kino_config_entries under = {0};
    for (size_t i = 0; i < entries.count; i++)
        if (is_under(entries.items[i].key, prefix)) {
            KINO_PUSH(arena, &under, entries.items[i]);
            under.items[under.count - 1].key += strlen(prefix) + 1;
        }
    return under;
}

const kino_config_entry *kino_setting_of(const kino_config_entries *settings, const char *key)
{
    return kino_last_entry(settings, settings->count, key);
}

kino_strings kino_values_of(const kino_config_entry *entry, kino_arena *arena)
{
    static const kino_option texts = {.type = KINO_OPTION_TEXTS};
    kino_strings values = {0};
    kino_error never;
    if (entry)
        kino_parse_entry(&(kino_bound_option){entry->key, &texts, .config = &values}, entry, arena, &never);
    return values;
}

const char *kino_text_of(const kino_config_entries *settings, const char *key, kino_arena *arena)
{
    const kino_config_entry *entry = kino_setting_of(settings, key);
    const kino_strings values = kino_values_of(entry, arena);
    return entry && entry->text ? entry->text : values.count ? values.items[0] : "";
}

/* What the command line sets for one benchmark or stage comes last. A data.root given so is the data's own folder. */
static void append_typed_for(const kino_design *design, const char *scope, kino_config_entries *settings)
{
    const kino_config_entries typed = kino_entries_under(design->typed, scope, design->arena);
    if (kino_setting_of(&typed, "data.root"))
        KINO_PUSH(design->arena, settings, (kino_config_entry){"folder", .empty = true});
    kino_append_entries(settings, typed, design->arena);
}

kino_config_entries kino_for_training(const kino_setup *scored, kino_config_entries settings, size_t own,
                                      size_t own_end)
{
    if (!scored || scored->loop.keep != KINO_KEEP_LAST)
        return settings;
    kino_config_entries kept = {0};
    for (size_t i = 0; i < settings.count; i++) {
        const char *key = settings.items[i].key;
        const kino_bound_option *bound = kino_find_option(scored, key);
        const bool names_data = bound && (kino_takes_text(bound->option) || bound->config == &scored->eval);
        if (!is_under(key, "eval") || (names_data && (i < own || i >= own_end)))
            KINO_PUSH(scored->arena, &kept, settings.items[i]);
    }
    return kept;
}

kino_config_entries kino_row_settings(const kino_design *design, const kino_row_design *row,
                                      const kino_scope *benchmark, const kino_setup *scored)
{
    kino_arena *arena = design->arena;
    kino_config_entries settings = {0};
    kino_append_entries(&settings, design->top, arena);
    kino_append_entries(&settings, benchmark->entries, arena);
    kino_append_entries(&settings, kino_entries_under(design->top, benchmark->name, arena), arena);
    kino_append_entries(&settings, design->typed, arena);
    const size_t own = settings.count;
    kino_append_entries(&settings, row->entries, arena);
    kino_append_entries(&settings, kino_entries_under(row->entries, benchmark->name, arena), arena);
    const size_t own_end = settings.count;
    append_typed_for(design, benchmark->name, &settings);
    return kino_for_training(scored, settings, own, own_end);
}

kino_config_entries kino_stage_settings(const kino_design *design, const kino_scope *stage, kino_config_entries of_row,
                                        const kino_setup *scored)
{
    kino_arena *arena = design->arena;
    kino_config_entries settings = {0};
    kino_append_entries(&settings, design->top, arena);
    KINO_PUSH(arena, &settings, (kino_config_entry){"from", .empty = true});
    kino_append_entries(&settings, stage->entries, arena);
    for (size_t i = 0; i < design->typed.count; i++)
        if (strcasecmp(design->typed.items[i].key, "from") != 0)
            KINO_PUSH(arena, &settings, design->typed.items[i]);
    kino_append_entries(&settings, kino_entries_under(of_row, stage->name, arena), arena);
    append_typed_for(design, stage->name, &settings);
    return kino_for_training(scored, settings, 0, 0);
}

bool kino_check_settings(const kino_design *design, const kino_row_design *row, const kino_config_entries *settings,
                         kino_error *err)
{
    for (const kino_config_entry *entry = settings->items; entry < settings->items + settings->count; entry++) {
        if (strcasecmp(entry->key, "seed") == 0)
            return kino_fail(err, "a sweep takes `seeds`: a count, or a list such as [0, 1, 2]") ||
                   kino_blame_entry(entry, err);
        if (kino_is_one_of(entry->key, "folds|evaluate"))
            return kino_fail(err, "expected keys under it, as in `folds: {data.fold: [0, 1]}`") ||
                   kino_blame_entry(entry, err);
    }
    for (size_t i = 0; !kino_setting_of(settings, "from") && i < row->entries.count; i++)
        if (is_scoped(row->entries.items[i].key, &design->stages))
            return kino_fail(err, "the row starts from no stage; add `from`") ||
                   kino_blame_entry(&row->entries.items[i], err);
    return true;
}

static bool is_option(const kino_design *design, const char *key)
{
    return !kino_is_one_of(key, KINO_TABLE_KEYS) && !is_under(key, "folds") && !is_under(key, "evaluate") &&
           !is_under(key, "score") && !is_under(key, "tune") && !is_scoped(key, &design->benchmarks) &&
           !is_scoped(key, &design->stages);
}

/* A path in the table starts from its folder, and one on the command line from the working folder. */
static const char *config_of(const kino_design *design, const kino_config_entries *settings, kino_error *err)
{
    const char *name = kino_text_of(settings, "base", design->arena);
    if (name[0])
        return kino_find_config(name, kino_setting_of(settings, "base")->origin ? design->path : NULL, design->arena,
                                err);
    kino_set_error(err, KINO_STATUS_FAILED, "needs a `base` config");
    return NULL;
}

static bool enter_folder(kino_setup *setup, const kino_config_entries *settings, kino_error *err)
{
    const char *folder = kino_text_of(settings, "folder", setup->arena);
    const kino_bound_option *root = kino_find_option(setup, "data.root");
    if (!folder[0])
        return true;
    if (!root)
        return kino_fail(err, "folder: task %s has no data.root", setup->task->name);
    const char *parent = kino_option_show(root->option, root->config, setup->arena).items[0];
    return kino_option_set(root->option, kino_join_path(setup->arena, parent, folder), root->config, setup->arena, err);
}

kino_setup *kino_setup_of(const kino_design *design, kino_config_entries settings, const char *seed, bool scoring,
                          const kino_task *const *tasks, kino_error *err)
{
    kino_arena *arena = design->arena;
    kino_config_entries all = {0}, options = {0};
    const kino_strings seeded = kino_values_of(kino_setting_of(&settings, "seeded"), arena);
    KINO_PUSH(arena, &all, (kino_config_entry){"seed", .text = seed});
    for (size_t i = 0; i < seeded.count; i++)
        KINO_PUSH(arena, &all, (kino_config_entry){seeded.items[i], "seeded", .text = seed});
    kino_append_entries(&all, settings, arena);
    if (scoring)
        kino_append_entries(&all, kino_entries_under(settings, "evaluate", arena), arena);
    for (size_t i = 0; i < all.count; i++)
        if (is_option(design, all.items[i].key))
            KINO_PUSH(arena, &options, all.items[i]);

    const char *config = config_of(design, &all, err);
    kino_setup *setup = config ? kino_load_setup_with(config, options, tasks, arena, err) : NULL;
    if (!setup || !enter_folder(setup, &all, err))
        return NULL;
    /* The bits of a result depend on its threads, so those must not depend on the machine. */
    setup->run.threads = KINO_MAX(setup->run.threads, 1);
    return setup;
}
