/* What opening a dataset means for every task: the roster of roles before it, and the checks and the facts after it. */
#include "train/dataset.h"

#include "base/progress.h"
#include "base/text.h"
#include "data/spelling.h"
#include "eval/metrics/ranking.h"
#include "train/auto.h"
#include "train/batches.h"
#include "train/groups.h"
#include "train/leaks.h"
#include "train/reach.h"
#include "train/roster.h"
#include "train/scaling.h"
#include "train/self_training.h"
#include "train/validation.h"

#include <string.h>

static bool is_published(const kino_setup *setup) { return setup->run.protocol == KINO_PROTOCOL_PUBLISHED; }

/* Weights that run under changed code give other results, and nothing else would show it. */
static bool check_code(const kino_setup *setup, kino_error *err)
{
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_bound_option *bound = &setup->options.items[i];
        if (bound->option->names_code &&
            strcmp(kino_option_values(bound, setup->arena).items[0], bound->option->preset) != 0)
            return kino_fail(err,
                             "the run was trained with other code than the model %s now has; restore that code, or add "
                             "%s=%s to go on with this one",
                             setup->task->name, bound->key, bound->option->preset);
    }
    return true;
}

bool kino_open_model(kino_setup *setup, kino_error *err)
{
    kino_model_context *context = &setup->context;
    if (!setup->model)
        return true;
    if (!check_code(setup, err))
        return false;
    if (setup->loop.patience && setup->loop.keep == KINO_KEEP_LAST)
        return kino_fail(err, "train.patience: nothing is validated under train.keep=last; add train.keep=held_out");
    if (!kino_check_groups(&setup->optimizer, err))
        return false;
    if (setup->eval.network == KINO_TEACHER_PREDICTS && setup->optimizer.average)
        return kino_fail(err, "eval.network: with train.average=true the model is the teacher's average already");
    if (setup->eval.network == KINO_TEACHER_PREDICTS && !context->teacher.mean_teacher)
        return kino_fail(err, "eval.network: there is no teacher with model.mean_teacher=false");
    context->seed = (uint64_t)setup->run.seed;
    context->title = setup->model->name;
    if (setup->task->begin && !setup->task->begin(setup->self, context, err))
        return false;
    return !setup->model->open || setup->model->open(context, err);
}

bool kino_divide_run(kino_setup *setup, kino_run_parts *parts, kino_error *err)
{
    const kino_own_batches *own = setup->model->own_batches;
    *parts = (kino_run_parts){0};
    if (!kino_open_model(setup, err))
        return false;
    if (setup->task->folds && !setup->task->folds(setup->self, setup->arena, &parts->folds, err))
        return false;
    if (setup->sampling.self_training) { /* its teacher has the model's own stages */
        KINO_PUSH(setup->arena, &parts->stages, kino_teacher_stage(setup));
        return true;
    }
    return !own || !own->stages || own->stages(&setup->context, &parts->stages, err);
}

static bool check_roles(const kino_setup *setup, const bool wanted[KINO_ROLE_COUNT], kino_error *err)
{
    const kino_examples *examples = setup->dataset.examples;
    if (setup->model->own_batches)
        return true;
    if (wanted[KINO_LABELLED] && !examples[KINO_LABELLED].count)
        return kino_fail(err, "there is no labelled video to train on");
    if (wanted[KINO_HELD_OUT] && !examples[KINO_HELD_OUT].count)
        return kino_fail(err, "data.held_out: no video is held out, but eval.split or train.keep asks for those");
    if (wanted[KINO_TEST] && !examples[KINO_TEST].count)
        return kino_fail(err, "there is no test video; add some, or set eval.split=held_out");
    return true;
}

static long count_classes_without_labels(const kino_dataset *dataset)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_examples *labelled = &dataset->examples[KINO_LABELLED];
    long lacking = dataset->classes && labelled->count ? (long)dataset->classes->list.count : 0;
    bool *has_labels = KINO_NEW(&scratch, bool, lacking);
    for (size_t e = 0; lacking && e < labelled->count; e++) {
        const kino_segments *segments = &labelled->items[e].video->labels.segments;
        for (const kino_segment *segment = segments->items; segment < segments->items + segments->count; segment++)
            if (segment->label >= 0 && !has_labels[segment->label]) {
                has_labels[segment->label] = true;
                lacking--;
            }
    }
    return lacking;
}

