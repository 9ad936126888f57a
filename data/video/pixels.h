/* The loops over pixels, compiled once for each instruction set. All give the same integers. */
#pragma once /* private to data/video */

#include "base/cpu.h"
#include "data/video/image.h"
#include "data/video/yuv.h"

/* Along one axis, output j is the weighted sum of count[j] pixels from first[j] on. Both ends ascend with j. */
typedef struct {
    int outputs, most;
    int *first, *count;
    int32_t *weights; /* [outputs, most], in fixed point */
} kino_taps;

/* A horizontal pass, then a vertical one. */
typedef struct {
    kino_taps x, y;
    int weight_bits;
    int kept_bits; /* of a fraction, between the passes; with none, values are clamped to bytes there too */
} kino_resampling;

/* OpenCV's bilinear along one axis: output j weighs the pixels at[0][j] and at[1][j], out of 2048.
 * The second follows the first, or has no weight. */
typedef struct {
    int outputs;
    int *at[2];
    int16_t *weight[2];
} kino_pairs;

/* A frame shrunk, in hue, saturation and value. */
typedef struct {
    kino_pairs x, y;
    uint8_t *hsv; /* [y.outputs, 3, x.outputs] */
} kino_miniature;

typedef struct {
    void (*resample)(kino_image image, const kino_resampling *plan, uint8_t *out);
    /* Replaces the miniature, from `yuv` if given and else from `image`. Returns the sum of its absolute changes. */
    int64_t (*update_miniature)(const kino_yuv *yuv, kino_image image, const kino_miniature *small);
} kino_pixel_kernels;

extern const kino_pixel_kernels kino_pixels_baseline, kino_pixels_avx2, kino_pixels_avx512;

static inline const kino_pixel_kernels *kino_pixels_for(kino_isa isa)
{
    return (const kino_pixel_kernels *const[]){
        [KINO_BASELINE] = &kino_pixels_baseline,
#ifdef __x86_64__
        [KINO_AVX2] = &kino_pixels_avx2,
        [KINO_AVX512] = &kino_pixels_avx512,
#endif
    }[isa];
}

#ifdef KINO_ISA
void KINO_PER_ISA(resample)(kino_image image, const kino_resampling *plan, uint8_t *out);
int64_t KINO_PER_ISA(update_miniature)(const kino_yuv *yuv, kino_image image, const kino_miniature *small);
#endif
