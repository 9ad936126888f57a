/* Where a view lies in a picture. */
#pragma once /* private to data/video */

#include "data/video/image.h"

/* One axis: `source` pixels become `scaled`, of which `count` are kept, from `first` on. */
typedef struct {
    int source, scaled, first, count;
    double shrink; /* source pixels to a scaled one */
} kino_view_axis;

typedef struct {
    kino_view_axis x, y;
} kino_view_plan;

kino_view_plan kino_plan_view(kino_view view, int width, int height);
