#include "train/setup.h"

#include "data/roster.h"
#include "train/entries.h"
#include "train/variant_setup.h"

#include <string.h>
#include <strings.h>

#define OPTION(field, ...) KINO_OPTION(kino_run_config, field, __VA_ARGS__)
static const kino_option run_options[] = {
    OPTION(task, .help = "what to train", .fixes_weights = true),
    OPTION(seed, .preset = "0", .range = "[0, inf)", .help = "of the first weights, the batches and dropout"),
    OPTION(protocol, .preset = "sound", .choices = "sound|published", .help = "published takes the authors' defaults"),
    OPTION(threads, .preset = "0", .range = "[0, 1024]", .help = "0 for every core", .may_change = true),
    OPTION(device, .preset = "auto", .choices = KINO_DEVICES, .help = "where to compute", .may_change = true),
    OPTION(precision, .preset = "auto", .choices = KINO_PRECISIONS,
           .help = "of products; auto is fp32 on a CPU, bf16 on a GPU", .may_change = true),
    OPTION(recipe, .preset = "", .may_change = true,
           .help = "of `kino extract`, for a model that records none; any lifts the check of recipes"),
    OPTION(weights, .preset = "", .help = "where the recipe's backbone is, to read videos or text", .may_change = true),
    OPTION(debug, .preset = "false", .help = "run op by op and name the first that gives a NaN", .may_change = true),
    {0},
};
#undef OPTION

#define OPTION(field, ...) KINO_OPTION(kino_loop_config, field, __VA_ARGS__)
static const kino_option loop_options[] = {
    OPTION(epochs, .preset = "10", .range = "[0, 1000000]", .help = "length of the run", .may_change = true),
    OPTION(steps_per_epoch, .preset = "0", .range = "[0, inf)", .help = "0 for one pass over the data"),
    OPTION(max_steps, .preset = "0", .range = "[0, inf)", .help = "end the run after this many; 0 for no limit",
           .may_change = true),
    OPTION(init, .preset = "[]", .is_path = true, .help = "runs or safetensors files whose weights to start from"),
    OPTION(keep, .preset = "last", .published = "test", .choices = "last|held_out|test",
           .help = "report the last epoch, or the best on that split"),
    OPTION(validate_every, .preset = "1", .range = "[1, inf)", .help = "epochs between the candidates for that"),
    OPTION(log_every, .preset = "10", .range = "[1, inf)", .help = "steps between rows of metrics.jsonl"),
    OPTION(save_minutes, .preset = "10", .range = "[0, inf)", .help = "longest time between checkpoints",
           .may_change = true),
    OPTION(divergence, .preset = "5", .range = "[0, inf)",
           .help = "stop if the loss stays this many times its first value; 0 never to", .may_change = true),
    {0},
};
#undef OPTION

static const kino_option eval_options[] = {
    KINO_OPTION(kino_eval_config, split, .preset = "test", .choices = "test|held_out", .help = "the videos to score"),
    {0},
};

static const kino_section common_sections[] = {
    {"", run_options, offsetof(kino_setup, run)},
    {"train", loop_options, offsetof(kino_setup, loop)},
    {"train", kino_optimizer_options, offsetof(kino_setup, optimizer)},
    {"eval", eval_options, offsetof(kino_setup, eval)},
    {0},
};

void kino_print_options(const kino_task *task, FILE *out)
{
    KINO_SCOPED_ARENA(scratch);
    kino_options_help(task ? kino_sections_of(task, &scratch) : common_sections, out);
}

static void bind_sections(kino_setup *setup, const kino_section *sections, void *whole)
{
    for (const kino_section *section = sections; section->options; section++) {
        void *config = (char *)whole + section->offset;
        if (section->options == kino_data_options)
            ((kino_data_config *)config)->recipes = &setup->recipes;
        for (const kino_option *option = section->options; option->name; option++)
            KINO_PUSH(setup->arena, &setup->options,
                      (kino_bound_option){kino_option_key(section, option, setup->arena), option, config});
    }
}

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

static bool check_key(const kino_setup *setup, const kino_config_entry *entry, kino_error *err)
{
    if (kino_find_option(setup, entry->key))
        return true;
    kino_strings keys = {0};
    for (size_t i = 0; i < setup->options.count; i++) {
        const char *key = setup->options.items[i].key;
        if (entry->empty && strncasecmp(key, entry->key, strlen(entry->key)) == 0 && key[strlen(entry->key)] == '.')
            return true; /* a section with nothing in it */
        KINO_PUSH(setup->arena, &keys, key);
    }
    const char *nearest = kino_nearest_name(entry->key, keys.items, keys.count);
    if (nearest)
        kino_set_error(err, KINO_STATUS_FAILED, "unknown key; did you mean %s?", nearest);
    else
        kino_set_error(err, KINO_STATUS_FAILED, "unknown key; `kino train --help` lists them");
    return kino_blame_entry(entry, err);
}

