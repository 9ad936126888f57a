/* As many related as unrelated pairs of videos, drawn anew for each epoch. */
#pragma once

#include "data/copies.h"
#include "kino/base.h"

typedef struct {
    int videos[2];
    bool related;
} kino_labelled_pair;

typedef KINO_LIST(kino_labelled_pair) kino_labelled_pairs;

/* A pair is unrelated if one of its videos has a copy and the other is of another family. */
long kino_count_unrelated(const kino_copies *copies, const int *families);

/* k:k, shuffled: each of the P copies and (k - 1) P more with replacement, and k P unrelated pairs, with replacement
 * only if there are too few. There must be pairs of both kinds. */
kino_labelled_pairs kino_balance_pairs(const kino_copies *copies, const int *families, int k, kino_random random,
                                       kino_arena *arena);
