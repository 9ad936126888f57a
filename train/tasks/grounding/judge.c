/* Answers are written in the benchmark's official format, and those files are scored as `kino score` would. */
#include "grounding.h"

#include "base/files.h"
#include "eval/coverage.h"
#include "kino/score.h"

/* By data.benchmark. Charades-STA's metrics serve any set of moments. */
static const char *const scorers[] = {"charades", "qvhighlights",     "charades",           "tacos",
                                      "nlq",      "tvsum-highlights", "youtube-highlights", "qfvs"};

typedef struct {
    const grounding_task *task;
    const kino_grounding_queries *queries;
    const grounding_answer *answers;
} submission;

static void add_moments(const grounding_task *task, const kino_grounding_query *query, const grounding_answer *answer,
                        cJSON *row)
{
    cJSON_AddRawToObject(row, "qid", query->id);
    cJSON_AddStringToObject(row, "query", query->sentence);
    cJSON_AddStringToObject(row, "vid", query->video->name);
    cJSON *windows = cJSON_AddArrayToObject(row, "pred_relevant_windows");
    for (size_t i = 0; i < answer->moments.count; i++) {
        const kino_segment *moment = &answer->moments.items[i];
        cJSON_AddItemToArray(windows,
                             cJSON_CreateDoubleArray((double[]){moment->start, moment->end, moment->score}, 3));
    }
    if (task->data.benchmark <= KINO_GROUND_QVHIGHLIGHTS)
        kino_json_add_numbers(row, "pred_saliency_scores", answer->highlights.items, answer->highlights.count);
}

static void add_summary(const grounding_task *task, const kino_grounding_query *query, const grounding_answer *answer,
                        cJSON *row)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_ints shots = kino_grounding_summary(task, answer, query->truth.curve_clips, &scratch);
    cJSON_AddStringToObject(row, "concept1", query->concepts[0]->sentence);
    cJSON_AddStringToObject(row, "concept2", query->concepts[1]->sentence);
    cJSON_AddItemToObject(row, "top_pred", cJSON_CreateIntArray(shots.items, (int)shots.count));
}

static void put_predictions(FILE *file, const void *content)
{
    const submission *all = content;
    for (size_t i = 0; i < all->queries->count; i++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_grounding_query *query = all->queries->items[i];
        cJSON *row = kino_json_new(&scratch);
        if (grounding_has_moments(all->task)) {
            add_moments(all->task, query, &all->answers[i], row);
        } else if (grounding_is_qfvs(all->task)) {
            add_summary(all->task, query, &all->answers[i], row);
        } else {
            cJSON_AddStringToObject(row, "vid", query->video->name);
            kino_json_add_numbers(row, "pred", all->answers[i].highlights.items, all->answers[i].highlights.count);
        }
        fprintf(file, "%s\n", kino_json_text(row, false, &scratch));
    }
}

static void put_lines(FILE *file, const void *content)
{
    const kino_strings *lines = content;
    for (size_t i = 0; i < lines->count; i++)
        fprintf(file, "%s\n", lines->items[i]);
}

/* The truth is the split's own rows, which may be a part of a file or come from a manifest. QFVS's is its folder. */
static bool find_truth(const grounding_task *task, kino_role role, const char *folder, kino_scoring *job,
                       kino_error *err)
{
    const kino_grounding_set *set = task->set;
    if (!grounding_is_qfvs(task)) {
        KINO_PUSH(job->arena, &job->truth, kino_join_path(job->arena, folder, "truth.jsonl"));
        return kino_write_file(job->truth.items[0], put_lines, &set->truth[role], err);
    }
    KINO_PUSH(job->arena, &job->truth, kino_data_file(&task->data.common, task->data.train.items[0], job->arena));
    const char *tags = kino_checkout_file(&task->data, "eval/Tags.mat", job->arena);
    if (tags)
        KINO_PUSH(job->arena, &job->truth, tags);
    job->subset = set->queries[role].items[0]->video->name;
    return set->roster.count[role] == 1 || kino_fail(err, "data.held_out: QFVS holds out one video at most");
}

