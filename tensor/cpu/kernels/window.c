/* Finds the input rows under a convolution's windows, along time or on any grid. */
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

/* Output rows from (y, x) to the end of their line, or fewer. */
typedef struct {
    int item, y, x, count;
} run;

static run run_from(const convolution *conv, int row, int most)
{
    const kino_grid *grid = conv->window.to;
    const int item = kino_item_of(conv->out, row);
    int y = 0;
    while (grid && kino_item_start(conv->out, item) + grid->starts[y + 1] <= row)
        y++;
    const line own = line_of(conv->out, grid, item, y);
    return (run){item, y, row - own.start, KINO_MIN(most, own.start + own.length - row)};
}

/* The input's line under one line of a run's windows. */
static line line_under(const convolution *conv, run at, int window_line)
{
    const kino_window *window = &conv->window;
    return line_of(conv->in, window->from, at.item, kino_under(window, at.y, window_line - window->height / 2));
}

void find_windows(const convolution *conv, int first, int count, const float *zeros, const float **rows)
{
    const kino_window *window = &conv->window;
    for (int done = 0; done < count;) {
        const run at = run_from(conv, first + done, count - done);
        for (int tap = 0; tap < conv->taps; tap++) {
            const line source = line_under(conv, at, tap / window->width);
            const int offset = tap % window->width - window->width / 2;
            for (int i = 0; i < at.count; i++) {
                const int x = kino_under(window, at.x + i, offset);
                rows[tap * count + done + i] = x >= 0 && x < source.length ? row_of(conv->in, source.start + x) : zeros;
            }
        }
        done += at.count;
    }
}

/* The cells [x, x + the window's width) of a line, with zeros where it has none. */
static void copy_line(const convolution *conv, line source, int x, float *to)
{
    const ptrdiff_t first = KINO_MAX(x, 0), end = KINO_MIN(x + conv->window.width, source.length);
    memset(to, 0, sizeof(float) * conv->window.width * conv->depth);
    if (first < end)
        memcpy(to + (first - x) * conv->depth, row_of(conv->in, source.start + first),
               sizeof(float) * (end - first) * conv->depth);
}

void find_window_lines(const convolution *conv, int first, int count, const float *zeros, float *spare,
                       const float **rows)
{
    const int width = conv->window.width, stride = conv->window.stride;
    for (int done = 0; done < count;) {
        const run at = run_from(conv, first + done, count - done);
        for (int window_line = 0; window_line < conv->window.height; window_line++) {
            const line source = line_under(conv, at, window_line);
            const float **found = rows + (ptrdiff_t)window_line * count + done;
            for (int i = 0, x = at.x * stride - width / 2; i < at.count; i++, x += stride)
                if (x >= 0 && x + width <= source.length) {
                    found[i] = row_of(conv->in, source.start + x);
                } else if (!source.length) {
                    found[i] = zeros;
                } else {
                    copy_line(conv, source, x, spare);
                    found[i] = spare;
                    spare += (ptrdiff_t)width * conv->depth;
                }
        }
        done += at.count;
    }
}
