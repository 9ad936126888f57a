/* Which videos copy which: the training annotations of retrieval. */
#pragma once

#include "data/formats/json.h"
#include "kino/annotations.h"

/* Each query is a pair of videos. Its first segment points to the other video, with the smaller of the two copied
 * shares as its score, or 0 if no file gives that. Any further segments are the copied seconds, by twos: those of the
 * query's own video, and then the other's. A video's group is its family, the videos that a chain of pairs joins; one
 * without is a distractor. */

typedef struct {
    kino_names pair_keys; /* numbered as the pairs */
    /* ViSiL's triplets.pk. The first segment of each points to its positive, which in pool 2 is the video itself, and
     * the others to its negatives. */
    kino_queries listed;
} kino_copies_detail;

static inline kino_copies_detail *kino_copies_detail_of(const kino_annotations *copies) { return copies->detail; }
static inline kino_segment *kino_partner(const kino_query *pair) { return pair->labels.segments.items; }

kino_annotations kino_no_copies(kino_arena *arena);
/* The pair of two videos, in either order. It is added if it is new, and stays in place until the next is. */
kino_query *kino_add_pair(kino_annotations *copies, int a, int b);
/* The same, or NULL. */
const kino_query *kino_find_pair(const kino_annotations *copies, int a, int b);
kino_ints kino_listed_negatives(const kino_query *entry, kino_arena *arena);

/* Adds VCDB's folder of annotations or one file of it, vcdb.pickle, triplets.pk, or the JSON form of either; or FIVR's
 * annotation.json. It only names the videos. */
bool kino_read_copies(const char *path, kino_annotations *copies, kino_error *err);
/* Whether that reads such a document. */
bool kino_holds_copies(const cJSON *root);
/* After the last such file, makes all that they name videos to train on. */
void kino_describe_copies(kino_annotations *copies);
/* Takes over the videos of a manifest, and adds pairs inside each group. Its test videos get no split. */
void kino_pair_groups(const kino_annotations *manifest, kino_annotations *copies);
/* Gives each video in a family its fps, from a folder of [<topic>.]<id>.<extension>.json. */
bool kino_read_frame_rates(const char *folder, const kino_annotations *copies, kino_error *err);

/* [videos] Each video's family, as the number of its first video. Videos without a split are in no pair. */
int *kino_families(const kino_annotations *copies, kino_arena *arena);
/* Gives the videos their groups. Distractors are not annotated, and unless they are held out they are unlabelled. */
void kino_group_copies(kino_annotations *copies);
bool kino_has_two_families(const kino_annotations *copies);
/* Keeps the videos whose role is to train, numbered anew, with the pairs and the groups of those that are labelled. */
void kino_keep_training_copies(kino_annotations *copies);

/* Of the pairs and the listed negatives. */
uint64_t kino_copies_fingerprint(const kino_annotations *copies);
