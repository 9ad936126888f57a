/* `kino inspect`. */
#include "app/inspect/inspect.h"

#include "app/cli/cli.h"
#include "app/cli/outline.h"
#include "base/files.h"
#include "base/text.h"
#include "data/manifest_files.h"

static const char usage[] =
    "usage: kino inspect PATH [KEY=VALUE ...] [--config CONFIG] [--key NAME] [--all] [--json]\n\n"
    "Says what features, annotations, a checkpoint or a folder of them hold, and what is wrong with them. A folder "
    "with\n"
    "a manifest, or a config's data, is opened as `kino train` opens it, under the same overrides, and gets the same\n"
    "verdict. The status is 1 if any problem is an error, and not just a warning.\n\n"
    "  --config CONFIG  the config to open a folder with; by default the own-data configs that its manifest fits\n"
    "  --key NAME       the array to look at, where a video has several\n"
    "  --all            read every value; otherwise a large dump is sampled\n"
    "  --json           print one JSON object, whole and unrounded\n";

/* A manifest on its own takes the overrides that say how to read it. Any other needs a config to go to. */
static bool read_layout(kino_inspect_config *config, bool takes_others, kino_arena *arena, kino_error *err)
{
    static const kino_option options[] = {KINO_LAYOUT_OPTIONS("data.", 0), {0}};
    kino_strings own = {0};
    for (size_t i = 0; i < config->overrides.count; i++) {
        const char *word = config->overrides.items[i];
        if (!takes_others || kino_starts_with(word, "data.columns=") || kino_starts_with(word, "data.label_rate="))
            KINO_PUSH(arena, &own, word);
    }
    return kino_apply_settings(own, &(kino_settable){options, &config->layout}, 1, "inspect", arena, err);
}

bool kino_inspect_command(const kino_invocation *call, kino_error *err)
{
    enum { ROWS = 200 };
    kino_inspect_config config = {.tasks = call->tasks ? call->tasks : kino_tasks};
    const kino_flag flags[] = {
        {"config", .value = &config.config}, {"key", .value = &config.key}, {"all", .on = &config.all}, {0}};
    kino_arguments given;
    if (!kino_read_arguments(call, flags, &given, err))
        return false;
    if (given.help)
        return fputs(usage, stdout) >= 0;
    config.overrides = kino_take_overrides(&given.words, call->arena);
    if (given.words.count != 1)
        return kino_fail_usage(err, "inspect: needs one file or folder; see `kino inspect --help`");
    const char *path = given.words.items[0];
    if (!kino_exists(path))
        return kino_fail(err, "%s: no such file or folder", path);
    if (config.config && !kino_is_folder(path))
        return kino_fail_usage(err, "--config: goes with a folder of data, which %s is not", path);
    if (!read_layout(&config, kino_is_folder(path) || kino_has_any_extension(path, ".yaml .yml"), call->arena, err))
        return false;
    cJSON *report = kino_json_new(call->arena);
    const long errors = kino_inspect(path, &config, report);
    if (given.json)
        kino_print_json(report, call->arena);
    else
        kino_print_outline(report, ROWS, stdout);
    fflush(stdout);
    return !errors || kino_fail(err, "%s: %ld error%s", path, errors, errors == 1 ? "" : "s");
}
