/* Predictions are gathered as annotations, which the split's benchmark scores in memory and, at the end, writes. */
#include "train/validation.h"

#include "base/text.h"
#include "eval/coverage.h"
#include "train/inference.h"
#include "train/items.h"

#include <string.h>

static bool chooses_by_loss(const kino_setup *setup) { return strcmp(setup->eval.criterion, "loss") == 0; }

/* `merged` has the prediction of each video and query. They keep what the examples' own know, such as timelines. */
static kino_annotations as_annotations(const kino_dataset *dataset, const kino_examples *examples,
                                       const kino_labels *merged, kino_arena *arena)
{
    kino_annotations predictions = {.arena = arena};
    for (size_t i = 0; dataset->classes && i < dataset->classes->list.count; i++)
        kino_names_add(arena, &predictions.classes, dataset->classes->list.items[i]);
    for (size_t e = 0; e < examples->count; e = kino_end_of_windows(examples, e), merged++) {
        const kino_example *example = &examples->items[e];
        kino_video *video = kino_add_video(&predictions, example->video->id);
        *video = *example->video;
        video->labels = example->query ? (kino_labels){0} : *merged;
        if (!example->query)
            continue;
        kino_query query = *example->query;
        query.video = (int)(video - predictions.videos.items);
        query.annotated = true;
        query.labels = *merged;
        KINO_PUSH(arena, &predictions.queries, query);
    }
    return predictions;
}

bool kino_run_evaluator(const kino_evaluator *evaluator, const kino_annotations *predictions, const char *folder,
                        kino_result *result, kino_error *err)
{
    const kino_scoring *job = &evaluator->job;
    if (folder && !job->benchmark->write_predictions(job, evaluator->truth, predictions, folder, err))
        return false;
    if (evaluator->truth->ids.list.count)
        return kino_score_predictions(job, evaluator->truth, predictions, result, err);
    *result = kino_start_result(job);
    kino_add_note(result, "The split has no labels, so its predictions are written but not scored.");
    return true;
}

static bool score(const kino_setup *setup, kino_role split, const kino_labels *merged, const char *folder,
                  kino_arena *arena, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_dataset *dataset = &setup->dataset;
    const kino_annotations predictions = as_annotations(dataset, &dataset->examples[split], merged, &scratch);
    kino_evaluator evaluator = dataset->evaluators[split];
    evaluator.job.arena = arena;
    return setup->task->score ? setup->task->score(setup->self, split, &evaluator, &predictions, folder, result, err)
                              : kino_run_evaluator(&evaluator, &predictions, folder, result, err);
}

bool kino_score_split(kino_setup *run, kino_weights *weights, kino_role split, const char *folder, kino_arena *arena,
                      kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_labels *merged = kino_predict_examples(run, weights, &run->dataset.examples[split], &scratch, err);
    return merged && score(run, split, merged, folder, arena, result, err);
}

bool kino_evaluate_split(kino_setup *setup, kino_weights *weights, kino_role split, const char *folder,
                         kino_arena *arena, kino_result *result, kino_error *err)
{
    const bool scored = setup->task->evaluate
                            ? setup->task->evaluate(setup->self, setup, weights, split, folder, arena, result, err)
                            : kino_score_split(setup, weights, split, folder, arena, result, err);
    if (scored && split == KINO_HELD_OUT)
        result->subset = KINO_HELD_OUT_SUBSET;
    return scored;
}

static const kino_metric *find_criterion(const kino_setup *setup, const kino_result *result, kino_error *err)
{
    const char *name = setup->eval.criterion;
    if (!*name && result->metrics.count)
        return result->metrics.items;
    const kino_metric *metric = kino_find_metric(result, name);
    if (metric)
        return metric;
    kino_strings known = {0};
    for (size_t i = 0; i < result->metrics.count; i++)
        if (!result->metrics.items[i].minor)
            KINO_PUSH(result->arena, &known, result->metrics.items[i].name);
    KINO_PUSH(result->arena, &known, "loss");
    kino_set_error(err, KINO_STATUS_FAILED, "eval.criterion: %s has no metric '%s'; there are %s", result->benchmark,
                   name, kino_join(known, ", ", result->arena));
    return NULL;
}

static kino_examples examples_with_labels(const kino_setup *setup, kino_role split, kino_arena *arena)
{
    const kino_examples *all = &setup->dataset.examples[split];
    kino_examples chosen = {0};
    for (size_t e = 0; e < all->count; e++) {
        KINO_SCOPED_ARENA(scratch);
        kino_item_list items = {0};
        kino_add_items(setup, &all->items[e], true, &scratch, &items);
        if (items.items->labels->segments.count || items.items->labels->curve.values)
            KINO_PUSH(arena, &chosen, all->items[e]);
    }
    return chosen;
}

/* The supervised loss, over whole batches of the examples that have labels. Its random choices are the same in every
 * epoch and for every seed. */
