/* The runs that a sweep's folder holds under other keys: which of them a job could take over, and why its own key is
 * new. Both come from comparing origins. */
#include "app/sweep/plan.h"
#include "base/files.h"
#include "base/progress.h"
#include "train/layout.h"

#include <string.h>

enum { DEEPEST_STAGE = 16, MOST_CAUSES = 5 };

struct kino_stored_runs {
    kino_names keys;
    KINO_LIST(const cJSON *) origins; /* each may be NULL */
};

/* A sweep of Kino 0.1 kept no origins. Its runs' configs have the options, and their stages as train.init. Their way to
 * draw videos is left out, since a run that is resumed keeps its own. */
static const cJSON *origin_in_config(const kino_sweep *sweep, const kino_names *keys, const char *key)
{
    KINO_SCOPED_ARENA(scratch);
    const char *run = kino_in_sweep(sweep, kino_format(&scratch, "runs/%s", key));
    kino_setup *setup = kino_stored_setup(run, sweep->tasks, &scratch, &(kino_error){0});
    if (!setup)
        return NULL;
    cJSON *origin = kino_json_new(sweep->arena), *needs = cJSON_AddArrayToObject(origin, "needs");
    kino_strings own_init = {0};
    for (size_t i = 0; i < setup->loop.init.count; i++) {
        const char *source = setup->loop.init.items[i];
        if (kino_names_find(keys, kino_base_name(source)) >= 0)
            cJSON_AddItemToArray(needs, cJSON_CreateString(kino_base_name(source)));
        else
            KINO_PUSH(&scratch, &own_init, source);
    }
    setup->loop.init = own_init;
    cJSON *options = cJSON_AddObjectToObject(origin, "options");
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_bound_option *bound = &setup->options.items[i];
        if (kino_changes_result(bound) && strcmp(bound->key, "data.draw") != 0)
            cJSON_AddStringToObject(options, bound->key, kino_show_option(bound, &scratch));
    }
    return origin;
}

static const struct kino_stored_runs *stored_runs(kino_sweep *sweep)
{
    if (sweep->stored)
        return sweep->stored;
    struct kino_stored_runs *stored = sweep->stored = KINO_NEW(sweep->arena, struct kino_stored_runs, 1);
    kino_strings names = {0};
    kino_list_folder(kino_in_sweep(sweep, "runs"), sweep->arena, &names, &(kino_error){0});
    for (size_t i = 0; i < names.count; i++)
        kino_names_add(sweep->arena, &stored->keys, names.items[i]);
    for (size_t i = 0; i < names.count; i++) {
        const cJSON *origin = kino_json_find(kino_job_json(sweep, names.items[i], KINO_JOB_RECORD), "origin");
        KINO_PUSH(sweep->arena, &stored->origins,
                  origin ? origin : origin_in_config(sweep, &stored->keys, names.items[i]));
    }
    return stored;
}

static const cJSON *stored_origin(kino_sweep *sweep, const char *key)
{
    const struct kino_stored_runs *stored = stored_runs(sweep);
    const int number = key ? kino_names_find(&stored->keys, key) : -1;
    return number < 0 ? NULL : stored->origins.items[number];
}

/* The first member of the `then`'s part that `now` has with another text; or NULL. Their orders mostly agree. */
static const cJSON *first_change(const cJSON *then, const cJSON *now, const char *part)
{
    const cJSON *old = kino_json_find(then, part), *present = kino_json_find(now, part);
    const cJSON *next = cJSON_IsObject(present) ? present->child : NULL;
    for (const cJSON *was = cJSON_IsObject(old) ? old->child : NULL; was; was = was->next) {
        const cJSON *is = next && strcmp(next->string, was->string) == 0 ? next : kino_json_find(present, was->string);
        if (is && !cJSON_Compare(was, is, true))
            return was;
        next = is ? is->next : next;
    }
    return NULL;
}

static bool differ_in(const cJSON *then, const cJSON *now, const char *part)
{
    return strcmp(kino_json_text_at(then, part), kino_json_text_at(now, part)) != 0;
}

/* Whether the stored run, with its stages, has the job's options. If so, this adds what else differs to `found`. */
static bool has_same_options(kino_sweep *sweep, const char *key, const kino_job *job, int depth, kino_former_run *found)
{
    const cJSON *then = stored_origin(sweep, key), *now = job->origin ? job->origin : stored_origin(sweep, job->key);
    const cJSON *stages = kino_json_find(then, "needs");
    if (!then || !now || depth > DEEPEST_STAGE || first_change(then, now, "options") ||
        (size_t)cJSON_GetArraySize(stages) != job->needs.count)
        return false;
    for (size_t i = 0; i < job->needs.count; i++)
        if (!has_same_options(sweep, cJSON_GetStringValue(cJSON_GetArrayItem(stages, (int)i)),
                              &sweep->jobs.items[job->needs.items[i]], depth + 1, found))
            return false;
    const cJSON *file = first_change(then, now, "files");
    found->changed = file ? file->string : found->changed;
    found->other_build |= differ_in(then, now, "code");
    found->other_data |= kino_json_find(then, "data") && differ_in(then, now, "data");
    return true;
}

