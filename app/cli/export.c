/* `kino export`. */
#include "app/convert/export.h"

#include "app/cli/cli.h"
#include "base/files.h"
#include "base/progress.h"

static const char usage[] =
    "usage: kino export RUN [eval.network=teacher] -o FILE.safetensors [--json]\n\n"
    "Writes a run's weights as the state dict of the PyTorch model, and warns of any setting that this model lacks.\n"
    "RUN may be the folder of a fold or of a stage.\n\n"
    "  --json   print one JSON object\n";

static void print_json(const char *output, const kino_exported *done, kino_arena *arena)
{
    cJSON *report = kino_json_new(arena);
    cJSON_AddStringToObject(report, "output", output);
    cJSON_AddStringToObject(report, "source", done->source);
    cJSON_AddNumberToObject(report, "tensors", (double)done->tensors);
    kino_json_add_strings(report, "no_counterpart", done->unmatched);
    kino_json_add_strings(report, "notes", done->notes);
    kino_print_json(report, arena);
}

bool kino_export_command(const kino_invocation *call, kino_error *err)
{
    const char *output = NULL;
    const kino_flag flags[] = {{"output", 'o', .value = &output}, {0}};
    kino_arguments given;
    if (!kino_read_arguments(call, flags, &given, err))
        return false;
    if (given.help)
        return fputs(usage, stdout) >= 0;
    const kino_strings overrides = kino_take_overrides(&given.words, call->arena);
    if (given.words.count != 1 || !output || !*output)
        return kino_fail_usage(err, "export: needs a run and -o FILE.safetensors; see `kino export --help`");
    kino_exported done;
    if (!kino_export(given.words.items[0], overrides, output, call->tasks, call->arena, &done, err))
        return false;
    for (size_t i = 0; i < done.unmatched.count; i++)
        kino_warn("%s has no counterpart in the PyTorch model, which may refuse these weights or answer differently",
                  done.unmatched.items[i]);
    if (!kino_has_extension(output, ".safetensors"))
        kino_warn("%s is a safetensors file, whatever its name", output);
    if (given.json) {
        print_json(output, &done, call->arena);
        return true;
    }
    printf("Exported %zu tensors of %s to %s.\n", done.tensors, done.source, output);
    for (size_t i = 0; i < done.notes.count; i++)
        puts(done.notes.items[i]);
    return true;
}
