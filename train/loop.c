/* The one training loop. */
#include "train/loop.h"

#include "autograd/plan.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "tensor/device.h"
#include "train/average.h"
#include "train/batches.h"
#include "train/debug.h"
#include "train/inference.h"
#include "train/init.h"
#include "train/items.h"
#include "train/optimizer.h"
#include "train/self_training.h"
#include "train/team.h"
#include "train/trainer.h"
#include "train/validation.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* A loss counts as diverged after this many steps in a row above its limit, after half as many if they end the run. */
enum { PATIENCE = 10 };
/* A GPU has the next step queued while one runs. After every so many it has none, so that the run can save or stop. */
enum { QUEUED_IN_A_ROW = 32 };

static kino_progress progress_of(const kino_trainer *t, long step)
{
    return kino_team_batch(t->run->setup, step, t->epoch_batches);
}

long kino_batches_in_epoch(const kino_run_folder *run)
{
    const kino_loop_config *cfg = &run->setup->loop;
    const long whole = cfg->steps_per_epoch ? cfg->steps_per_epoch : run->setup->info.steps_per_epoch;
    return (long)ceil(cfg->epoch_share * (double)whole);
}

long kino_steps_in_run(const kino_loop_config *cfg, long epoch_steps)
{
    return KINO_MIN(epoch_steps * cfg->epochs, cfg->max_steps ? cfg->max_steps : LONG_MAX);
}

static bool measure_run(kino_trainer *t, kino_error *err)
{
    const kino_run_folder *run = t->run;
    t->epoch_batches = kino_batches_in_epoch(run);
    t->epoch_steps = kino_team_steps(run->setup, t->epoch_batches);
    t->last_step = kino_steps_in_run(t->cfg, t->epoch_steps);
    const int most = INT_MAX / kino_team_size(run->setup);
    if (t->last_step > most)
        return kino_fail(err, "train.epochs: a run has at most %d steps, not %ld", most, t->last_step);
    if (t->last_step && t->last_step < run->setup->optimizer.accumulate)
        return kino_fail(err, "train.accumulate: the run's %ld steps are too few for one update", t->last_step);
    return t->history->step <= t->last_step ||
           kino_fail(err,
                     "%s: has already taken %ld steps, more than the %ld that train.epochs and train.max_steps allow",
                     run->folder, t->history->step, t->last_step);
}

static void list_terms(kino_trainer *t, kino_graph *graph, kino_tensor *loss)
{
    kino_arena *arena = t->run->arena;
    const kino_tensors outputs = kino_outputs(graph);
    KINO_PUSH(arena, &t->terms, loss);
    for (size_t i = 0; i < outputs.count; i++)
        if (outputs.items[i] != loss && kino_shape_of(outputs.items[i]).rows == 1 && kino_width(outputs.items[i]) == 1)
            KINO_PUSH(arena, &t->terms, outputs.items[i]);
    for (size_t i = 0; i < t->terms.count; i++)
        KINO_PUSH(arena, &t->names, kino_name_of(t->terms.items[i]));
    KINO_PUSH(arena, &t->names, "lr");
    while (t->history->sums.count < t->terms.count)
        KINO_PUSH(arena, &t->history->sums, 0);
}

static bool prepare(kino_trainer *t, kino_error *err)
{
    KINO_SCOPED_PHASE(t->run->setup->profile, KINO_PHASE_PLAN);

    KINO_SCOPED_ARENA(stored);
    kino_arena *arena = t->run->arena;
    kino_setup *setup = t->run->setup;
    t->weights = kino_weights_new(arena, t->run->device, setup->run.seed);
    t->history = kino_open_history(t->run, t->weights, &stored, err);
    kino_weight_list given = {0};
    if (!t->history || !measure_run(t, err) ||
        (!t->history->resumed && !kino_offer_weights(t->run, t->weights, &stored, &given, err)))
        return false;

    kino_gradient_pool *pool;
    if (!kino_start_student(t->run, t->history, err) || !kino_team_pool(t->run, &pool, err))
        return false;
    kino_graph *graph = kino_graph_new(arena, t->weights, KINO_TRAINING);
    const kino_objective objective = kino_record_objective(setup, graph);
    if (objective.loss) {
        kino_tensor *loss = kino_output(objective.loss, "loss");
        kino_record_update(&setup->optimizer, objective, pool);
        list_terms(t, graph, loss);
    } else {
        t->last_step = 0;
    }
    t->values = KINO_NEW(arena, double, t->names.count);
    kino_weights_restore(t->weights, (kino_weight_list){0}, "the trained model", NULL);
    t->plan = kino_compile(graph, err, .plain = setup->run.debug);
    if (!t->plan)
        return kino_blame_longest(setup, &setup->dataset.examples[KINO_LABELLED], err);
    if (!kino_check_predictable(setup, t->weights, err) || !kino_report_offer(given, t->weights, err))
        return false;
    if (!kino_fit_weights(setup, t->weights, err))
        return false;
    if (!t->history->resumed)
        kino_start_average(setup, t->weights);
    t->loader = kino_loader_start(setup, graph, arena, err);
    return t->loader != NULL;
}

