/* What a job extracts from: video files, or the queries of label files. */
#pragma once /* private to app/extract */

#include "kino/base.h"

typedef struct {
    const char *id;
    const char *path;  /* of the video, or the file and the line of the query */
    const char *text;  /* of a query */
    const char *fault; /* why it cannot be extracted, or NULL */
} kino_source;
typedef KINO_LIST(kino_source) kino_sources;

/* One that is named twice counts once. Different ones with one id all have a fault. */
bool kino_list_sources(kino_strings inputs, bool of_text, kino_arena *arena, kino_sources *sources, kino_error *err);

/* Of the content, wherever it lies. */
bool kino_fingerprint_source(const kino_source *source, uint64_t *fingerprint, kino_error *err);
