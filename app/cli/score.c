/* `kino score`. */
#include "kino/score.h"
#include "app/cli/cli.h"
#include "data/manifest_files.h"
#include "data/video_names.h"
#include "eval/result_json.h"
#include "eval/statistics.h"
#include "kino/kino.h"

#include <string.h>

typedef struct {
    kino_arguments given;
    kino_strings truth, pred, subset, available;
    bool published, interval;
    kino_detail detail;
} request;

static const char NO_BENCHMARK[] = "score: name a benchmark; see `kino score --help`";
static const kino_option layout_options[] = {KINO_LAYOUT_OPTIONS("data.", 0), {0}};

static void print_benchmark_help(const kino_benchmark *benchmark)
{
    printf("kino score %s: %s\n\n  --truth   %s\n  --pred    %s\n", benchmark->name, benchmark->figures,
           benchmark->truth, benchmark->pred);
    if (benchmark->subset)
        printf("  --subset  %s\n", benchmark->subset);
    if (benchmark->options) {
        puts("\nSettings:");
        kino_options_help((kino_section[]){{"", benchmark->options, 0}, {0}}, stdout);
    }
    puts("\n`kino score --help` lists the flags that all benchmarks take.");
}

static void print_help(void)
{
    puts("usage: kino score BENCHMARK --truth FILE --pred FILE [flags] [key=value ...]\n\n"
         "Scores predictions as the benchmark's official evaluator does, except that a video or query without one\n"
         "counts as a miss. Any file may be gzipped.\n\n"
         "  --truth FILE      the annotations; repeat it or name a folder where there are several files\n"
         "  --pred FILE       the predictions, or a folder of them; a second --pred is tested against the first\n"
         "  --subset NAME     the part of the truth to score: a split, fold, domain or video\n"
         "  --available FILE  score only these videos: one id on each line, a JSON list or a .csv\n"
         "  --published       follow the official tool even where it is unsound, as in leaving out what is missing\n"
         "  --interval        add a bootstrap interval to each figure\n"
         "  --per-video       add the figures of each video or query (also --per-query)\n"
         "  --per-class       add the figures of each class, fold, domain or event\n"
         "  --all             print the minor figures too, such as every threshold\n"
         "  --json            print one JSON object, with all figures unrounded\n\n"
         "Settings for --interval and for a second --pred:");
    kino_options_help((kino_section[]){{"", kino_bootstrap_options, 0}, {0}}, stdout);
    puts("\nSettings for a truth that is a manifest:");
    kino_options_help((kino_section[]){{"", layout_options, 0}, {0}}, stdout);
    puts("\nBenchmarks (`kino score BENCHMARK --help` gives the files and settings of one):");
    for (const kino_benchmark *const *row = kino_benchmarks; *row; row++)
        printf("  %-23s%s\n", (*row)->name, (*row)->figures);
}

static bool read_flags(const kino_invocation *call, request *ask, kino_error *err)
{
    const kino_flag flags[] = {
        {"truth", .values = &ask->truth},
        {"pred", .values = &ask->pred},
        {"subset", .values = &ask->subset},
        {"available", .values = &ask->available},
        {"published", .on = &ask->published},
        {"interval", .on = &ask->interval},
        {"per-video", .on = &ask->detail.per_unit},
        {"per-query", .on = &ask->detail.per_unit},
        {"per-class", .on = &ask->detail.per_class},
        {"all", .on = &ask->detail.all},
        {0},
    };
    if (!kino_read_arguments(call, flags, &ask->given, err))
        return false;
    return (ask->subset.count <= 1 && ask->available.count <= 1) ||
           kino_fail_usage(err, "--%s: given twice", ask->subset.count > 1 ? "subset" : "available");
}

static bool apply_settings(kino_strings settings, kino_scoring *job, kino_bootstrap *bootstrap, kino_error *err)
{
    for (size_t i = 0; i < settings.count; i++)
        if (!strchr(settings.items[i], '='))
            return kino_fail_usage(err, "%s: expected key=value; a file needs its own --truth or --pred",
                                   settings.items[i]);
    const kino_settable tables[] = {
        {job->benchmark->options, job->settings}, {kino_bootstrap_options, bootstrap}, {layout_options, &job->data}};
    return kino_apply_settings(settings, tables, KINO_COUNT(tables),
                               kino_format(job->arena, "score %s", job->benchmark->name), job->arena, err);
}

struct kino_scorer {
    request ask;
    kino_scoring job;
    kino_bootstrap bootstrap;
    kino_names available;
    kino_annotations truth;
};

/* From its flags, which have been read and name a benchmark. */
static bool open_scorer(kino_scorer *scorer, bool needs_pred, kino_arena *arena, kino_error *err)
{
    const request *ask = &scorer->ask;
    const kino_benchmark *benchmark = kino_find_benchmark(ask->given.words.items[0], err);
    if (!benchmark)
        return false;
    kino_scoring *job = &scorer->job;
    *job = kino_new_scoring(benchmark, ask->published, arena);
    kino_options_preset(kino_bootstrap_options, false, &scorer->bootstrap, arena);
    if (!apply_settings(kino_all_but_first(ask->given.words), job, &scorer->bootstrap, err))
        return false;
    if (!ask->truth.count || (needs_pred && !ask->pred.count))
        return kino_fail_usage(err, "score: needs --truth and --pred; see `kino score %s --help`", benchmark->name);
    if (ask->available.count && !kino_read_ids(ask->available.items[0], arena, &scorer->available, err))
        return false;
    job->truth = ask->truth;
    job->pred = "the predictions"; /* which come from outside, as a reader of the truth may ask */
    job->subset = ask->subset.count ? ask->subset.items[0] : NULL;
    job->available = ask->available.count ? &scorer->available : NULL;
    return kino_read_truth(job, arena, &scorer->truth, err);
}

