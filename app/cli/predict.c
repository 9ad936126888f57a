/* `kino predict`. */
#include "app/predict/predict.h"

#include "app/cli/cli.h"
#include "app/cli/outline.h"
#include "app/extract/videos.h"
#include "app/predict/builtin/builtin.h"
#include "app/predict/csv.h"
#include "base/files.h"
#include "base/outputs.h"
#include "base/progress.h"
#include "data/video/reader.h"

static const char usage[] =
    "usage: kino predict RUN INPUT ... [--query TEXT] [-o FOLDER [--clips N]] [key=value ...] [--json | --csv]\n\n"
    "Gives a run's answer for new videos: a summary, moments, highlights or actions. It needs no training data.\n\n"
    "RUN is a run's folder, or an untrained baseline: builtin:summary, or builtin:moments with a query.\n"
    "An INPUT is a video file or a folder of them. Or it is features: a .npy, .npz or .csv file of one video, an HDF5\n"
    "file of one or many, or a folder of such files. Commas join the streams of one INPUT: rgb.npy,flow.npy\n\n"
    "  --query TEXT     what to look for, or a file of its text features; it may be repeated\n"
    "  --threshold S    list only what scores at least S\n"
    "  -o FOLDER        write answers.json and answers.csv there, and for each answer a page and the summary's video\n"
    "  --clips N        also cut the N best moments, highlights or proposals into files\n"
    "  --budget SHARE   the share of the video that a summary may keep (0.15)\n"
    "  --window N       the steps that the model sees at once; by default, as many as in its training\n"
    "  weights=SOURCE   the backbone's weights: a folder, a file, or a name on the Hugging Face Hub\n"
    "  --rate N         for features without times: their rows in a second, which need not be the run's\n"
    "  --duration S     or the seconds that the only video lasts\n"
    "  --key NAME       the array to take, where a video has several\n"
    "  --rows N         rows of a table to print as text (20)\n"
    "  --csv            print a row for each item, for a spreadsheet\n"
    "  --json           print one JSON object, whole and unrounded\n";

static const char table_file[] = "answers.csv";

typedef struct {
    kino_arguments given;
    kino_prediction_job job;
    const char *folder;
    kino_strings overrides;
    double rows, threshold;
    bool csv;
} request;

static bool read_flags(const kino_invocation *call, request *ask, kino_error *err)
{
    const char *rate = NULL, *duration = NULL, *budget = NULL, *window = NULL, *clips = NULL, *rows = "20";
    const char *threshold = NULL;
    const kino_flag flags[] = {
        {"query", .values = &ask->job.queries},
        {"output", 'o', .value = &ask->job.folder},
        {"clips", .value = &clips},
        {"budget", .value = &budget},
        {"window", .value = &window},
        {"rate", .value = &rate},
        {"duration", .value = &duration},
        {"key", .value = &ask->job.key},
        {"rows", .value = &rows},
        {"threshold", .value = &threshold},
        {"csv", .on = &ask->csv},
        {0},
    };
    double steps = 0, clip_count = 0;
    const bool read = kino_read_arguments(call, flags, &ask->given, err) &&
                      kino_flag_number("rate", rate, "[1e-6, 1e6]", &ask->job.rate, err) &&
                      kino_flag_number("duration", duration, "[1e-6, 1e9]", &ask->job.duration, err) &&
                      kino_flag_number("budget", budget, "(0, 1]", &ask->job.budget, err) &&
                      kino_flag_number("window", window, "[2, 10000]", &steps, err) &&
                      kino_flag_number("clips", clips, "[0, 100]", &clip_count, err) &&
                      kino_flag_number("threshold", threshold, "[-1e30, 1e30]", &ask->threshold, err) &&
                      kino_flag_number("rows", rows, "[1, 1e9]", &ask->rows, err);
    ask->job.threshold = threshold ? &ask->threshold : NULL;
    ask->job.window = (int)steps;
    ask->job.clips = (int)clip_count;
    return read;
}

