/* The roster's draws. Each depends on the seed and the videos' names alone, never on their order. */
#pragma once /* private to train */

#include "train/roster.h"

/* For KINO_HELD_OUT or KINO_TEST, sets that share of the annotated training videos aside, in whole groups. For
 * KINO_LABELLED, takes the labels off all but that share. Returns how many videos got the role, and in `among` how many
 * took part. */
size_t kino_draw_share(kino_roster *roster, kino_role role, double share, size_t *among);
