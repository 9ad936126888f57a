/* One form for every file that says something about videos: their actions, subsets, lengths or frame rates. */
#pragma once

#include "data/actions.h"
#include "data/formats/table.h"

typedef struct {
    kino_action_video video;        /* with a role only from a manifest; times that the file does not give are NaN */
    const char *subset;             /* or NULL */
    bool annotated;                 /* the file gives its actions, though there may be none */
    double last_second, last_frame; /* the latest end of an action that is given in both units */
} kino_annotated_video;

typedef struct {
    const char *path;
    kino_names names;
    KINO_LIST(kino_annotated_video) videos; /* of each name */
    kino_names labels;
    kino_ints label_numbers; /* each label's type_idx, or 0 */
    bool has_subsets, has_scores;
    bool official; /* the benchmark's own JSON or a manifest, whose names are the keys of results */
} kino_action_file;

/* Adds the video if it is new. The pointer lasts until the next is added. */
kino_annotated_video *kino_annotated_video_called(kino_action_file *file, const char *name, kino_arena *arena);
void kino_add_action(kino_action_file *file, kino_annotated_video *entry, kino_action action, int label_number,
                     kino_arena *arena);

/* What a file must give of each action. With none of these, a table is read for its facts about videos alone. */
typedef enum { KINO_NEEDS_LABELS = 1, KINO_NEEDS_SECONDS = 2, KINO_NEEDS_FRAMES = 4 } kino_action_needs;
#define KINO_FRAMES_WANTED                                                                                           \
    "is in seconds, but THUMOS'14 proposals are scored in frames: give a table with the columns video-name, f-init " \
    "and f-end"

/* Both keep the file's order. An action without a label has "". */
bool kino_read_json_annotations(const char *path, kino_action_needs needs, kino_arena *arena, kino_action_file *out,
                                kino_error *err);
bool kino_read_table_annotations(const char *path, kino_action_needs needs, kino_arena *arena, kino_action_file *out,
                                 kino_error *err);
/* A row's class, from the column of names or else from THUMOS'14's label-idx; "" if the table has neither. */
bool kino_table_action_label(const kino_table *table, size_t row, int name_column, int index_column, bool needed,
                             const char **label, kino_error *err);
/* Gives the video each fact that it lacks and `known` has. */
void kino_fill_video_facts(kino_action_video *video, kino_action_video known);

bool kino_read_action_manifest(const char *path, kino_arena *arena, kino_action_file *out, kino_error *err);

/* Reads JSON, CSV or the config's manifest, and adds what the config's `video_info` files say. */
bool kino_annotations_read(const kino_action_config *config, const char *name, kino_arena *arena, kino_action_file *out,
                           kino_error *err);
