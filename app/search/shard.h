/* A shard is one file of an index: some videos' names and embeddings, laid out to be used where they are mapped.
 * It is little-endian, and has in turn:
 *
 *     8 bytes              "KINOVEC" and a NUL
 *     4 x uint32           the format's version, the width, and the numbers of videos and of vectors
 *     2 x uint64           a fingerprint of the weights and the options; the length of the names
 *     24 bytes             zeros
 *     [vectors, width]     float32
 *     [videos + 1]         int32: each video's first vector
 *     [vectors, 2]         float32: each vector's start and end in seconds, or NaN
 *     [videos]             uint64: a fingerprint of each video's file
 *     the rest             the names, each ending in a NUL */
#pragma once /* private to app/search */

#include "eval/retrieve.h"

typedef struct {
    const char *name;
    kino_embedding embedding;
    const float *spans; /* [parts, 2] each part's start and end in seconds; NULL or NaN if they are unknown */
    uint64_t source;    /* a fingerprint of its video file or its features */
} kino_indexed_video;
typedef KINO_LIST(kino_indexed_video) kino_indexed_videos;

/* `maker` stands for the model and its settings. */
bool kino_write_shard(const char *path, uint64_t maker, int width, kino_indexed_videos videos, kino_error *err);

/* Appends its videos. A shard of another maker is an error. The arena unmaps it. */
bool kino_map_shard(const char *path, uint64_t maker, int width, kino_arena *arena, kino_indexed_videos *videos,
                    kino_embeddings *out, kino_error *err);