static bool check_loss(const kino_trainer *t, kino_error *err)
{
    kino_history *history = t->history;
    for (size_t i = t->terms.count; i-- > 0;)
        if (!isfinite(t->values[i]))
            return kino_fail(err, "the %s%s is %g", t->names.items[i], i ? " loss" : "", fabs(t->values[i]));
    const double loss = t->values[0], limit = kino_loss_limit(t);
    history->steps_diverging = loss > limit ? history->steps_diverging + 1 : 0;
    const int patience = history->step == t->last_step ? PATIENCE / 2 : PATIENCE;
    return !history->steps_diverging || (history->steps_diverging < patience && loss < KINO_FAR_ABOVE * limit) ||
           kino_fail(err, "the loss is %.4g, over train.divergence=%g times its first value of %.4g", loss,
                     t->cfg->divergence, history->first_loss);
}

static const char *dump_path(const kino_run_folder *run)
{
    const int rank = kino_team_place(run->setup);
    return kino_path_in(run, rank ? kino_format(run->arena, "rank%d." KINO_DEBUG_FILE, rank) : KINO_DEBUG_FILE);
}

static double rate_of(const kino_trainer *t, long step)
{
    return kino_learning_rate(&t->run->setup->optimizer, step, t->epoch_steps, t->epoch_steps * t->cfg->epochs);
}

/* The team meets first, since a GPU would wait for ever for that of a rank that has failed. */
static bool start_step(const kino_trainer *t, long step, kino_batch *batch, kino_error *err)
{
    const kino_setup *setup = t->run->setup;
    const int key = (int)progress_of(t, step).step;
    if (!kino_team_meet(setup, err))
        return false;
    kino_feed_update(&setup->optimizer, step, rate_of(t, step), batch);
    if (setup->run.debug) {
        if (kino_run_checked(t->plan, batch, key, dump_path(t->run), err))
            return true;
        t->history->step++;
        return kino_fail_diverged(t->run, t->history, err);
    }
    if (setup->profile)
        kino_run_profiled(setup->profile, t->plan, batch, key);
    else
        kino_start(t->plan, batch, key);
    return true;
}

static bool finish_step(kino_trainer *t, const kino_batch *batch, kino_error *err)
{
    const kino_setup *setup = t->run->setup;
    kino_history *history = t->history;
    const long step = history->step++;
    kino_finish(batch);
    t->batch = batch;
    t->key = (int)progress_of(t, step).step;
    for (size_t i = 0; i < t->terms.count; i++)
        t->values[i] = kino_batch_result(batch, t->terms.items[i]);
    if (!kino_team_average(setup, t->values, t->terms.count, err))
        return false;
    for (size_t i = 0; i < t->terms.count; i++)
        history->sums.items[i] += t->values[i];
    t->values[t->terms.count] = rate_of(t, step);
    if (step == 0) /* a student arrives with its teacher's */
        history->first_loss = history->first_loss ? fmax(history->first_loss, t->values[0]) : t->values[0];
    const bool sound = check_loss(t, err);
    if (step % t->cfg->log_every == 0 || !sound)
        kino_add_log_row(history, "step", progress_of(t, step).epoch, t->names, t->values, t->run->arena);
    return sound || kino_fail_diverged(t->run, history, err);
}

/* A run that only gathers its stages has no steps in an epoch. */
static long epochs_done(const kino_trainer *t) { return t->history->step / KINO_MAX(t->epoch_steps, 1); }

