/* Self-training: a teacher predicts on the unlabelled videos, a filter keeps some of it, and that trains as labels do.
 *
 * The teacher is a stage of the run: the same config without self-training, or with one round less. So it resumes as
 * any run does, and the pseudo-labels need no saving, since its weights give them again. Where the student refreshes
 * them itself, its checkpoint keeps the weights that did. */
#pragma once /* private to train */

#include "train/history.h"

extern const kino_option kino_pseudo_options[];

/* That the open dataset and the model can follow those options. */
bool kino_check_self_training(const kino_setup *setup, kino_error *err);
kino_subrun kino_teacher_stage(const kino_setup *setup);

/* Before the step is recorded: takes the pseudo-labels that a run of self-training starts or goes on with. */
bool kino_start_student(const kino_run_folder *run, kino_history *history, kino_error *err);
/* Before an epoch: lets the student's weights make new ones, if it is time. */
bool kino_refresh_pseudo_labels(const kino_run_folder *run, kino_history *history, const kino_weights *weights,
                                long epoch, kino_error *err);
