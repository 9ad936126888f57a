/* When a checkpoint is written, and when the last good one had better stay. */
#include "autograd/plan.h"
#include "base/progress.h"
#include "train/team.h"
#include "train/trainer.h"

#include <math.h>

/* An epoch ends with a checkpoint unless that would take more than this share of the time. */
static const double SAVING_SHARE = 0.05;

double kino_loss_limit(const kino_trainer *t)
{
    const double limit = t->cfg->divergence * t->history->first_loss;
    return limit > 0 ? limit : INFINITY;
}

/* A step's loss speaks only for the weights before its update. So its batch goes forward once more, which changes no
 * weight. Gives the new loss if that is suspect, and otherwise 0. */
static double suspect_loss(const kino_trainer *t)
{
    if (t->saved_step == t->history->step)
        return 0;
    const double before = kino_batch_result(t->batch, t->terms.items[0]);
    kino_run_forward(t->plan, t->batch, t->key);
    const double after = kino_batch_result(t->batch, t->terms.items[0]);
    return isfinite(after) && after <= fmax(before, kino_loss_limit(t)) ? 0 : fabs(after);
}

/* A resumed run keeps its record, with any final figures, for as long as it keeps its weights. */
static bool write_checkpoint(kino_trainer *t, kino_error *err)
{
    const bool moved_on = t->history->step > t->saved_step;
    if (!t->declared && !(moved_on ? kino_declare_run(t->run, err) : kino_write_config(t->run, err)))
        return false;
    t->declared |= moved_on;
    if (!kino_save(t->run, t->history, t->weights, err))
        return false;
    t->saved_step = t->history->step;
    return true;
}

static bool is_due(const kino_trainer *t)
{
    const kino_history *history = t->history;
    const double since = kino_now() - t->saved_at;
    if (history->steps_diverging || (history->step == t->last_step && !history->awaits_validation))
        return false;
    return since >= 60 * t->cfg->save_minutes ||
           (history->step % t->epoch_steps == 0 && t->save_took <= SAVING_SHARE * since);
}

bool kino_save_if_due(kino_trainer *t, kino_error *err)
{
    if (!kino_leads(t->run->setup) || !is_due(t))
        return true;
    KINO_SCOPED_PHASE(t->run->setup->profile, KINO_PHASE_SAVE);

    const double started = kino_now();
    if (suspect_loss(t) != 0)
        return true; /* the next steps give the verdict */
    const bool written = write_checkpoint(t, err);
    t->saved_at = kino_now();
    t->save_took = t->saved_at - started;
    return written;
}

/* After a signal, the steps that give the verdict are the next command's. After the last step there are none. */
bool kino_save_to_stop(kino_trainer *t, kino_error *err)
{
    if (!kino_leads(t->run->setup))
        return true;
    KINO_SCOPED_PHASE(t->run->setup->profile, KINO_PHASE_SAVE);

    if (t->signal && t->saved_step == t->history->step)
        return true;
    const double loss = suspect_loss(t);
    if (loss != 0 && t->signal)
        return true;
    if (!(loss < KINO_FAR_ABOVE * kino_loss_limit(t)))
        return kino_fail(err, "its update makes the loss %.4g", loss) || kino_fail_diverged(t->run, t->history, err);
    if (loss != 0 || t->history->steps_diverging)
        kino_warn("the run ends with a loss over train.divergence=%g times its first value", t->cfg->divergence);
    return write_checkpoint(t, err);
}
