/* `kino index` and `kino search`, which choose their videos alike. */
#include "kino/apply/index.h"
#include "kino/data/video_names.h"

#include "cli/cli.h"
#include "kino/apply/outline.h"
#include "kino/base/progress.h"

#define CHOICE_HELP                                                                                    \
    "An INPUT is a file of one video's features, an HDF5 file of many, or a folder of such files.\n\n" \
    "  --only FILE    take only the videos that this lists, one a line\n"                              \
    "  --skip FILE    leave out those that this lists\n"                                               \
    "  --key NAME     the array to take, where a video has several\n"                                  \
    "  --json         print one JSON object, unrounded\n"

static const char index_usage[] =
    "usage: kino index RUN INPUT ... [key=value ...] -o INDEX [--json]\n\n"
    "Embeds videos with a trained run, and adds them to an index. Videos whose names it has already are passed over,\n"
    "so the same command again resumes.\n" CHOICE_HELP
    "  --shard N      commit after every N videos (1024), and at least every minute\n"
    "  -o INDEX       the index's folder\n";

static const char search_usage[] =
    "usage: kino search INDEX INPUT ... [key=value ...] [--top N] [-o FILE] [--json]\n\n"
    "Lists the indexed videos that are most like each video of the inputs.\n" CHOICE_HELP
    "  --top N        matches to list (10)\n"
    "  -o FILE        also write every score, as the result file that `kino score` takes\n";

typedef struct {
    const char *subject, *output; /* the run or the index; the path after -o */
    kino_video_choice videos;
    kino_strings overrides;
    double number; /* after --shard or --top */
    bool json, help;
} request;

static bool read_list(const char *path, const kino_names **names, kino_arena *arena, kino_error *err)
{
    kino_names *ids = path ? KINO_NEW(arena, kino_names, 1) : NULL;
    *names = ids;
    return !path || kino_read_ids(path, arena, ids, err);
}

static bool read_arguments(const kino_invocation *call, const char *number_flag, request *ask, kino_error *err)
{
    const char *only = NULL, *skip = NULL, *number = NULL;
    const kino_flag flags[] = {
        {"only", .value = &only},           {"skip", .value = &skip},
        {"key", .value = &ask->videos.key}, {number_flag, .value = &number},
        {"json", .on = &ask->json},         {"output", 'o', .value = &ask->output},
        {"help", 'h', .on = &ask->help},    {0},
    };
    kino_strings words = {0};
    if (!kino_read_flags(call, flags, &words, err) ||
        !kino_flag_number(number_flag, number, "[1, 10000]", &ask->number, err))
        return false;
    ask->overrides = kino_take_overrides(&words, call->arena);
    if (words.count < 2)
        return ask->help || kino_fail_usage(err, "%s: needs a folder and features; see `kino %s --help`", call->argv[0],
                                            call->argv[0]);
    ask->subject = words.items[0];
    ask->videos.inputs = (kino_strings){words.items + 1, words.count - 1, words.count - 1};
    return read_list(only, &ask->videos.only, call->arena, err) && read_list(skip, &ask->videos.skip, call->arena, err);
}

static cJSON *start_report(const kino_trained *run, kino_arena *arena)
{
    if (run->generated)
        kino_warn("this model was trained on generated data, and knows nothing of real videos");
    cJSON *report = kino_json_new(arena);
    cJSON_AddBoolToObject(report, "generated_data", run->generated);
    return report;
}

bool kino_index_command(const kino_invocation *call, kino_error *err)
{
    request ask = {.number = 1024};
    if (!read_arguments(call, "shard", &ask, err))
        return false;
    if (ask.help)
        return fputs(index_usage, stdout) >= 0;
    if (!ask.output || !*ask.output)
        return kino_fail_usage(err, "index: needs -o INDEX; see `kino index --help`");
    kino_trained run;
    kino_index_tally tally;
    if (!kino_open_run(ask.subject, ask.overrides, call->tasks, call->arena, &run, err) ||
        !kino_add_to_index(ask.output, ask.subject, &run, &ask.videos, (int)ask.number, &tally, err))
        return false;
    cJSON *report = start_report(&run, call->arena);
    cJSON_AddNumberToObject(report, "added", (double)tally.added);
    cJSON_AddNumberToObject(report, "already_there", (double)tally.known);
    cJSON_AddNumberToObject(report, "videos", (double)tally.total);
    if (ask.json)
        puts(kino_json_text(report, true, call->arena));
    else
        printf("%s has %ld videos: %ld were added, and %ld of the inputs were there already.\n", ask.output,
               tally.total, tally.added, tally.known);
    return true;
}

static cJSON *best_matches(const kino_score_table *table, size_t query, int top)
{
    KINO_SCOPED_ARENA(scratch);
    const float *scores = table->scores + query * table->videos.count;
    int *best = KINO_NEW(&scratch, int, top);
    const int found = kino_nearest_videos(scores, (int)table->videos.count, top, best);
    cJSON *answer = cJSON_CreateObject();
    cJSON_AddStringToObject(answer, "query", table->queries.items[query]);
    cJSON *matches = cJSON_AddArrayToObject(answer, "matches");
    for (int i = 0; i < found; i++) {
        cJSON *match = cJSON_CreateObject();
        cJSON_AddNumberToObject(match, "score", scores[best[i]]);
        cJSON_AddStringToObject(match, "video", table->videos.items[best[i]]);
        cJSON_AddItemToArray(matches, match);
    }
    return answer;
}

bool kino_search_command(const kino_invocation *call, kino_error *err)
{
    request ask = {.number = 10};
    if (!read_arguments(call, "top", &ask, err))
        return false;
    if (ask.help)
        return fputs(search_usage, stdout) >= 0;
    kino_trained run;
    kino_score_table table;
    if (!kino_open_indexed_run(ask.subject, ask.overrides, call->tasks, call->arena, &run, err) ||
        !kino_search_index(ask.subject, &run, &ask.videos, call->arena, &table, err) ||
        (ask.output && !kino_write_score_table(ask.output, &table, err)))
        return false;
    cJSON *report = start_report(&run, call->arena);
    cJSON_AddNumberToObject(report, "videos", (double)table.videos.count);
    cJSON *answers = cJSON_AddArrayToObject(report, "answers");
    for (size_t query = 0; query < table.queries.count; query++) {
        cJSON *answer = best_matches(&table, query, (int)ask.number);
        cJSON_AddItemToArray(answers, answer);
        if (!ask.json) {
            fputs(query ? "\n" : "", stdout);
            kino_print_outline(answer, (int)ask.number, stdout);
        }
    }
    if (ask.json)
        puts(kino_json_text(report, true, call->arena));
    return true;
}