static bool validate(const kino_trainer *t, kino_error *err)
{
    KINO_SCOPED_PHASE(t->run->setup->profile, KINO_PHASE_EVALUATE);

    KINO_SCOPED_ARENA(scratch);
    kino_setup *setup = t->run->setup;
    kino_history *history = t->history;
    const bool on_test = t->cfg->keep == KINO_KEEP_TEST;
    kino_weights *weights = kino_predicting_weights(setup, t->run->device, t->weights, &scratch);
    kino_criterion found;
    if (!kino_validate(setup, weights, on_test ? KINO_TEST : KINO_HELD_OUT, t->run->arena, &found, err))
        return false;
    if (!isfinite(found.value))
        return kino_fail(err, "the validation %s is %g", found.name, found.value) ||
               kino_fail_diverged(t->run, history, err);
    if (!history->best.step ||
        (found.higher_is_better ? found.value > history->best.value : found.value < history->best.value))
        kino_keep_as_best(history, t->weights, found.value);
    kino_add_log_row(history, on_test ? "test" : "held_out", epochs_done(t) - 1, (kino_strings){&found.name, 1, 1},
                     &found.value, t->run->arena);
    history->awaits_validation = false;
    kino_note("%s  %s %s %.4f", t->epoch_line, on_test ? "test" : "held-out", found.name, found.value);
    return true;
}

static void end_epoch(kino_trainer *t)
{
    kino_history *history = t->history;
    const long done = epochs_done(t);
    for (size_t i = 0; i < t->terms.count; i++) {
        t->values[i] = history->sums.items[i] / (double)t->epoch_steps;
        history->sums.items[i] = 0;
    }
    kino_add_log_row(history, "epoch", done - 1, t->names, t->values, t->run->arena);
    history->awaits_validation = t->cfg->keep != KINO_KEEP_LAST && done % t->cfg->validate_every == 0;
    t->epoch_line = kino_format(t->run->arena, "epoch %ld/%d  loss %.4f", done, t->cfg->epochs, t->values[0]);
    if (!history->awaits_validation)
        kino_note("%s", t->epoch_line);
}

/* A signal waits for the verdict on a suspect loss, since stopping replaces the checkpoint. */
static bool look_for_signal(kino_trainer *t, kino_error *err)
{
    return t->history->steps_diverging || kino_team_interruption(t->run->setup, &t->signal, err);
}

/* Starts an epoch, or the rest of one after a resume. */
static bool begin_epoch(const kino_trainer *t, kino_error *err)
{
    KINO_SCOPED_PHASE(t->run->setup->profile, KINO_PHASE_PREPARE);

    kino_setup *setup = t->run->setup;
    const kino_progress now = progress_of(t, t->history->step);
    const bool midway = t->history->step % t->epoch_steps;
    if (!kino_begin_epoch(setup, t->weights, now.epoch, midway, err) || !kino_team_align(setup, t->weights, err))
        return false;
    return midway || kino_refresh_pseudo_labels(t->run, t->history, t->weights, now.epoch, err);
}

/* Ends the run here if the best validation is train.patience others ago. Only the leader knows. */
static bool stop_early_if_due(kino_trainer *t, kino_error *err)
{
    const kino_history *history = t->history;
    if (!t->cfg->patience || history->step == t->last_step)
        return true;
    const long validations_since = (history->step - history->best.step) / t->epoch_steps / t->cfg->validate_every;
    double votes = history->best.step && validations_since >= t->cfg->patience;
    if (!kino_team_average(t->run->setup, &votes, 1, err))
        return false;
    if (votes > 0) {
        t->last_step = history->step;
        kino_note("stopping early: the best epoch is still %ld", history->best.step / t->epoch_steps);
    }
    return true;
}

/* This can take minutes, for which a signal need not wait if the checkpoint has all that came before. */
static bool between_epochs(kino_trainer *t, kino_error *err)
{
    KINO_SCOPED_ARENA(unguarded);
    const kino_setup *setup = t->run->setup;
    if (t->saved_step == t->history->step && kino_team_size(setup) == 1)
        kino_let_interrupts_through(&unguarded);
    if (t->history->awaits_validation && kino_leads(setup) && !validate(t, err))
        return false;
    return stop_early_if_due(t, err) && (t->history->step == t->last_step || begin_epoch(t, err));
}

