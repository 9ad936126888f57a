/* One video's or one query's group in a file of features. */
#pragma once /* private to app/extract */

#include "app/extract/backbone.h"
#include "data/formats/h5_stored.h"

/* A video's features, which wait in nameless files until their number is known. */
typedef struct {
    const kino_extractor *extractor;
    const char *folder;
    FILE *rows, *low_rows; /* the second holds keyframes at the low scale */
    kino_row_times times;
    bool unwritable; /* a failure was the disk's, and not the video's */
} kino_spooled_video;

/* The files lie in `folder`, until the arena is freed. */
bool kino_spool_video(kino_extractor *extractor, const char *path, const char *folder, kino_arena *arena,
                      kino_spooled_video *out, kino_error *err);

/* Marks the file as Kino's. */
bool kino_put_recipe(kino_h5_writer *writer, kino_recipe recipe, kino_error *err);
/* Writes the first `video->times.rows` rows. `truth` may be NULL. */
bool kino_put_video(kino_h5_writer *writer, const char *id, const char *source, const kino_spooled_video *video,
                    const kino_summary_truth *truth, kino_error *err);
bool kino_put_query(kino_h5_writer *writer, const char *id, const char *source, const kino_text_encoder *encoder,
                    const kino_encoded_text *text, kino_error *err);