static const kino_task *named_task(const char *path, const kino_config_entries *entries, const kino_task *const *tasks,
                                   kino_arena *arena, kino_error *err)
{
    const kino_config_entry *entry = kino_last_entry(entries, entries->count, "task");
    const char *name = !entry ? "" : entry->text ? entry->text : entry->values.count == 1 ? entry->values.items[0] : "";
    const char *known = "";
    for (; *tasks; tasks++) {
        if (strcasecmp((*tasks)->name, name) == 0)
            return *tasks;
        known = kino_format(arena, "%s%s%s", known, known[0] ? "|" : "", (*tasks)->name);
    }
    kino_set_error(err, KINO_STATUS_FAILED, "%s: task: \"%s\" is not one of %s",
                   entry && entry->origin ? entry->origin : path, name, known);
    return NULL;
}

const kino_task *kino_task_of_config(const char *path, const kino_task *const *tasks, kino_arena *arena,
                                     kino_error *err)
{
    kino_config_entries entries = {0};
    return kino_read_entries(path, arena, &entries, err) ? named_task(path, &entries, tasks, arena, err) : NULL;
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

static const char *default_of(const kino_option *option, bool published)
{
    return published && option->published ? option->published : option->preset;
}

/* A saved config names its protocol and spells out that one's defaults. Overriding the protocol must change those too.
 */
static bool restates_default(const kino_config_entry *entry, const kino_option *option, bool published)
{
    return option->published && entry->values.count == 1 &&
           strcmp(entry->values.items[0], default_of(option, published)) == 0;
}

static bool resolve(kino_setup *setup, const char *path, const kino_config_entries *entries, size_t from_files,
                    kino_error *err)
{
    bool files_published, published;
    for (size_t i = 0; i < entries->count; i++)
        if (!check_key(setup, &entries->items[i], err))
            return false;
    if (!read_protocol(setup, entries, from_files, &files_published, err) ||
        !read_protocol(setup, entries, entries->count, &published, err))
        return false;

    setup->given = KINO_NEW(setup->arena, bool, setup->options.count);
    const bool switched = published != files_published && kino_last_entry(entries, from_files, "protocol");
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_bound_option *bound = &setup->options.items[i];
        const kino_config_entry *entry = kino_last_entry(entries, entries->count, bound->key);
        const kino_config_entry preset = {bound->key, .text = default_of(bound->option, published)};
        if (!entry || (switched && entry < entries->items + from_files &&
                       restates_default(entry, bound->option, files_published)))
            entry = &preset;
        setup->given[i] = entry != &preset;
        if (!setup->given[i] && !preset.text)
            return kino_fail(err, "%s: %s is not set; add %s=... (%s)", path, bound->key, bound->key,
                             bound->option->help);
        if (!kino_parse_entry(bound, entry, setup->arena, err))
            return false;
    }
    return true;
}

static kino_setup *setup_from(const char *path, kino_config_entries entries, kino_config_entries overrides,
                              const kino_task *const *tasks, kino_arena *arena, kino_error *err)
{
    const size_t from_files = entries.count;
    kino_setup *setup = KINO_NEW(arena, kino_setup, 1);
    setup->arena = arena;
    for (size_t i = 0; i < overrides.count; i++)
        KINO_PUSH(arena, &entries, overrides.items[i]);
    setup->task = named_task(path, &entries, tasks, arena, err);
    setup->self = setup->task ? kino_new_self(setup->task, arena, err) : NULL;
    if (!setup->self)
        return NULL;
    bind_sections(setup, common_sections, setup);
    bind_sections(setup, kino_sections_of(setup->task, arena), setup->self);
    if (!resolve(setup, path, &entries, from_files, err))
        return NULL;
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
        KINO_PUSH(
            setup->arena, &entries,
            (kino_config_entry){bound->key, .values = kino_option_show(bound->option, bound->config, setup->arena)});
    }
    return setup_from("the config", entries, typed, (const kino_task *[]){setup->task, NULL}, setup->arena, err);
}

/* Text is quoted as in JSON, which YAML reads, so that none of it can pass for a number or a comment. */
const char *kino_show_option(const kino_bound_option *bound, kino_arena *arena)
{
    const kino_option *option = bound->option;
    const kino_strings values = kino_option_show(option, bound->config, arena);
    const bool text = kino_takes_text(option);
    kino_text shown;
    FILE *out = kino_text_open(&shown);
    for (size_t i = 0; i < values.count; i++)
        fprintf(out, "%s%s", i ? ", " : "", text ? kino_json_quote(values.items[i], arena) : values.items[i]);
    return kino_format(arena, kino_option_is_list(option) ? "[%s]" : "%s", kino_text_close(&shown, arena));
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
    for (int section = 0; section < (int)sections.list.count; section++) {
        const char *prefix = sections.list.items[section];
        if (prefix[0])
            fprintf(out, "%.*s:\n", (int)strlen(prefix) - 1, prefix);
        for (size_t i = 0; i < setup->options.count; i++)
            if (section_of[i] == section)
                fprintf(out, "%s%s: %s\n", prefix[0] ? "  " : "", setup->options.items[i].option->name,
                        kino_show_option(&setup->options.items[i], setup->arena));
    }
    return kino_text_close(&yaml, setup->arena);
}
