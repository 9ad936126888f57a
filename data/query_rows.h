/* The windows and marks in the JSON of grounding, for training and for scoring. */
#pragma once

#include "data/formats/json.h"

/* The list under `key`, as [windows, width]: a start, an end and perhaps a score. */
bool kino_read_windows(const kino_json *row, const char *key, int width, kino_arena *arena, kino_numbers *out,
                       kino_error *err);

typedef struct {
    int clip;
    kino_numbers marks; /* one for each annotator */
} kino_marked_clip;
typedef KINO_LIST(kino_marked_clip) kino_marked_clips;

/* In both, each clip must have `annotators` marks, or any number if that is 0. A lone mark needs no list. */

/* TVSum's and YouTube's: the list under `key` has the marks of every clip. */
bool kino_read_all_marks(const kino_json *json, const cJSON *item, const char *key, int annotators, kino_arena *arena,
                         kino_marked_clips *out, kino_error *err);

/* QVHighlights' and the CLIP teacher's: saliency_scores for the relevant_clip_ids, which must be below `clips`. */
bool kino_read_listed_marks(const kino_json *row, int clips, int annotators, kino_arena *arena, kino_marked_clips *out,
                            kino_error *err);
