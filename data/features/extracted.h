/* What `kino extract` stores beside the features: the names in its files, and their readers. */
#pragma once

#include "data/features/recipe.h"
#include "data/formats/h5.h"

/* Attributes of the file. */
#define KINO_FORMAT_ATTRIBUTE "kino_format"
#define KINO_RECIPE_ATTRIBUTE "recipe"
#define KINO_WEIGHTS_ATTRIBUTE "weights"
#define KINO_EXTRACTED_FORMAT "1"

/* Of a video's or a query's group, and of no other: a fingerprint of what it was made from. */
#define KINO_SOURCE_ATTRIBUTE "source"

/* Datasets of a video's group. */
#define KINO_PICKS_KEY "picks"
#define KINO_TIMES_KEY "times"
#define KINO_FRAMES_KEY "n_frames"
#define KINO_DURATION_KEY "duration"

/* Its text is "" for a file from elsewhere. */
bool kino_read_recipe(kino_h5 *file, kino_arena *arena, kino_recipe *recipe, kino_error *err);
bool kino_read_row_times(kino_h5 *file, const char *video, kino_arena *arena, kino_row_times *times, kino_error *err);
