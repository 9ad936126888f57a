/* `kino tensors`. */
#include "app/predict/tensors.h"

#include "app/cli/cli.h"
#include "app/cli/outline.h"
#include "base/files.h"
#include "base/outputs.h"
#include "data/formats/npy.h"

#include <limits.h>

static const char usage[] =
    "usage: kino tensors RUN [INPUT] [--name NAME] [--query TEXT] [key=value ...] [-o FILE.npz] [--json]\n\n"
    "Looks inside a trained model. Without an INPUT it counts the parameters of each layer. With one video, or its\n"
    "features, it lists the tensors that the model computes: each layer's output, attention maps, and the outputs.\n\n"
    "  --name NAME    take only this tensor; it may be repeated\n"
    "  -o FILE.npz    save the tensors for NumPy\n"
    "  --video ID     the video to take, where the INPUT has several\n"
    "  --query TEXT   what to look for, or a file of its text features\n"
    "  --key NAME     the array to take, where a video has several\n"
    "  --rate N       for features without times: their rows in a second of video\n"
    "  --duration S   or the seconds that the video lasts\n"
    "  --json         print one JSON object\n";

typedef struct {
    kino_arguments given;
    kino_prediction_job job;
    kino_strings names, overrides;
    const char *output;
} request;

static bool read_arguments(const kino_invocation *call, request *ask, kino_error *err)
{
    const char *rate = NULL, *duration = NULL;
    const kino_flag flags[] = {
        {"name", .values = &ask->names},     {"output", 'o', .value = &ask->output},
        {"video", .value = &ask->job.video}, {"query", .values = &ask->job.queries},
        {"key", .value = &ask->job.key},     {"rate", .value = &rate},
        {"duration", .value = &duration},    {0},
    };
    if (!kino_read_arguments(call, flags, &ask->given, err) ||
        !kino_flag_number("rate", rate, "[1e-6, 1e6]", &ask->job.rate, err) ||
        !kino_flag_number("duration", duration, "[1e-6, 1e9]", &ask->job.duration, err))
        return false;
    if (ask->given.help)
        return true;
    ask->overrides = kino_take_overrides(&ask->given.words, call->arena);
    const size_t least = ask->names.count || ask->output || ask->job.video || ask->job.queries.count ? 2 : 1;
    if (ask->given.words.count < least || ask->given.words.count > 2)
        return kino_fail_usage(err, "tensors: needs a run, and for its tensors one input; see `kino tensors --help`");
    if (ask->output && !kino_has_extension(ask->output, ".npz"))
        return kino_fail_usage(err, "-o %s: the file's name must end in .npz", ask->output);
    ask->job.inputs = kino_all_but_first(ask->given.words);
    return !ask->output || kino_guard_file(ask->output, "tensors", call->arena, err);
}

static bool list_tensors(const request *ask, const kino_trained *run, cJSON *report, kino_arena *arena, kino_error *err)
{
    kino_named_arrays tensors;
    if (!kino_read_tensors(run, &ask->job, ask->names, arena, &tensors, err))
        return false;
    cJSON *rows = cJSON_AddArrayToObject(report, "tensors");
    for (size_t i = 0; i < tensors.count; i++) {
        cJSON *row = kino_json_append(rows);
        cJSON_AddStringToObject(row, "name", tensors.items[i].name);
        cJSON_AddStringToObject(row, "shape", kino_array_shape_text(&tensors.items[i].array, arena));
    }
    if (!ask->output)
        return true;
    cJSON_AddStringToObject(report, "output", ask->output);
    return kino_make_folder(kino_folder_of(arena, ask->output), err) &&
           kino_npz_write(ask->output, tensors.items, tensors.count, err);
}

bool kino_tensors_command(const kino_invocation *call, kino_error *err)
{
    request ask = {0};
    if (!read_arguments(call, &ask, err))
        return false;
    if (ask.given.help)
        return fputs(usage, stdout) >= 0;
    kino_trained run;
    const char *folder = kino_answering_folder(ask.given.words.items[0], call->arena);
    if (!kino_open_run(folder, ask.overrides, call->tasks, call->arena, &run, err))
        return false;
    cJSON *report = kino_json_new(call->arena);
    if (ask.job.inputs.count ? !list_tensors(&ask, &run, report, call->arena, err)
                             : !kino_count_parameters(folder, report, call->arena, err))
        return false;
    if (ask.given.json)
        kino_print_json(report, call->arena);
    else
        kino_print_outline(report, INT_MAX, stdout);
    return true;
}
