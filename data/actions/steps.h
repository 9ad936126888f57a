/* The steps of kino_actions_open, in their order. */
#pragma once /* private to data/actions */

#include "data/actions/annotations.h"

/* Fills set->videos, by name, with their times in the layout's units. Every training video is labelled, unless a file
 * says otherwise. */
bool kino_choose_videos(kino_action_set *set, const kino_action_file *train, const kino_action_file *test,
                        kino_roster *roster, kino_error *err);
/* Holds videos out, and marks all but the labelled fraction as unlabelled. */
bool kino_draw_roles(kino_action_set *set, kino_roster *roster, kino_error *err);
/* Gives each test video its best classes. `annotations` names the columns of a .npy file. */
bool kino_read_class_scores(kino_action_set *set, const kino_action_file *annotations, kino_arena *arena,
                            kino_error *err);
/* Needs set->features. Takes the labels off the unlabelled videos. */
bool kino_cut_clips(kino_action_set *set, kino_arena *arena, kino_error *err);
