/* `kino import`. */
#include "app/convert/import.h"

#include "app/cli/cli.h"

static const char usage[] =
    "usage: kino import CONFIG CHECKPOINT [key=value ...] -o RUN [--with NAME=FILE] [--json]\n\n"
    "Makes a run of a PyTorch or safetensors checkpoint, which is read as data and never run. Sizes come from the\n"
    "checkpoint, and the protocol is the one that its weights need. No dataset is read.\n\n"
    "  -o RUN             a new folder\n"
    "  --with NAME=FILE   a further checkpoint: teacher=FILE, or high=FILE and low=FILE for a scorer's autoencoders\n"
    "  --json             print one JSON object\n";

static void print_json(const kino_import_job *job, const kino_imported *done, kino_arena *arena)
{
    cJSON *report = kino_json_new(arena);
    cJSON_AddStringToObject(report, "folder", job->folder);
    cJSON_AddNumberToObject(report, "tensors", (double)done->tensors);
    cJSON_AddNumberToObject(report, "values", (double)done->values);
    kino_json_add_strings(report, "options", done->options);
    kino_print_json(report, arena);
}

bool kino_import_command(const kino_invocation *call, kino_error *err)
{
    kino_import_job job = {0};
    const kino_flag flags[] = {{"output", 'o', .value = &job.folder}, {"with", .values = &job.parts}, {0}};
    kino_arguments given;
    if (!kino_read_arguments(call, flags, &given, err))
        return false;
    if (given.help)
        return fputs(usage, stdout) >= 0;
    job.overrides = kino_take_overrides(&given.words, call->arena);
    if (given.words.count != 2 || !job.folder || !*job.folder)
        return kino_fail_usage(err, "import: needs a config, a checkpoint and -o RUN; see `kino import --help`");
    job.config = given.words.items[0];
    job.checkpoint = given.words.items[1];
    kino_imported done;
    if (!kino_import(&job, call->tasks, call->arena, &done, err))
        return false;
    if (given.json) {
        print_json(&job, &done, call->arena);
        return true;
    }
    printf("Imported %zu tensors with %zu values into %s.\n", done.tensors, done.values, job.folder);
    for (size_t i = 0; i < done.options.count; i++)
        printf("%s  %s\n", i ? "" : "The checkpoint sets:\n", done.options.items[i]);
    return true;
}
