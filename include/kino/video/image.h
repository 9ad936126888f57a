/* Pictures of RGB bytes, and the resizes and crops that backbones expect. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *pixels; /* [height, width, 3] */
    int width, height;
    ptrdiff_t stride; /* bytes from one row to the next */
} kino_image;

typedef enum {
    KINO_PILLOW_BILINEAR, /* antialiased, and equal to Pillow's to the bit */
    KINO_PILLOW_BICUBIC,
    KINO_OPENCV_BICUBIC,  /* not antialiased; within 1 of OpenCV's */
    KINO_SWSCALE_BICUBIC, /* FFmpeg's, from the decoded YUV: for a video's frames alone */
    KINO_AREA,            /* the mean of what each pixel covers */
} kino_resize_filter;

/* What a model sees of a picture: [height, width, 3]. */
typedef struct {
    kino_resize_filter filter;
    int width, height;
    int short_side;        /* scales the picture to this, then crops its centre; 0 squeezes all of it into the view */
    bool crop_rounds_down; /* an odd margin's half, as in Hugging Face; torchvision rounds it to even */
} kino_view;

/* The short side, if any, is at least the view's width and height. */
void kino_view_image(kino_image image, kino_view view, uint8_t *out);
