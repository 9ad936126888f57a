/* What the direct and the Winograd convolutions share. */
#pragma once

#include "tensor/cpu/kernels/block.h"

#define find_windows PER_ISA(find_windows)
#define pack_filters PER_ISA(pack_filters)
#define winograd_pays PER_ISA(winograd_pays)
#define winograd_convolve PER_ISA(winograd_convolve)
#define winograd_correlate PER_ISA(winograd_correlate)

/* A convolution from the rows of `in` to those of `out`; `depth` and `columns` are one group's channels of each. */
typedef struct {
    const kino_view *in, *out;
    kino_window window;
    int taps, depth, columns;
} convolution;

INLINE convolution convolution_of(const kino_call *call, const kino_view *out)
{
    const kino_window window = call->settings.window;
    return (convolution){&call->in[0],
                         out,
                         window,
                         window.height * window.width,
                         call->in[0].width / window.groups,
                         out->width / window.groups};
}

/* rows[tap * count + i] is the input row under a tap of output row first + i, or `zeros` where there is none. */
void find_windows(const convolution *conv, int first, int count, const float *zeros, const float **rows);

/* The floats that one tap of one group takes as panels. */
INLINE size_t packed_tap_size(const convolution *conv) { return (size_t)conv->depth * padded_columns(conv->columns); }

/* The filters as [group, tap, panels]. A transposed convolution's are mirrored and transposed, and so run like any. */
void pack_filters(const convolution *conv, const kino_view *filters, float *packed);

bool winograd_pays(const convolution *conv);
void winograd_convolve(const convolution *conv, const kino_view *filters, target to);
void winograd_correlate(const convolution *conv, const kino_view *gradient);