static bool check_count(kino_strings predictions, kino_error *err)
{
    return predictions.count <= 2 ||
           kino_fail_usage(err, "--pred: at most two can be compared; put the parts of one prediction in a folder");
}

/* One result, or two that are compared. */
typedef struct {
    kino_result first, second;
} scores;

/* `predictions` is NULL if they are to be read from `path`. */
static bool score_one(const kino_scorer *scorer, const char *path, const kino_annotations *predictions,
                      kino_arena *arena, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_scoring job = scorer->job;
    job.arena = arena;
    job.pred = path;
    if (predictions) /* with a name, they are checked as a user's file is */
        job.pred = "the predictions";
    kino_annotations read = {&scratch, .path = path};
    if (!predictions && !job.benchmark->read_predictions(&job, &scorer->truth, &read, err))
        return false;
    return kino_score_predictions(&job, &scorer->truth, predictions ? predictions : &read, result, err);
}

static bool score(const kino_scorer *scorer, kino_strings paths, const kino_annotations *predictions, kino_arena *arena,
                  scores *out, kino_error *err)
{
    *out = (scores){0};
    if (!check_count(paths, err))
        return false;
    if (!paths.count && !predictions)
        return kino_fail_usage(err, "score: needs predictions");
    if (!score_one(scorer, paths.count ? paths.items[0] : NULL, predictions, arena, &out->first, err))
        return false;
    if (paths.count == 2)
        return score_one(scorer, paths.items[1], NULL, arena, &out->second, err) &&
               kino_compare_results(&out->first, &out->second, paths.items[1], &scorer->bootstrap, err);
    if (scorer->ask.interval)
        kino_add_intervals(&out->first, &scorer->bootstrap);
    return true;
}

static cJSON *json_of(const scores *found, kino_detail detail, kino_arena *arena)
{
    cJSON *object = kino_json_new(arena);
    kino_result_to_json(&found->first, detail, object);
    if (found->first.compared_with)
        kino_result_to_json(&found->second, detail, cJSON_AddObjectToObject(object, "second"));
    return object;
}

kino_scorer *kino_open_scorer(kino_strings words, kino_arena *arena, kino_error *err)
{
    kino_scorer *scorer = KINO_NEW(arena, kino_scorer, 1);
    const kino_invocation call = kino_invocation_of("score", words, arena);
    if (!read_flags(&call, &scorer->ask, err))
        return NULL;
    if (scorer->ask.given.words.count)
        return open_scorer(scorer, false, arena, err) ? scorer : NULL;
    kino_set_error(err, KINO_STATUS_USAGE, "%s", NO_BENCHMARK);
    return NULL;
}

static const char *score_as_json(const kino_scorer *scorer, kino_strings paths, const kino_annotations *predictions,
                                 kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    scores found;
    if (!score(scorer, paths, predictions, &scratch, &found, err))
        return NULL;
    return kino_json_text(json_of(&found, scorer->ask.detail, &scratch), false, arena);
}

const char *kino_score_files(const kino_scorer *scorer, kino_strings paths, kino_arena *arena, kino_error *err)
{
    return score_as_json(scorer, paths, NULL, arena, err);
}

const char *kino_score_annotations(const kino_scorer *scorer, const kino_annotations *predictions, kino_arena *arena,
                                   kino_error *err)
{
    return score_as_json(scorer, (kino_strings){0}, predictions, arena, err);
}

static bool explain(const request *ask, kino_error *err)
{
    if (!ask->given.words.count) {
        print_help();
        return true;
    }
    const kino_benchmark *benchmark = kino_find_benchmark(ask->given.words.items[0], err);
    if (benchmark)
        print_benchmark_help(benchmark);
    return benchmark != NULL;
}

bool kino_score_command(const kino_invocation *call, kino_error *err)
{
    kino_scorer scorer = {0};
    const request *ask = &scorer.ask;
    if (!read_flags(call, &scorer.ask, err))
        return false;
    if (ask->given.help)
        return explain(ask, err);
    if (!ask->given.words.count)
        return kino_fail_usage(err, "%s", NO_BENCHMARK);
    scores found;
    if (!check_count(ask->pred, err) || !open_scorer(&scorer, true, call->arena, err) ||
        !score(&scorer, ask->pred, NULL, call->arena, &found, err))
        return false;
    if (ask->given.json) {
        kino_print_json(json_of(&found, ask->detail, call->arena), call->arena);
        return true;
    }
    kino_print_result(&found.first, ask->detail, stdout);
    if (found.first.compared_with) {
        printf("\nThe second is %s.\n", found.first.compared_with);
        kino_print_coverage(&found.second, stdout);
    }
    return true;
}
