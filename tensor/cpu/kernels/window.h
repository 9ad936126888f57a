/* What the forms of convolution share. */
#pragma once /* private to tensor/cpu/kernels */

#include "tensor/cpu/kernels/product.h"

#define find_windows PER_ISA(find_windows)
#define find_window_lines PER_ISA(find_window_lines)
#define convolve_by_phases PER_ISA(convolve_by_phases)
#define format_of_taps PER_ISA(format_of_taps)
#define convolve_by_taps PER_ISA(convolve_by_taps)
#define correlate_by_taps PER_ISA(correlate_by_taps)
#define depthwise_convolve PER_ISA(depthwise_convolve)
#define depthwise_correlate PER_ISA(depthwise_correlate)
#define winograd_pays PER_ISA(winograd_pays)
#define winograd_spread_filters PER_ISA(winograd_spread_filters)
#define winograd_convolve PER_ISA(winograd_convolve)
#define winograd_correlate PER_ISA(winograd_correlate)

enum { DIRECT_FORM = 1, WINOGRAD_FORM };
enum { WINOGRAD_POSITIONS = 36 };

/* A convolution from the rows of `in` to those of `out`; `depth` and `columns` are one group's channels of each. */
typedef struct {
    const kino_view *in, *out;
    kino_window window;
    int taps, depth, columns;
} convolution;

/* A matrix product is one of a single tap. */
INLINE convolution convolution_of(const kino_call *call, const kino_view *out)
{
    const kino_window window =
        call->kernel == KINO_GEMM ? (kino_window){1, 1, 1, .stride = 1, .dilation = 1} : call->settings.window;
    return (convolution){&call->in[0],
                         out,
                         window,
                         window.height * window.width,
                         call->in[0].width / window.groups,
                         out->width / window.groups};
}

INLINE size_t work_of(const convolution *conv)
{
    return (size_t)kino_used_rows(conv->out) * conv->taps * conv->in->width * divide_up(conv->columns, LANES);
}

/* rows[tap * count + i] is the input row under a tap of output row first + i, or `zeros` where there is none. */
void find_windows(const convolution *conv, int first, int count, const float *zeros, const float **rows);

/* With few channels, a window's line is best read whole: its taps lie side by side. */
INLINE bool reads_lines(const convolution *conv)
{
    return conv->in->width < LANES && conv->window.width > 1 && conv->window.groups == 1 && conv->window.dilation == 1;
}

/* rows[line * count + i] is that line of the window of output row first + i. One that crosses an edge is copied, with
 * its zeros, into `spare`, which has room for all. */
void find_window_lines(const convolution *conv, int first, int count, const float *zeros, float *spare,
                       const float **rows);

/* Room for either's table, and then its spare. */
INLINE size_t floats_for_windows(const convolution *conv, int rows)
{
    const size_t taps = (size_t)conv->taps * rows;
    return taps * sizeof(float *) / sizeof(float) + (reads_lines(conv) ? taps * conv->depth : 0);
}

/* Where kino_is_depthwise. The filters are plain, [taps, channels]. */
void depthwise_convolve(const convolution *conv, const float *filters, const float *zeros, target to);
void depthwise_correlate(const convolution *conv, const kino_view *gradient);

/* The team's workspace: `floats` of it, then a window's line of zeros. */
INLINE float *workspace_with_zeros(const convolution *conv, size_t floats)
{
    const size_t zeros = (size_t)conv->window.width * conv->in->width;
    float *space = kino_cpu_workspace(KINO_TEAM, floats + zeros);
    memset(space + floats, 0, zeros * sizeof(float));
    return space;
}

/* A transposed convolution with a stride and no dilation. */
void convolve_by_phases(const convolution *conv, const float *filters, const float *zeros, target to);

/* A narrow format, if the convolution has one by the most rows that it can have; its filters then stay plain.
 * Winograd's transforms would magnify the rounding, and a transposed stride would multiply mostly zeros. */
factor_format format_of_taps(const kino_call *call, const convolution *conv);
void convolve_by_taps(const convolution *conv, factor_format format, const kino_view *filters, target to);
void correlate_by_taps(const convolution *conv, factor_format format, const kino_view *gradient);

bool winograd_pays(const convolution *conv);
/* Nine taps of `size` floats, side by side, to the positions `step` apart. */
void winograd_spread_filters(const float *taps, ptrdiff_t size, float *to, ptrdiff_t step);
void winograd_convolve(const convolution *conv, const float *filters, target to);
void winograd_correlate(const convolution *conv, const kino_view *gradient);
