/* The `kino` command: finds the subcommand, runs it, and prints its error. */
#include "app/cli/cli.h"
#include "base/crash.h"
#include "base/guest.h"
#include "base/program.h"
#include "base/progress.h"
#include "base/ranks.h"
#include "kino/base.h"
#include "kino/kino.h"
#include "kino/task.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name, *summary;
    bool (*run)(const kino_invocation *call, kino_error *err);
} commands[] = {
    {"train", "trains a model, evaluates it and reports", kino_train_command},
    {"eval", "scores a run, or its weights on other data", kino_eval_command},
    {"sweep", "runs an ablation table over seeds", kino_sweep_command},
    {"configs", "lists the configs and tables that come with Kino", kino_configs_command},
    {"report", "rebuilds a report, or compares runs on one page", kino_report_command},
    {"predict", "gives a run's answer for new videos", kino_predict_command},
    {"tensors", "counts a run's parameters, and saves the tensors inside it", kino_tensors_command},
    {"index", "embeds videos into an index, or adds to one", kino_index_command},
    {"search", "finds the indexed videos that are most like a video", kino_search_command},
    {"extract", "makes features of videos, or of queries", kino_extract_command},
    {"shots", "finds the shots of a video", kino_shots_command},
    {"score", "scores predictions on a benchmark", kino_score_command},
    {"label", "makes grounding labels from CLIP, narrations or captions", kino_label_command},
    {"inspect", "says what a file or folder holds, and what is wrong with it", kino_inspect_command},
    {"pack", "puts many small feature files into one", kino_pack_command},
    {"import", "makes a run of a PyTorch checkpoint", kino_import_command},
    {"export", "writes a run's weights for PyTorch", kino_export_command},
    {0},
};

static void print_help(FILE *out)
{
    fputs("Kino trains and scores video-understanding models on extracted features.\n\n"
          "usage: kino COMMAND [arguments]\n\n",
          out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-7s  %s\n", command->name, command->summary);
    fputs("\n`kino COMMAND --help` says more; `kino --version` names this build.\n"
          "With the Python package, --plugin FILE.py gives any command the models that a file defines.\n",
          out);
}

/* Training and sweeps are shared among ranks. Any other command is done once. */
static bool run_command(const struct command *command, const kino_invocation *call, kino_error *err)
{
    bool spare = false;
    const bool shared = command->run == kino_train_command || command->run == kino_sweep_command;
    return (shared || kino_find_spare_ranks(call->argc, call->argv, call->arena, &spare, err)) &&
           (spare || command->run(call, err));
}

static bool dispatch(const kino_invocation *call, kino_error *err)
{
    const char *name = call->argv[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return true;
    }
    if (strcmp(name, "--version") == 0) {
        printf("kino %s (%s)\n", kino_version, kino_commit);
        return true;
    }
    kino_strings names = {0};
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(name, command->name) == 0)
            return run_command(command, call, err);
        KINO_PUSH(call->arena, &names, command->name);
    }
    const char *nearest = kino_nearest_name(name, names.items, names.count);
    return nearest ? kino_fail_usage(err, "%s: unknown command; did you mean %s?", name, nearest)
                   : kino_fail_usage(err, "%s: unknown command; see `kino --help`", name);
}

static bool is_built_in(const kino_task *task)
{
    const kino_task *const *own = kino_tasks;
    while (*own && *own != task)
        own++;
    return *own != NULL;
}

static bool count_own_tasks(const kino_task *const *tasks, kino_error *err)
{
    while (*tasks && is_built_in(*tasks))
        tasks++;
    return !*tasks || kino_has_host() || kino_count_program_as_code(err);
}

/* The innermost kino_call_command of this thread. */
static _Thread_local struct caller {
    kino_arena *arena;
    const char *json;
} * caller;

void kino_print_json(const cJSON *report, kino_arena *arena)
{
    if (caller)
        caller->json = kino_json_text(report, false, caller->arena);
    else
        puts(kino_json_text(report, true, arena));
}

kino_invocation kino_invocation_of(const char *command, kino_strings words, kino_arena *arena)
{
    kino_strings all = {0};
    KINO_PUSH(arena, &all, command);
    KINO_PUSH(arena, &all, "--json");
    for (size_t i = 0; i < words.count; i++)
        KINO_PUSH(arena, &all, kino_format(arena, "%s", words.items[i]));
    KINO_PUSH(arena, &all, NULL);
    return (kino_invocation){(int)all.count - 1, (char **)all.items, .arena = arena};
}

const char *kino_call_command(kino_strings words, const kino_task *const *tasks, kino_arena *arena, kino_error *err)
{
    if (!words.count) {
        kino_set_error(err, KINO_STATUS_USAGE, "name a command; see `kino --help`");
        return NULL;
    }
    KINO_SCOPED_ARENA(scratch);
    kino_invocation call = kino_invocation_of(words.items[0], kino_all_but_first(words), &scratch);
    call.tasks = tasks;
    struct caller own = {arena, "{}"}, *outer = caller;
    caller = &own;
    const bool succeeded = count_own_tasks(tasks, err) && dispatch(&call, err);
    caller = outer;
    kino_progress_clear();
    return succeeded ? own.json : NULL;
}

int kino_main(int argc, char **argv, const struct kino_task *const *tasks)
{
    if (argc < 2) {
        print_help(stderr);
        return KINO_STATUS_USAGE;
    }
    KINO_SCOPED_ARENA(arena);
    kino_error err = {0};
    kino_explain_crashes();
    signal(SIGXFSZ, SIG_IGN); /* so that a write past `ulimit -f` fails as on a full disk */
    const kino_invocation call = {argc - 1, argv + 1, tasks, &arena};
    const bool succeeded =
        count_own_tasks(tasks, &err) && dispatch(&call, &err) &&
        ((fflush(stdout) == 0 && !ferror(stdout)) || kino_fail(&err, "standard output: %s", strerror(errno)));
    const bool done = kino_ranks_conclude(succeeded, &err);
    if (!done && kino_own_rank() == 0)
        kino_note("kino: %s", err.message);
    return done ? 0 : err.status;
}
