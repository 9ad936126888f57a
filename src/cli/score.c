#include "cli/cli.h"
#include "kino/data/video_names.h"
#include "kino/score/benchmark.h"
#include "kino/score/statistics.h"

#include <getopt.h>
#include <string.h>

typedef struct {
    kino_strings truth, pred, words; /* words: the benchmark, then key=value settings */
    const char *subset, *available;
    bool published, json, interval, help;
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
    puts("\n`kino score --help` lists the flags of every benchmark.");
}

static void print_help(void)
{
    puts("usage: kino score BENCHMARK --truth FILE --pred FILE [flags] [key=value ...]\n\n"
         "Scores predictions as the benchmark's official evaluator does. Any text file may be gzipped.\n\n"
         "  --truth FILE      the annotations; repeat it or name a folder where there are several files\n"
         "  --pred FILE       the predictions, or a folder of them; a second --pred is tested against the first\n"
         "  --subset NAME     the part of the truth to score\n"
         "  --available FILE  score only these videos: one id on each line\n"
         "  --published       behave as the official tool does, where the default is sounder\n"
         "  --interval        add a bootstrap interval to each figure\n"
         "  --per-video       add the figures of each video or query (also --per-query)\n"
         "  --per-class       add the figures of each class, fold, domain or event\n"
         "  --all             print the minor figures too\n"
         "  --json            print one JSON object, unrounded\n\n"
         "Settings for --interval and for a second --pred:");
    kino_options_help((kino_section[]){{"", kino_bootstrap_options, 0}, {0}}, stdout);
    puts("\nBenchmarks (`kino score BENCHMARK --help` gives the files and settings of one):");
    for (const kino_benchmark *const *row = kino_benchmarks; *row; row++)
        printf("  %-23s%s\n", (*row)->name, (*row)->figures);
}

static bool read_flags(const kino_invocation *call, request *ask, kino_error *err)
{
    static const struct option flags[] = {
        {"truth", required_argument, NULL, 't'},
        {"pred", required_argument, NULL, 'p'},
        {"subset", required_argument, NULL, 's'},
        {"available", required_argument, NULL, 'a'},
        {"published", no_argument, NULL, 'P'},
        {"interval", no_argument, NULL, 'i'},
        {"per-video", no_argument, NULL, 'u'},
        {"per-query", no_argument, NULL, 'u'},
        {"per-class", no_argument, NULL, 'c'},
        {"all", no_argument, NULL, 'A'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int flag; (flag = getopt_long(call->argc, call->argv, "-:h", flags, NULL)) != -1;) {
        if (flag == '?' || flag == ':')
            return kino_refuse_flag(call, flag, err);
        if ((flag == 's' && ask->subset) || (flag == 'a' && ask->available))
            return kino_fail_usage(err, "--%s: given twice", flag == 's' ? "subset" : "available");
        kino_strings *list = flag == 't' ? &ask->truth : flag == 'p' ? &ask->pred : flag == 1 ? &ask->words : NULL;
        if (list)
            KINO_PUSH(call->arena, list, optarg);
        ask->subset = flag == 's' ? optarg : ask->subset;
        ask->available = flag == 'a' ? optarg : ask->available;
        ask->published |= flag == 'P';
        ask->interval |= flag == 'i';
        ask->detail.per_unit |= flag == 'u';
        ask->detail.per_class |= flag == 'c';
        ask->detail.all |= flag == 'A';
        ask->json |= flag == 'j';
        ask->help |= flag == 'h';
    }
    while (optind < call->argc)
        KINO_PUSH(call->arena, &ask->words, call->argv[optind++]);
    return true;
}

static bool apply_setting(const char *word, const kino_scoring *job, kino_bootstrap *bootstrap, kino_error *err)
{
    if (!strchr(word, '='))
        return kino_fail_usage(err, "%s: expected key=value; a file needs its own --truth or --pred", word);
    const kino_settable tables[] = {{job->benchmark->options, job->settings}, {kino_bootstrap_options, bootstrap}};
    return kino_apply_setting(word, tables, KINO_COUNT(tables),
                              kino_format(job->arena, "score %s", job->benchmark->name), job->arena, err);
}

/* `second` is NULL unless two predictions are compared. */
static void report(const request *ask, const kino_result *first, const kino_result *second)
{
    if (ask->json) {
        cJSON *object = kino_json_new(first->arena);
        kino_result_to_json(first, ask->detail, object);
        if (second)
            kino_result_to_json(second, ask->detail, cJSON_AddObjectToObject(object, "second"));
        puts(kino_json_text(object, true, first->arena));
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
    if (!ask.words.count) {
        if (ask.help)
            print_help();
        return ask.help || kino_fail_usage(err, "score: name a benchmark; see `kino score --help`");
    }
    const kino_benchmark *benchmark = kino_find_benchmark(ask.words.items[0], err);
    if (benchmark && ask.help)
        print_benchmark_help(benchmark);
    if (!benchmark || ask.help)
        return benchmark != NULL;

    kino_scoring job = kino_new_scoring(benchmark, ask.published, call->arena);
    kino_bootstrap bootstrap;
    kino_options_preset(kino_bootstrap_options, false, &bootstrap, call->arena);
    for (size_t i = 1; i < ask.words.count; i++)
        if (!apply_setting(ask.words.items[i], &job, &bootstrap, err))
            return false;
    if (!ask.truth.count || !ask.pred.count)
        return kino_fail_usage(err, "score: needs --truth and --pred; see `kino score %s --help`", benchmark->name);
    if (ask.pred.count > 2)
        return kino_fail_usage(err, "--pred: at most two can be compared; put the parts of one prediction in a folder");
    kino_names available = {0};
    if (ask.available && !kino_read_ids(ask.available, call->arena, &available, err))
        return false;
    job.truth = ask.truth;
    job.subset = ask.subset;
    job.available = ask.available ? &available : NULL;
    return score(&ask, job, &bootstrap, err);
}