static void keep_info(kino_setup *setup)
{
    const kino_roster *roster = setup->dataset.roster;
    kino_data_info *info = &setup->info;
    *info = (kino_data_info){.fingerprint = setup->dataset.fingerprint, .longest_seen = setup->dataset.longest_seen};
    const kino_names *classes = setup->context.classifies ? setup->dataset.classes : NULL;
    for (size_t i = 0; classes && i < classes->list.count; i++)
        KINO_PUSH(setup->arena, &info->classes, kino_format(setup->arena, "%s", classes->list.items[i]));
    info->classes_without_labels = count_classes_without_labels(&setup->dataset);
    if (!roster)
        return;
    info->generated = kino_data_is_generated(setup->data);
    info->copies_across_splits = (long)roster->copies_across_splits;
    info->skipped = (long)roster->skipped_training.list.count;
    for (size_t i = 0; i < roster->entries.count; i++)
        if (roster->entries.items[i].role == KINO_LABELLED)
            KINO_PUSH(setup->arena, &info->labelled, kino_format(setup->arena, "%s", roster->training.list.items[i]));
}

static bool plan_training(kino_setup *setup, kino_arena *arena, kino_error *err)
{
    kino_settle_batch(setup);
    if (!kino_check_self_training(setup, err) || !kino_plan_batches(setup, arena, err))
        return false;
    kino_settle_epochs(setup);
    return kino_check_settled(setup, err);
}

static bool open_roles(kino_setup *setup, const bool wanted[KINO_ROLE_COUNT], kino_arena *arena, kino_error *err)
{
    kino_dataset *dataset = &setup->dataset;
    *dataset =
        (kino_dataset){.batching = {setup->sampling.batch, .unlabelled_batch = setup->sampling.unlabelled_batch}};
    if (!kino_open_model(setup, err))
        return false;
    if (setup->data) {
        dataset->roster = KINO_NEW(arena, kino_roster, 1);
        if (!kino_roster_open(setup->data, arena, dataset->roster, err))
            return false;
        dataset->roster->needs_test = wanted[KINO_TEST];
        dataset->roster->has_begun = setup->has_begun;
    }

    kino_request request = {arena, is_published(setup), .model = &setup->context, .setup = setup};
    for (int role = 0; role < KINO_ROLE_COUNT; role++)
        request.wanted[role] = wanted[role];
    request.wanted[KINO_UNLABELLED] = wanted[KINO_LABELLED] && kino_learns_from_unlabelled(setup);
    if (!setup->task->open(setup->self, &request, dataset, err))
        return false;
    if (dataset->roster && wanted[KINO_LABELLED] && !kino_check_leaks(dataset, err))
        return false;
    keep_info(setup);
    if (!kino_check_reach(setup, err) || !check_roles(setup, wanted, err) ||
        !kino_scale_dataset(setup, wanted[KINO_LABELLED], arena, err))
        return false;

    for (kino_role split = KINO_HELD_OUT; split <= KINO_TEST; split++)
        if (wanted[split] && !kino_check_criterion(setup, split, wanted[KINO_LABELLED], err))
            return false;
    return !wanted[KINO_LABELLED] || plan_training(setup, arena, err);
}

/* The roster finds that there are no test videos before any features are read. */
bool kino_open_dataset(kino_setup *setup, const bool wanted[KINO_ROLE_COUNT], kino_arena *arena, kino_error *err)
{
    if (open_roles(setup, wanted, arena, err))
        return true;
    const kino_roster *roster = setup->dataset.roster;
    if (!roster || !roster->lacks_test)
        return false;
    if (wanted[KINO_LABELLED] && setup->loop.keep == KINO_KEEP_TEST)
        return kino_fail(err, "train.keep: there is no test video to choose by");
    const bool instead[KINO_ROLE_COUNT] = {[KINO_LABELLED] = wanted[KINO_LABELLED], [KINO_HELD_OUT] = true};
    if (!open_roles(setup, instead, arena, err)) {
        const kino_roster *again = setup->dataset.roster;
        const bool has_drawn = again && again->count[KINO_LABELLED] > 0;
        return has_drawn && !again->count[KINO_HELD_OUT]
                   ? kino_fail(err, "there is no test video; add some, or set data.held_out")
                   : false;
    }
    setup->info.lacks_test = true;
    return true;
}

