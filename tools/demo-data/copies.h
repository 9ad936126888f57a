/* Videos that copy each other's scenes: some to train on, as in VCDB, and some to test on, as in FIVR. */
#pragma once

#include "kino/data/array.h"

enum { SHOTS = 4 };

typedef struct {
    const char *name;
    bool is_test;
    int steps;
    int scenes[SHOTS];  /* copies share scenes, and no other videos do */
    int lengths[SHOTS]; /* in steps of a second */
} demo_copy;

/* The features of the video with that number. */
typedef kino_array demo_copy_drawer(const demo_copy *video, size_t number, kino_arena *arena);

/* Writes annotation/, vcdb.json, annotation.json and fivr_5k.json, and the videos that they name to two HDF5 files. */
bool write_copies(const char *folder, demo_copy_drawer *draw, const char *training, const char *test, kino_error *err);