/* The best is one that can be kept, has finished, and differs least. */
static int merit_of(const kino_sweep *sweep, kino_former_run run)
{
    const bool finished = kino_exists(kino_in_sweep(sweep, kino_job_path(sweep, run.key, KINO_JOB_RESULT)));
    return 8 * !run.other_data + 4 * finished + 2 * !run.other_build + !run.changed;
}

/* Whether the data's fingerprint is known to cover all that trains the weights or chooses among them. That of a user's
 * own task need not, and a task that scores by itself leaves its truth out. */
static bool fingerprint_is_whole(const kino_setup *setup)
{
    bool is_built_in = false;
    for (const kino_task *const *task = kino_tasks; *task; task++)
        is_built_in |= *task == setup->task;
    return is_built_in &&
           (setup->loop.keep == KINO_KEEP_LAST || (setup->loop.keep == KINO_KEEP_HELD_OUT && !setup->task->evaluate));
}

kino_former_run kino_find_former_run(kino_sweep *sweep, const kino_job *job)
{
    const kino_strings keys = stored_runs(sweep)->keys.list;
    kino_former_run best = {0};
    for (size_t i = 0; i < keys.count; i++) {
        kino_former_run run = {.key = keys.items[i]};
        if (!has_same_options(sweep, run.key, job, 0, &run) || !(run.other_build || run.other_data || run.changed))
            continue;
        if (!best.key || merit_of(sweep, run) > merit_of(sweep, best))
            best = run;
    }
    const bool can_be_kept = best.key && !best.other_data;
    best.as_good_as_new = can_be_kept && !best.other_build && fingerprint_is_whole(job->setup);
    best.is_kept = best.as_good_as_new || (can_be_kept && sweep->keep_runs);
    return best;
}

/* The runs that the folder's table has, by their labels. */
typedef struct {
    kino_names labels;
    kino_strings keys;
} tabled_runs;

static tabled_runs read_tabled_runs(const kino_sweep *sweep, kino_arena *arena)
{
    tabled_runs runs = {0};
    kino_sweep_table table;
    if (!kino_read_sweep(sweep->folder, arena, &table, &(kino_error){0}))
        return runs;
    for (const kino_sweep_row *row = table.rows.items; row < table.rows.items + table.rows.count; row++)
        for (size_t i = 0; i < row->runs.count; i++)
            if ((size_t)kino_names_add(arena, &runs.labels, row->runs.items[i].label) == runs.keys.count)
                KINO_PUSH(arena, &runs.keys, kino_base_name(row->runs.items[i].folder));
    return runs;
}

/* NULL for a job that is simply new. */
static const char *cause_of(kino_sweep *sweep, const kino_job *job, const tabled_runs *tabled, kino_arena *arena)
{
    const kino_former_run *former = &job->former;
    const char *file = former->changed ? kino_format(arena, "%s has changed", former->changed) : NULL;
    if (former->other_data)
        return file ? file : "the data has changed";
    if (former->key) {
        const char *build = former->other_build ? "another build made the stored runs" : "";
        return kino_format(arena, "%s%s%s; %s", build, *build && file ? ", and " : "", file ? file : "",
                           former->is_kept ? "their weights are kept, and scored again"
                                           : "--keep-runs would keep their weights");
    }
    const int same_label = kino_names_find(&tabled->labels, job->label);
    if (same_label < 0 || !tabled->keys.items)
        return NULL;
    const cJSON *then = stored_origin(sweep, tabled->keys.items[same_label]);
    const cJSON *option = first_change(then, job->origin, "options");
    if (!cJSON_IsString(option))
        return NULL;
    return kino_format(arena, "%s was %.80s, and is %.80s", option->string, option->valuestring,
                       kino_json_text_at(kino_json_find(job->origin, "options"), option->string));
}

void kino_explain_new_keys(kino_sweep *sweep, const bool *taken)
{
    KINO_SCOPED_ARENA(scratch);
    const tabled_runs tabled = read_tabled_runs(sweep, &scratch);
    kino_names causes = {0};
    int *counts = KINO_NEW(&scratch, int, sweep->jobs.count);
    for (size_t i = 0; i < sweep->jobs.count; i++) {
        const kino_job *job = &sweep->jobs.items[i];
        const bool to_train = taken[i] && job->kind == KINO_TRAINS && !job->result && !job->failure;
        const char *cause = to_train ? cause_of(sweep, job, &tabled, &scratch) : NULL;
        if (cause)
            counts[kino_names_add(&scratch, &causes, cause)]++;
    }
    for (size_t i = 0; i < KINO_MIN(causes.list.count, MOST_CAUSES); i++)
        kino_note("%d run%s again because %s", counts[i], counts[i] == 1 ? "s" : "", causes.list.items[i]);
}
