/* `kino label`. */
#include "app/cli/cli.h"
#include "app/label/pseudo_labels.h"
#include "base/files.h"
#include "base/outputs.h"

#include <string.h>

static const kino_label_kind *const kinds[] = {&kino_teacher_labels, &kino_narration_labels, &kino_caption_labels};

typedef struct {
    kino_arguments given;
    const char *output;
    bool published;
} request;

/* Of one kind, or of all if `only` is NULL. */
static void print_help(const kino_label_kind *only)
{
    puts("usage: kino label KIND INPUT ... [key=value ...] -o FILE [--published] [--json]\n\n"
         "Makes grounding labels without annotators, as JSON lines to pretrain on.\n\n"
         "  -o FILE      where they go\n"
         "  --published  behave as the authors' code does, where the default is sounder\n"
         "  --json       print one JSON object");
    for (size_t i = 0; i < KINO_COUNT(kinds); i++)
        if (!only || only == kinds[i]) {
            printf("\n%s: %s\nINPUT: %s\n", kinds[i]->name, kinds[i]->summary, kinds[i]->inputs);
            kino_options_help((kino_section[]){{"", kinds[i]->options, 0}, {0}}, stdout);
        }
}

static bool is_read(const char *path, const kino_labelling *job)
{
    const char *named[] = {job->config.features, job->config.concepts, job->config.names};
    bool read = false;
    for (size_t i = 0; i < KINO_COUNT(named); i++)
        read = read || (named[i] && kino_same_file(named[i], path));
    for (size_t i = 0; i < job->inputs.count; i++)
        read = read || kino_same_file(job->inputs.items[i], path);
    return read;
}

static bool plan_job(const request *ask, const kino_label_kind *kind, kino_labelling *job, kino_arena *arena,
                     kino_error *err)
{
    job->inputs = kino_all_but_first(ask->given.words);
    const kino_strings settings = kino_take_overrides(&job->inputs, arena);
    const kino_settable table = {kind->options, &job->config};
    kino_options_preset(kind->options, ask->published, &job->config, arena);
    if (!kino_apply_settings(settings, &table, 1, kino_format(arena, "label %s", kind->name), arena, err))
        return false;
    if (!job->inputs.count || !ask->output || !*ask->output)
        return kino_fail_usage(err, "label: needs an input and -o FILE; see `kino label %s --help`", kind->name);
    if (is_read(ask->output, job))
        return kino_fail_usage(err, "%s: the labels would replace their input", ask->output);
    return kino_guard_file(ask->output, "label", arena, err);
}

static void report(const request *ask, const kino_label_kind *kind, const kino_labelling *job, kino_arena *arena)
{
    if (!ask->given.json) {
        printf("%s: %ld rows for %ld videos\n", ask->output, job->rows, job->videos);
        if (job->dropped)
            printf("%ld more were dropped: %s\n", job->dropped, kind->dropped);
        if (job->corpus_gap > 0)
            printf("The corpus's mean gap is %g s.\n", job->corpus_gap);
        return;
    }
    cJSON *object = kino_json_new(arena);
    cJSON_AddStringToObject(object, "file", ask->output);
    cJSON_AddNumberToObject(object, "videos", (double)job->videos);
    cJSON_AddNumberToObject(object, "rows", (double)job->rows);
    cJSON_AddNumberToObject(object, "dropped", (double)job->dropped);
    if (job->corpus_gap > 0)
        cJSON_AddNumberToObject(object, "corpus_gap", job->corpus_gap);
    kino_print_json(object, arena);
}

bool kino_label_command(const kino_invocation *call, kino_error *err)
{
    request ask = {0};
    const kino_flag flags[] = {{"output", 'o', .value = &ask.output}, {"published", .on = &ask.published}, {0}};
    if (!kino_read_arguments(call, flags, &ask.given, err))
        return false;
    const kino_label_kind *kind = NULL;
    for (size_t i = 0; ask.given.words.count && i < KINO_COUNT(kinds); i++)
        kind = strcmp(ask.given.words.items[0], kinds[i]->name) == 0 ? kinds[i] : kind;
    if (ask.given.help) {
        print_help(kind);
        return true;
    }
    if (!kind)
        return kino_fail_usage(err, "label: name a kind first: teacher, narrations or captions");
    kino_labelling job = {0};
    if (!plan_job(&ask, kind, &job, call->arena, err) || !kino_produce_file(ask.output, kind->produce, &job, err))
        return false;
    report(&ask, kind, &job, call->arena);
    return true;
}
