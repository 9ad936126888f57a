/* SumMe's or TVSum's labels, joined to features that are extracted anew. */
#pragma once /* private to app/extract */

#include "app/extract/entry.h"
#include "app/extract/sources.h"

/* Gives each source its id in the set, or a fault if it has no labels there. */
void kino_find_labels(const kino_annotations *set, kino_sources *sources, kino_arena *arena);

uint64_t kino_hash_labels(uint64_t so_far, const kino_summary_truth *truth);

/* Gives the labels the video's steps, and KTS's shots unless they have their own. Steps past their end are dropped. */
bool kino_join_labels(const kino_annotations *set, kino_video *labels, const char *path, kino_spooled_video *video,
                      kino_error *err);
