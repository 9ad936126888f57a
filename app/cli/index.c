/* `kino index` and `kino search`, which choose their videos alike. */
#include "app/search/index.h"
#include "data/video_names.h"

#include "app/cli/cli.h"
#include "app/cli/outline.h"
#include "app/predict/builtin/builtin.h"
#include "app/predict/csv.h"
#include "base/outputs.h"
#include "eval/benchmarks/retrieval/retrieval.h"

#include <math.h>

#define CHOICE_HELP                                                                                              \
    "An INPUT is a video, a file of one video's features, an HDF5 file of many, or a folder of either kind.\n\n" \
    "  weights=PATH   where the backbone's weights are, if not where they were\n"                                \
    "  --only FILE    take only the videos that this lists, one a line\n"                                        \
    "  --skip FILE    leave out those that this lists\n"                                                         \
    "  --key NAME     the array to take, where a video has several\n"                                            \
    "  --json         print one JSON object, unrounded\n"

static const char index_usage[] =
    "usage: kino index RUN INPUT ... [key=value ...] -o INDEX [--json]\n\n"
    "Embeds videos with a trained run, and adds them to an index. Videos whose names it has already are passed over,\n"
    "so the same command again resumes. RUN may also be an untrained baseline: builtin:copies finds copies by the\n"
    "Chamfer similarity of frozen features, and builtin:text finds sentences with CLIP.\n" CHOICE_HELP
    "  --shard N      commit after every N videos (1024), and after about a minute's work\n"
    "  -o INDEX       the index's folder\n";

static const char search_usage[] =
    "usage: kino search INDEX [INPUT ...] [--query TEXT] [key=value ...] [--top N] [-o FILE] [--json | --csv]\n"
    "       kino search INDEX --pairs --threshold S [--json | --csv]\n\n"
    "Lists the indexed videos that are most like each video of the inputs, with the seconds that match.\n" CHOICE_HELP
    "  --csv          print a row for each match, for a spreadsheet\n"
    "  --pairs        list the near-duplicates within the index: each pair of two videos once, the best first\n"
    "  --threshold S  list only what scores at least S\n"
    "  --query TEXT   a sentence to search an index of builtin:text for; it may be repeated\n"
    "  --top N        matches to list (10)\n"
    "  -o FILE        also write every score, as the result file that `kino score` takes\n";

typedef struct {
    kino_arguments given;
    const char *subject, *output; /* the run or the index; the path after -o */
    kino_video_choice videos;
    kino_strings overrides, sentences;
    double number; /* after --shard or --top */
    double threshold;
    bool pairs, csv;
} request;

static bool read_list(const char *path, const kino_names **names, kino_arena *arena, kino_error *err)
{
    kino_names *ids = path ? KINO_NEW(arena, kino_names, 1) : NULL;
    *names = ids;
    return !path || kino_read_ids(path, arena, ids, err);
}

