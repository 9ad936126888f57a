/* Embedding videos through any retriever, and scoring queries against a database of any size. */
#pragma once

#include "kino/annotations.h"
#include "kino/retriever.h"

/* The store may be lazy. An embedding that is not finite is an error. Every message has the video's name. */
bool kino_embed_video(const kino_retriever *retriever, const kino_features *features, int video, const char *name,
                      kino_arena *arena, kino_embedding *out, kino_error *err);
/* By the retriever's own `compare`, or else by Chamfer. */
bool kino_compare_videos(const kino_retriever *retriever, kino_embeddings queries, kino_embeddings videos,
                         float *scores, size_t stride, kino_error *err);

typedef struct {
    kino_strings queries, videos;
    float *scores; /* [queries, videos] */
} kino_score_table;

/* That such a table is within the limit. `remedy` ends the message. */
bool kino_check_table_size(size_t queries, size_t videos, const char *remedy, kino_error *err);
/* Lets the predictions stream the table's rows. It must last as long as they do. */
void kino_stream_table(kino_score_table *table, kino_annotations *predictions);

/* Videos in blocks, numbered on from one block to the next. */
typedef KINO_LIST(kino_embeddings) kino_embedding_blocks;

/* Where the embeddings of a table's queries and videos come from. */
typedef struct {
    void *self;
    bool (*embed)(void *self, bool is_query, int number, kino_arena *arena, kino_embedding *out, kino_error *err);
    kino_embedding_blocks blocks; /* the table's videos, if they are all in memory; otherwise they pass by in blocks */
    int parts_in_block;           /* if not 0, such a block ends after so many parts, and not after so many videos */
} kino_embedding_source;

/* Gives a table that has its ids their scores, in the arena. With expansion, each video is asked for twice. A score
 * that is not finite is an error. */
bool kino_retrieve(const kino_retriever *retriever, const kino_embedding_source *source, kino_score_table *table,
                   kino_arena *arena, kino_error *err);
