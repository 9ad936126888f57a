/* Random edits of the kinds that copies of a video have, for training on videos without labels. */
#pragma once /* private to models/multi_embed */

#include "kino/base.h"

enum { KINO_RGB = 3 };

/* Places are fractions of a frame's side, from its centre. */
typedef struct {
    float warp[2][3];       /* the source's place (x, y) is this matrix times the copy's (x, y, 1) */
    float border[KINO_RGB]; /* the colour around the source */
    float saturation, gains[KINO_RGB], brightness;
    struct {
        float left, top, right, bottom, colour[KINO_RGB];
    } caption; /* a plain box, which may be empty */
} kino_frame_edit;

kino_frame_edit kino_draw_edit(kino_random *random);

/* Fills out [side, side, 3] from a frame [2 side, 2 side, 3], which leaves detail for a crop to enlarge. */
void kino_edit_frame(const kino_frame_edit *edit, const float *frame, int side, float *out);
