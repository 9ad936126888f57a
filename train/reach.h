/* Counts the labels that no output of the model can match, and the labelled videos that give no example. */
#pragma once

#include "train/setup.h"

/* Once the dataset is open, for the tasks that give it `remedies`. It fills the setup's info. More than half of the
 * training labels, or of the labelled videos, is an error. */
bool kino_check_reach(kino_setup *setup, kino_error *err);

/* Tells the user of those in training. */
void kino_describe_reach(const kino_setup *setup);
/* Adds them, and those of the scored split, to a result's counts and notes. */
void kino_count_unreached(const kino_setup *setup, kino_role split, kino_result *result);
