/* `--dry-run`: what a sweep would do, and for how long. */
#include "app/sweep/plan.h"
#include "base/progress.h"
#include "train/survey.h"

#include <math.h>
#include <string.h>

/* The seeds of one row take as long as each other. */
static kino_survey *time_jobs(kino_sweep *sweep, const bool *taken)
{
    kino_survey *surveys = KINO_NEW(sweep->arena, kino_survey, sweep->jobs.count);
    kino_names families = {0};
    size_t *first_of_family = KINO_NEW(sweep->arena, size_t, sweep->jobs.count);
    kino_progress_bar progress = kino_progress_start("timing", 0, (long)sweep->jobs.count);
    for (size_t i = 0; i < sweep->jobs.count; i++) {
        kino_job *job = &sweep->jobs.items[i];
        kino_error err;
        kino_update_job(sweep, job);
        if (!taken[i] || job->kind != KINO_TRAINS || job->result || job->failure)
            continue;
        const int family = kino_names_find(&families, job->family);
        if (family >= 0) {
            surveys[i] = surveys[first_of_family[family]];
            job->failure = sweep->jobs.items[first_of_family[family]].failure;
            continue;
        }
        first_of_family[kino_names_add(sweep->arena, &families, job->family)] = i;
        if (!kino_survey_run(job->setup, KINO_SURVEY_PACE, &surveys[i], &err))
            job->failure = kino_format(sweep->arena, "%s", err.message);
        kino_progress_show(&progress, (long)i + 1, "");
    }
    kino_progress_clear();
    return surveys;
}

/* Each run takes the place that is free first, once its stages have ended. */
static double time_side_by_side(const kino_sweep *sweep, const kino_survey *surveys, int places)
{
    double *free_at = KINO_NEW(sweep->arena, double, places), *ends = KINO_NEW(sweep->arena, double, sweep->jobs.count);
    double last = 0;
    for (size_t i = 0; i < sweep->jobs.count; i++) {
        const kino_ints needs = sweep->jobs.items[i].needs;
        double *place = free_at;
        for (int p = 1; p < places; p++)
            place = free_at[p] < *place ? &free_at[p] : place;
        if (!surveys[i].steps)
            continue;
        for (size_t n = 0; n < needs.count; n++)
            *place = fmax(*place, ends[needs.items[n]]);
        ends[i] = *place += surveys[i].seconds;
        last = fmax(last, ends[i]);
    }
    return last;
}

static const char *clock_text(double seconds, kino_arena *arena)
{
    const long whole = lround(ceil(seconds));
    return kino_format(arena, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

static void list_job(const kino_sweep *sweep, const kino_job *job, const kino_survey *survey, cJSON *list, FILE *out)
{
    const char *action = job->failure ? "fails" : job->result ? "done" : job->kind == KINO_TRAINS ? "train" : "score";
    if (!job->failure && job->former.is_kept)
        action = "keep";
    const char *folder = job->key ? kino_run_path(sweep, job) : "";
    if (!list) {
        fprintf(out, "%-5s  %9s  %9s  %-21s  %s%s%s\n", action,
                survey->steps ? kino_format(sweep->arena, "%ld", survey->steps) : "",
                survey->steps ? clock_text(survey->seconds, sweep->arena) : "", folder, job->label,
                job->failure ? ": " : "", job->failure ? job->failure : "");
        return;
    }
    cJSON *item = kino_json_append(list);
    cJSON_AddStringToObject(item, "label", job->label);
    cJSON_AddStringToObject(item, "action", action);
    cJSON_AddStringToObject(item, "folder", folder);
    cJSON_AddNumberToObject(item, "steps", (double)survey->steps);
    cJSON_AddNumberToObject(item, "seconds", survey->seconds);
    if (job->failure)
        cJSON_AddStringToObject(item, "failure", job->failure);
}

bool kino_rehearse_sweep(kino_sweep *sweep, kino_share share, bool json, FILE *out, kino_error *err)
{
    const bool *taken = kino_jobs_of_share(sweep, share);
    const kino_survey *surveys = time_jobs(sweep, taken);
    cJSON *object = kino_json_new(sweep->arena), *list = json ? cJSON_AddArrayToObject(object, "runs") : NULL;
    if (!json)
        fprintf(out, "%-5s  %9s  %9s  %-21s  %s\n", "", "steps", "time", "folder", "run");
    int threads = 1;
    for (size_t i = 0; i < sweep->jobs.count; i++) {
        if (taken[i])
            list_job(sweep, &sweep->jobs.items[i], &surveys[i], list, out);
        if (surveys[i].steps)
            threads = KINO_MAX(threads, sweep->jobs.items[i].setup->run.threads);
    }
    const int places = share.jobs ? share.jobs : KINO_MAX(kino_sweep_cores() / threads, 1);
    const double later = kino_seconds_after_round(sweep, surveys) / places;
    const double seconds = time_side_by_side(sweep, surveys, places) + later;
    cJSON_AddNumberToObject(object, "side_by_side", places);
    cJSON_AddNumberToObject(object, "seconds", seconds);
    if (json)
        fprintf(out, "%s\n", kino_json_text(object, true, sweep->arena));
    else if (seconds > 0)
        fprintf(out, "\nTraining takes about %s, %d at a time. Validation and scoring come on top.\n",
                clock_text(seconds, sweep->arena), places);
    if (!json && later > 0)
        fputs("That includes the rounds and the seeds that follow these trials.\n", out);
    fflush(out);
    kino_explain_new_keys(sweep, taken);
    return kino_check_sweep(sweep, share, err);
}
