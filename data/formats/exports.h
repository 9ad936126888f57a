/* Annotations that are no table, as the rows of one: objects with the keys video, start, end and label, and where the
 * file has them split, duration and fps. Times are seconds. A row without times stands for a video that was annotated
 * and has no events. */
#pragma once /* private to data */

#include "data/formats/json.h"

typedef struct {
    double frame_rate; /* 0 if it is not known, which is an error in a file that counts frames */
    kino_arena *arena;
    kino_json_rows rows;
    bool names_files; /* a row's video is the path of its file */
} kino_export;

/* Takes ActionFormer's and OpenTAD's database, a project of VIA 3, or an export of Label Studio. Any other list gives
 * its items as they are, and any other object is one row. */
bool kino_flatten_json(const kino_json *json, kino_export *out, kino_error *err);

/* Whether the text has a label on each line, and some label on two lines in a row. */
bool kino_has_frame_labels(const char *text);
/* A row for each run of one label that is not the background's. The file's name is that of the video. */
bool kino_flatten_frame_labels(const char *path, const char *text, kino_export *out, kino_error *err);

/* The label of a cell of VIA's CSV, such as {"activity":"dig"}, or the file of one such as ["yard.mp4"]. */
const char *kino_unwrap_via_cell(const char *cell, kino_arena *arena);
