/* A recipe with its backbone loaded: a video file, or a query's text, becomes features. */
#pragma once

#include "base/progress.h"
#include "data/features/features.h"
#include "data/features/recipe.h"
#include "kino/device.h"

typedef struct kino_extractor kino_extractor;

/* From a recipe's text, which may be just a name: "googlenet", "clip rate=2". What it leaves out has its default. If it
 * has a weights_id, the weights must be those. Without `recipe.weights` the recipe's usual ones are fetched.
 * The arena closes it. */
kino_extractor *kino_extractor_open(kino_recipe recipe, const kino_device *device, kino_arena *arena, kino_error *err);

/* With every option spelt out. */
kino_recipe kino_extractor_recipe(const kino_extractor *extractor);
/* The axes of one row: [1024], [9, 3840], or a shot's [3, 64, 64, 3]. */
kino_array kino_extractor_row_shape(const kino_extractor *extractor);

/* Each video has a progress bar of its own, unless this names that of a job which has done some videos already. */
void kino_report_under(kino_extractor *extractor, kino_progress_bar *progress, const size_t *done);

/* Takes the next rows [count, the axes of a row], which last until it returns. */
typedef bool kino_row_sink(void *context, const float *rows, int count, kino_error *err);

/* Decodes on another thread while the backbone runs, and holds only a few frames. `times` goes into the arena. */
bool kino_extract_rows(kino_extractor *extractor, const char *path, kino_row_sink *sink, void *context,
                       kino_arena *arena, kino_row_times *times, kino_error *err);

/* The same into a temporary file, which is opened under a task's `format` as a lazy store whose video 0 this is.
 * The arena removes the file. */
const kino_features *kino_extract_features(kino_extractor *extractor, const char *path, kino_feature_config format,
                                           kino_arena *arena, kino_row_times *times, kino_error *err);

/* For the recipe clip-text: `tokens` [tokens, 512] as grounding models take them, before their unit_rows, and the
 * `sentence` [512], whose cosine with a row of the recipe clip is CLIP's similarity. */
bool kino_extract_text(kino_extractor *extractor, const char *text, kino_arena *arena, kino_array *tokens,
                       kino_array *sentence, kino_error *err);
