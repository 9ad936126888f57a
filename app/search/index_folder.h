/* What adding and searching share: an index's files, and a run as a retriever with videos to embed. */
#pragma once /* private to app/search */

#include "app/search/index.h"
#include "app/search/shard.h"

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
    kino_array row;            /* the axes of a row of features, if the retriever's width follows them */
    kino_extractor *extractor; /* once a video file has needed it */

    kino_embedding_blocks shards;
    kino_indexed_videos videos; /* of them all */
} kino_index;

/* Opens the run as the index's retriever, for features like those that the index has, if it exists. */
bool kino_start_index(kino_index *index, kino_error *err);
/* Gives a retriever that has no width yet that of such rows. */
void kino_fit_index(kino_index *index, kino_array row);
/* What a shard records of the model and its settings. */
uint64_t kino_index_maker(const kino_index *index);

bool kino_write_index_file(const kino_index *index, kino_error *err);
/* Checks that the folder is an index, of a format that this build reads. */
bool kino_read_index_file(const char *folder, kino_arena *arena, kino_json *json, kino_error *err);
/* Checks that it is this retriever's, too, and maps the shards. */
bool kino_load_index(kino_index *index, kino_error *err);

/* Gives the table the names and the scores of these queries and of all the index's videos, in the arena. */
bool kino_score_index(const kino_index *index, kino_indexed_videos queries, kino_arena *arena, kino_score_table *table,
                      kino_error *err);
