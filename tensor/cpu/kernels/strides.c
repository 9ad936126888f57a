/* A transposed convolution with a stride s. Most of its taps fall between the input's cells. But the output's cells
 * (s Y + y, s X + x) of one phase (y, x) all meet the same taps, and are a plain convolution over (Y, X). */
#include "tensor/cpu/kernels/window.h"

enum { BAND_CELLS = 96 };

/* `count` of the cells (Y, X) of one phase, line by line from the cell `first`. A line has `width` of them. */
typedef struct {
    kino_plane from, to;
    int group, y, x, width, first, count;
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

/* A phase's cells from number `done` to the end of their line, or fewer: `count` of them from (y, x). */
typedef struct {
    int y, x, count;
} run;

static run run_from(phase part, int done)
{
    const int cell = part.first + done, x = cell % part.width;
    return (run){cell / part.width, x, KINO_MIN(part.width - x, part.count - done)};
}

/* rows[tap * cells + cell] for one line of taps. */
static void find_rows(const convolution *conv, phase part, int down, taps_met across, const float *zeros,
                      const float **rows)
{
    const kino_view in = *conv->in;
    for (int done = 0; done < part.count;) {
        const run at = run_from(part, done);
        const int line = at.y + down, first = part.from.start + line * part.from.width;
        const unsigned length = line >= 0 && line < part.from.height ? part.from.width : 0;
        for (int tap = 0; tap < across.count; tap++)
            for (int i = 0, x = at.x + across.shift + tap; i < at.count; i++, x++)
                rows[tap * part.count + done + i] = (unsigned)x < length ? row_of(&in, first + x) : zeros;
        done += at.count;
    }
}

static void scatter(const convolution *conv, phase part, const float *sums, int padded, target to)
{
    const int stride = conv->window.stride, columns = conv->columns;
    to = target_from(to, part.to.start, part.group * columns);
    for (int done = 0; done < part.count;) {
        const run at = run_from(part, done);
        const int first = (at.y * stride + part.y) * part.to.width + at.x * stride + part.x;
        for (int i = 0; i < at.count; i++, sums += padded)
            for (int column = 0; column < columns; column += LANES)
                finish_one(to, first + i * stride, column, load(sums + column), columns);
        done += at.count;
    }
}

static void convolve_phase(const convolution *conv, const float *filters, const float *zeros, phase part, target to)
{
    const int stride = conv->window.stride, cells = part.count;
    const int panel = panel_for(conv->columns), padded = padded_columns(conv->columns);
    const taps_met down = taps_of(conv->window.height, stride, part.y),
                   across = taps_of(conv->window.width, stride, part.x);
    const ptrdiff_t tap_step = (ptrdiff_t)conv->depth * panel, size = (ptrdiff_t)cells * padded;
    float *sums = kino_cpu_workspace(KINO_OWN, size + floats_for_windows(conv, cells));
    const float **rows = (const float **)(sums + size);
    filters += (ptrdiff_t)part.group * conv->taps * conv->depth * padded;

    if (!across.count || !down.count)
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
            .accumulate = line > 0,
        });
    }
    scatter(conv, part, sums, padded, to);
}

/* The same band of cells in each phase, since they read nearly the same input. */
static void convolve_band(const convolution *conv, const float *filters, const float *zeros, phase part, target to)
{
    const int stride = conv->window.stride;
    for (part.y = 0; part.y < KINO_MIN(stride, part.to.height); part.y++)
        for (part.x = 0; part.x < KINO_MIN(stride, part.to.width); part.x++) {
            part.width = divide_up(part.to.width - part.x, stride);
            part.count = KINO_MIN(BAND_CELLS, divide_up(part.to.height - part.y, stride) * part.width - part.first);
            if (part.count > 0)
                convolve_phase(conv, filters, zeros, part, to);
        }
}

void convolve_by_phases(const convolution *conv, const float *filters, const float *zeros, target to)
{
    const int items = kino_used_items(conv->out);
#pragma omp parallel for collapse(3) schedule(dynamic) num_threads(team_for(work_of(conv)))
    for (int group = 0; group < conv->window.groups; group++)
        for (int item = 0; item < items; item++)
            for (int first = 0; first < conv->in->longest; first += BAND_CELLS) {
                const phase band = {kino_plane_of(conv->in, conv->window.from, item),
                                    kino_plane_of(conv->out, conv->window.to, item), group, .first = first};
                convolve_band(conv, filters, zeros, band, to);
            }
}
