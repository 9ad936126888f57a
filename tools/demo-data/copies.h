/* Videos that copy each other's scenes: some to train on, as in VCDB, and some to test on, as in FIVR. */
#pragma once

#include "kino/base/arena.h"

enum { SHOTS = 4 };

typedef struct {
    const char *name;
    bool is_test;
    int steps;
    int scenes[SHOTS];  /* copies share scenes, and no other videos do */
    int lengths[SHOTS]; /* in steps of a second */
} demo_copy;

typedef KINO_LIST(demo_copy) demo_copies;

/* Writes annotation/, vcdb.json, annotation.json and fivr_5k.json, and returns the videos that they name. */
bool write_copy_annotations(const char *folder, kino_arena *arena, demo_copies *videos, kino_error *err);
