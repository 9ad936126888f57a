/* A convolution in a narrow format, as one dense product for each tap. Narrowing copies the factors anyway, so it
 * gathers the rows under the tap as it goes, and the filters need no packed copy. */
#include "tensor/cpu/kernels/window.h"

factor_format format_of_taps(const kino_call *call, const convolution *conv)
{
    if (winograd_pays(conv) || (conv->window.transposed && conv->window.stride > 1))
        return FP32_FACTORS;
    return format_for(call, conv->out->rows, conv->columns, conv->depth);
}

/* [taps, the output's rows], in the team's workspace. */
static const float *const *rows_under_taps(const convolution *conv)
{
    const int rows = kino_used_rows(conv->out);
    const size_t table = floats_for_windows(conv, rows);
    float *space = workspace_with_zeros(conv, table);
    find_windows(conv, 0, rows, space + table, (const float **)space);
    return (const float *const *)space;
}

static stored_rows inputs_of(const convolution *conv, const float *const *found, ptrdiff_t tap, ptrdiff_t group)
{
    return (stored_rows){.rows = found + tap * kino_used_rows(conv->out), .skip = group * conv->depth};
}

/* [depth, columns] */
static kino_factor filters_of(const convolution *conv, const kino_view *filters, int tap, ptrdiff_t group)
{
    const float *first = conv->window.transposed
                             ? row_of(filters, (conv->taps - 1 - tap) * conv->columns) + group * conv->depth
                             : row_of(filters, tap * conv->depth) + group * conv->columns;
    return (kino_factor){first, filters->width, conv->window.transposed};
}

void convolve_by_taps(const convolution *conv, factor_format format, const kino_view *filters, target to)
{
    const float *const *found = rows_under_taps(conv);
    for (int group = 0; group < conv->window.groups; group++)
        for (int tap = 0; tap < conv->taps; tap++) {
            const target own = target_from(to, 0, group * conv->columns);
            multiply_as_team(&(product){kino_used_rows(conv->out), conv->columns, conv->depth,
                                        .b = filters_of(conv, filters, tap, group),
                                        .to = tap == conv->taps - 1 ? own : unfinished(own), .accumulate = tap > 0,
                                        .format = format, .gathered = inputs_of(conv, found, tap, group)});
        }
}

void correlate_by_taps(const convolution *conv, factor_format format, const kino_view *gradient)
{
    const float *const *found = rows_under_taps(conv);
    const kino_factor of_outputs = {conv->out->data, conv->out->width, false};
    const target whole = {gradient->data, .row_step = gradient->width};
    for (int group = 0; group < conv->window.groups; group++)
        for (int tap = 0; tap < conv->taps; tap++) {
            const int left = group * conv->columns;
            multiply_as_team(&(product){conv->depth, conv->columns, kino_used_rows(conv->out), .a.transposed = true,
                                        .b = factor_from(of_outputs, 0, left),
                                        .to = target_from(whole, tap * conv->depth, left), .format = format,
                                        .gathered = inputs_of(conv, found, tap, group)});
        }
}
