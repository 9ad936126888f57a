#include "kino/apply/predict.h"

#include "cli/cli.h"
#include "kino/apply/outline.h"
#include "kino/base/progress.h"

static const char usage[] =
    "usage: kino predict RUN INPUT ... [--query FILE] [key=value ...] [--json]\n\n"
    "Gives a trained run's answer for new videos. It needs none of the training data.\n\n"
    "An INPUT is a .npy, .npz or .csv file of one video's features, an HDF5 file of one or many videos, or a folder\n"
    "of such files. Commas join the streams of one INPUT, in the order of data.features: rgb.npy,flow.npy\n\n"
    "  --query FILE   the text features of a query, for grounding; it may be repeated, or hold many\n"
    "  --rate N       rows of features in a second of video\n"
    "  --duration S   the seconds that the only video lasts\n"
    "  --key NAME     the array to take, where a video has several\n"
    "  --rows N       rows of a table to print as text (20)\n"
    "  --json         print one JSON object, whole and unrounded\n";

typedef struct {
    kino_prediction_job job;
    const char *folder;
    kino_strings overrides;
    double rows;
    bool json, help;
} request;

static bool read_arguments(const kino_invocation *call, request *ask, kino_error *err)
{
    const char *rate = NULL, *duration = NULL, *rows = "20";
    const kino_flag flags[] = {
        {"query", .values = &ask->job.queries},
        {"rate", .value = &rate},
        {"duration", .value = &duration},
        {"key", .value = &ask->job.key},
        {"rows", .value = &rows},
        {"json", .on = &ask->json},
        {"help", 'h', .on = &ask->help},
        {0},
    };
    kino_strings words = {0};
    if (!kino_read_flags(call, flags, &words, err) ||
        !kino_flag_number("rate", rate, "[1e-6, 1e6]", &ask->job.rate, err) ||
        !kino_flag_number("duration", duration, "[1e-6, 1e9]", &ask->job.duration, err) ||
        !kino_flag_number("rows", rows, "[1, 1e9]", &ask->rows, err))
        return false;
    if (rate && duration)
        return kino_fail_usage(err, "predict: give --rate or --duration, not both");
    ask->overrides = kino_take_overrides(&words, call->arena);
    if (words.count < 2)
        return ask->help || kino_fail_usage(err, "predict: needs a run and features; see `kino predict --help`");
    ask->folder = words.items[0];
    ask->job.inputs = (kino_strings){words.items + 1, words.count - 1, words.count - 1};
    return true;
}

bool kino_predict_command(const kino_invocation *call, kino_error *err)
{
    request ask = {0};
    if (!read_arguments(call, &ask, err))
        return false;
    if (ask.help) {
        fputs(usage, stdout);
        return true;
    }
    kino_trained run;
    const char *folder = kino_answering_folder(ask.folder, call->arena);
    if (!kino_open_run(folder, ask.overrides, call->tasks, call->arena, &run, err))
        return false;
    if (run.generated)
        kino_warn("%s was trained on generated data, and knows nothing of real videos", folder);
    cJSON *report = kino_json_new(call->arena);
    cJSON_AddStringToObject(report, "task", run.setup->task->name);
    cJSON_AddStringToObject(report, "run", folder);
    cJSON_AddBoolToObject(report, "generated_data", run.generated);
    cJSON *answers = cJSON_AddArrayToObject(report, "answers");
    if (!kino_predict(&run, &ask.job, answers, err))
        return false;
    if (ask.json)
        puts(kino_json_text(report, true, call->arena));
    for (const cJSON *answer = answers->child; answer && !ask.json; answer = answer->next) {
        kino_print_outline(answer, (int)ask.rows, stdout);
        fputs(answer->next ? "\n" : "", stdout);
    }
    return true;
}
