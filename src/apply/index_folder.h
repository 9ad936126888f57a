/* What adding and searching share: an index's files, and a run as a retriever with videos to embed. */
#pragma once

#include "kino/apply/index.h"

#define KINO_INDEX_FILE "index.json"
#define KINO_INDEX_MODEL "model"
#define KINO_INDEX_SHARDS "shards"
#define KINO_SHARD_EXTENSION ".vectors"

typedef struct {
    const char *folder;
    const kino_trained *run;
    kino_arena *arena;
    kino_retriever retriever;
    kino_feature_config layout;

    kino_database shards;
    kino_strings names; /* of their videos */
} kino_index;

/* Opens the run as the index's retriever. Nothing of the folder is read yet. */
bool kino_start_index(kino_index *index, kino_error *err);
/* What a shard records of the model and its settings. */
uint64_t kino_index_maker(const kino_index *index);

bool kino_write_index_file(const kino_index *index, kino_error *err);
/* Checks that the folder is an index, of a format that this build reads. */
bool kino_read_index_file(const char *folder, kino_arena *arena, kino_json *json, kino_error *err);
/* Checks that it is this retriever's, too, and maps the shards. */
bool kino_load_index(kino_index *index, kino_error *err);

typedef struct {
    const kino_features *features;
    const char *name;
    int video;
} kino_chosen_video;
typedef KINO_LIST(kino_chosen_video) kino_chosen_videos;

/* No values are read. Two videos of one name are an error, and so is a name in `only` that no input has. */
bool kino_choose_input_videos(const kino_index *index, const kino_video_choice *choice, kino_chosen_videos *chosen,
                              kino_error *err);