static bool read_arguments(const kino_invocation *call, request *ask, kino_error *err)
{
    if (!read_flags(call, ask, err))
        return false;
    const char *output = ask->job.folder;
    if (ask->job.rate > 0 && ask->job.duration > 0)
        return kino_fail_usage(err, "predict: give --rate or --duration, not both");
    if (ask->csv && ask->given.json)
        return kino_fail_usage(err, "predict: give --csv or --json, not both");
    if (ask->job.clips && !output)
        return kino_fail_usage(err, "predict: --clips needs -o FOLDER");
    if (output && !kino_is_folder(output) &&
        (kino_is_video_name(output) || kino_has_any_extension(output, ".html .json .csv")))
        return kino_fail_usage(
            err, "-o %s: name a folder; the summary video, the page, the JSON and the CSV go into it", output);
    ask->overrides = kino_take_overrides(&ask->given.words, call->arena);
    if (ask->given.words.count < 2)
        return ask->given.help || kino_fail_usage(err, "predict: needs a run and videos; see `kino predict --help`");
    ask->folder = ask->given.words.items[0];
    ask->job.inputs = kino_all_but_first(ask->given.words);
    return true;
}

static void print_answers(const request *ask, const cJSON *answers)
{
    bool could_cut = false;
    for (const cJSON *answer = answers->child; answer; answer = answer->next) {
        kino_print_outline(answer, (int)ask->rows, stdout);
        fputs(answer->next ? "\n" : "", stdout);
        could_cut |= kino_json_find(answer, "file") && kino_json_find(answer, "summary");
    }
    if (could_cut && !ask->job.folder)
        kino_note("-o FOLDER writes the summary as a video, and a page with pictures.");
}

bool kino_predict_command(const kino_invocation *call, kino_error *err)
{
    request ask = {0};
    if (!read_arguments(call, &ask, err))
        return false;
    if (ask.given.help)
        return fputs(usage, stdout) >= 0;
    if (ask.job.folder) {
        kino_guard_folder(ask.job.folder, "predict", call->arena);
        if (!kino_may_write(kino_join_path(call->arena, ask.job.folder, KINO_ANSWERS_FILE), err) ||
            !kino_may_write(kino_join_path(call->arena, ask.job.folder, table_file), err))
            return false;
    }
    kino_trained run;
    const char *folder = kino_answering_folder(ask.folder, call->arena);
    if (!kino_open_run_or_builtin(folder, ask.overrides, call->tasks, call->arena, &run, err))
        return false;
    const bool has_lists = run.setup->task->answer;
    if (!has_lists && (ask.csv || ask.job.threshold))
        return kino_fail_usage(err, "predict: an embedding has no scores for --csv or --threshold; `kino search` has");
    cJSON *report = kino_json_new(call->arena);
    cJSON_AddStringToObject(report, "task", run.setup->task->name);
    cJSON_AddStringToObject(report, "run", folder);
    kino_label_answers(&run, report);
    cJSON *answers = cJSON_AddArrayToObject(report, "answers");
    ask.job.failures = cJSON_AddArrayToObject(report, "failed");
    if (!kino_predict(&run, &ask.job, answers, err))
        return false;
    const char *output = ask.job.folder;
    if (output && !kino_json_write(kino_join_path(call->arena, output, KINO_ANSWERS_FILE), report, err))
        return false;
    if (output && has_lists &&
        !kino_write_file(kino_join_path(call->arena, output, table_file), kino_put_answers_csv, answers, err))
        return false;
    if (ask.given.json)
        kino_print_json(report, call->arena);
    else if (ask.csv)
        kino_put_answers_csv(stdout, answers);
    else
        print_answers(&ask, answers);
    const int failed = cJSON_GetArraySize(ask.job.failures);
    return !failed || kino_fail(err, "predict: %d of the videos got no answer", failed);
}
