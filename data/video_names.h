/* Ids of videos: lists of them, and ActivityNet's two spellings, with and without a leading "v_". */
#pragma once

#include "kino/base.h"

const char *kino_without_video_prefix(const char *name);

/* The number of the name as it is, or else of its other spelling; -1 if neither is there. */
int kino_find_id(const kino_names *names, const char *name);

/* Adds the ids in a table's column of videos, or without a header in its first. */
bool kino_read_id_table(const char *path, kino_arena *arena, kino_names *ids, kino_error *err);
/* The same for a .csv or .tsv file; any other has an id on each line, or a JSON list. */
bool kino_read_ids(const char *path, kino_arena *arena, kino_names *ids, kino_error *err);
