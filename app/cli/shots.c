/* `kino shots`. */
#include "app/cli/cli.h"
#include "app/cli/outline.h"
#include "app/extract/videos.h"
#include "base/files.h"
#include "base/text.h"
#include "data/video/scan.h"
#include "kino/base.h"

#include <limits.h>

static const char usage[] =
    "usage: kino shots VIDEO ... [--detector content|adaptive] [key=value ...] [--scores] [--json]\n\n"
    "Finds a video's shots, as PySceneDetect does. A cut is the number of the first frame of a new shot.\n"
    "Several videos, or a folder of them, are read side by side; the JSON then lists them under \"videos\".\n\n"
    "  --detector NAME   the same as detector=NAME\n"
    "  --scores          also give each frame's change from the one before, to choose a threshold by\n"
    "  --json            print one JSON object, whole and unrounded\n\n";

typedef struct {
    kino_arguments given;
    kino_shot_settings settings;

    int threads;
    bool scores;
} request;

static const kino_option options[] = {
    KINO_OPTION(request, threads, .preset = "0", .range = "[0, 4096]",
                .help = "The number of threads; 0 takes every core."),
    {0},
};

static bool read_arguments(const kino_invocation *call, request *ask, kino_error *err)
{
    const char *detector = NULL;
    const kino_flag flags[] = {
        {"detector", .value = &detector},
        {"scores", .on = &ask->scores},
        {0},
    };
    if (!kino_read_arguments(call, flags, &ask->given, err))
        return false;
    kino_strings settings = kino_take_overrides(&ask->given.words, call->arena);
    if (detector)
        KINO_PUSH(call->arena, &settings, kino_format(call->arena, "detector=%s", detector));
    if (!ask->given.words.count)
        return ask->given.help || kino_fail_usage(err, "shots: needs a video; see `kino shots --help`");
    const kino_settable tables[] = {{kino_shot_options, &ask->settings}, {options, ask}};
    kino_options_preset(kino_shot_options, false, &ask->settings, call->arena);
    return kino_apply_settings(settings, tables, KINO_COUNT(tables), "shots", call->arena, err);
}

static void describe_shots(const kino_scanned *found, cJSON *report)
{
    cJSON *cuts = cJSON_AddArrayToObject(report, "cuts"), *times = cJSON_AddArrayToObject(report, "cut_times");
    cJSON *shots = cJSON_AddArrayToObject(report, "shots");
    for (size_t i = 0; i <= found->cuts.count; i++) {
        const kino_cut start = kino_shot_start(found, i), end = kino_shot_start(found, i + 1);
        if (i > 0) {
            cJSON_AddItemToArray(cuts, cJSON_CreateNumber(start.frame));
            cJSON_AddItemToArray(times, cJSON_CreateNumber(start.time));
        }
        cJSON *shot = kino_json_append(shots);
        cJSON_AddNumberToObject(shot, "start", start.time);
        cJSON_AddNumberToObject(shot, "end", end.time);
        cJSON_AddNumberToObject(shot, "first_frame", start.frame);
        cJSON_AddNumberToObject(shot, "frames", end.frame - start.frame);
    }
}

/* Any thread may call this. */
static bool find_shots(const request *ask, const char *path, const char *label, cJSON *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_numbers scores = {0};
    const kino_scan scan = {.shots = &ask->settings, .scores = ask->scores ? &scores : NULL, .label = label};
    kino_scanned found;
    cJSON_AddStringToObject(report, "video", path);
    if (!kino_scan_video(path, &scan, &scratch, &found, err))
        return false;
    cJSON_AddNumberToObject(report, "width", found.facts.width);
    cJSON_AddNumberToObject(report, "height", found.facts.height);
    cJSON_AddNumberToObject(report, "frames", found.facts.frames);
    cJSON_AddNumberToObject(report, "duration", found.facts.duration);
    cJSON_AddStringToObject(report, "detector", kino_option_show(kino_shot_options, &ask->settings, &scratch).items[0]);
    describe_shots(&found, report);
    if (ask->scores)
        kino_json_add_numbers(report, "scores", scores.items, scores.count);
    return true;
}

/* Cores are better used by a video each than by sharing one video's frames. A bad video does not stop the others. */
static void find_all_shots(const request *ask, kino_video_files files, cJSON *report, kino_arena *arena)
{
    const int count = (int)files.count, threads = kino_threads(), workers = KINO_MAX(KINO_MIN(threads, count), 1);
    kino_set_threads(threads / workers);
    cJSON **each = KINO_NEW(arena, cJSON *, count);
    kino_progress_bar progress = kino_progress_start("videos", 0, count);
    long done = 0;
#pragma omp parallel for schedule(dynamic) num_threads(workers)
    for (int i = 0; i < count; i++) {
        kino_error cause;
        each[i] = cJSON_CreateObject();
        const bool found = find_shots(ask, files.items[i].path, NULL, each[i], &cause);
#pragma omp critical
        {
            if (!found) {
                kino_note("kino: %s", kino_printable(cause.message, arena));
                cJSON_AddStringToObject(each[i], "error", cause.message);
            }
            kino_progress_show(&progress, ++done, "");
        }
    }
    kino_progress_clear();
    cJSON *videos = cJSON_AddArrayToObject(report, "videos"), *failed = cJSON_AddArrayToObject(report, "failed");
    for (int i = 0; i < count; i++)
        cJSON_AddItemToArray(kino_json_find(each[i], "error") ? failed : videos, each[i]);
}

static bool answer(const request *ask, cJSON *report, kino_arena *arena, kino_error *err)
{
    if (ask->given.words.count == 1 && !kino_is_folder(ask->given.words.items[0])) {
        /* The threads of one decoder wait for each other's frames, so it takes spare ones to keep the cores busy. */
        if (!ask->threads && kino_threads() > 1)
            kino_set_threads(kino_threads() + 2);
        return find_shots(ask, ask->given.words.items[0], "shots", report, err);
    }
    kino_video_files files = {0};
    for (size_t i = 0; i < ask->given.words.count; i++)
        if (!kino_list_videos(ask->given.words.items[i], arena, &files, err))
            return false;
    find_all_shots(ask, files, report, arena);
    return true;
}

bool kino_shots_command(const kino_invocation *call, kino_error *err)
{
    request ask = {0};
    if (!read_arguments(call, &ask, err))
        return false;
    if (ask.given.help) {
        fputs(usage, stdout);
        kino_options_help((const kino_section[]){{"", kino_shot_options, 0}, {"", options, 0}, {0}}, stdout);
        return true;
    }
    kino_set_threads(ask.threads);
    cJSON *report = kino_json_new(call->arena);
    if (!answer(&ask, report, call->arena, err))
        return false;
    if (ask.given.json)
        kino_print_json(report, call->arena);
    else
        kino_print_outline(report, INT_MAX, stdout);
    const int failed = cJSON_GetArraySize(kino_json_find(report, "failed"));
    return !failed || kino_fail(err, "shots: %d of the videos could not be read", failed);
}
