/* The roster gives every video its role. The trainer opens it. A task with one set of annotations calls
 * kino_assign_roles; any other takes the steps itself:
 *
 *     for each row: kino_roster_add(&roster, video, class, split, err);
 *     kino_roster_draw(&roster, err);
 *     for each row: switch (kino_roster_role(&roster, video, split)) ...
 */
#pragma once

#include "data/features/features.h"
#include "kino/task.h"

typedef struct {
    const char *label;
    kino_role listed, role;
    const char *group; /* or NULL; the videos of a group get one role */
} kino_roster_entry;

typedef struct kino_roster {
    kino_data_config config;
    kino_arena *arena;
    bool allow_overlap;            /* set it where the published protocol tests on training videos */
    bool allow_unlabelled_overlap; /* or only on those that come without labels */
    bool whole_groups;          /* set it where a video's group is its copies, which kino_assign_roles must not part */
    const char *held_out_class; /* set it where only the videos of one class can be scored */
    kino_names training, test;
    KINO_LIST(kino_roster_entry) entries; /* numbered as `training` */
    kino_names skip, skipped_training, skipped_test;
    size_t count[KINO_ROLE_COUNT]; /* of the training roles, after the draw */
} kino_roster;

/* Whether the root has a file called GENERATED. */
bool kino_data_is_generated(const kino_data_config *config);
/* Adds the videos of a list under the root: one a line, or a table's column. */
bool kino_data_read_list(const kino_data_config *config, const char *name, kino_arena *arena, kino_names *videos,
                         kino_error *err);

/* Checks the root and reads data.skip. */
bool kino_roster_open(const kino_data_config *config, kino_arena *arena, kino_roster *roster, kino_error *err);
bool kino_roster_skips(const kino_roster *roster, const char *video);

/* Enters a video with the role that its file gives it, as often as it has rows; the first label stands. `label` is its
 * class, "" where there are no classes, or NULL if it has no annotations. A video in two splits is an error, whose
 * message the caller starts with the file and the line. */
bool kino_roster_add(kino_roster *roster, const char *video, const char *label, kino_role listed, kino_error *err);

/* Holds videos out, then takes the labels off all but data.labelled_fraction of each class. The order of the videos
 * does not matter, and a smaller fraction is a part of every larger one. Every name in data.skip must have been met. */
bool kino_roster_draw(kino_roster *roster, kino_error *err);

/* What became of a video that was entered as `listed`: KINO_NO_ROLE if it is skipped. */
kino_role kino_roster_role(const kino_roster *roster, const char *video, kino_role listed);
/* After the draw, makes one more training video unlabelled. */
void kino_roster_hide_labels(kino_roster *roster, kino_video *video);
