/* Pseudo-labels for retrieval: two unlabelled videos are taken for copies if each is the other's nearest. */
#pragma once /* private to train/tasks/retrieval */

#include "train/setup.h"

/* The group of each unlabelled video in turn, or NULL; before the training annotations lose them. */
kino_strings kino_hidden_groups(const kino_annotations *copies);

/* Adds the most similar of those pairs to `copies`. The hidden groups only measure them. */
bool kino_pair_mutual_neighbours(const kino_retriever *retriever, const kino_pseudo_config *cfg, kino_strings hidden,
                                 kino_annotations *copies, kino_pseudo_summary *summary, kino_error *err);
