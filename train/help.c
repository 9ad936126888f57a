/* Lists the options of training, for `kino train --help` and for the reference of options. */
#include "train/help.h"

#include "base/text.h"
#include "train/choice.h"

#include <string.h>

typedef KINO_LIST(const kino_bound_option *) option_list;

/* `value` is NULL for the option's own default. */
static void print_option(const kino_bound_option *bound, const char *value, FILE *out)
{
    kino_option shown = *bound->option;
    shown.name = bound->key;
    shown.preset = value ? value : shown.preset;
    kino_options_help((const kino_section[]){{"", (const kino_option[]){shown, {0}}, 0}, {0}}, out);
}

static const char *value_of(const kino_bound_option *bound, const kino_config_entries *entries, kino_arena *arena)
{
    const kino_config_entry *entry = kino_last_entry(entries, entries->count, bound->key);
    if (!entry)
        return bound->preset;
    if (entry->text)
        return entry->text;
    return kino_format(arena, entry->listed ? "[%s]" : "%s", kino_join(entry->values, ",", arena));
}

/* Options that only repeat a fault of the authors' code come last, under a heading of their own. */
static void print_options(option_list options, const kino_config_entries *entries, kino_arena *arena, FILE *out)
{
    const char *heading = "\nThese only repeat faults of the authors' code:\n";
    for (size_t i = 0; i < options.count; i++)
        if (!options.items[i]->option->reproduces_bug)
            print_option(options.items[i], value_of(options.items[i], entries, arena), out);
    for (size_t i = 0; i < options.count; i++)
        if (options.items[i]->option->reproduces_bug) {
            fputs(heading, out);
            heading = "";
            print_option(options.items[i], value_of(options.items[i], entries, arena), out);
        }
}

static option_list options_of(const kino_setup *setup, kino_option_owner owner)
{
    option_list options = {0};
    for (size_t i = 0; i < setup->options.count; i++)
        if (setup->options.items[i].owner == owner)
            KINO_PUSH(setup->arena, &options, &setup->options.items[i]);
    return options;
}

static void print_model_heading(const kino_setup *setup, FILE *out)
{
    const kino_task *task = setup->task;
    if (task->model || !setup->model)
        fprintf(out, "task=%s: %s\n", task->name, task->summary);
    else
        fprintf(out, "task=%s model.network=%s: %s\n", task->name, setup->model->name, setup->model->summary);
}

bool kino_print_config_options(const char *config, kino_strings overrides, const kino_task *const *tasks, FILE *out,
                               kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_config_entries entries = {0};
    if (!kino_read_entries(config, &arena, &entries, err) || !kino_add_overrides(overrides, &arena, &entries, err))
        return false;
    const kino_setup *setup = kino_choose_setup(config, &entries, tasks, &arena, err);
    if (!setup)
        return false;

    print_model_heading(setup, out);
    print_options(options_of(setup, KINO_MODEL_OPTION), &entries, &arena, out);
    fputs("\nOptions of its task:\n", out);
    print_options(options_of(setup, KINO_TASK_OPTION), &entries, &arena, out);
    fputs("\nOptions of the trainer:\n", out);
    print_options(options_of(setup, KINO_TRAINER_OPTION), &entries, &arena, out);
    return true;
}

/* The trainer's options are listed once, with their own defaults, though not every model has all of them. */
static void print_trainer_options(const kino_task *const *tasks, kino_arena *arena, FILE *out)
{
    kino_names printed = {0};
    fputs("Options of the trainer, with their defaults:\n", out);
    for (; *tasks; tasks++) {
        const kino_model_list models = kino_models_of(*tasks, arena);
        for (size_t m = 0; m < models.count; m++) {
            const kino_setup *setup = kino_new_setup((kino_choice){*tasks, models.items[m]}, arena);
            const option_list options = options_of(setup, KINO_TRAINER_OPTION);
            for (size_t i = 0; i < options.count; i++) {
                const size_t known = printed.list.count;
                kino_names_add(arena, &printed, options.items[i]->key);
                if (printed.list.count > known)
                    print_option(options.items[i], NULL, out);
            }
        }
    }
}

/* A model's options are followed by the trainer's to which it or its task gives another default. */
static void print_task_options(const kino_task *task, kino_arena *arena, FILE *out)
{
    const kino_config_entries defaults = {0};
    const kino_model_list models = kino_models_of(task, arena);
    if (!models.count)
        return;
    fprintf(out, "\ntask=%s: %s\n", task->name, task->summary);
    print_options(options_of(kino_new_setup((kino_choice){.task = task}, arena), KINO_TASK_OPTION), &defaults, arena,
                  out);
    for (size_t m = 0; m < models.count; m++) {
        const kino_setup *setup = kino_new_setup((kino_choice){task, models.items[m]}, arena);
        option_list options = options_of(setup, KINO_MODEL_OPTION);
        const option_list shared = options_of(setup, KINO_TRAINER_OPTION);
        for (size_t i = 0; i < shared.count; i++)
            if (shared.items[i]->preset)
                KINO_PUSH(arena, &options, shared.items[i]);
        if (!task->model) {
            fputc('\n', out);
            print_model_heading(setup, out);
        }
        print_options(options, &defaults, arena, out);
    }
}

void kino_print_all_options(const kino_task *const *tasks, FILE *out)
{
    KINO_SCOPED_ARENA(arena);
    print_trainer_options(tasks, &arena, out);
    for (; *tasks; tasks++)
        print_task_options(*tasks, &arena, out);
}

void kino_print_users_options(const kino_task *const *tasks, FILE *out)
{
    KINO_SCOPED_ARENA(arena);
    for (; *tasks; tasks++) {
        const kino_task *task = *tasks;
        if (!task->derived_from && !task->model)
            continue;
        const kino_model_list models = kino_models_of(task, &arena);
        if (!models.count)
            continue;
        fprintf(out, "\ntask=%s: %s\n", task->name, task->summary);
        const kino_setup *setup = kino_new_setup((kino_choice){task, models.items[0]}, &arena);
        const option_list options = options_of(setup, KINO_MODEL_OPTION);
        for (size_t i = 0; i < options.count; i++)
            if (task->model || options.items[i]->config == setup->variant)
                print_option(options.items[i], options.items[i]->preset, out);
    }
}
