/* Resolves a config's entries against the options of its task and model, and writes a setup as a config again. */
#include "train/setup.h"

#include "base/text.h"
#include "train/choice.h"
#include "train/entries.h"
#include "train/layout.h"
#include "train/roster.h"
#include "train/sources.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const kino_bound_option *kino_find_option(const kino_setup *setup, const char *key)
{
    for (size_t i = 0; i < setup->options.count; i++)
        if (strcasecmp(setup->options.items[i].key, key) == 0)
            return &setup->options.items[i];
    return NULL;
}

bool kino_parse_entry(const kino_bound_option *bound, const kino_config_entry *entry, kino_arena *arena,
                      kino_error *err)
{
    const kino_option *option = bound->option;
    bool parsed;
    if (entry->text)
        parsed = kino_option_set(option, entry->text, bound->config, arena, err);
    else if (!entry->empty || kino_option_is_list(option))
        parsed = kino_option_parse(option, &entry->values, bound->config, arena, err);
    else if (option->type == KINO_OPTION_TEXT && option->preset)
        parsed = kino_option_set(option, "", bound->config, arena, err);
    else
        parsed = kino_fail(err, "has no value");
    return parsed || kino_blame_entry(entry, err);
}

/* A key that names a section with nothing in it, as `model:` does, sets nothing. */
static bool is_empty_section(const kino_setup *setup, const kino_config_entry *entry)
{
    const size_t length = strlen(entry->key);
    for (size_t i = 0; entry->empty && i < setup->options.count; i++)
        if (strncasecmp(setup->options.items[i].key, entry->key, length) == 0 &&
            setup->options.items[i].key[length] == '.')
            return true;
    return false;
}

/* For another model's key, the model's own that share its first word are the likely ones. */
static const char *suggestion_for(const kino_setup *setup, const char *key, bool of_other_model)
{
    kino_strings keys = {0}, related = {0};
    const char *dot = strchr(key, '.');
    const char *stem = kino_copy_text(setup->arena, dot ? dot + 1 : key, strnlen(dot ? dot + 1 : key, 4));
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_bound_option *bound = &setup->options.items[i];
        KINO_PUSH(setup->arena, &keys, bound->key);
        if (dot && strncasecmp(bound->key, key, dot - key + 1) == 0 && strcasestr(bound->option->name, stem))
            KINO_PUSH(setup->arena, &related, bound->key);
    }
    if (of_other_model && related.count)
        return kino_join(related, " or ", setup->arena);
    return kino_nearest_name(key, keys.items, keys.count);
}

static bool fail_unknown_key(const kino_setup *setup, const kino_config_entry *entry, kino_error *err)
{
    const kino_model *owner = kino_model_with_key(setup, entry->key);
    const char *cause = "unknown key";
    if (owner && owner == setup->model)
        cause = kino_format(setup->arena, "is not read, since the task %s replaces that part of %s", setup->task->name,
                            owner->name);
    else if (owner)
        cause = kino_format(setup->arena, "is an option of %s, not of %s", owner->name, setup->model->name);
    const char *suggestion = suggestion_for(setup, entry->key, owner);
    if (suggestion)
        kino_set_error(err, KINO_STATUS_FAILED, "%s; did you mean %s?", cause, suggestion);
    else
        kino_set_error(err, KINO_STATUS_FAILED, "%s; `kino train CONFIG --help` lists the keys", cause);
    return kino_blame_entry(entry, err);
}

static bool check_keys(const kino_setup *setup, const kino_config_entries *entries, const kino_task *const *tasks,
                       kino_error *err)
{
    for (const kino_config_entry *entry = entries->items; entry < entries->items + entries->count; entry++) {
        if (kino_find_option(setup, entry->key) || is_empty_section(setup, entry) || kino_is_source(entry))
            continue;
        if (!kino_is_for_replaced_model(setup, entries, entry, tasks))
            return fail_unknown_key(setup, entry, err);
    }
    return true;
}

/* Whether the first `count` entries ask for the published protocol. */
static bool read_protocol(const kino_setup *setup, const kino_config_entries *entries, size_t count, bool *published,
                          kino_error *err)
{
    const kino_config_entry *entry = kino_last_entry(entries, count, "protocol");
    if (entry && !kino_parse_entry(kino_find_option(setup, "protocol"), entry, setup->arena, err))
        return false;
    *published = entry && setup->run.protocol == KINO_PROTOCOL_PUBLISHED;
    return true;
}

static const char *default_of(const kino_bound_option *bound, bool published)
{
    if (published && bound->option->published)
        return bound->option->published;
    return bound->preset ? bound->preset : bound->option->preset;
}