static bool measure_loss(const kino_setup *setup, kino_weights *weights, kino_role split, double *mean, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const kino_model *model = setup->model;
    const kino_examples examples = examples_with_labels(setup, split, &arena);
    if (!examples.count)
        return kino_fail(err, "train.keep: those videos have no labels to choose a checkpoint by");
    const size_t size = KINO_MIN((size_t)setup->sampling.batch, examples.count), batches = examples.count / size;

    kino_model_context context = setup->context;
    context.seed = 0;
    context.teacher.mean_teacher = false;
    context.batch = (kino_capacity){.prefix = ""};
    kino_fit_capacity(setup, &examples, (int)size, &context.batch);
    context.batch.labelled = context.batch.items;
    kino_graph *graph = kino_inference_graph(setup, weights, &arena);
    kino_tensor *loss =
        model->loss ? model->loss(&context, model->forward(&context, graph)) : model->objective(&context, graph);
    loss = kino_output(loss, "loss");
    kino_plan *plan = kino_compile(graph, err);
    if (!plan)
        return false;

    kino_batch *batch = kino_batch_new(graph, &arena);
    *mean = 0;
    for (size_t b = 0; b < batches; b++) {
        KINO_SCOPED_ARENA(scratch);
        kino_item_list items = {0};
        for (size_t e = b * size; e < (b + 1) * size; e++)
            kino_add_items(setup, &examples.items[e], true, &scratch, &items);
        if (!kino_fill_inputs(setup, &context, items.items, (int)items.count, &scratch, batch, err))
            return false;
        model->targets(&context, items.items, (int)items.count, (kino_progress){.step = (long)b}, batch);
        kino_run(plan, batch, 0);
        *mean += (double)*kino_read(plan, loss, NULL) / (double)batches;
    }
    return true;
}

bool kino_validate(kino_setup *setup, kino_weights *weights, kino_role split, kino_arena *arena,
                   kino_criterion *criterion, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (chooses_by_loss(setup)) {
        *criterion = (kino_criterion){.name = "loss"};
        return measure_loss(setup, weights, split, &criterion->value, err);
    }
    kino_scoring *job = &setup->dataset.evaluators[split].job;
    kino_result result;
    job->only = *setup->eval.criterion ? setup->eval.criterion : NULL;
    const bool scored = kino_evaluate_split(setup, weights, split, NULL, &scratch, &result, err);
    job->only = NULL;
    const kino_metric *metric = scored ? find_criterion(setup, &result, err) : NULL;
    if (metric)
        *criterion = (kino_criterion){kino_format(arena, "%s", metric->name), metric->value, .higher_is_better = true};
    return metric;
}

/* So many segments over the whole of each video, at least one, and a curve: a random one, or without `random` a flat
 * one. */
static const kino_labels *blank_predictions(const kino_examples *examples, int segments, kino_random *random,
                                            kino_arena *arena)
{
    KINO_LIST(kino_labels) blank = {0};
    for (size_t e = 0; e < examples->count;) {
        e = kino_end_of_windows(examples, e);
        const kino_example *last = &examples->items[e - 1];
        const int steps = last->first + last->steps;
        double *scores = KINO_NEW(arena, double, steps);
        for (int t = 0; random && t < steps; t++)
            scores[t] = kino_random_uniform(random);
        kino_labels labels = {.curve = {scores, steps, .annotators = 1}};
        for (int i = 0; i < KINO_MAX(segments, 1); i++)
            KINO_PUSH(arena, &labels.segments, (kino_segment){.end = last->video->timeline.duration});
        KINO_PUSH(arena, &blank, labels);
    }
    return blank.items;
}

bool kino_score_random(kino_setup *setup, kino_role split, const char *metric, int draw, double *value, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_evaluator *evaluator = &setup->dataset.evaluators[split];
    kino_random random = kino_random_stream(0, "chance", (uint64_t)draw);
    const kino_labels *drawn =
        blank_predictions(&setup->dataset.examples[split], evaluator->segments, &random, &scratch);
    kino_result result;
    evaluator->job.only = metric;
    const bool scored = score(setup, split, drawn, NULL, &scratch, &result, err);
    evaluator->job.only = NULL;
    const kino_metric *found = scored ? find_criterion(setup, &result, err) : NULL;
    if (found)
        *value = found->value;
    return found;
}

/* A task without examples, as retrieval is, finds nothing for each query of the truth. */
static bool score_blank(const kino_setup *setup, kino_role split, kino_arena *arena, kino_result *result,
                        kino_error *err)
{
    const kino_examples *examples = &setup->dataset.examples[split];
    kino_evaluator evaluator = setup->dataset.evaluators[split];
    if (examples->count)
        return score(setup, split, blank_predictions(examples, evaluator.segments, NULL, arena), NULL, arena, result,
                     err);
    kino_annotations nothing = {.arena = arena};
    for (size_t q = 0; q < evaluator.truth->queries.count; q++) {
        const kino_query *query = &evaluator.truth->queries.items[q];
        kino_add_query(&nothing, evaluator.truth->ids.list.items[query->video], query->id, query->text);
    }
    evaluator.job.arena = arena;
    return kino_run_evaluator(&evaluator, &nothing, NULL, result, err);
}

bool kino_check_criterion(kino_setup *setup, kino_role split, bool training, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const bool validates = training && setup->loop.keep == (split == KINO_TEST ? KINO_KEEP_TEST : KINO_KEEP_HELD_OUT);
    if (validates && chooses_by_loss(setup) && setup->model->own_batches)
        return kino_fail(err, "eval.criterion: %s has no loss on held-out videos; name a metric", setup->model->name);
    const kino_annotations *truth = setup->dataset.evaluators[split].truth;
    if (!truth || chooses_by_loss(setup))
        return true;
    if (!truth->ids.list.count)
        return !validates || kino_fail(err, "train.keep: those videos have no labels to choose a checkpoint by");
    if (!validates && !(training && *setup->eval.criterion))
        return true;
    kino_result result;
    kino_scoring *job = &setup->dataset.evaluators[split].job;
    job->only = *setup->eval.criterion ? setup->eval.criterion : NULL;
    bool scored = score_blank(setup, split, &scratch, &result, err);
    job->only = NULL;
    if (scored && !find_criterion(setup, &result, err)) /* so that the message lists every metric */
        scored = score_blank(setup, split, &scratch, &result, err);
    if (!scored)
        return kino_fail_at(err, "the %s annotations do not fit their benchmark",
                            split == KINO_TEST ? "test" : "held-out");
    return find_criterion(setup, &result, err);
}
