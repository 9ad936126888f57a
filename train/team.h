/* The processes that train one run: every rank if its setup says `together`, and otherwise this one alone.
 * Each takes the same steps on batches of its own. The leader alone writes, validates and scores. */
#pragma once /* private to train */

#include "train/folder.h"

int kino_team_size(const kino_setup *setup);
/* 0 for the leader. */
int kino_team_place(const kino_setup *setup);
bool kino_leads(const kino_setup *setup);

/* The steps of an epoch of that many batches. */
long kino_team_steps(const kino_setup *setup, long batches);
/* This member's batch in a step, numbered as a single process would. The members take an epoch's batches in turn; if
 * its last step has too few left, they start on that epoch again. */
kino_progress kino_team_batch(const kino_setup *setup, long step, long batches);

/* The whole team makes each of these calls, which fail as soon as any member has failed. */
/* What averages each gradient over the members: NULL for a member that is alone. */
bool kino_team_pool(const kino_run_folder *run, kino_gradient_pool **pool, kino_error *err);
bool kino_team_meet(const kino_setup *setup, kino_error *err);
/* That all have the same options and the same folder. */
bool kino_team_agree(const kino_setup *setup, const char *folder, kino_error *err);
/* That all have the leader's code, data and checkpoint. */
bool kino_team_check(const kino_run_folder *run, long step, kino_error *err);
bool kino_team_average(const kino_setup *setup, double *values, size_t count, kino_error *err);
/* Gives all the leader's weights, which may differ in the last bit on other processors or with other threads. */
bool kino_team_align(const kino_setup *setup, kino_weights *weights, kino_error *err);
/* A signal that any member has had, or 0. */
bool kino_team_interruption(const kino_setup *setup, int *signal, kino_error *err);
