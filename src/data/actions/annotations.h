/* One form for every file that says something about videos: their actions, subsets, lengths or frame rates. */
#pragma once

#include "kino/data/actions.h"

typedef struct {
    kino_action_video video;        /* without a role; frames that the file does not give are NaN */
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
    bool has_subsets;
    bool official; /* the benchmark's own JSON, whose names are the keys of results */
} kino_annotations;

/* Reads JSON or CSV, and adds what the config's `video_info` files say. */
bool kino_annotations_read(const kino_action_config *config, const char *name, kino_arena *arena, kino_annotations *out,
                           kino_error *err);
