/* The mean teacher (Tarvainen and Valpola, 2017): a model is held to the predictions of its own moving average, which
 * needs no labels. The teacher is the same model recorded in the scope KINO_TEACHER, with its outputs detached; the
 * optimiser moves it if the objective says `mean_teacher`. */
#pragma once

#include "autograd/ops.h"
#include "autograd/plan.h"
#include "base/options.h"

/* The switch for a model whose paper has no teacher. */
typedef struct {
    bool mean_teacher;
    double consistency_weight, ramp_epochs;
} kino_mean_teacher_config;

extern const kino_option kino_mean_teacher_options[];

/* term x weight x exp(-5 (1 - min(epoch / epochs, 1))^2), since a young teacher knows nothing. */
kino_tensor *kino_ramp_up(kino_tensor *term, double weight, double epochs);
/* Fills the input "epoch" that it reads, if the batch has it. */
void kino_feed_epoch(long epoch, kino_batch *batch);

/* loss + the ramped consistency, which is put out unweighted for the logs. */
kino_tensor *kino_add_consistency(const kino_mean_teacher_config *cfg, kino_tensor *loss, kino_tensor *consistency);
