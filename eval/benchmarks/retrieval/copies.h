/* Which videos copy which: the training annotations of retrieval. docs/tasks/retrieval.md describes the files. */
#pragma once

#include "train/roster.h"

/* In seconds, for each video of a pair. */
typedef struct {
    double start[2], end[2];
} kino_copied_segment;

typedef struct {
    int videos[2];
    double overlap;                          /* the smaller of the two copied shares; 0 where no file gives it */
    KINO_LIST(kino_copied_segment) segments; /* none where no file says which parts are copied */
} kino_copy_pair;

/* An entry of ViSiL's triplets.pk. In pool 2, both videos are the same. */
typedef struct {
    int videos[2];
    kino_ints negatives;
} kino_listed_negatives;

/* Zeroed, it is empty. Videos go by their numbers in `videos`; one that is in no pair is a distractor. */
typedef struct {
    kino_names videos;
    KINO_LIST(kino_copy_pair) pairs;
    KINO_LIST(kino_listed_negatives) listed;
    kino_names held_out;  /* the videos that a manifest keeps for validation */
    kino_names pair_keys; /* finds a pair by its videos */
} kino_copies;

/* Adds VCDB's folder of annotations or one file of it, vcdb.pickle, triplets.pk, or the JSON form of either;
 * or FIVR's annotation.json. */
bool kino_read_copies(const char *path, kino_arena *arena, kino_copies *copies, kino_error *err);

/* The pair of two videos, in either order; or NULL. */
const kino_copy_pair *kino_find_pair(const kino_copies *copies, int a, int b);
/* The same, but a new pair is added. It stays in place until the next call. */
kino_copy_pair *kino_add_pair(kino_copies *copies, int a, int b, kino_arena *arena);

/* The videos that `keep` marks, numbered anew, with the pairs among those that `labelled` marks too. */
kino_copies kino_some_copies(const kino_copies *copies, const bool *keep, const bool *labelled, kino_arena *arena);

/* [videos] A family is the videos that a chain of pairs joins, and goes by its first video. */
int *kino_families(const kino_copies *copies, kino_arena *arena);

/* Of the pairs and the negatives. */
uint64_t kino_copies_fingerprint(const kino_copies *copies);

/* A manifest of one's own videos. Those that share a group are copies of each other. */
typedef struct {
    const char *name;
    const char *group; /* "" for a distractor */
    kino_role listed;
    bool query;
} kino_grouped_video;
typedef KINO_LIST(kino_grouped_video) kino_grouped_videos;

bool kino_read_groups(const char *path, kino_arena *arena, kino_grouped_videos *videos, kino_error *err);
/* Adds all but the test videos of a manifest. */
void kino_add_groups(const kino_grouped_videos *videos, kino_arena *arena, kino_copies *copies);
