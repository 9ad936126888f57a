/* The videos of a summarization dataset while they are being listed. */
#pragma once /* private to data/summarization */

#include "data/summaries.h"

typedef struct {
    kino_summaries *set;
    kino_arena *arena;
    kino_names names; /* numbered as the set's videos */
    bool has_roles;   /* the manifest has a split column, so there is one fold */
} kino_listing;

/* The video of that file and id, added without a role if it is new. It stays in place until the next call. */
kino_summaries_video *kino_list_video(kino_listing *list, int source, const char *id);
/* Gives it the role that a file lists it in; if it is not `in_this_fold`, only notes that. The message has no place. */
bool kino_cast_video(kino_listing *list, kino_summaries_video *video, kino_role listed, bool in_this_fold,
                     kino_error *err);

bool kino_list_manifest(kino_listing *list, kino_error *err);

/* The features of data.dataset (0) or of one of data.others. */
kino_feature_config kino_source_features(const kino_summaries *set, int source);
