/* Filters in the form that the convolutions read: [group, panel, tap, depth, column of the panel]. A transposed
 * convolution's are mirrored and transposed, and so run like any. Winograd's have 36 positions for their 9 taps. */
#include "tensor/cpu/kernels/window.h"

kino_prepacking cpu_prepacking(const kino_call *call)
{
    const convolution conv = convolution_of(call, &call->out);
    if (kino_is_depthwise(call) || format_of_taps(call, &conv) != FP32_FACTORS)
        return (kino_prepacking){0};
    const bool winograd = winograd_pays(&conv);
    return (kino_prepacking){
        .form = winograd ? WINOGRAD_FORM : DIRECT_FORM,
        .taps = conv.taps,
        .groups = conv.window.groups,
        .transposed = call->kernel == KINO_GEMM ? call->settings.gemm.transpose_b : conv.window.transposed,
        .rows = conv.window.groups * (winograd ? WINOGRAD_POSITIONS : conv.taps) * conv.depth,
        .width = padded_columns(conv.columns),
    };
}

/* Some of the depth of one panel. */
typedef struct {
    int group, left, panel, top, rows;
} piece;

typedef struct {
    const kino_view *filters;
    kino_prepacking as;
    int depth, columns;
} layout;

static void pack_taps(const layout *all, piece part, float *to, ptrdiff_t tap_step)
{
    const ptrdiff_t width = all->filters->width, group = part.group;
    const bool transposed = all->as.transposed;
    for (int tap = 0; tap < all->as.taps; tap++) {
        const float *from = transposed
                                ? row_of(all->filters, (all->as.taps - 1 - tap) * all->columns + part.left) +
                                      group * all->depth + part.top
                                : row_of(all->filters, tap * all->depth + part.top) + group * all->columns + part.left;
        pack_panels(from, transposed ? 1 : width, transposed ? width : 1, part.rows,
                    KINO_MIN(part.panel, all->columns - part.left), to + tap * tap_step, part.panel, 0);
    }
}

void cpu_prepack(const kino_call *call)
{
    enum { ROWS = 64 };
    const kino_prepacking as = call->settings.prepacking;
    const int inputs = call->in[0].rows / as.taps, outputs = call->in[0].width / as.groups;
    const layout all = {&call->in[0], as, as.transposed ? outputs : inputs, as.transposed ? inputs : outputs};
    const int panel = panel_for(all.columns), group_rows = as.rows / as.groups;
    const ptrdiff_t tap_step = (ptrdiff_t)all.depth * panel;

#pragma omp parallel for collapse(3) schedule(static) num_threads(team_for((size_t)as.rows *as.width))
    for (int group = 0; group < as.groups; group++)
        for (int left = 0; left < all.columns; left += panel)
            for (int top = 0; top < all.depth; top += ROWS) {
                const piece part = {group, left, panel, top, KINO_MIN(ROWS, all.depth - top)};
                float *to =
                    row_of(&call->out, group * group_rows) + (ptrdiff_t)left * group_rows + (ptrdiff_t)top * panel;
                if (as.form == DIRECT_FORM) {
                    pack_taps(&all, part, to, tap_step);
                    continue;
                }
                const ptrdiff_t size = (ptrdiff_t)part.rows * panel;
                float *taps = kino_cpu_workspace(KINO_OWN, as.taps * size);
                pack_taps(&all, part, taps, size);
                winograd_spread_filters(taps, size, to, tap_step);
            }
}
