/* The table of pixel kernels for one instruction set. */
#include "data/video/pixels.h"

const kino_pixel_kernels KINO_PER_ISA(pixels) = {KINO_PER_ISA(resample), KINO_PER_ISA(update_miniature)};