/* A saved config names its protocol and spells out that one's defaults. Overriding the protocol must change those too.
 */
static bool restates_default(const kino_config_entry *entry, const kino_bound_option *bound, bool published)
{
    return bound->option->published && entry->values.count == 1 &&
           strcmp(entry->values.items[0], default_of(bound, published)) == 0;
}

static bool says_auto(const kino_config_entry *entry)
{
    const char *only = entry->values.count == 1 ? entry->values.items[0] : "";
    return strcasecmp(entry->text ? entry->text : only, KINO_AUTO) == 0;
}

/* It has its own default for now, if it has one. */
static void leave_to_data(kino_setup *setup, kino_bound_option *bound)
{
    bound->automatic = KINO_NEW(setup->arena, kino_auto_option, 1);
    *bound->automatic = (kino_auto_option){bound->key, bound->option, .config = bound->config};
    KINO_PUSH(setup->arena, &setup->automatic.list, bound->automatic);
    kino_options_preset((const kino_option[]){*bound->option, {0}}, false, bound->config, setup->arena);
}

static bool resolve(kino_setup *setup, const char *path, const kino_config_entries *entries, size_t from_files,
                    kino_error *err)
{
    bool files_published, published;
    if (!read_protocol(setup, entries, from_files, &files_published, err) ||
        !read_protocol(setup, entries, entries->count, &published, err))
        return false;

    setup->given = KINO_NEW(setup->arena, bool, setup->options.count);
    const bool switched = published != files_published && kino_last_entry(entries, from_files, "protocol");
    for (size_t i = 0; i < setup->options.count; i++) {
        kino_bound_option *bound = &setup->options.items[i];
        const kino_config_entry *entry = kino_last_entry(entries, entries->count, bound->key);
        const kino_config_entry preset = {bound->key, .text = default_of(bound, published)};
        if (!entry ||
            (switched && entry < entries->items + from_files && restates_default(entry, bound, files_published)))
            entry = &preset;
        setup->given[i] = entry != &preset;
        bound->origin = entry->origin;
        if (!setup->given[i] && !preset.text)
            return kino_fail(err, "%s: %s is not set; add %s=... (%s)", path, bound->key, bound->key,
                             bound->option->help);
        if (bound->option->may_be_auto && says_auto(entry))
            leave_to_data(setup, bound);
        else if (!kino_parse_entry(bound, entry, setup->arena, err))
            return false;
    }
    return true;
}

static kino_setup *setup_from(const char *path, kino_config_entries entries, kino_config_entries overrides,
                              const kino_task *const *tasks, kino_arena *arena, kino_error *err)
{
    const size_t from_files = entries.count;
    for (size_t i = 0; i < overrides.count; i++)
        KINO_PUSH(arena, &entries, overrides.items[i]);
    kino_setup *setup = kino_choose_setup(path, &entries, tasks, arena, err);
    if (!setup || !check_keys(setup, &entries, tasks, err) || !resolve(setup, path, &entries, from_files, err))
        return NULL;
    setup->sources = kino_sources_in(&entries, arena);
    setup->run.task = setup->task->name;
    setup->run.network = setup->model ? setup->model->name : "";
    const bool any = strcmp(setup->run.recipe, "any") == 0;
    const char *usual = setup->task->takes_any_recipe ? NULL : setup->task->recipe;
    setup->recipes = (kino_recipes){
        .video.text = *setup->run.recipe && !any ? setup->run.recipe : usual, .any = any, .arena = arena};
    return setup;
}

kino_setup *kino_load_setup_with(const char *path, kino_config_entries overrides, const kino_task *const *tasks,
                                 kino_arena *arena, kino_error *err)
{
    kino_config_entries entries = {0};
    return kino_read_entries(path, arena, &entries, err) ? setup_from(path, entries, overrides, tasks, arena, err)
                                                         : NULL;
}

kino_setup *kino_load_setup(const char *path, kino_strings overrides, const kino_task *const *tasks, kino_arena *arena,
                            kino_error *err)
{
    kino_config_entries typed = {0};
    return kino_add_overrides(overrides, arena, &typed, err) ? kino_load_setup_with(path, typed, tasks, arena, err)
                                                             : NULL;
}

kino_setup *kino_default_setup(const kino_task *task, kino_strings overrides, kino_arena *arena, kino_error *err)
{
    kino_config_entries entries = {0}, typed = {0};
    KINO_PUSH(arena, &entries, (kino_config_entry){"task", .text = task->name});
    return kino_add_overrides(overrides, arena, &typed, err)
               ? setup_from(task->name, entries, typed, (const kino_task *[]){task, NULL}, arena, err)
               : NULL;
}

