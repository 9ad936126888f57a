/* `kino train` and `kino eval`, which take the same arguments. */
#include "train/run.h"

#include "app/cli/cli.h"
#include "app/report/report.h"
#include "base/progress.h"
#include "base/ranks.h"
#include "train/help.h"

static const char train_usage[] =
    "usage: kino train CONFIG [key=value ...] -o RUN [--json] [--profile]\n\n"
    "Trains a model, scores it and writes a report. The same command again resumes the run.\n"
    "CONFIG is a file, or a name that `kino configs` lists. Each key=value replaces one of its options.\n"
    "Under mpirun or srun, the processes train this one run together.\n\n"
    "  -o RUN     the run's folder\n"
    "  --json     print one JSON object, unrounded\n"
    "  --profile  say where the time went: by phase, and inside a step by op\n"
    "  --options  list the options of every task and model\n\n"
    "Examples:\n"
    "  kino train detection/own-data data.root=DIR -o runs/first         your own videos\n"
    "  kino train summarization/tvsum data.root=DIR seed=1 -o runs/b     a benchmark, with another seed\n"
    "  kino train summarization/tvsum --help                             that config's options and their values\n";

static const char eval_usage[] =
    "usage: kino eval RUN [key=value ...] [-o DIR] [--json]\n\n"
    "Scores a run, or its weights on other data, and writes the predictions.\n"
    "Each key=value replaces an option of the run; `kino train RUN/config.yaml --help` lists those.\n\n"
    "  -o DIR  where the predictions go; by default a folder of their own under RUN/eval\n"
    "  --json  print one JSON object, unrounded\n";

typedef struct {
    kino_arguments given;
    const char *subject, *output; /* the config or the run; the folder after -o */
    kino_strings overrides;
    bool profile, lists_options;
} request;

static bool read_arguments(const kino_invocation *call, request *ask, kino_error *err)
{
    const kino_flag flags[] = {{"output", 'o', .value = &ask->output},
                               {"profile", .on = &ask->profile},
                               {"options", .on = &ask->lists_options},
                               {0}};
    if (!kino_read_arguments(call, flags, &ask->given, err))
        return false;
    ask->overrides = kino_take_overrides(&ask->given.words, call->arena);
    ask->subject = ask->given.words.count ? ask->given.words.items[0] : NULL;
    return ask->given.words.count < 2 || kino_fail_usage(err, "%s: expected key=value", ask->given.words.items[1]);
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
    if (ask.subject && (ask.given.help || ask.lists_options))
        return kino_print_config_options(ask.subject, ask.overrides, call->tasks, stdout, err);
    if (ask.lists_options) {
        kino_print_all_options(call->tasks, stdout);
        return true;
    }
    if (ask.given.help) {
        fputs(train_usage, stdout);
        kino_print_users_options(call->tasks, stdout);
        return true;
    }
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
        return fputs(eval_usage, stdout) >= 0;
    if (ask.profile || ask.lists_options)
        return kino_fail_usage(err, "eval: --%s is for `kino train`", ask.profile ? "profile" : "options");
    if (!ask.subject)
        return kino_fail_usage(err, "eval: needs a run's folder; see `kino eval --help`");
    kino_outcome outcome;
    if (!kino_evaluate(ask.subject, ask.overrides, ask.output, call->tasks, call->arena, &outcome, err))
        return false;
    report(&ask, &outcome, NULL, call->arena);
    return true;
}
