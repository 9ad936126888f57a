/* Generated grounding data. A video shows a few concepts one after the other, and a query names one among other words.
 */
#pragma once /* private to app/demo */

#include "data/formats/array.h"
#include "demo.h"

enum { CONCEPTS = 6, TEXT_WIDTH = 8, CLIP_WIDTH = 8, NO_CONCEPT = -1 };

/* Fills out [width] with what a stream sees of a concept, times `strength`, and noise. */
void draw_clip(const char *stream, int width, int concept, double strength, kino_random *random, float *out);
/* [words, TEXT_WIDTH] */
kino_array draw_query(int concept, int words, kino_random *random, kino_arena *arena);

/* Makes a dataset's folder, marked as generated, with a subfolder. Returns the latter, or NULL. */
const char *dataset_folder(const char *parent, const char *dataset, const char *subfolder, kino_arena *arena,
                           kino_error *err);

bool write_qfvs(const char *parent, kino_error *err);
