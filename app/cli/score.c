/* `kino score`. */
#include "kino/score.h"
#include "app/cli/cli.h"
#include "data/video_names.h"
#include "eval/result_json.h"
#include "eval/statistics.h"

#include <string.h>

typedef struct {
    kino_arguments given;
    kino_strings truth, pred, subset, available;
    bool published, interval;
    kino_detail detail;
} request;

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

static bool apply_settings(kino_strings settings, const kino_scoring *job, kino_bootstrap *bootstrap, kino_error *err)
{
    for (size_t i = 0; i < settings.count; i++)
        if (!strchr(settings.items[i], '='))
            return kino_fail_usage(err, "%s: expected key=value; a file needs its own --truth or --pred",
                                   settings.items[i]);
    const kino_settable tables[] = {{job->benchmark->options, job->settings}, {kino_bootstrap_options, bootstrap}};
    return kino_apply_settings(settings, tables, KINO_COUNT(tables),
                               kino_format(job->arena, "score %s", job->benchmark->name), job->arena, err);
}

/* `second` is NULL unless two predictions are compared. */
static void report(const request *ask, const kino_result *first, const kino_result *second)
{
    if (ask->given.json) {
        cJSON *object = kino_json_new(first->arena);
        kino_result_to_json(first, ask->detail, object);
        if (second)
            kino_result_to_json(second, ask->detail, cJSON_AddObjectToObject(object, "second"));
        kino_print_json(object, first->arena);
        return;
    }
    kino_print_result(first, ask->detail, stdout);
    if (second) {
        printf("\nThe second is %s.\n", first->compared_with);
        kino_print_coverage(second, stdout);
    }
}

static bool score(const request *ask, kino_scoring job, const kino_bootstrap *bootstrap, kino_error *err)
{
    kino_result results[2];
    for (size_t i = 0; i < ask->pred.count; i++) {
        job.pred = ask->pred.items[i];
        if (!kino_score(&job, &results[i], err))
            return false;
    }
    const kino_result *second = ask->pred.count == 2 ? &results[1] : NULL;
    if (second && !kino_compare_results(&results[0], second, job.pred, bootstrap, err))
        return false;
    if (!second && ask->interval)
        kino_add_intervals(&results[0], bootstrap);
    report(ask, &results[0], second);
    return true;
}

bool kino_score_command(const kino_invocation *call, kino_error *err)
{
    request ask = {0};
    if (!read_flags(call, &ask, err))
        return false;
    if (!ask.given.words.count) {
        if (ask.given.help)
            print_help();
        return ask.given.help || kino_fail_usage(err, "score: name a benchmark; see `kino score --help`");
    }
    const kino_benchmark *benchmark = kino_find_benchmark(ask.given.words.items[0], err);
    if (benchmark && ask.given.help)
        print_benchmark_help(benchmark);
    if (!benchmark || ask.given.help)
        return benchmark != NULL;

    kino_scoring job = kino_new_scoring(benchmark, ask.published, call->arena);
    kino_bootstrap bootstrap;
    kino_options_preset(kino_bootstrap_options, false, &bootstrap, call->arena);
    if (!apply_settings(kino_all_but_first(ask.given.words), &job, &bootstrap, err))
        return false;
    if (!ask.truth.count || !ask.pred.count)
        return kino_fail_usage(err, "score: needs --truth and --pred; see `kino score %s --help`", benchmark->name);
    if (ask.pred.count > 2)
        return kino_fail_usage(err, "--pred: at most two can be compared; put the parts of one prediction in a folder");
    kino_names available = {0};
    if (ask.available.count && !kino_read_ids(ask.available.items[0], call->arena, &available, err))
        return false;
    job.truth = ask.truth;
    job.subset = ask.subset.count ? ask.subset.items[0] : NULL;
    job.available = ask.available.count ? &available : NULL;
    return score(&ask, job, &bootstrap, err);
}
