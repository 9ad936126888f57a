#include "grounding.h"

#include "kino/task.h"

#include <strings.h>

#define OPTION(field, ...) KINO_OPTION(grounding_batching, field, __VA_ARGS__)
static const kino_option batching_options[] = {
    OPTION(batch, .preset = "32", .range = "[1, 4096]", .help = "labelled queries in a step"),
    OPTION(unlabelled_batch, .preset = "0", .range = "[0, 4096]",
           .help = "queries, labelled or not, that the mean teacher sees in a step; 0 for as many"),
    OPTION(labels, .preset = "unified", .choices = "unified|native",
           .help = "native: a corpus teaches only the losses of its own data.kinds"),
    OPTION(reshuffle_corpora, .preset = "true", .published = "false",
           .help = "several corpora get a new order in each epoch, as a single one does"),
    OPTION(concept_losses, .preset = "false", .help = "QFVS: add the loss of each concept alone against its tags"),
    {0},
};

static const kino_section sections[] = {
    {"data", kino_data_options, offsetof(grounding_task, data.common)},
    {"data", kino_grounding_options, offsetof(grounding_task, data)},
    {"model", kino_grounding_choice_options, offsetof(grounding_task, choice)},
    {"model", kino_grounding_trunk_options, offsetof(grounding_task, univtg.trunk)},
    {"model", kino_univtg_options, offsetof(grounding_task, univtg)},
    {"model", kino_moment_detr_options, offsetof(grounding_task, detr)},
    {"model", kino_mean_teacher_options, offsetof(grounding_task, teacher)},
    {"train", batching_options, offsetof(grounding_task, batching)},
    {"train", kino_semi_train_options, offsetof(grounding_task, semi)},
    {"eval", kino_semi_eval_options, offsetof(grounding_task, semi)},
    {"eval", kino_grounding_decoding_options, offsetof(grounding_task, decoding)},
    {0},
};

static bool divide(void *self, kino_arena *arena, kino_parts *parts, kino_error *err __attribute__((unused)))
{
    const grounding_task *task = self;
    for (size_t i = 0; !*task->data.fold && i < task->data.folds.count; i++) {
        kino_subrun part = {.name = task->data.folds.items[i]};
        KINO_PUSH(arena, &part.overrides, kino_format(arena, "data.fold=%s", part.name));
        KINO_PUSH(arena, &parts->folds, part);
    }
    return true;
}

static bool check_folds(const grounding_task *task, kino_error *err)
{
    const kino_strings folds = task->data.folds;
    if (task->choice.intra_by_fold.count && task->choice.intra_by_fold.count != folds.count)
        return kino_fail(err, "model.intra_by_fold has %zu weights for the %zu of data.folds",
                         task->choice.intra_by_fold.count, folds.count);
    for (size_t i = 0; i < folds.count; i++)
        if (strcasecmp(folds.items[i], task->data.fold) == 0)
            return true;
    return !folds.count ||
           kino_fail(err, "data.fold: '%s' is none of data.folds, such as %s", task->data.fold, folds.items[0]);
}

bool kino_grounding_begin(grounding_task *task, const kino_request *request, kino_error *err)
{
    const kino_grounding_trunk *trunk = &task->univtg.trunk;
    task->request = *request;
    task->network = &kino_grounding_networks[task->choice.network];
    if (trunk->width % 2 || trunk->width % trunk->heads)
        return kino_fail(err, "model.width: %d must be even, and a multiple of model.heads (%d)", trunk->width,
                         trunk->heads);
    if (task->teacher.mean_teacher && !task->network->consistency)
        return kino_fail(err, "model.mean_teacher: %s has none", task->network->title);
    if (!kino_check_semi(&task->semi, task->teacher.mean_teacher, err))
        return false;
    if (grounding_is_qfvs(task) && task->batching.batch > 1)
        return kino_fail(err, "train.batch: a step of QFVS is one query, whose video's segments are the batch");
    if (!grounding_is_qfvs(task) &&
        (task->batching.concept_losses || task->decoding.sum_concepts || task->data.concept_queries))
        return kino_fail(err, "data.concept_queries, train.concept_losses and eval.sum_concepts are for QFVS alone");
    return !task->network->begin || task->network->begin(task, err);
}