/* A benchmark's features usually cover more videos than one of its protocols takes. */
static void note_unnamed_features(const kino_dataset *dataset)
{
    const kino_roster *roster = dataset->roster;
    kino_watched_video any;
    if (roster->official || !kino_next_video(&(kino_video_walk){dataset, .role = KINO_LABELLED}, &any) ||
        !any.features.store)
        return;
    const kino_names *named[] = {&roster->training, &roster->test, &roster->skip, &roster->left_out, NULL};
    const char *first;
    const size_t unnamed = kino_count_unnamed_features(any.features.store, named, &first);
    if (unnamed)
        kino_note("features: the annotations leave out %zu of the videos, such as %s", unnamed, first);
}

/* A misspelt label shows as a rare class, and a column of labels that was not found as a single one. */
static void note_classes(const kino_dataset *dataset)
{
    enum { MOST_LISTED = 12 };
    KINO_SCOPED_ARENA(scratch);
    const kino_strings names = dataset->classes->list;
    if (names.count == 1 && strcmp(names.items[0], KINO_UNNAMED_CLASS) == 0) {
        kino_warn("all actions are of one class; if a column has their names, add 'data.columns=label:ITS HEADING'");
        return;
    }
    double *counts = KINO_NEW(&scratch, double, names.count);
    const kino_examples *examples = &dataset->examples[KINO_LABELLED];
    for (size_t e = 0; e < examples->count; e++) {
        const kino_video *video = examples->items[e].video;
        const bool is_counted = e > 0 && video == examples->items[e - 1].video;
        for (size_t i = 0; !is_counted && i < video->labels.segments.count; i++)
            if ((size_t)video->labels.segments.items[i].label < names.count)
                counts[video->labels.segments.items[i].label]++;
    }
    const int *order = kino_rank(counts, sizeof *counts, (int)names.count, KINO_EARLIER_FIRST, &scratch);
    kino_strings listed = {0};
    for (size_t i = 0; i < names.count; i++)
        if (i < MOST_LISTED / 2 || i + MOST_LISTED / 2 >= names.count)
            KINO_PUSH(&scratch, &listed, kino_format(&scratch, "%s (%.0f)", names.items[order[i]], counts[order[i]]));
        else if (i == MOST_LISTED / 2)
            KINO_PUSH(&scratch, &listed, "...");
    kino_note("classes, with their labelled actions: %s", kino_join(listed, ", ", &scratch));
}

void kino_describe_dataset(const kino_setup *setup, bool training)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t *videos = setup->dataset.roster ? setup->dataset.roster->count : NULL;
    if (videos && training)
        kino_note("videos: %zu labelled, %zu unlabelled, %zu held out, %zu test", videos[KINO_LABELLED],
                  videos[KINO_UNLABELLED], videos[KINO_HELD_OUT], videos[KINO_TEST]);
    else if (videos)
        kino_note("videos: %zu held out, %zu test", videos[KINO_HELD_OUT], videos[KINO_TEST]);
    if (videos && setup->dataset.roster->drawn_test)
        kino_note("%s", setup->dataset.roster->drawn_test);
    if (videos && training)
        note_unnamed_features(&setup->dataset);
    if (setup->info.lacks_test)
        kino_note("There are no test videos, so the held-out ones are scored.");
    if (training && setup->context.classifies && setup->dataset.classes)
        note_classes(&setup->dataset);
    if (setup->dataset.classes && setup->info.classes_without_labels)
        kino_note("classes: %ld of %zu have no labelled video", setup->info.classes_without_labels,
                  setup->dataset.classes->list.count);
    if (!training)
        return;
    kino_describe_settled(setup);
    kino_describe_reach(setup);
    kino_note("%s%s", kino_describe_batches(setup, &scratch), setup->dataset.remark ? setup->dataset.remark : "");
}

bool kino_open_without_data(kino_setup *setup, kino_input_format *format, kino_error *err)
{
    const kino_request request = {setup->arena, is_published(setup), .model = &setup->context, .setup = setup};
    if (!setup->task->open_to_predict)
        return kino_fail(err, "the task %s takes no new videos", setup->task->name);
    return kino_open_model(setup, err) && setup->task->open_to_predict(setup->self, &request, format, err);
}
