/* Where a query and a video match. */
#pragma once /* private to app/search */

#include "app/search/index.h"
#include "app/search/shard.h"

/* Fills the hit's stretches; they are NaN for a side without times. */
bool kino_locate_hit(const kino_retriever *retriever, const kino_indexed_video *query, const kino_indexed_video *video,
                     kino_search_hit *hit, kino_error *err);
