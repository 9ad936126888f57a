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
    const char *group; /* or NULL; the videos of a group are set aside together */
} kino_roster_entry;

typedef struct {
    const char *id;
    kino_rows features;
    kino_role role;
    bool in_turn; /* it is tested in one fold and trains in others, so it may have no copy at all */
} kino_watched_video;

typedef struct kino_roster {
    kino_data_config config;
    kino_arena *arena;
    bool allow_overlap;            /* set it where the published protocol tests on training videos */
    bool allow_unlabelled_overlap; /* or only on those that come without labels */
    bool groups_are_copies;        /* set it where a group must also keep or lose its labels as a whole */
    bool official;                 /* set it for a benchmark's own files, as in kino_annotations */
    const char *held_out_class;    /* set it where only the videos of one class can be scored */
    kino_names training, test;
    KINO_LIST(kino_roster_entry) entries; /* numbered as `training` */
    kino_names skip, skipped_training, skipped_test;
    kino_names left_out;           /* which the annotations name, but which have no role in any fold or split */
    size_t count[KINO_ROLE_COUNT]; /* of the training roles, after the draw */
    bool needs_test, lacks_test;   /* the trainer asks for test videos; and there are none */
    bool has_begun; /* as the setup's: copies and level curves, which Kino 0.1 let pass, do not stop such a run */
    const char *drawn_test; /* a sentence that says so, if the test videos were drawn; or NULL */

    /* The videos that are searched for copies across splits. A task lists them if they are not those of its examples.
     */
    KINO_LIST(kino_watched_video) watched;
    size_t copies_across_splits; /* that official files, or a run that has begun, may have */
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

/* Puts a training video that has been entered into a group, unless that is NULL. */
void kino_roster_group(kino_roster *roster, const char *video, const char *group);

static inline void kino_roster_watch(kino_roster *roster, kino_watched_video video)
{
    KINO_PUSH(roster->arena, &roster->watched, video);
}

/* Call it on a manifest before its videos are entered. If that has no splits, or none to score, a fifth of its videos
 * become test videos, in whole groups. */
bool kino_draw_split(kino_roster *roster, kino_annotations *manifest, kino_error *err);

/* Fails if test videos are needed and none was entered. The draw asks this itself. */
bool kino_roster_has_test(kino_roster *roster, kino_error *err);

/* Holds videos out, then takes the labels off all but data.labelled_fraction of the rest. The order of the videos does
 * not matter, and a smaller fraction is a part of every larger one. Every name in data.skip must have been met. */
bool kino_roster_draw(kino_roster *roster, kino_error *err);

/* What became of a video that was entered as `listed`: KINO_NO_ROLE if it is skipped. */
kino_role kino_roster_role(const kino_roster *roster, const char *video, kino_role listed);
/* After the draw, makes one more training video unlabelled. */
void kino_roster_hide_labels(kino_roster *roster, kino_video *video);
