/* Pictures of RGB bytes, and the resizes and crops that backbones expect. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Either stride may be the longer, or negative, so turning a picture moves no bytes.
 * Pixels are read four bytes at a time: the byte after each must be readable. */
typedef struct {
    const uint8_t *pixels; /* the top left one: R, G, B */
    int width, height;
    ptrdiff_t across, down; /* bytes to the next pixel of a row, and of a column */
} kino_image;

static inline const uint8_t *kino_pixel_at(kino_image image, int x, int y)
{
    return image.pixels + x * image.across + y * image.down;
}

/* Fills out [image.height, image.width, 3]. */
void kino_pack_image(kino_image image, uint8_t *out);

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
