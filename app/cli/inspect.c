/* `kino inspect`. */
#include "app/inspect/inspect.h"

#include "app/cli/cli.h"
#include "app/cli/outline.h"
#include "base/files.h"

static const char usage[] =
    "usage: kino inspect PATH [--key NAME] [--all] [--json]\n\n"
    "Says what features, annotations, a manifest, a checkpoint or a folder of them hold, and what is wrong with them.\n"
    "The status is 1 if any problem is an error, and not just a warning.\n\n"
    "  --key NAME   the array to look at, where a video has several\n"
    "  --all        read every value; otherwise a large dump is sampled\n"
    "  --json       print one JSON object, whole and unrounded\n";

bool kino_inspect_command(const kino_invocation *call, kino_error *err)
{
    enum { ROWS = 200 };
    kino_inspect_config config = {0};
    const kino_flag flags[] = {{"key", .value = &config.key}, {"all", .on = &config.all}, {0}};
    kino_arguments given;
    if (!kino_read_arguments(call, flags, &given, err))
        return false;
    if (given.help)
        return fputs(usage, stdout) >= 0;
    if (given.words.count != 1)
        return kino_fail_usage(err, "inspect: needs one file or folder; see `kino inspect --help`");
    const char *path = given.words.items[0];
    if (!kino_exists(path))
        return kino_fail(err, "%s: no such file or folder", path);
    cJSON *report = kino_json_new(call->arena);
    const long errors = kino_inspect(path, &config, report);
    if (given.json)
        kino_print_json(report, call->arena);
    else
        kino_print_outline(report, ROWS, stdout);
    fflush(stdout);
    return !errors || kino_fail(err, "%s: %ld error%s", path, errors, errors == 1 ? "" : "s");
}
