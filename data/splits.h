/* The folds of SumMe and TVSum: VASNet's JSON, DSNet's YAML, or CSTA's text with a line for each fold. */
#pragma once

#include "kino/base.h"

#define KINO_SPLIT_EXTENSIONS ".json .yml .yaml .txt"

typedef enum { KINO_SUMME, KINO_TVSUM } kino_summary_dataset;

typedef struct {
    const char *dataset; /* as the file spells it, such as "../datasets/summe.h5"; "" for the target set */
    const char *video;
} kino_split_key;

typedef KINO_LIST(kino_split_key) kino_split_keys;

typedef struct {
    kino_split_keys train, test;
} kino_fold;

typedef KINO_LIST(kino_fold) kino_folds;

/* There is at least one fold, and each has a test video. */
bool kino_read_splits(const char *path, kino_arena *arena, kino_folds *out, kino_error *err);
