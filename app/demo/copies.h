/* Videos that copy each other's scenes: some to train on, as in VCDB, and some to test on, as in FIVR. */
#pragma once /* private to app/demo */

#include "data/formats/array.h"
#include "data/formats/json.h"

enum { SHOTS = 4 };

typedef struct {
    const char *name;
    bool is_test;
    int steps;
    int scenes[SHOTS];  /* copies share scenes, and no other videos do */
    int lengths[SHOTS]; /* in steps of a second */
} demo_copy;

typedef KINO_LIST(demo_copy) demo_copies;

/* Makes up the videos, and writes the annotations of VCDB and of every benchmark. The benchmarks share their videos. */
bool write_copy_labels(const char *folder, kino_arena *arena, demo_copies *videos, kino_error *err);

/* The features of the video with that number. */
typedef kino_array demo_copy_drawer(const demo_copy *video, size_t number, kino_arena *arena);

/* Writes the annotations, and an HDF5 file of features for each dataset, whose name ends in `suffix`. */
bool write_copies(const char *folder, demo_copy_drawer *draw, const char *suffix, kino_error *err);

/* Gives `target`, a path from the link's own folder, a second name. */
bool write_link(const char *target, const char *link, kino_error *err);

/* The same test videos and labels in the files of FIVR-200K, CC_WEB_VIDEO and EVVE. */
bool write_benchmarks(const char *folder, const cJSON *annotation, const cJSON *split, kino_error *err);

/* Numbers must be whole. Keys of digits become numbers. */
bool write_pickle(const char *folder, const char *name, const cJSON *root, kino_error *err);