static int parts_of(const grounding_task *task) { return task->batching.concept_losses ? GROUNDING_MOST_PARTS : 1; }

static int teacher_batch(const grounding_task *task)
{
    return KINO_MIN(task->batching.unlabelled_batch ? task->batching.unlabelled_batch : task->batching.batch,
                    task->all.items);
}

static long batches_of(const grounding_task *task, size_t queries)
{
    return ((long)queries + task->batching.batch - 1) / task->batching.batch;
}

static bool plan_batches(grounding_task *task, kino_findings *findings, kino_error *err)
{
    static const char *const prefixes[GROUNDING_MOST_PARTS] = {"", "concept1.", "concept2."};
    const kino_grounding_set *set = task->set;
    const kino_grounding_queries *labelled = &set->queries[KINO_LABELLED], *unlabelled = &set->queries[KINO_UNLABELLED];
    kino_arena *arena = task->request.arena;
    if (!labelled->count)
        return kino_fail(err, "there are no labelled queries to train on; data.train or data.manifest names them");
    task->labelled = kino_sampler_new(task->request.seed, "labelled", (int)labelled->count, 1, arena);
    task->all = kino_sampler_new(task->request.seed, "all", (int)(labelled->count + unlabelled->count), 1, arena);
    for (int part = 0; part < parts_of(task); part++)
        task->labelled_rooms[part] = kino_grounding_room_for(task, prefixes[part], labelled,
                                                             KINO_MIN(task->batching.batch, task->labelled.items));
    task->teacher_room = kino_grounding_room_for(task, "unlabelled.", labelled, teacher_batch(task));
    kino_grounding_widen_room(&task->teacher_room, unlabelled, teacher_batch(task));
    findings->steps_per_epoch =
        batches_of(task, kino_epoch_items(&task->semi, labelled->count, set->queries_with_every_label));
    return true;
}

static const char *summarise(const grounding_task *task)
{
    const char *trains =
        kino_format(task->request.arena, "%s%s on %zu labelled queries%s", task->network->title,
                    task->teacher.mean_teacher ? " + mean teacher" : "", task->set->queries[KINO_LABELLED].count,
                    task->data.zero_video ? ", with the videos zeroed" : "");
    return kino_describe_roles(&task->request, task->set->roster.count, trains);
}

static bool open_task(void *self, const kino_request *request, kino_findings *findings, kino_error *err)
{
    grounding_task *task = self;
    const bool wanted[KINO_ROLE_COUNT] = {[KINO_LABELLED] = request->training,
                                          [KINO_UNLABELLED] = request->training && task->teacher.mean_teacher,
                                          [KINO_HELD_OUT] = request->splits[KINO_SPLIT_HELD_OUT],
                                          [KINO_TEST] = request->splits[KINO_SPLIT_TEST]};
    if (!kino_grounding_begin(task, request, err) || !check_folds(task, err))
        return false;
    const kino_grounding_set *set = task->set = kino_grounding_open(&task->data, wanted, request->data_arena, err);
    if (!set)
        return false;
    task->video_width = set->video_width;
    if (request->training && !plan_batches(task, findings, err))
        return false;
    for (kino_split split = KINO_SPLIT_TEST; split <= KINO_SPLIT_HELD_OUT; split++)
        if (request->splits[split] && !kino_grounding_try_judge(task, split, err))
            return false;

    for (size_t i = 0; i < set->roster.entries.count; i++)
        if (set->roster.entries.items[i].role == KINO_LABELLED)
            KINO_PUSH(request->arena, &findings->labelled, set->roster.training.list.items[i]);
    for (const kino_grounding_queries *queries = set->queries; queries < set->queries + KINO_ROLE_COUNT; queries++)
        findings->longest_seen = KINO_MAX(findings->longest_seen, kino_grounding_room_for(task, "", queries, 1).clips);
    findings->skipped = (long)set->roster.skipped_training.list.count;
    findings->fingerprint = set->fingerprint;
    findings->generated = kino_data_is_generated(&task->data.common);
    findings->summary = summarise(task);
    return true;
}

