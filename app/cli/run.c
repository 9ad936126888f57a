/* `kino train` and `kino eval`, which take the same arguments. */
#include "train/run.h"

#include "app/cli/cli.h"
#include "app/report/report.h"
#include "base/progress.h"
#include "base/ranks.h"
#include "train/choice.h"

typedef struct {
    kino_arguments given;
    const char *subject, *output; /* the config or the run; the folder after -o */
    kino_strings overrides;
    bool profile;
} request;

static bool read_arguments(const kino_invocation *call, request *ask, kino_error *err)
{
    const kino_flag flags[] = {{"output", 'o', .value = &ask->output}, {"profile", .on = &ask->profile}, {0}};
    if (!kino_read_arguments(call, flags, &ask->given, err))
        return false;
    ask->overrides = kino_take_overrides(&ask->given.words, call->arena);
    ask->subject = ask->given.words.count ? ask->given.words.items[0] : NULL;
    return ask->given.words.count < 2 || kino_fail_usage(err, "%s: expected key=value", ask->given.words.items[1]);
}

static void print_model_help(const kino_setup *setup)
{
    const kino_task *task = setup->task;
    if (task->model)
        printf("\ntask=%s: %s\n", task->name, task->summary);
    else
        printf("\ntask=%s model.network=%s: %s\n", task->name, setup->model->name, setup->model->summary);
    kino_print_own_options(setup, stdout);
}

/* With a config, only its model's options. */
static bool print_help(const kino_invocation *call, const char *usage, const char *config, kino_error *err)
{
    const kino_setup *only = config ? kino_setup_of_config(config, call->tasks, call->arena, err) : NULL;
    if (config && !only)
        return false;
    printf("%s  --json    print one JSON object, unrounded\n\nOptions of every task, with their defaults:\n", usage);
    kino_print_common_options(stdout);
    if (only)
        print_model_help(only);
    for (const kino_task *const *task = call->tasks; *task && !only; task++) {
        const kino_model_list models = kino_models_of(*task, call->arena);
        for (size_t i = 0; i < models.count; i++)
            print_model_help(kino_new_setup((kino_choice){*task, models.items[i]}, call->arena));
    }
    return true;
}

static void print_profile(kino_profile *profile)
{
    putchar('\n');
    kino_print_ops(profile, stdout);
    kino_print_phases(profile, stdout);
}

static void report(const request *ask, const kino_outcome *outcome, kino_profile *profile, kino_arena *arena)
{
    if (!ask->given.json) {
        kino_print_outcome(outcome, stdout);
        if (profile)
            print_profile(profile);
        return;
    }
    cJSON *object = kino_json_new(arena);
    kino_outcome_to_json(outcome, object);
    cJSON_AddStringToObject(object, "folder", outcome->folder);
    if (profile)
        kino_profile_to_json(profile, cJSON_AddObjectToObject(object, "profile"));
    kino_print_json(object, arena);
}

bool kino_train_command(const kino_invocation *call, kino_error *err)
{
    request ask = {0};
    if (!kino_join_ranks(call->arena, err) || !read_arguments(call, &ask, err))
        return false;
    if (ask.given.help)
        return print_help(call,
                          "usage: kino train CONFIG [key=value ...] -o RUN [--json] [--profile]\n\n"
                          "Trains, evaluates and reports. The same command again resumes.\n"
                          "CONFIG is a file, or a name that `kino configs` lists.\n"
                          "Under mpirun or srun, the processes train this one run together.\n\n"
                          "  -o RUN    the run's folder\n"
                          "  --profile say where the time went: by phase, and inside a step by op\n",
                          ask.subject, err);
    if (!ask.subject || !ask.output || !ask.output[0])
        return kino_fail_usage(err, "train: needs a config and -o RUN; see `kino train --help`");
    kino_stop_at_interrupts(ask.output, call->arena);
    kino_setup *setup = kino_load_setup(ask.subject, ask.overrides, call->tasks, call->arena, err);
    if (!setup)
        return false;
    setup->together = true;
    KINO_SCOPED_ARENA(timings); /* the run's own arena is at times the loading thread's */
    setup->profile = ask.profile ? kino_profile_new(&timings) : NULL;
    if (kino_own_rank() > 0)
        kino_mute_progress();
    kino_outcome outcome;
    if (!kino_train(setup, ask.output, &outcome, err))
        return false;
    if (kino_own_rank() > 0)
        return true;
    report(&ask, &outcome, setup->profile, call->arena);
    const char *page = kino_report_folder(ask.output, call->arena, err);
    if (page && !ask.given.json)
        printf("The report is %s.\n", page);
    return page != NULL;
}

bool kino_eval_command(const kino_invocation *call, kino_error *err)
{
    request ask = {0};
    if (!read_arguments(call, &ask, err))
        return false;
    if (ask.given.help)
        return print_help(call,
                          "usage: kino eval RUN [key=value ...] [-o DIR] [--json]\n\n"
                          "Scores a run, or its weights on other data, and writes the predictions.\n\n"
                          "  -o DIR    where they go; by default a folder of their own under RUN/eval\n",
                          NULL, err);
    if (ask.profile)
        return kino_fail_usage(err, "eval: --profile is for `kino train`");
    if (!ask.subject)
        return kino_fail_usage(err, "eval: needs a run's folder; see `kino eval --help`");
    kino_outcome outcome;
    if (!kino_evaluate(ask.subject, ask.overrides, ask.output, call->tasks, call->arena, &outcome, err))
        return false;
    report(&ask, &outcome, NULL, call->arena);
    return true;
}
