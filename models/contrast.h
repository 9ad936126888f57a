/* The contrastive loss of a batch of clips, which the models of retrieval share. The batch has the first clips of its
 * pairs, then the second ones, and then any clips without a partner. Each clip of a pair has to find the other. */
#pragma once

#include "kino/model.h"

/* `embeddings` has a row for each clip. */
kino_tensor *kino_contrast_pairs(kino_tensor *embeddings, int pairs, double temperature);

/* Fills the input of that loss, where clip i is of video videos[i]. Other clips of a video's own family are no
 * negatives for it. */
void kino_fill_contrast(const int *videos, int clips, int pairs, const int *families, kino_batch *batch);
