/* Opens the grounding task, and turns its examples into items. */
#include "train/roster.h"
#include "train/tasks/grounding/grounding.h"

#include <math.h>
#include <string.h>

static bool list_folds(void *self, kino_arena *arena, kino_subruns *folds, kino_error *err __attribute__((unused)))
{
    const grounding_task *task = self;
    for (size_t i = 0; !*task->fold && i < task->folds.count; i++) {
        kino_subrun fold = {.name = task->folds.items[i]};
        KINO_PUSH(arena, &fold.overrides, kino_format(arena, "data.fold=%s", fold.name));
        KINO_PUSH(arena, folds, fold);
    }
    return true;
}

static uint64_t hash_example(uint64_t so_far, const kino_example *example)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_query_detail *detail = example->query->detail;
    const kino_segments *windows = &example->query->labels.segments;
    double *ends = KINO_NEW(&scratch, double, 2 * windows->count);
    for (size_t i = 0; i < windows->count; i++) {
        ends[2 * i] = windows->items[i].start;
        ends[2 * i + 1] = windows->items[i].end;
    }
    so_far = kino_hash(so_far, example->video->id, strlen(example->video->id));
    so_far = kino_hash(so_far, &detail->duration, sizeof detail->duration);
    so_far = kino_hash(so_far, ends, 2 * windows->count * sizeof *ends);
    return kino_hash(so_far, detail->grades, detail->clips * sizeof *detail->grades);
}

static bool open_task(void *self, const kino_request *request, kino_dataset *dataset, kino_error *err)
{
    const grounding_task *task = self;
    if (task->folds.count && task->shared.fold < 0)
        return kino_fail(err, "data.fold: '%s' is none of data.folds, such as %s", task->fold, task->folds.items[0]);
    for (kino_role split = KINO_HELD_OUT; split <= KINO_TEST; split++) {
        dataset->evaluators[split].job = kino_new_scoring(task->scorer, request->published, request->arena);
        dataset->evaluators[split].job.skip = &dataset->roster->skipped_test;
    }
    if (!(task->traits->summarizes ? kino_load_qfvs : kino_load_corpora)(task, request, dataset, err))
        return false;

    for (const kino_examples *own = dataset->examples; own < dataset->examples + KINO_ROLE_COUNT; own++) {
        dataset->fingerprint = kino_hash(dataset->fingerprint, &own->count, sizeof own->count);
        for (size_t i = 0; i < own->count; i++)
            dataset->fingerprint = hash_example(dataset->fingerprint, &own->items[i]);
    }
    dataset->batching.short_last_batch = true;
    dataset->batching.same_order = !task->reshuffle_corpora && task->train.count > 1;
    dataset->remark = kino_format(request->arena, ", of %zu labelled queries%s", dataset->examples[KINO_LABELLED].count,
                                  task->zero_video ? ", with the videos zeroed" : "");
    return true;
}

/* A clip is as long as in its corpus, even in a new video. The duration is that of a window, if the item is one. */
void kino_add_query_item(const grounding_task *task, kino_item item, kino_arena *arena, kino_item_list *items)
{
    const kino_query_detail *detail = item.detail = item.query->detail;
    const int clips = item.timeline.steps;
    const double seconds = detail->corpus->clip_seconds;
    item.timeline = (kino_timeline){clips, detail->duration ? detail->duration : clips * seconds,
                                    .first_frame = item.first * seconds, .frames_per_step = seconds, .fps = 1};
    item.words = task->max_words ? KINO_MIN(item.query->tokens->count, task->max_words) : item.query->tokens->count;
    if (item.labels && detail->clips) {
        const int graded = KINO_MAX(KINO_MIN(detail->clips - item.first, clips), 0);
        double *grades = KINO_NEW(arena, double, graded);
        for (int clip = 0; clip < graded; clip++)
            grades[clip] = isnan(detail->grades[item.first + clip]) ? 0 : detail->grades[item.first + clip];
        const kino_labels labels = {item.labels->segments, {grades, graded, .annotators = 1}};
        item.labels = kino_copy(arena, &labels, 1, sizeof labels);
    }
    KINO_PUSH(arena, items, item);
}

static void add_items(const void *self, kino_item whole, kino_arena *arena, kino_item_list *items)
{
    const grounding_task *task = self;
    (task->traits->summarizes ? kino_add_qfvs_items : kino_add_query_item)(task, whole, arena, items);
}

static bool read_item(const void *self, kino_item *item, kino_arena *arena, kino_error *err)
{
    const grounding_task *task = self;
    const kino_rows *rows = &item->video->features;
    item->features = task->zero_video ? kino_alloc(arena, item->timeline.steps, rows->width * sizeof(float))
                                      : kino_read_rows(rows, item->first, item->timeline.steps, arena, err);
    return item->features;
}

/* The grades say which clips are relevant. A training item starts with its video. */
static void retime(const void *self __attribute__((unused)), kino_item *item, const int *sources, kino_arena *arena)
{
    const kino_query_detail *old = item->detail;
    if (!item->labels || !old->grades)
        return;
    const int clips = item->labels->curve.steps;
    float *grades = KINO_NEW(arena, float, clips);
    for (int clip = 0; clip < clips; clip++)
        grades[clip] = old->grades[sources[clip]];
    kino_query_detail *detail = kino_copy(arena, old, 1, sizeof *old);
    detail->grades = grades;
    detail->clips = clips;
    item->detail = detail;
}

static bool evaluate(void *self, kino_setup *run, kino_weights *weights, kino_role split, const char *folder,
                     kino_arena *arena, kino_result *result, kino_error *err)
{
    const grounding_task *task = self;
    if (!kino_score_split(run, weights, split, folder, arena, result, err))
        return false;
    result->settings.count = 0; /* the scorer's own rounding and NMS are off, and would be taken for eval's */
    if (task->traits->summarizes)
        kino_as_qfvs_fold(result);
    return true;
}

static bool open_to_predict(void *self, const kino_request *request __attribute__((unused)), kino_input_format *format,
                            kino_error *err __attribute__((unused)))
{
    const grounding_task *task = self;
    *format = (kino_input_format){task->shared.video, task->tokens, .needs_query = true,
                                  .rate = {.frames_per_step = task->shared.clip_seconds, .fps = 1}};
    return true;
}

const kino_task kino_grounding_task = {
    .name = "grounding",
    .summary = "moments, highlights and summaries for a text query",
    .size = sizeof(grounding_task),
    .sections = kino_grounding_sections,
    .defaults = (const char *const[]){"train.batch=32", "eval.batch=32", "eval.criterion=mIoU", NULL},
    .shared = offsetof(grounding_task, shared),
    .begin = kino_begin_grounding,
    .folds = list_folds,
    .open = open_task,
    .items = add_items,
    .read = read_item,
    .retime = retime,
    .merge = kino_merge_moments,
    .evaluate = evaluate,
    .open_to_predict = open_to_predict,
    .windows = kino_grounding_windows,
    .answer = kino_grounding_answer,
};