static kino_batch *await_batch(const kino_trainer *t, kino_error *err)
{
    KINO_SCOPED_PHASE(t->run->setup->profile, KINO_PHASE_FILL);
    return kino_loader_await(t->loader, err);
}

static bool ends_epoch(const kino_trainer *t, long step) { return (step + 1) % t->epoch_steps == 0; }

/* The task is left alone between epochs, where it may be validated. */
static bool leads_on(const kino_trainer *t, long step) { return step + 1 < t->last_step && !ends_epoch(t, step); }

/* Starts the step whose batch has been requested, and has the next one's filled meanwhile. */
static kino_batch *start_requested(const kino_trainer *t, long step, kino_error *err)
{
    kino_batch *batch = await_batch(t, err);
    if (batch && leads_on(t, step))
        kino_loader_request(t->loader, progress_of(t, step + 1));
    return batch && start_step(t, step, batch, err) ? batch : NULL;
}

static bool queues_next(const kino_trainer *t, long step)
{
    return t->run->device->queue && !t->run->setup->run.debug && leads_on(t, step) && (step + 1) % QUEUED_IN_A_ROW;
}

/* With no step under way, the weights are those of the history's step. */
static bool pause_after(kino_trainer *t, long step, kino_error *err)
{
    if (ends_epoch(t, step))
        end_epoch(t);
    return kino_save_if_due(t, err) && look_for_signal(t, err);
}

static bool run_steps(kino_trainer *t, kino_error *err)
{
    const kino_history *history = t->history;
    kino_progress_bar progress = kino_progress_start("train", history->step, t->last_step);
    kino_batch *queued = NULL;
    for (long first = history->step, step = first; step < t->last_step && !t->signal; step++) {
        if (step == first || ends_epoch(t, step - 1)) {
            if (!between_epochs(t, err))
                return false;
            if (step == t->last_step)
                break;
            kino_loader_request(t->loader, progress_of(t, step));
        }
        const kino_batch *batch = queued ? queued : start_requested(t, step, err);
        queued = batch && queues_next(t, step) ? start_requested(t, step + 1, err) : NULL;
        if (!batch || (!queued && queues_next(t, step)))
            return false;
        if (!finish_step(t, batch, err) || (!queued && !pause_after(t, step, err)))
            return false;
        char detail[32];
        snprintf(detail, sizeof detail, "loss %.4f", t->values[0]);
        kino_progress_show(&progress, history->step, detail);
    }
    kino_progress_clear();
    return t->signal || between_epochs(t, err);
}

/* A new run is declared at once, and a resumed one with its next checkpoint. */
static bool announce(kino_trainer *t, kino_error *err)
{
    t->saved_step = t->history->step;
    t->declared = !t->history->resumed;
    if (t->declared)
        return !kino_leads(t->run->setup) || kino_declare_run(t->run, err);
    t->epoch_line = kino_format(t->run->arena, "epoch %ld/%d", epochs_done(t), t->cfg->epochs);
    kino_note("resuming after step %ld of %ld", t->history->step, t->last_step);
    kino_note_other_build(t->run);
    return true;
}

bool kino_run_loop(const kino_run_folder *opened, long *steps, kino_error *err)
{
    /* The loop keeps out of the run's arena, which the task may use on the loader's thread. */
    KINO_SCOPED_ARENA(arena);
    kino_run_folder *run = kino_copy(&arena, opened, 1, sizeof *opened);
    run->arena = &arena;
    kino_trainer t = {.run = run, .cfg = &run->setup->loop, .saved_at = kino_now()};
    if (!prepare(&t, err) || !kino_team_check(run, t.history->step, err))
        return false;
    kino_catch_interrupts(&arena);
    if (!announce(&t, err) || !look_for_signal(&t, err))
        return false;
    if (!run_steps(&t, err))
        return false;
    if (!kino_save_to_stop(&t, err) || !look_for_signal(&t, err))
        return false;
    *steps = t.history->step;
    if (t.signal)
        kino_set_error(err, KINO_STATUS_SIGNAL + t.signal,
                       "%s: stopped after step %ld of %ld (%s); the same command resumes", run->folder, t.saved_step,
                       t.last_step, strsignal(t.signal));
    return !t.signal;
}