static bool read_arguments(const kino_invocation *call, bool searches, request *ask, kino_error *err)
{
    const char *only = NULL, *skip = NULL, *number = NULL, *threshold = NULL, *number_flag = searches ? "top" : "shard";
    const kino_flag flags[] = {
        {"only", .value = &only},
        {"skip", .value = &skip},
        {"key", .value = &ask->videos.key},
        {number_flag, .value = &number},
        {"output", 'o', .value = &ask->output},
        {searches ? "query" : NULL, .values = &ask->sentences}, /* the flags of `kino index` end here */
        {"threshold", .value = &threshold},
        {"pairs", .on = &ask->pairs},
        {"csv", .on = &ask->csv},
        {0},
    };
    if (!kino_read_arguments(call, flags, &ask->given, err) ||
        !kino_flag_number(number_flag, number, "[1, 10000]", &ask->number, err) ||
        !kino_flag_number("threshold", threshold, "[-1e30, 1e30]", &ask->threshold, err))
        return false;
    ask->overrides = kino_take_overrides(&ask->given.words, call->arena);
    if (ask->csv && ask->given.json)
        return kino_fail_usage(err, "search: give --csv or --json, not both");
    const bool has_queries = ask->given.words.count > 1 || ask->sentences.count || only || skip || ask->videos.key;
    if (ask->pairs && (!threshold || has_queries || number || ask->output))
        return kino_fail_usage(err,
                               "search: --pairs compares the index with itself; it needs --threshold, and takes no "
                               "inputs, --query, --only, --skip, --key, --top or -o");
    if (ask->given.words.count < (ask->sentences.count || ask->pairs ? 1 : 2))
        return ask->given.help || kino_fail_usage(err, "%s: needs a folder and videos; see `kino %s --help`",
                                                  call->argv[0], call->argv[0]);
    ask->subject = ask->given.words.items[0];
    ask->videos.inputs = kino_all_but_first(ask->given.words);
    return read_list(only, &ask->videos.only, call->arena, err) && read_list(skip, &ask->videos.skip, call->arena, err);
}

static cJSON *start_report(const kino_trained *run, kino_strings failed, kino_arena *arena)
{
    cJSON *report = kino_json_new(arena);
    kino_label_answers(run, report);
    kino_json_add_strings(report, "failed", failed);
    return report;
}

static bool none_failed(kino_strings failed, kino_error *err)
{
    return !failed.count || kino_fail(err, "%zu video%s failed", failed.count, failed.count == 1 ? "" : "s");
}

bool kino_index_command(const kino_invocation *call, kino_error *err)
{
    request ask = {.number = 1024};
    if (!read_arguments(call, false, &ask, err))
        return false;
    if (ask.given.help)
        return fputs(index_usage, stdout) >= 0;
    if (!ask.output || !*ask.output)
        return kino_fail_usage(err, "index: needs -o INDEX; see `kino index --help`");
    kino_trained run;
    kino_index_tally tally;
    if (!kino_open_run_or_builtin(ask.subject, ask.overrides, call->tasks, call->arena, &run, err) ||
        !kino_add_to_index(ask.output, ask.subject, &run, &ask.videos, (int)ask.number, &tally, err))
        return false;
    cJSON *report = start_report(&run, tally.failed, call->arena);
    cJSON_AddNumberToObject(report, "added", (double)tally.added);
    cJSON_AddNumberToObject(report, "already_there", (double)tally.known);
    cJSON_AddNumberToObject(report, "videos", (double)tally.total);
    if (ask.given.json)
        kino_print_json(report, call->arena);
    else
        printf("%s has %ld videos: %ld were added, and %ld of the inputs were there already.\n", ask.output,
               tally.total, tally.added, tally.known);
    return none_failed(tally.failed, err);
}

/* An index holds seconds as floats, whose digits end at about a millisecond. */
static void add_stretch(cJSON *match, const char *start, const char *end, kino_segment stretch)
{
    if (isnan(stretch.start))
        return;
    cJSON_AddNumberToObject(match, start, round(stretch.start * 1000) / 1000);
    cJSON_AddNumberToObject(match, end, round(stretch.end * 1000) / 1000);
}

static void add_hit(cJSON *match, float score, const kino_search_hit *hit, kino_strings videos)
{
    cJSON_AddNumberToObject(match, "score", score);
    add_stretch(match, "start", "end", hit->in_video);
    add_stretch(match, "query_start", "query_end", hit->in_query);
    cJSON_AddStringToObject(match, "video", videos.items[hit->video]);
}

static const char *columns[] = {"query", "video", "score", "query_start", "query_end", "start", "end"};
static const kino_strings csv_columns = {columns, .count = KINO_COUNT(columns)};

