/* VRAG's two pools of triplets. A frame is a step of the features. */
#pragma once

#include "data/copies.h"
#include "kino/base.h"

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

typedef struct {
    const kino_copies *copies;
    const int *frames;  /* [videos] */
    const double *fps;  /* [videos] of the source, of which every round(fps)-th frame was kept; 0 for one a second */
    bool listed;        /* take the entries of triplets.pk, rather than every video and */
    double min_overlap; /* the pairs that overlap by more than this, from either side */
} kino_pool_source;

kino_triplet_pool kino_pool_of_copies(const kino_pool_source *source, kino_arena *arena);
kino_triplet_pool kino_pool_of_videos(const kino_pool_source *source, kino_arena *arena);

/* Fills fps [videos] for the videos of the pairs, from a folder of VRAG's [<topic>.]<id>.<extension>.json. */
bool kino_read_frame_rates(const char *folder, const kino_copies *copies, double *fps, kino_error *err);

/* The frames first, first + step, ... */
typedef struct {
    int video, first, count, step;
} kino_clip;

typedef struct {
    kino_clip anchor, positive, negative;
} kino_triplet;

/* Clips have at most `longest` frames, which must be KINO_LEAST_OVERLAP or more. The entry needs a negative. */
enum { KINO_LEAST_OVERLAP = 5 };
kino_triplet kino_draw_triplet(const kino_pool_entry *entry, const int *frames, int longest, kino_random *random);

/* `each` entries from every pool that has any, without replacement where it has that many, shuffled together. */
const kino_pool_entry **kino_draw_entries(const kino_triplet_pool pools[2], int each, kino_random *random,
                                          kino_arena *arena);
