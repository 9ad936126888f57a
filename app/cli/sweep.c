/* `kino sweep`. */
#include "app/sweep/sweep.h"

#include "app/cli/cli.h"
#include "base/files.h"
#include "base/guest.h"
#include "base/interrupt.h"
#include "base/ranks.h"
#include "train/layout.h"

#include <string.h>

static const char help[] =
    "usage: kino sweep TABLE [key=value ...] -o DIR [--dry-run] [--keep-runs] [--jobs N] [--shard i/N] [--json]\n\n"
    "Trains and scores every row of a table with every seed, and writes table.{md,csv,tex} and report.html.\n"
    "The same command again resumes, and runs only what is new. Under mpirun, the ranks share the runs.\n"
    "TABLE is a file, or a name that `kino configs tables` lists.\n\n"
    "  key=value    an option of `kino train` for every run, or a key of the table such as seeds=5\n"
    "  -o DIR       the sweep's folder\n"
    "  --dry-run    check every row, and list the runs with their times\n"
    "  --keep-runs  keep the weights that another build of Kino trained, and score them again\n"
    "  --jobs N     runs side by side; by default as many as fill the cores, with threads=1 each\n"
    "  --shard i/N  do part i of N jobs that share DIR, counted from 0 or from 1\n"
    "  --json       print one JSON object, unrounded\n";

typedef struct {
    kino_arguments given;
    kino_sweep_request sweep;
    kino_share share;
    bool dry_run;
} request;

static bool read_count(const char *text, const char *range, int *count, kino_arena *arena, kino_error *err)
{
    return kino_option_set(&(kino_option){.type = KINO_OPTION_INT, .range = range}, text, count, arena, err);
}

static bool read_share(const char *jobs, const char *shard, kino_arena *arena, kino_share *share, kino_error *err)
{
    const size_t slash = strcspn(shard, "/");
    if (jobs && !read_count(jobs, "[1, 4096]", &share->jobs, arena, err))
        return kino_fail_usage(err, "--jobs: expected a whole number from 1 to 4096, not \"%s\"", jobs);
    if (!shard[slash] || !read_count(kino_copy_text(arena, shard, slash), "[0, inf)", &share->shard, arena, err) ||
        !read_count(shard + slash + 1, "[1, 10000]", &share->shards, arena, err) || share->shard > share->shards)
        return kino_fail_usage(err, "--shard: expected i/N, with i from 0 to N - 1 or from 1 to N, not \"%s\"", shard);
    share->shard %= share->shards;
    return true;
}

static bool read_arguments(const kino_invocation *call, request *ask, kino_error *err)
{
    const char *jobs = NULL, *shard = "0/1";
    const kino_flag flags[] = {
        {"output", 'o', .value = &ask->sweep.folder},
        {"dry-run", .on = &ask->dry_run},
        {"keep-runs", .on = &ask->sweep.keep_runs},
        {"jobs", 'j', .value = &jobs},
        {"shard", .value = &shard},
        {0},
    };
    if (!kino_read_arguments(call, flags, &ask->given, err) || !read_share(jobs, shard, call->arena, &ask->share, err))
        return false;
    ask->sweep.overrides = kino_take_overrides(&ask->given.words, call->arena);
    ask->sweep.table = ask->given.words.count ? ask->given.words.items[0] : NULL;
    if (ask->given.words.count > 1)
        return kino_fail_usage(err, "%s: expected key=value", ask->given.words.items[1]);
    return ask->given.help || (ask->sweep.table && ask->sweep.folder && ask->sweep.folder[0]) ||
           kino_fail_usage(err, "sweep: needs a table and -o DIR; see `kino sweep --help`");
}

static bool report(const request *ask, kino_sweep *sweep, kino_arena *arena, kino_error *err)
{
    const kino_sweep_table *table = kino_tabulate_sweep(sweep, err);
    if (!table)
        return false;
    if (ask->given.json) {
        cJSON *object = kino_json_new(arena);
        kino_table_to_json(table, object);
        kino_print_json(object, arena);
    } else {
        kino_print_markdown(table, stdout);
    }
    if (!table->set_aside && !ask->given.json)
        printf("\nThe tables are in %s. The report is %s.\n", ask->sweep.folder,
               kino_join_path(arena, ask->sweep.folder, KINO_REPORT_FILE));
    fflush(stdout);
    return kino_check_sweep(sweep, ask->share, err);
}

/* If a signal ended a rank that is done, the others would be killed before they have saved. */
static bool wait_for_ranks(kino_error *err)
{
    KINO_SCOPED_ARENA(signals);
    kino_catch_interrupts(&signals);
    return kino_ranks_barrier(err);
}

bool kino_sweep_command(const kino_invocation *call, kino_error *err)
{
    request ask = {.sweep.tasks = call->tasks};
    if (!kino_join_ranks_to_fork(call->arena, err) || !read_arguments(call, &ask, err))
        return false;
    const bool leads = kino_own_rank() == 0;
    if (!leads && (ask.given.help || ask.dry_run))
        return true;
    if (ask.given.help)
        return fputs(help, stdout) >= 0;
    if (!ask.dry_run)
        kino_stop_at_interrupts(ask.sweep.folder, call->arena);
    kino_sweep *sweep = kino_plan_sweep(ask.sweep, call->arena, err);
    if (!sweep)
        return false;
    if (ask.dry_run)
        return kino_rehearse_sweep(sweep, ask.share, ask.given.json, stdout, err);
    /* The ranks divide the shard. */
    const kino_share own = {ask.share.shard + ask.share.shards * kino_own_rank(), ask.share.shards * kino_rank_count(),
                            ask.share.jobs, .in_process = kino_is_guest()};
    if (kino_run_sweep(sweep, own, err))
        return wait_for_ranks(err) && (!leads || report(&ask, sweep, call->arena, err));
    kino_tabulate_sweep(sweep, &(kino_error){0}); /* of what has finished */
    return false;
}