kino_setup *kino_derive_setup(const kino_setup *setup, kino_strings overrides, kino_error *err)
{
    kino_config_entries entries = {0}, typed = {0};
    if (!kino_add_overrides(overrides, setup->arena, &typed, err))
        return NULL;
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_bound_option *bound = &setup->options.items[i];
        KINO_PUSH(setup->arena, &entries,
                  (kino_config_entry){bound->key, bound->origin, .values = kino_option_values(bound, setup->arena)});
    }
    kino_setup *derived =
        setup_from("the config", entries, typed, (const kino_task *[]){setup->task, NULL}, setup->arena, err);
    if (derived)
        derived->sources = setup->sources;
    return derived;
}

kino_strings kino_option_values(const kino_bound_option *bound, kino_arena *arena)
{
    static const char *unsettled[] = {KINO_AUTO};
    if (kino_is_unsettled(bound))
        return (kino_strings){unsettled, 1, 1};
    return kino_option_show(bound->option, bound->config, arena);
}

/* Text is quoted as in JSON, which YAML reads, so that none of it can pass for a number or a comment. */
const char *kino_show_option(const kino_bound_option *bound, kino_arena *arena)
{
    if (kino_is_unsettled(bound))
        return KINO_AUTO;
    const kino_option *option = bound->option;
    const kino_strings values = kino_option_show(option, bound->config, arena);
    const bool text = kino_takes_text(option);
    kino_text shown;
    FILE *out = kino_text_open(&shown);
    for (size_t i = 0; i < values.count; i++)
        fprintf(out, "%s%s", i ? ", " : "", text ? kino_json_quote(values.items[i], arena) : values.items[i]);
    return kino_format(arena, kino_option_is_list(option) ? "[%s]" : "%s", kino_text_close(&shown, arena));
}

/* YAML 1.1, and so PyYAML, takes 1e-05 for text, and 1.0e-05 for a number. */
static const char *show_in_yaml(const kino_bound_option *bound, kino_arena *arena)
{
    const char *shown = kino_show_option(bound, arena);
    if (bound->option->type != KINO_OPTION_REAL && bound->option->type != KINO_OPTION_REALS)
        return shown;
    kino_text text;
    FILE *out = kino_text_open(&text);
    for (bool has_point = false; *shown; shown++) {
        if (*shown == 'e' && !has_point)
            fputs(".0", out);
        has_point = *shown == '.' || (has_point && *shown != ',');
        fputc(*shown, out);
    }
    return kino_text_close(&text, arena);
}

static cJSON *value_as_json(const kino_option *option, const char *text)
{
    if (option->type == KINO_OPTION_BOOL)
        return cJSON_CreateBool(strcmp(text, "true") == 0);
    if (kino_takes_text(option) || option->type == KINO_OPTION_CHOICE)
        return cJSON_CreateString(text);
    return cJSON_CreateNumber(strtod(text, NULL));
}

const char *kino_setup_json(const kino_setup *setup)
{
    cJSON *object = kino_json_new(setup->arena);
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_bound_option *bound = &setup->options.items[i];
        const kino_strings values = kino_option_show(bound->option, bound->config, setup->arena);
        if (!kino_option_is_list(bound->option)) {
            cJSON_AddItemToObject(object, bound->key, value_as_json(bound->option, values.items[0]));
            continue;
        }
        cJSON *list = cJSON_AddArrayToObject(object, bound->key);
        for (size_t v = 0; v < values.count; v++)
            cJSON_AddItemToArray(list, value_as_json(bound->option, values.items[v]));
    }
    return kino_json_text(object, false, setup->arena);
}

const char *kino_setup_yaml(const kino_setup *setup)
{
    kino_names sections = {0};
    int *section_of = KINO_NEW(setup->arena, int, setup->options.count);
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_bound_option *bound = &setup->options.items[i];
        const char *prefix = kino_copy_text(setup->arena, bound->key, strlen(bound->key) - strlen(bound->option->name));
        section_of[i] = kino_names_add(setup->arena, &sections, prefix);
    }
    kino_text yaml;
    FILE *out = kino_text_open(&yaml);
    fprintf(out, "format: %d\n", KINO_RUN_FORMAT);
    for (int section = 0; section < (int)sections.list.count; section++) {
        const char *prefix = sections.list.items[section];
        if (prefix[0])
            fprintf(out, "%.*s:\n", (int)strlen(prefix) - 1, prefix);
        for (size_t i = 0; i < setup->options.count; i++)
            if (section_of[i] == section)
                fprintf(out, "%s%s: %s\n", prefix[0] ? "  " : "", setup->options.items[i].option->name,
                        show_in_yaml(&setup->options.items[i], setup->arena));
    }
    return kino_text_close(&yaml, setup->arena);
}