static void add_best_matches(const kino_search_result *found, size_t query, double threshold, cJSON *answer)
{
    const kino_score_table *table = &found->table;
    const kino_search_hits *hits = &found->hits[query];
    cJSON_AddStringToObject(answer, "query", table->queries.items[query]);
    cJSON *matches = cJSON_AddArrayToObject(answer, "matches");
    for (const kino_search_hit *hit = hits->items; hit < hits->items + hits->count; hit++) {
        const float score = table->scores[query * table->videos.count + hit->video];
        if (kino_reaches_threshold(score, threshold))
            add_hit(kino_json_append(matches), score, hit, table->videos);
    }
}

static void print_matches(const request *ask, const cJSON *answers)
{
    if (ask->csv)
        kino_put_csv_header(stdout, csv_columns);
    for (const cJSON *answer = answers->child; answer; answer = answer->next) {
        for (const cJSON *match = kino_first_item(answer, "matches"); ask->csv && match; match = match->next)
            kino_put_csv_row(stdout, csv_columns, match, answer);
        if (!ask->csv) {
            kino_print_outline(answer, (int)ask->number, stdout);
            fputs(answer->next ? "\n" : "", stdout);
        }
    }
}

static bool search_for_queries(const request *ask, const kino_trained *run, kino_arena *arena, kino_error *err)
{
    const kino_search search = {ask->videos, ask->sentences, (int)ask->number};
    kino_search_result found;
    if (!kino_search_index(ask->subject, run, &search, arena, &found, err))
        return false;
    kino_annotations predictions = {0};
    kino_stream_table(&found.table, &predictions);
    if (ask->output && !kino_write_results(ask->output, &predictions, err))
        return false;
    cJSON *report = start_report(run, found.failed, arena);
    cJSON_AddNumberToObject(report, "videos", (double)found.table.videos.count);
    cJSON *answers = cJSON_AddArrayToObject(report, "answers");
    for (size_t query = 0; query < found.table.queries.count; query++)
        add_best_matches(&found, query, ask->threshold, kino_json_append(answers));
    if (ask->given.json)
        kino_print_json(report, arena);
    else
        print_matches(ask, answers);
    return none_failed(found.failed, err);
}

static bool search_for_pairs(const request *ask, const kino_trained *run, kino_arena *arena, kino_error *err)
{
    kino_similar_pairs found;
    if (!kino_find_similar_pairs(ask->subject, run, ask->threshold, arena, &found, err))
        return false;
    cJSON *report = ask->given.json ? start_report(run, (kino_strings){0}, arena) : kino_json_new(arena);
    cJSON_AddNumberToObject(report, "videos", (double)found.videos.count);
    cJSON *pairs = cJSON_AddArrayToObject(report, "pairs");
    for (const kino_video_pair *pair = found.pairs.items; pair < found.pairs.items + found.pairs.count; pair++) {
        cJSON *row = kino_json_append(pairs);
        cJSON_AddStringToObject(row, "query", found.videos.items[pair->query]);
        add_hit(row, pair->score, &pair->hit, found.videos);
    }
    if (ask->given.json) {
        kino_print_json(report, arena);
    } else if (ask->csv) {
        kino_put_csv_header(stdout, csv_columns);
        for (const cJSON *pair = pairs->child; pair; pair = pair->next)
            kino_put_csv_row(stdout, csv_columns, pair, NULL);
    } else {
        kino_print_outline(report, (int)found.pairs.count, stdout);
    }
    return true;
}

bool kino_search_command(const kino_invocation *call, kino_error *err)
{
    request ask = {.number = 10, .threshold = -INFINITY};
    if (!read_arguments(call, true, &ask, err))
        return false;
    if (ask.given.help)
        return fputs(search_usage, stdout) >= 0;
    if (ask.output && !kino_guard_file(ask.output, "search", call->arena, err))
        return false;
    kino_trained run;
    return kino_open_indexed_run(ask.subject, ask.overrides, call->tasks, call->arena, &run, err) &&
           (ask.pairs ? search_for_pairs : search_for_queries)(&ask, &run, call->arena, err);
}
