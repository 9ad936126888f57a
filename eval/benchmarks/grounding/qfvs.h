/* What QFVS's annotations have beyond the shared type. A query's id is its video and its two concepts, such as
 * "P01/Book_Street", and its segments are the shots of its oracle summary. */
#pragma once

#include "kino/base.h"

enum { KINO_QFVS_SHOT_SECONDS = 5 };

/* Of each shot, a bit for each concept. */
typedef KINO_LIST(uint64_t) kino_shot_tags;

/* A video's `detail`. The two sources of its tags differ in a few shots, and either may be empty. */
typedef struct {
    kino_shot_tags official, listed; /* from Tags.mat, and from its text file */
    kino_names concepts;             /* which number the bits of the second */
} kino_qfvs_tags;

/* The two concepts of a query. */
kino_strings kino_concepts_of(const char *id, kino_arena *arena);
/* The name that its text features have: three concepts are renamed there, so that CLIP reads them as words. */
const char *kino_spoken_concept(const char *concept);
