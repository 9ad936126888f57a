/* The videos that are added to an index or searched for: entries of files of features, or video files. */
#pragma once /* private to app/search */

#include "app/search/index_folder.h"

/* No values are read. Two videos of one name are an error, and so is a name in `only` that no input has. */
bool kino_choose_input_videos(kino_index *index, const kino_video_choice *choice, kino_chosen_videos *chosen,
                              kino_error *err);

/* Fails if it is not what was indexed as `held`. */
bool kino_check_unchanged(const kino_chosen_video *chosen, const kino_indexed_video *held, kino_error *err);

/* Adds to `*effort` about the seconds that this takes on a laptop, as a count that no clock affects. */
bool kino_embed_chosen(const kino_index *index, const kino_chosen_video *chosen, kino_arena *arena,
                       kino_indexed_video *out, double *effort, kino_error *err);

void kino_note_failure(const kino_error *err, kino_strings *failed, kino_arena *arena);
/* A video file that fails is noted and listed, and the job goes on: then this is true. */
bool kino_pass_over(const kino_chosen_video *chosen, const kino_error *err, kino_strings *failed, kino_arena *arena);
