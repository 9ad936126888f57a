/* `kino extract`. */
#include "app/cli/cli.h"
#include "app/extract/job.h"
#include "base/files.h"
#include "base/text.h"
#include "kino/base.h"

#include <string.h>

static const char usage[] =
    "usage: kino extract RECIPE VIDEO_OR_FOLDER ... [key=value ...] -o FILE.h5 [--replace] [--json]\n\n"
    "Makes features of videos, and adds them to FILE.h5. Those that it has already are passed over, so the same\n"
    "command again resumes. A video that fails is reported, and does not stop the others.\n\n"
    "  --replace    extract anew a video that is not the one stored under its id\n"
    "  --json       print one JSON object\n";

typedef struct {
    unsigned device;
    kino_precision precision;
    int threads;
} machine;

static const kino_option machine_options[] = {
    KINO_OPTION(machine, device, .preset = "auto", .choices = KINO_DEVICES, .help = "The device that computes."),
    KINO_OPTION(machine, precision, .preset = "fp32", .choices = KINO_PRECISIONS,
                .help = "The factors of large products are rounded to this precision."),
    KINO_OPTION(machine, threads, .preset = "0", .range = "[0, 1024]",
                .help = "The number of threads; 0 takes every core."),
    {0},
};

/* Of one recipe, or of all if `only` is NULL. */
static void print_help(const kino_recipe_kind *only)
{
    fputs(usage, stdout);
    kino_options_help((kino_section[]){{"", machine_options, 0}, {0}}, stdout);
    if (!only)
        puts("\nRecipes; `kino extract RECIPE --help` lists the options of one:");
    for (const kino_recipe_kind *kind = kino_recipe_kinds; !only && kind->name; kind++)
        printf("  %-16s%s\n", kind->name, kind->summary);
    if (!only)
        return;
    printf("\n%s: %s\n", only->name, only->summary);
    const kino_option *shots = only->input == KINO_FROM_SHOTS ? kino_shot_options : NULL;
    kino_options_help((kino_section[]){{"", only->options, 0}, {"", shots, 0}, {0}}, stdout);
}

static bool apply_settings(kino_strings settings, kino_extraction *job, kino_arena *arena, kino_error *err)
{
    const kino_recipe_kind *kind = job->recipe.kind;
    machine chosen;
    kino_options_preset(machine_options, false, &chosen, arena);
    const kino_settable tables[] = {{machine_options, &chosen},
                                    {kind->options, &job->recipe},
                                    {kind->input == KINO_FROM_SHOTS ? kino_shot_options : NULL, &job->recipe.shots}};
    if (!kino_apply_settings(settings, tables, KINO_COUNT(tables), kino_format(arena, "extract %s", kind->name), arena,
                             err))
        return false;
    kino_set_threads(chosen.threads);
    return (job->device = kino_open_device(chosen.device, chosen.precision, err));
}

static void print_json(const kino_extraction *job, const kino_extraction_tally *tally, kino_arena *arena)
{
    cJSON *report = kino_json_new(arena);
    cJSON_AddStringToObject(report, "output", job->output);
    cJSON_AddStringToObject(report, "recipe", tally->recipe);
    cJSON_AddNumberToObject(report, "added", (double)tally->added);
    cJSON_AddNumberToObject(report, "already_there", (double)tally->known);
    cJSON *failed = cJSON_AddArrayToObject(report, "failed");
    for (size_t i = 0; i < tally->failures.count; i++) {
        cJSON *one = kino_json_append(failed);
        cJSON_AddStringToObject(one, "id", tally->failures.items[i].id);
        cJSON_AddStringToObject(one, "path", tally->failures.items[i].path);
        cJSON_AddStringToObject(one, "error", tally->failures.items[i].message);
    }
    kino_print_json(report, arena);
}

bool kino_extract_command(const kino_invocation *call, kino_error *err)
{
    kino_extraction job = {0};
    const kino_flag flags[] = {
        {"output", 'o', .value = &job.output},
        {"replace", .on = &job.replace},
        {0},
    };
    kino_arguments given;
    if (!kino_read_arguments(call, flags, &given, err))
        return false;
    const kino_strings settings = kino_take_overrides(&given.words, call->arena);
    if (given.words.count && !kino_parse_recipe(given.words.items[0], call->arena, &job.recipe, err))
        return false;
    if (given.help) {
        print_help(job.recipe.kind);
        return true;
    }
    if (given.words.count < 2 || !job.output)
        return kino_fail_usage(err, "extract: needs a recipe, videos and -o FILE.h5; see `kino extract --help`");
    job.inputs = kino_all_but_first(given.words);
    job.given = kino_format(call->arena, "%s %s", given.words.items[0], kino_join(settings, " ", call->arena));
    kino_extraction_tally tally;
    if (!kino_check_h5_name(job.output, err) || !apply_settings(settings, &job, call->arena, err) ||
        !kino_extract(&job, call->arena, &tally, err))
        return false;
    if (given.json)
        print_json(&job, &tally, call->arena);
    else
        printf("%s: %ld added, %ld already there, %zu failed\n", job.output, tally.added, tally.known,
               tally.failures.count);
    return !tally.failures.count ||
           kino_fail(err, "%zu of %zu failed, such as %s", tally.failures.count,
                     tally.failures.count + tally.added + tally.known, tally.failures.items[0].path);
}
