/* One form for every file that says something about videos: their actions, subsets, lengths or frame rates. */
#pragma once

#include "kino/data/actions.h"

typedef struct {
    kino_action_video video;        /* with a role only from a manifest; frames that the file does not give are NaN */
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
    bool official; /* the benchmark's own JSON or a manifest, whose names are the keys of results */
} kino_annotations;

/* Adds the video if it is new. The pointer lasts until the next is added. */
kino_annotated_video *kino_annotated_video_called(kino_annotations *file, const char *name, kino_arena *arena);
void kino_add_action(kino_annotations *file, kino_annotated_video *entry, kino_action action, int label_number,
                     kino_arena *arena);
bool kino_read_action_manifest(const char *path, kino_arena *arena, kino_annotations *out, kino_error *err);

/* Reads JSON, CSV or the config's manifest, and adds what the config's `video_info` files say. */
bool kino_annotations_read(const kino_action_config *config, const char *name, kino_arena *arena, kino_annotations *out,
                           kino_error *err);
