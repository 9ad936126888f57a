/* Direct convolution over any layout, and its filters' gradient. */
#include "tensor/cpu/kernels/window.h"

/* A task's share of the filters, BLOCK_FLOATS, stays in the second cache while its rows pass by. */
enum { BLOCK_ROWS = 192, FEWEST_COLUMNS = 64, BLOCK_COLUMNS = 256, BLOCK_FLOATS = 64 << 10, TASKS_PER_THREAD = 4 };

/* The left factor of some output rows: in each of `taps` places, `depth` values. */
typedef struct {
    const float **rows; /* NULL if they are the input's own */
    int taps, depth;
} window_rows;

/* `space` has floats_for_windows. */
static window_rows windows_of(const convolution *conv, const float *zeros, int top, int rows, float *space)
{
    const float **found = (const float **)space;
    if (reads_lines(conv)) {
        find_window_lines(conv, top, rows, zeros, (float *)(found + (ptrdiff_t)conv->taps * rows), found);
        return (window_rows){found, conv->window.height, conv->window.width * conv->depth};
    }
    find_windows(conv, top, rows, zeros, found);
    return (window_rows){found, conv->taps, conv->depth};
}

/* All of the depth for some rows and columns of one group. */
static void convolve_block(const convolution *conv, const float *filters, const float *zeros, int group, int top,
                           int rows, int left, int columns, target to)
{
    window_rows in = {NULL, 1, conv->depth};
    if (conv->taps > 1 || conv->window.stride > 1)
        in = windows_of(conv, zeros, top, rows, kino_cpu_workspace(KINO_OWN, floats_for_windows(conv, rows)));
    const int panel = panel_for(conv->columns);
    const ptrdiff_t whole_depth = (ptrdiff_t)in.taps * in.depth;
    const int depth = even_part(in.depth, BLOCK_FLOATS / in.taps / round_up(columns, panel), LANES);
    filters += ((ptrdiff_t)group * padded_columns(conv->columns) + left) * whole_depth;
    for (int k = 0; k < in.depth; k += depth) {
        const ptrdiff_t channel = group * conv->depth + k;
        multiply_block(&(block){
            .rows = rows,
            .columns = columns,
            .depth = KINO_MIN(depth, in.depth - k),
            .taps = in.taps,
            .a = {in.rows, channel, in.rows ? NULL : row_of(conv->in, top) + channel, conv->in->width, .depth_step = 1},
            .b = {filters + (ptrdiff_t)k * panel, panel, whole_depth * panel, .tap_step = (ptrdiff_t)in.depth * panel},
            .to = k + depth >= in.depth ? to : unfinished(to),
            .accumulate = k > 0,
        });
    }
}

void cpu_convolve(const kino_call *call)
{
    const convolution conv = convolution_of(call, &call->out);
    const float *filters = call->in[1].data;
    if (call->settings.form == WINOGRAD_FORM) {
        winograd_convolve(&conv, filters, target_of(call));
        return;
    }
    const factor_format format = format_of_taps(call, &conv);
    if (format != FP32_FACTORS) {
        convolve_by_taps(&conv, format, &call->in[1], target_of(call));
        return;
    }
    const float *zeros = workspace_with_zeros(&conv, 0);
    if (kino_is_depthwise(call)) {
        depthwise_convolve(&conv, filters, zeros, target_of(call));
        return;
    }
    if (conv.window.transposed && conv.window.stride > 1 && conv.window.dilation == 1) {
        convolve_by_phases(&conv, filters, zeros, target_of(call));
        return;
    }
    const int groups = conv.window.groups, rows = kino_used_rows(conv.out), team = team_for(work_of(&conv));
    const int widest =
        KINO_MAX(BLOCK_FLOATS / conv.taps / conv.depth, FEWEST_COLUMNS) / FEWEST_COLUMNS * FEWEST_COLUMNS;
    const int width = even_part(conv.columns, widest, panel_for(conv.columns));
    const int cuts = divide_up(TASKS_PER_THREAD * team, KINO_MAX(groups * divide_up(conv.columns, width), 1));
    const int height = even_part(rows, KINO_MIN(BLOCK_ROWS, divide_up(rows, cuts)), TILE_ROWS);
#pragma omp parallel for collapse(3) schedule(dynamic) num_threads(team)
    for (int group = 0; group < groups; group++)
        for (int left = 0; left < conv.columns; left += width)
            for (int top = 0; top < rows; top += height)
                convolve_block(&conv, filters, zeros, group, top, KINO_MIN(height, rows - top), left,
                               KINO_MIN(width, conv.columns - left),
                               target_from(target_of(call), top, group * conv.columns + left));
}

/* A block of the filters' gradient: `height` of the taps x depth rows from `top`, and one group's `width` columns. */
typedef struct {
    int group, top, height, left, width;
} filter_block;

