/* VRAG's two pools of triplets, and their hard negatives. A frame is a step of the features. */
#pragma once /* private to models/vrag */

#include "eval/benchmarks/retrieval/copies.h"

/* The frames [start, end) of each video. */
typedef struct {
    int start[2], end[2];
} kino_copied_frames;

/* An anchor and its positive. In the pool of augmented videos they are one video, without segments. */
typedef struct {
    int videos[2];
    KINO_LIST(kino_copied_frames) segments;
    kino_ints negatives; /* none until they are mined, unless triplets.pk lists them */
} kino_pool_entry;

typedef KINO_LIST(kino_pool_entry) kino_triplet_pool;

/* The entries that triplets.pk has `listed`; or else the pairs that overlap by more than `min_overlap`, from either
 * side, and every video. */
kino_triplet_pool kino_pool_of_copies(const kino_annotations *copies, bool listed, double min_overlap,
                                      kino_arena *arena);
kino_triplet_pool kino_pool_of_videos(const kino_annotations *copies, bool listed, kino_arena *arena);
/* `each` entries from every pool that has any, without replacement where it has that many, shuffled together. */
const kino_pool_entry **kino_draw_entries(const kino_triplet_pool pools[2], int each, kino_random *random,
                                          kino_arena *arena);

/* The frames first, first + step, ... */
typedef struct {
    int video, first, count, step;
} kino_clip;

typedef struct {
    kino_clip anchor, positive, negative;
} kino_triplet;

/* Clips have at most `longest` frames, which must be KINO_LEAST_OVERLAP or more. The entry needs a negative. */
enum { KINO_LEAST_OVERLAP = 5 };
kino_triplet kino_draw_triplet(const kino_pool_entry *entry, const kino_video *videos, int longest,
                               kino_random *random);

/* z(x) = l2(x - the mean of x's entries), in place. A video's vector for mining is z(the mean of z(frame)). */
void kino_standardize(float *vector, int width);

typedef struct {
    int videos, width;
    const float *vectors; /* [videos, width] */
    const int *families;  /* [videos] each video's family, which goes by one of its videos */
    int nearest;          /* what an anchor takes that has no positive, or no distractor nearer than that */
    int most;             /* of more nearer distractors than this, a uniform sample is kept; at least `nearest` */
    uint64_t seed;
} kino_mining;

/* Gives each entry a row of a zeroed table [entries, most]: its negatives, each plus 1. They are the distractors that
 * are nearer to the anchor than its positive is, or else its nearest videos of other families. */
bool kino_mine_negatives(const kino_mining *mining, const kino_triplet_pool *pool, float *table, kino_error *err);
