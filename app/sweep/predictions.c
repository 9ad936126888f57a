/* Rows that name another tool's predictions. Scoring is quick, so they are scored anew each time. */
#include "app/sweep/plan.h"
#include "app/sweep/settings.h"
#include "base/files.h"
#include "data/video_names.h"
#include "eval/result_json.h"

#include <strings.h>

static const char *data_file(const kino_design *design, const kino_config_entries *settings, const char *name)
{
    kino_arena *arena = design->arena;
    const char *root = kino_text_of(settings, "data.root", arena), *folder = kino_text_of(settings, "folder", arena);
    root = root[0] ? kino_absolute_path(arena, root) : kino_folder_of(arena, design->path);
    return kino_plain_or_gzipped(arena,
                                 kino_join_path(arena, folder[0] ? kino_join_path(arena, root, folder) : root, name));
}

static bool apply_setting(const kino_config_entry *entry, kino_scoring *job, kino_error *err)
{
    if (kino_is_one_of(entry->key, "benchmark|truth|subset|available|published"))
        return true;
    for (const kino_option *option = job->benchmark->options; option && option->name; option++)
        if (strcasecmp(option->name, entry->key) == 0)
            return kino_parse_entry(&(kino_bound_option){entry->key, option, .config = job->settings}, entry,
                                    job->arena, err);
    return kino_fail(err, "unknown setting; see `kino score %s --help`", job->benchmark->name) ||
           kino_blame_entry(entry, err);
}

static bool read_scoring(const kino_design *design, const kino_config_entries *settings, kino_scoring *job,
                         kino_error *err)
{
    kino_arena *arena = design->arena;
    const kino_config_entries score = kino_entries_under(*settings, "score", arena);
    const kino_strings truth = kino_values_of(kino_setting_of(&score, "truth"), arena);
    if (!kino_setting_of(&score, "benchmark") || !truth.count)
        return kino_fail(err, "predictions: needs `score: {benchmark: NAME, truth: FILE}`");
    const kino_benchmark *benchmark = kino_find_benchmark(kino_text_of(&score, "benchmark", arena), err);
    const kino_config_entry *protocol = kino_setting_of(&score, "published");
    bool published = false;
    if (!benchmark ||
        (protocol && !kino_parse_entry(&(kino_bound_option){"published", &(kino_option){.type = KINO_OPTION_BOOL},
                                                            .config = &published},
                                       protocol, arena, err)))
        return false;

    *job = kino_new_scoring(benchmark, published, arena);
    for (size_t i = 0; i < truth.count; i++)
        KINO_PUSH(arena, &job->truth, data_file(design, settings, truth.items[i]));
    job->subset = kino_setting_of(&score, "subset") ? kino_text_of(&score, "subset", arena) : NULL;
    for (size_t i = 0; i < score.count; i++)
        if (!apply_setting(&score.items[i], job, err))
            return false;
    const char *list = kino_text_of(&score, "available", arena);
    kino_names *available = KINO_NEW(arena, kino_names, 1);
    job->available = list[0] ? available : NULL;
    return !list[0] || kino_read_ids(data_file(design, settings, list), arena, available, err);
}

kino_scoring *kino_scoring_of(const kino_design *design, const kino_config_entries *settings, const char *file,
                              kino_error *err)
{
    kino_scoring *job = KINO_NEW(design->arena, kino_scoring, 1);
    if (!read_scoring(design, settings, job, err))
        return NULL;
    job->pred = data_file(design, settings, file);
    return job;
}

void kino_score_file(kino_job *job)
{
    KINO_SCOPED_ARENA(scratch);
    kino_arena *lasting = job->scoring->arena;
    kino_scoring scoring = *job->scoring;
    scoring.arena = &scratch;
    kino_result result;
    kino_error err;
    if (!kino_score(&scoring, &result, &err)) {
        job->failure = kino_format(lasting, "%s", err.message);
        return;
    }
    cJSON *object = kino_json_new(lasting);
    kino_result_to_json(&result, (kino_detail){0}, object);
    job->result = object;
}