static kino_objective objective(void *self, kino_graph *graph)
{
    const grounding_task *task = self;
    kino_tensor *loss = task->network->loss(task, kino_grounding_inputs(task->labelled_rooms, graph));
    for (int part = 1; part < parts_of(task); part++)
        loss = kino_add(loss, task->network->loss(task, kino_grounding_inputs(&task->labelled_rooms[part], graph)));
    if (task->teacher.mean_teacher)
        loss = kino_add_consistency(
            &task->teacher, loss, task->network->consistency(task, kino_grounding_inputs(&task->teacher_room, graph)));
    return (kino_objective){loss, task->teacher.mean_teacher};
}

/* The last batch of a pass is as short as it comes. */
static bool fill_labelled(grounding_task *task, long step, int part, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_grounding_queries *queries = &task->set->queries[KINO_LABELLED];
    const long count = (long)queries->count, batches = batches_of(task, queries->count);
    const long pass = task->batching.reshuffle_corpora || task->data.train.count < 2 ? step / batches : 0;
    const long first = step % batches * task->batching.batch;
    grounding_examples examples = {.arena = &scratch};
    for (long i = first; i < KINO_MIN(first + task->batching.batch, count); i++) {
        const kino_grounding_query *query = queries->items[*kino_sampler_batch(&task->labelled, pass * count + i)];
        if (!kino_grounding_add_examples(task, grounding_part(query, part), &examples, err))
            return false;
    }
    const kino_grounding_room *room = &task->labelled_rooms[part];
    kino_random random = kino_random_stream(task->request.seed, "labels", step);
    kino_fill_grounding(room, examples.samples.items, (int)examples.samples.count, batch);
    task->network->fill_labels(task, room, &examples, &random, batch);
    return true;
}

static bool fill_for_teacher(grounding_task *task, kino_progress moment, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_grounding_queries *labelled = &task->set->queries[KINO_LABELLED];
    grounding_examples examples = {.arena = &scratch};
    for (int i = 0; i < teacher_batch(task); i++) {
        const size_t drawn = *kino_sampler_batch(&task->all, moment.step * teacher_batch(task) + i);
        const kino_grounding_query *query = drawn < labelled->count
                                                ? labelled->items[drawn]
                                                : task->set->queries[KINO_UNLABELLED].items[drawn - labelled->count];
        if (!kino_grounding_add_examples(task, query, &examples, err))
            return false;
    }
    kino_fill_grounding(&task->teacher_room, examples.samples.items, (int)examples.samples.count, batch);
    kino_feed_epoch(moment.epoch, batch);
    return true;
}

static bool fill(void *self, kino_progress moment, kino_batch *batch, kino_error *err)
{
    grounding_task *task = self;
    for (int part = 0; part < parts_of(task); part++)
        if (!fill_labelled(task, moment.step, part, batch, err))
            return false;
    return !task->teacher.mean_teacher || fill_for_teacher(task, moment, batch, err);
}

const kino_task kino_grounding_task = {
    .name = "grounding",
    .summary = "moments, highlights and summaries for a text query, with UniVTG or Moment-DETR",
    .size = sizeof(grounding_task),
    .sections = sections,
    .divide = divide,
    .open = open_task,
    .objective = objective,
    .fill = fill,
    .validate = kino_grounding_validate,
    .evaluate = kino_grounding_evaluate,
    .open_to_predict = kino_grounding_open_to_predict,
    .predict = kino_grounding_answer,
    .exchange = &kino_grounding_exchange,
    .slot.offset = offsetof(grounding_task, univtg.encoder),
};
