/* The options of self-training, its teacher, and when pseudo-labels are made. */
#include "train/self_training.h"

#include "autograd/weights.h"
#include "base/progress.h"
#include "train/average.h"
#include "train/batches.h"
#include "train/inference.h"
#include "train/items.h"
#include "train/pseudo_labels.h"
#include "train/trained.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_pseudo_config, field, __VA_ARGS__)
const kino_option kino_pseudo_options[] = {
    OPTION(rounds, .preset = "1", .range = "[1, 20]",
           .help = "Self-training trains so many students in turn, each the teacher of the next."),
    OPTION(teacher_epochs, .preset = "-1", .range = "[-1, 1000000]",
           .help =
               "The first teacher trains for so many epochs; -1 for train.epochs, and 0 takes train.init as it is."),
    OPTION(refresh, .preset = "-1", .range = "[-1, 1000000]",
           .help = "The student makes new pseudo-labels every so many epochs; -1 for a fifth of its run, and 0 never."),
    OPTION(fresh_student, .preset = "false", .help = "A student starts from new weights, and not from its teacher's."),
    OPTION(filter, .preset = "class", .choices = "class|share|threshold",
           .help = "Pseudo-labels are the best predictions of each class, the best of all, or those above a score."),
    OPTION(share, .preset = "0", .range = "[0, 100]",
           .help =
               "The filter keeps this share of the labels that it expects; 0 for all actions, and half of the rest."),
    OPTION(threshold, .preset = "0.5",
           .help = "Under pseudo.filter=threshold, a pseudo-label needs at least this score."),
    OPTION(context, .preset = "0", .range = "[0, 100]",
           .help = "A class is doubted this strongly in a video that is unlike the labelled videos that have it."),
    {0},
};

static const char TEACHER_FOLDER[] = "teacher";

bool kino_check_self_training(const kino_setup *setup, kino_error *err)
{
    const kino_pseudo_config *cfg = &setup->pseudo;
    if (!setup->sampling.self_training) {
        const bool asks_for_control =
            kino_find_option(setup, "train.use_unlabelled") && !setup->sampling.use_unlabelled;
        return !asks_for_control || !setup->model->own_batches ||
               kino_fail(err, "train.use_unlabelled: %s has a control only for train.self_training=true",
                         setup->model->name);
    }
    if (!cfg->teacher_epochs && !setup->loop.init.count)
        return kino_fail(err, "pseudo.teacher_epochs: 0 leaves the teacher untrained; name a run with train.init");
    if (cfg->context && !setup->context.classifies)
        return kino_fail(err, "pseudo.context: is about classes, which %s does not predict", setup->model->name);
    if (setup->model->own_batches)
        return cfg->refresh <= 0 ||
               kino_fail(err, "pseudo.refresh: %s plans its batches once; use pseudo.rounds", setup->model->name);
    if (kino_examples_have_parts(setup))
        return kino_fail(err, "train.self_training: an example of this dataset has several parts, each with labels of "
                              "its own, which one prediction cannot stand for");
    return true;
}

kino_subrun kino_teacher_stage(const kino_setup *setup)
{
    const kino_pseudo_config *cfg = &setup->pseudo;
    kino_subrun stage = {.name = TEACHER_FOLDER};
    if (cfg->rounds > 1) {
        KINO_PUSH(setup->arena, &stage.overrides, kino_format(setup->arena, "pseudo.rounds=%d", cfg->rounds - 1));
        return stage;
    }
    KINO_PUSH(setup->arena, &stage.overrides, "train.self_training=false");
    if (setup->model->own_batches) /* such a model refuses to be a control without self-training */
        KINO_PUSH(setup->arena, &stage.overrides, "train.use_unlabelled=true");
    if (cfg->teacher_epochs >= 0)
        KINO_PUSH(setup->arena, &stage.overrides, kino_format(setup->arena, "train.epochs=%d", cfg->teacher_epochs));
    return stage;
}

static bool makes_pseudo_labels(const kino_setup *setup)
{
    const bool has_unlabelled = setup->model->own_batches || setup->dataset.examples[KINO_UNLABELLED].count;
    return setup->sampling.self_training && setup->sampling.use_unlabelled && has_unlabelled;
}