/* QFVS's other videos are not missing but other folds, and have some of the same queries. */
static void as_one_fold(kino_result *result)
{
    result->coverage.partial = result->coverage.missing.count > 0;
    for (size_t i = 0; i < result->units.count; i++)
        result->units.items[i] = (kino_unit){.name = kino_unit_label(&result->units.items[i], result->arena)};
}

/* Without a folder, the files are temporary. */
static bool judge(const grounding_task *task, kino_split split, const grounding_answer *answers, const char *folder,
                  kino_arena *arena, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_role role = kino_role_of(split);
    kino_scoring job =
        kino_new_scoring(kino_find_benchmark(scorers[task->data.benchmark], err), task->request.published, arena);
    job.skip = &task->set->roster.skipped_test;
    if (!folder && !kino_temporary_folder(&scratch, &folder, err))
        return false;
    job.pred = kino_join_path(arena, folder, "predictions.jsonl");
    if (!kino_write_file(job.pred, put_predictions, &(submission){task, &task->set->queries[role], answers}, err))
        return false;
    if (task->set->truth[role].count || grounding_is_qfvs(task)) {
        if (!find_truth(task, role, folder, &job, err) || !kino_score(&job, result, err))
            return false;
    } else {
        *result = kino_start_result(&job);
        kino_add_note(result, "The test queries have no labels, so their predictions are written but not scored.");
    }
    result->settings.count = 0; /* the scorer's own rounding and NMS are off, and would be taken for eval's */
    if (grounding_is_qfvs(task))
        as_one_fold(result);
    if (task->data.benchmark == KINO_GROUND_MOMENTS)
        result->benchmark = "moments";
    result->subset = split == KINO_SPLIT_HELD_OUT ? "held out" : result->subset;
    return true;
}

static bool find_criterion(const grounding_task *task, const kino_result *result, kino_criterion *criterion,
                           kino_error *err)
{
    const kino_metric *metric = kino_find_metric(result, task->decoding.criterion);
    if (!metric)
        return kino_fail(err, "eval.criterion: %s has no metric '%s'", result->benchmark, task->decoding.criterion);
    *criterion = (kino_criterion){task->decoding.criterion, metric->value, .higher_is_better = true};
    return true;
}

bool kino_grounding_try_judge(const grounding_task *task, kino_split split, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t count = task->set->queries[kino_role_of(split)].count;
    if (!count)
        return kino_fail(err, split == KINO_SPLIT_TEST
                                  ? "there are no test queries; name them in data.test, or set eval.split=held_out"
                                  : "eval.split or train.keep asks for held-out videos; set data.validation or "
                                    "data.held_out");
    kino_result result;
    if (!judge(task, split, KINO_NEW(&scratch, grounding_answer, count), NULL, &scratch, &result, err))
        return kino_fail_at(err, "the %s annotations do not fit data.benchmark",
                            split == KINO_SPLIT_TEST ? "test" : "held-out");
    return !task->request.training || !result.metrics.count || find_criterion(task, &result, &(kino_criterion){0}, err);
}

static bool score(const grounding_task *task, kino_weights *weights, kino_split split, const char *folder,
                  kino_arena *arena, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const grounding_answer *answers =
        kino_grounding_predict(task, weights, &task->set->queries[kino_role_of(split)], &scratch, err);
    return answers && judge(task, split, answers, folder, arena, result, err);
}

bool kino_grounding_evaluate(void *self, kino_weights *weights, kino_split split, const char *folder,
                             kino_result *result, kino_error *err)
{
    const grounding_task *task = self;
    return score(task, weights, split, folder, task->request.arena, result, err);
}

bool kino_grounding_validate(void *self, kino_weights *weights, kino_split split, kino_criterion *criterion,
                             kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const grounding_task *task = self;
    kino_result result;
    return score(task, weights, split, NULL, &scratch, &result, err) && find_criterion(task, &result, criterion, err);
}
