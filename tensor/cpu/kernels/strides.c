/* A transposed convolution with a stride s. Most of its taps fall between the input's cells. But the output's cells
 * (s Y + y, s X + x) of one phase (y, x) all meet the same taps, and are a plain convolution over (Y, X). */
#include "tensor/cpu/kernels/window.h"

enum { BAND_CELLS = 96 };

/* `lines` values of Y from `top`, by `width` of X. */
typedef struct {
    int item, group, y, x, top, lines, width;
} phase;

/* The taps along one axis that a phase meets: `count` of them, s apart from `first`, on the cells from `shift` on. */
typedef struct {
    int first, count, shift;
} taps_met;

static taps_met taps_of(int size, int stride, int at)
{
    const int first = ((size / 2 - at) % stride + stride) % stride;
    return (taps_met){first, divide_up(size - first, stride), (at + first - size / 2) / stride};
}

/* rows[tap * cells + cell] for one line of taps. */
static void find_rows(const convolution *conv, phase part, int down, taps_met across, const float *zeros,
                      const float **rows)
{
    const kino_grid *grid = conv->window.from;
    for (int tap = 0; tap < across.count; tap++)
        for (int y = part.top; y < part.top + part.lines; y++)
            for (int x = 0; x < part.width; x++) {
                const int cell = kino_grid_cell(grid, y + down, x + across.shift + tap);
                *rows++ = cell < 0 ? zeros : row_of(conv->in, part.item * grid->cells + cell);
            }
}

static void scatter(const convolution *conv, phase part, const float *sums, int padded, target to)
{
    const kino_grid *grid = conv->window.to;
    const int stride = conv->window.stride;
    to = target_from(to, part.item * grid->cells, part.group * conv->columns);
    for (int y = part.top; y < part.top + part.lines; y++)
        for (int x = 0; x < part.width; x++, sums += padded)
            for (int column = 0; column < conv->columns; column += LANES)
                finish_one(to, (y * stride + part.y) * grid->width + x * stride + part.x, column, load(sums + column),
                           conv->columns);
}

static void convolve_phase(const convolution *conv, const float *filters, const float *zeros, phase part, target to)
{
    const int stride = conv->window.stride, cells = part.lines * part.width;
    const int panel = panel_for(conv->columns), padded = padded_columns(conv->columns);
    const taps_met down = taps_of(conv->window.height, stride, part.y),
                   across = taps_of(conv->window.width, stride, part.x);
    const ptrdiff_t tap_step = (ptrdiff_t)conv->depth * panel, size = (ptrdiff_t)cells * padded;
    float *sums = kino_cpu_workspace(KINO_OWN, size + floats_for_windows(conv, cells));
    const float **rows = (const float **)(sums + size);
    filters += (ptrdiff_t)part.group * conv->taps * conv->depth * padded;

    memset(sums, 0, size * sizeof(float));
    for (int line = 0; across.count && line < down.count; line++) {
        const int tap = (down.first + line * stride) * conv->window.width + across.first;
        find_rows(conv, part, down.shift + line, across, zeros, rows);
        multiply_block(&(block){
            .rows = cells,
            .columns = round_up(conv->columns, LANES),
            .depth = conv->depth,
            .taps = across.count,
            .a = {rows, (ptrdiff_t)part.group * conv->depth, .depth_step = 1},
            .b = {filters + tap * tap_step, panel, conv->taps * tap_step, .tap_step = stride * tap_step},
            .to = {.data = sums, .row_step = padded},
            .accumulate = true,
        });
    }
    scatter(conv, part, sums, padded, to);
}

void convolve_by_phases(const convolution *conv, const float *filters, const float *zeros, target to)
{
    const kino_grid *from = conv->window.from, *grid = conv->window.to;
    const int items = kino_used_items(conv->out), stride = conv->window.stride,
              band = divide_up(BAND_CELLS, from->width);
#pragma omp parallel for collapse(3) schedule(guided) num_threads(team_for(work_of(conv)))
    for (int group = 0; group < conv->window.groups; group++)
        for (int item = 0; item < items; item++)
            for (int top = 0; top < from->height; top += band)
                for (int y = 0; y < stride; y++)
                    for (int x = 0; x < stride; x++) {
                        const int lines = KINO_MIN(band, divide_up(grid->height - y, stride) - top);
                        convolve_phase(conv, filters, zeros,
                                       (phase){item, group, y, x, top, lines, divide_up(grid->width - x, stride)}, to);
                    }
}
