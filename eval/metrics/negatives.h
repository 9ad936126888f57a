/* Hard negatives by the rule of Kordopatis-Zilos et al. (ndvr-dml), from one untrained vector for each video. */
#pragma once

#include "kino/base.h"

/* z(x) = l2(x - the mean of x's entries), in place. A video's vector is z(the mean of z(frame)). */
void kino_standardize(float *vector, int width);

typedef struct {
    int videos, width;
    const float *vectors; /* [videos, width] */
    const int *families;  /* [videos] each video's family, which goes by one of its videos */
    int nearest;          /* what an anchor takes that has no positive, or no distractor nearer than that */
    int most;             /* of more nearer distractors than this, a uniform sample is kept; at least `nearest` */
    uint64_t seed;
} kino_mining;

/* For each of pairs [count, 2], an anchor and its positive or itself again, fills a row of negatives [count, most] and
 * pads it with -1. They are the distractors that are nearer to the anchor than its positive is, or else its nearest
 * videos of other families. A distractor is a family of one. */
bool kino_mine_negatives(const kino_mining *mining, const int *pairs, int count, int *negatives, kino_error *err);
