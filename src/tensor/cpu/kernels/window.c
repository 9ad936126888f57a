#include "tensor/cpu/kernels/window.h"

/* Line y of an item: its first row and its length, which is 0 outside the map. */
typedef struct {
    int start, length;
} line;

static line line_of(const kino_view *view, const kino_grid *grid, int item, int y)
{
    const int start = kino_item_start(view, item);
    if (y < 0 || y >= (grid ? grid->height : 1))
        return (line){start, 0};
    return grid ? (line){start + grid->starts[y], kino_grid_line(grid, y)}
                : (line){start, kino_item_length(view, item)};
}

/* The input's coordinate at an offset from an output's, or -1 where a transposed stride falls between two. */
static int under(const kino_window *window, int at, int offset)
{
    if (window->stride == 1 || !window->transposed)
        return at * window->stride + offset;
    return (at + offset) % window->stride ? -1 : (at + offset) / window->stride;
}

void find_windows(const convolution *conv, int first, int count, const float *zeros, const float **rows)
{
    const kino_window *window = &conv->window;
    for (int done = 0, run; done < count; done += run) {
        const int row = first + done, item = kino_item_of(conv->out, row);
        int y = 0;
        while (window->to && kino_item_start(conv->out, item) + window->to->starts[y + 1] <= row)
            y++;
        const line own = line_of(conv->out, window->to, item, y);
        run = KINO_MIN(count - done, own.start + own.length - row);
        for (int tap = 0; tap < conv->taps; tap++) {
            const line source =
                line_of(conv->in, window->from, item, under(window, y, tap / window->width - window->height / 2));
            const int offset = tap % window->width - window->width / 2;
            for (int i = 0; i < run; i++) {
                const int x = under(window, row - own.start + i, offset);
                rows[tap * count + done + i] = x >= 0 && x < source.length ? row_of(conv->in, source.start + x) : zeros;
            }
        }
    }
}

void pack_filters(const convolution *conv, const kino_view *filters, float *packed)
{
    enum { DEPTH_BLOCK = 64, COLUMN_BLOCK = 8 * WIDEST_PANEL };
    const int panel = panel_for(conv->columns), taps = conv->taps;
    const ptrdiff_t panel_step = (ptrdiff_t)conv->depth * panel;
    const bool transposed = conv->window.transposed;
#pragma omp parallel for collapse(3) schedule(static) num_threads(team_for(packed_tap_size(conv) * taps))
    for (int part = 0; part < conv->window.groups * taps; part++)
        for (int left = 0; left < conv->columns; left += COLUMN_BLOCK)
            for (int top = 0; top < conv->depth; top += DEPTH_BLOCK) {
                const ptrdiff_t group = part / taps;
                const int tap = part % taps;
                const float *from =
                    transposed ? row_of(filters, (taps - 1 - tap) * conv->columns + left) + group * conv->depth + top
                               : row_of(filters, tap * conv->depth + top) + group * conv->columns + left;
                float *to = packed + part * packed_tap_size(conv) + left / panel * panel_step + (ptrdiff_t)top * panel;
                pack_panels(from, transposed ? 1 : filters->width, transposed ? filters->width : 1,
                            KINO_MIN(DEPTH_BLOCK, conv->depth - top), KINO_MIN(COLUMN_BLOCK, conv->columns - left), to,
                            panel, panel_step);
            }
}
