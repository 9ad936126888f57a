/* A frame as the decoder left it: 8-bit planes of Y, U and V. */
#pragma once /* private to data/video */

#include <stdbool.h>
#include <stdint.h>

/* As in a kino_image, the byte after each sample is readable. */
typedef struct kino_yuv {
    const uint8_t *planes[3];
    int strides[3];
    bool subsampled; /* 4:2:0, or else 4:4:4 */
    int16_t black;
    /* In 8192ths, the factors of Y - black, U - 128 and V - 128. */
    int16_t luma, red_v, green_u, green_v, blue_u;
} kino_yuv;
