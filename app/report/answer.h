/* The page of one answer of `kino predict`: its lists on a timeline, and the best of each with a picture. */
#pragma once

#include "train/run.h"

enum { KINO_THUMBNAIL_SIDE = 256 };

/* Whether this member of an answer is a list of objects with a "start" and an "end". */
bool kino_is_span_list(const cJSON *member);

/* The seconds, ascending, of the frames that the page would show. */
kino_numbers kino_pictured_times(const cJSON *answer, kino_arena *arena);

/* `thumbnails` has a data: URL for each of those times, or none. Clips are linked as files beside the page. */
bool kino_write_answer_page(const char *path, const kino_trained *run, const cJSON *answer, kino_strings thumbnails,
                            kino_error *err);