/* The windows' values for a block's filter rows, as the rows of `to`. */
static void copy_windows(window_rows in, filter_block part, int rows, float *to, int to_step)
{
    for (int done = 0, run; done < part.height; done += run) {
        const int tap = (part.top + done) / in.depth, channel = (part.top + done) % in.depth;
        run = KINO_MIN(part.height - done, in.depth - channel);
        for (ptrdiff_t row = 0; row < rows; row++)
            copy_padded(to + row * to_step + done,
                        in.rows[(ptrdiff_t)tap * rows + row] + (ptrdiff_t)part.group * in.depth + channel, run,
                        round_up(run, LANES));
    }
}

/* windows' transposed times the output's gradient, over the rows [first, end). */
static void correlate_block(const convolution *conv, const float *zeros, filter_block part, int first, int end,
                            target to)
{
    const int panel = panel_for(conv->columns), padded = round_up(part.width, panel);
    const int step = spread_stride(part.height);
    const int chunk = even_part(end - first, BLOCK_ROWS, 1);
    const size_t sums_size = (size_t)part.height * padded;
    float *sums =
        kino_cpu_workspace(KINO_OWN, sums_size + (size_t)chunk * (step + padded) + floats_for_windows(conv, chunk));
    float *inputs = sums + sums_size, *gradients = inputs + (size_t)chunk * step;
    float *windows = gradients + (size_t)chunk * padded;

    memset(sums, 0, sums_size * sizeof(float));
    for (int top = first; top < end; top += chunk) {
        const int rows = KINO_MIN(chunk, end - top);
        copy_windows(windows_of(conv, zeros, top, rows, windows), part, rows, inputs, step);
        pack_panels(row_of(conv->out, top) + (ptrdiff_t)part.group * conv->columns + part.left, conv->out->width, 1,
                    rows, part.width, gradients, panel, (ptrdiff_t)rows * panel);
        multiply_block(&(block){
            .rows = part.height,
            .columns = padded,
            .depth = rows,
            .taps = 1,
            .a = {.data = inputs, .row_step = 1, .depth_step = step},
            .b = {gradients, panel, .panel_step = (ptrdiff_t)rows * panel},
            .to = {.data = sums, .row_step = padded},
            .accumulate = true,
        });
    }
    for (ptrdiff_t row = 0; row < part.height; row++)
        memcpy(to.data + row * to.row_step, sums + row * padded, part.width * sizeof(float));
}

/* Small filters give too few blocks to share out, so the rows are cut as well and the cuts' sums added in order. */
void cpu_correlate(const kino_call *call)
{
    const convolution conv = convolution_of(call, &call->in[1]);
    if (kino_is_depthwise(call)) {
        depthwise_correlate(&conv, &call->out);
        return;
    }
    if (winograd_pays(&conv)) {
        winograd_correlate(&conv, &call->out);
        return;
    }
    const factor_format format = format_of_taps(call, &conv);
    if (format != FP32_FACTORS) {
        correlate_by_taps(&conv, format, &call->out);
        return;
    }
    const int groups = conv.window.groups, filter_rows = conv.taps * conv.depth, team = team_for(work_of(&conv));
    const int height = even_part(filter_rows, 264, STRIP_ROWS), rows = kino_used_rows(conv.out);
    const int blocks = groups * divide_up(filter_rows, height) * divide_up(conv.columns, BLOCK_COLUMNS);
    const int cuts = KINO_MAX(1, KINO_MIN(divide_up(TASKS_PER_THREAD * team, blocks), rows / BLOCK_ROWS));
    const size_t size = (size_t)filter_rows * call->out.width;
    float *spare = workspace_with_zeros(&conv, (cuts - 1) * size), *out = call->out.data;

#pragma omp parallel num_threads(team)
    {
#pragma omp for collapse(4) schedule(dynamic)
        for (int cut = 0; cut < cuts; cut++)
            for (int group = 0; group < groups; group++)
                for (int left = 0; left < conv.columns; left += BLOCK_COLUMNS)
                    for (int top = 0; top < filter_rows; top += height) {
                        const filter_block part = {group, top, KINO_MIN(height, filter_rows - top), left,
                                                   KINO_MIN(BLOCK_COLUMNS, conv.columns - left)};
                        const target whole = {.data = cut ? spare + (cut - 1) * size : out,
                                              .row_step = call->out.width};
                        correlate_block(&conv, spare + (cuts - 1) * size, part, (long)rows * cut / cuts,
                                        (long)rows * (cut + 1) / cuts,
                                        target_from(whole, top, group * conv.columns + left));
                    }
        for (int cut = 1; cut < cuts; cut++) {
#pragma omp for simd schedule(static)
            for (size_t i = 0; i < size; i++)
                out[i] += spare[(cut - 1) * size + i];
        }
    }
}