static bool label_examples(kino_setup *setup, kino_weights *teacher, kino_pseudo_summary *summary, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_examples *unlabelled = &setup->dataset.examples[KINO_UNLABELLED];
    const kino_labels *found = kino_predict_examples(setup, teacher, unlabelled, &scratch, err);
    if (!found)
        return false;
    const kino_labels *kept = kino_filter_predictions(setup, found, &scratch);
    *summary = kino_measure_pseudo_labels(setup, kept);
    kino_train_on_pseudo_labels(setup, kept);
    return true;
}

/* The model plans again for its new annotations, but an epoch stays as long as its control's. */
static bool label_for_own_batches(kino_setup *setup, kino_weights *teacher, kino_pseudo_summary *summary,
                                  kino_error *err)
{
    long steps_per_epoch;
    return setup->task->add_pseudo_labels(setup->self, setup, teacher, summary, err) &&
           setup->model->own_batches->plan(&setup->context, &steps_per_epoch, err);
}

static bool label(kino_setup *setup, kino_weights *teacher, kino_pseudo_summary *summary, kino_error *err)
{
    return (setup->model->own_batches ? label_for_own_batches : label_examples)(setup, teacher, summary, err);
}

static void report(const kino_run_folder *run, kino_history *history, long epoch, kino_pseudo_summary summary)
{
    static const char *names[] = {"count", "precision", "recall"};
    const double values[] = {summary.count, summary.precision, summary.recall};
    const bool is_measured = !isnan(summary.recall);
    kino_add_log_row(history, KINO_PSEUDO_LABEL_ROW, epoch, (kino_strings){names, .count = is_measured ? 3 : 1}, values,
                     run->arena);
    if (!summary.count)
        kino_warn("the filter keeps no pseudo-label, so the labelled videos train alone");
    else if (is_measured)
        kino_note("%.0f pseudo-labels; by the hidden labels, precision %.3f and recall %.3f", summary.count,
                  summary.precision, summary.recall);
    else
        kino_note("%.0f pseudo-labels", summary.count);
}

static bool label_by_snapshot(const kino_run_folder *run, const kino_snapshot *snapshot, kino_pseudo_summary *summary,
                              kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_weights *weights = kino_weights_new(&scratch, run->device, run->setup->run.seed);
    kino_weights_borrow(weights, kino_model_weights(run->setup, snapshot->weights, &scratch), "the checkpoint");
    return label(run->setup, weights, summary, err);
}

/* A student's own first loss is that of trained weights, and too low to judge a divergence by. */
static bool inherit_first_loss(const kino_run_folder *stage, kino_history *history, kino_error *err)
{
    kino_safetensors file;
    kino_json facts;
    return kino_read_checkpoint(kino_path_in(stage, KINO_STATE_FILE), stage->arena, &file, &facts, err) &&
           kino_json_number(&facts, facts.root, "first_loss", &history->first_loss, err);
}

bool kino_start_student(const kino_run_folder *run, kino_history *history, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_pseudo_summary summary;
    if (!run->setup->sampling.self_training)
        return true;
    const kino_run_folder stage = {run->setup, &scratch, kino_path_in(run, TEACHER_FOLDER), .device = run->device};
    if (!history->step && !inherit_first_loss(&stage, history, err))
        return false;
    if (!makes_pseudo_labels(run->setup))
        return true;
    if (history->labeller.weights.count)
        return label_by_snapshot(run, &history->labeller, &summary, err);

    kino_trained teacher;
    kino_json facts;
    if (!kino_load_weights(&stage, KINO_MODEL_FILE, &teacher, &facts, err) ||
        !label(run->setup, teacher.weights, &summary, err))
        return false;
    if (!history->step)
        report(run, history, 0, summary);
    return true;
}

/* 0 for never. */
static int epochs_between_refreshes(const kino_setup *setup)
{
    if (setup->model->own_batches)
        return 0;
    return setup->pseudo.refresh >= 0 ? setup->pseudo.refresh : (setup->loop.epochs + 4) / 5;
}

bool kino_refresh_pseudo_labels(const kino_run_folder *run, kino_history *history, const kino_weights *weights,
                                long epoch, kino_error *err)
{
    const int every = epochs_between_refreshes(run->setup);
    if (!makes_pseudo_labels(run->setup) || !every || !epoch || epoch % every)
        return true;
    kino_pseudo_summary summary;
    kino_take_snapshot(&history->labeller, weights);
    if (!label_by_snapshot(run, &history->labeller, &summary, err))
        return false;
    report(run, history, epoch, summary);
    return true;
}
