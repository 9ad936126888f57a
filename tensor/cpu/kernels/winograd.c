/* 3 x 3 convolution by Winograd's F(4 x 4, 3 x 3): 36 multiplications for a tile of 16 outputs, in place of 144.
 *
 *     output = A' [(G filter G') . (B' input B)] A          d filter = G' [(A d output A') . (B' input B)] G
 *
 * The dot is one matrix product over channels for each of the 36 positions. The points of interpolation are 0,
 * +-NEAR, +-FAR and infinity; they round several times less than the usual 1 and 2. A cell that a grid does not store
 * is read as zero and not written, which is exact: no stored output depends on it. */
#include "tensor/cpu/kernels/window.h"

enum { TILE = 4, PATCH = 6, POSITIONS = WINOGRAD_POSITIONS, TAPS = 9 };
/* At a time. Filters that outgrow the second cache, CACHED_FLOATS, are read for more tiles at once. */
enum { FEW_TILES = 24, MANY_TILES = 48, CORRELATED_TILES = 64, SLICE_COLUMNS = 64, CACHED_FLOATS = 160 << 10 };

static const float NEAR = 0.625F, FAR = 1.5F;
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

/* G's rows are (1, p, p^2) over the product of p's distances to the other points. */
#define ZERO_SCALE (1 / (NEAR2 * FAR2))
#define NEAR_SCALE (1 / (2 * NEAR2 * (NEAR2 - FAR2)))
#define FAR_SCALE (1 / (2 * FAR2 * (FAR2 - NEAR2)))

/* B' */
INLINE void spread_input(const vector *d, vector *out)
{
    const vector near_even = d[4] - FAR2 * d[2], near_odd = d[3] - FAR2 * d[1];
    const vector far_even = d[4] - NEAR2 * d[2], far_odd = d[3] - NEAR2 * d[1];
    out[0] = NEAR2 * FAR2 * d[0] + (d[4] - (NEAR2 + FAR2) * d[2]);
    out[1] = near_even + NEAR * near_odd;
    out[2] = near_even - NEAR * near_odd;
    out[3] = far_even + FAR * far_odd;
    out[4] = far_even - FAR * far_odd;
    out[5] = NEAR2 * FAR2 * d[1] + (d[5] - (NEAR2 + FAR2) * d[3]);
}

/* A */
INLINE void spread_output(const vector *y, vector *out)
{
    const vector near_even = y[0] + NEAR2 * y[2], near_odd = y[1] + NEAR2 * y[3];
    const vector far_even = y[0] + FAR2 * y[2], far_odd = y[1] + FAR2 * y[3];
    out[0] = y[0];
    out[1] = near_even + NEAR * near_odd;
    out[2] = near_even - NEAR * near_odd;
    out[3] = far_even + FAR * far_odd;
    out[4] = far_even - FAR * far_odd;
    out[5] = y[3];
}

/* A' */
INLINE void gather_output(const vector *m, vector *y)
{
    const vector near_sum = m[1] + m[2], near_gap = m[1] - m[2], far_sum = m[3] + m[4], far_gap = m[3] - m[4];
    y[0] = m[0] + near_sum + far_sum;
    y[1] = NEAR * near_gap + FAR * far_gap;
    y[2] = NEAR2 * near_sum + FAR2 * far_sum;
    y[3] = NEAR2 * NEAR * near_gap + FAR2 * FAR * far_gap + m[5];
}

/* G */
INLINE void spread_filter(const vector *g, vector *out)
{
    const vector near_even = g[0] + NEAR2 * g[2], far_even = g[0] + FAR2 * g[2];
    out[0] = ZERO_SCALE * g[0];
    out[1] = NEAR_SCALE * (near_even + NEAR * g[1]);
    out[2] = NEAR_SCALE * (near_even - NEAR * g[1]);
    out[3] = FAR_SCALE * (far_even + FAR * g[1]);
    out[4] = FAR_SCALE * (far_even - FAR * g[1]);
    out[5] = g[2];
}

/* G' */
INLINE void gather_filter(const vector *u, vector *g)
{
    const vector near_sum = NEAR_SCALE * (u[1] + u[2]), far_sum = FAR_SCALE * (u[3] + u[4]);
    g[0] = ZERO_SCALE * u[0] + near_sum + far_sum;
    g[1] = NEAR_SCALE * NEAR * (u[1] - u[2]) + FAR_SCALE * FAR * (u[3] - u[4]);
    g[2] = NEAR2 * near_sum + FAR2 * far_sum + u[5];
}

/* Applies a transform of n values to m along both sides of a square: in [n, n] to out [m, m]. */
INLINE void both_ways(void (*transform)(const vector *, vector *), const int n, const int m, const vector *in,
                      vector *out)
{
    vector across[PATCH][PATCH], column[PATCH], down[PATCH];
    UNROLLED_FOR(y, n)
        transform(in + y * n, across[y]);
    UNROLLED_FOR(x, m) {
        UNROLLED_FOR(y, n)
            column[y] = across[y][x];
        transform(column, down);
        UNROLLED_FOR(y, m)
            out[y * m + x] = down[y];
    }
}

typedef struct {
    int item, y, x;
} tile;

static int tiles_in_band(const kino_grid *grid, int top)
{
    int longest = 0;
    for (int y = top; y < KINO_MIN(top + TILE, grid->height); y++)
        longest = KINO_MAX(longest, kino_grid_line(grid, y));
    return divide_up(longest, TILE);
}

static int tiles_in_item(const kino_grid *grid)
{
    int count = 0;
    for (int y = 0; y < grid->height; y += TILE)
        count += tiles_in_band(grid, y);
    return count;
}

/* With fewer tiles the transformed filters, which are four times as large, are not repaid. */
bool winograd_pays(const convolution *conv)
{
    enum { FEWEST_TILES = 16 };
    if (conv->window.height != 3 || conv->window.width != 3 || conv->window.groups > 1 || conv->window.stride > 1 ||
        conv->window.dilation > 1 || conv->depth < 16 || conv->columns < 16)
        return false;
    const long tiles = tiles_in_item(conv->window.to);
    return conv->out->items * tiles >= FEWEST_TILES && 2L * conv->window.to->cells >= tiles * TILE * TILE;
}

/* The output's tiles from number `first` on, in the order of their cells. */
static void find_tiles(const kino_grid *grid, int first, int count, tile *tiles)
{
    const int per_item = KINO_MAX(tiles_in_item(grid), 1);
    tile at = {first / per_item, 0, first % per_item * TILE};
    for (int i = 0, band = tiles_in_band(grid, 0) * TILE; i < count; i++, at.x += TILE) {
        while (at.x >= band) {
            at = at.y + TILE < grid->height ? (tile){at.item, at.y + TILE, at.x - band} : (tile){at.item + 1, 0, 0};
            band = tiles_in_band(grid, at.y) * TILE;
        }
        tiles[i] = at;
    }
}

/* The rows of a square of cells that reaches `border` beyond a tile, as offsets of `width` each; -1 where the grid
 * has no cell. */
INLINE void find_square(const kino_grid *grid, tile at, const int border, ptrdiff_t width, ptrdiff_t *rows)
{
    const int side = TILE + 2 * border, left = at.x - border;
    UNROLLED_FOR(y, side) {
        const int line = at.y + y - border;
        const bool inside = line >= 0 && line < grid->height;
        const unsigned length = inside ? kino_grid_line(grid, line) : 0;
        const ptrdiff_t first = (at.item * grid->cells + (inside ? grid->starts[line] : 0) + left) * width;
        UNROLLED_FOR(x, side)
            rows[y * side + x] = (unsigned)(left + x) < length ? first + x * width : -1;
    }
}

/* A block of transformed tiles: [position, panel, tile, channel of the panel]. */
typedef struct {
    float *data;
    int panel, padded;
    ptrdiff_t panel_step, position_step;
} spectrum;

/* Positions lie an odd number of cache lines apart, or a tile's 36 would all fall into one set of the cache. */
static spectrum spectrum_for(int rows, int padded, int panel)
{
    return (spectrum){NULL, panel, padded, (ptrdiff_t)rows * panel, round_up(rows * padded, 32) + 16};
}

static size_t spectrum_size(spectrum s) { return POSITIONS * s.position_step; }

INLINE float *spectrum_at(spectrum s, int row, int channel)
{
    return s.data + channel / s.panel * s.panel_step + (ptrdiff_t)row * s.panel + channel % s.panel;
}

INLINE void spread_tiles(void (*transform)(const vector *, vector *), const int border, const kino_view *view, int left,
                         const kino_grid *grid, const tile *tiles, int count, spectrum to)
{
    const int side = TILE + 2 * border, width = view->width;
    for (int t = 0; t < count; t++) {
        ptrdiff_t rows[POSITIONS];
        find_square(grid, tiles[t], border, width, rows);
        for (int channel = 0; channel < to.padded; channel += LANES) {
            vector square[POSITIONS], spread[POSITIONS];
            const float *in = row_of(view, 0) + left + channel;
            UNROLLED_FOR(i, side * side)
                square[i] = rows[i] < 0 ? (vector){0} : load_some(in + rows[i], width - left - channel);
            both_ways(transform, side, PATCH, square, spread);
            float *out = spectrum_at(to, t, channel);
            UNROLLED_FOR(p, POSITIONS)
                store(out + p * to.position_step, spread[p]);
        }
    }
}

static void spread_inputs(const convolution *conv, const tile *tiles, int count, spectrum to)
{
    spread_tiles(spread_input, 1, conv->in, 0, conv->window.from, tiles, count, to);
}

static void gather_outputs(const convolution *conv, const tile *tiles, int count, int columns, spectrum from, target to)
{
    enum { CELLS = TILE * TILE };
    for (int t = 0; t < count; t++) {
        ptrdiff_t rows[CELLS], lowest = 0;
        find_square(conv->window.to, tiles[t], 0, to.row_step, rows);
        UNROLLED_FOR(i, CELLS)
            lowest = KINO_MIN(lowest, rows[i]);
        for (int channel = 0; channel < columns; channel += LANES) {
            vector spread[POSITIONS], square[CELLS];
            const float *in = spectrum_at(from, t, channel);
            UNROLLED_FOR(p, POSITIONS)
                spread[p] = load(in + p * from.position_step);
            both_ways(gather_output, PATCH, TILE, spread, square);
            if (lowest == 0)
                finish(target_from(to, 0, channel), rows, square, CELLS, 1, columns - channel);
            else
                UNROLLED_FOR(i, CELLS)
                    if (rows[i] >= 0)
                        finish(target_from(to, 0, channel), &rows[i], &square[i], 1, 1, columns - channel);
        }
    }
}

void winograd_spread_filters(const float *taps, ptrdiff_t size, float *to, ptrdiff_t step)
{
    for (ptrdiff_t at = 0; at < size; at += LANES) {
        vector filter[TAPS], spread[POSITIONS];
        UNROLLED_FOR(tap, TAPS)
            filter[tap] = load(taps + tap * size + at);
        both_ways(spread_filter, 3, PATCH, filter, spread);
        UNROLLED_FOR(p, POSITIONS)
            store(to + p * step + at, spread[p]);
    }
}

/* The tiles [first, end) and the output's columns [left, right). */
typedef struct {
    int first, end, left, right;
} task;

/* The team cuts the tiles into `shares`. If that would leave a thread under `fewest`, it cuts the columns too, and each
 * part transforms the inputs for itself. */
typedef struct {
    int tiles, shares, width;
} division;

static division divide_work(const convolution *conv, int fewest)
{
    const int tiles = kino_used_items(conv->out) * tiles_in_item(conv->window.to), team = kino_threads();
    const int wanted = divide_up(team, KINO_MAX(tiles / fewest, 1));
    const int width = round_up(divide_up(conv->columns, wanted), panel_for(conv->columns));
    return (division){tiles, KINO_MAX(team / divide_up(conv->columns, width), 1), width};
}

static void convolve_tiles(const convolution *conv, const float *filters, task own, target to)
{
    const int count = own.end - own.first, depth = round_up(conv->depth, LANES), panel = panel_for(conv->columns);
    const int slice = KINO_MIN(SLICE_COLUMNS, padded_columns(conv->columns));
    const ptrdiff_t position_step = (ptrdiff_t)conv->depth * panel, column_step = (ptrdiff_t)POSITIONS * conv->depth;
    spectrum inputs = spectrum_for(count, depth, depth), outputs = spectrum_for(count, slice, slice);
    inputs.data = kino_cpu_workspace(KINO_OWN, spectrum_size(inputs) + spectrum_size(outputs));
    outputs.data = inputs.data + spectrum_size(inputs);
    tile tiles[MANY_TILES];
    find_tiles(conv->window.to, own.first, count, tiles);
    spread_inputs(conv, tiles, count, inputs);
    for (int left = own.left; left < own.right; left += slice) {
        const int columns = KINO_MIN(slice, own.right - left);
        const float *b = filters + left * column_step;
        for (int p = 0; p < POSITIONS; p++, b += position_step)
            multiply_block(&(block){
                .rows = count,
                .columns = round_up(columns, LANES),
                .depth = conv->depth,
                .taps = 1,
                .a = {.data = inputs.data + p * inputs.position_step, .row_step = depth, .depth_step = 1},
                .b = {b, panel, .panel_step = column_step * panel,
                      .next = p + 1 < POSITIONS ? b + position_step : NULL},
                .to = {.data = outputs.data + p * outputs.position_step, .row_step = slice},
            });
        gather_outputs(conv, tiles, count, columns, outputs, target_from(to, 0, left));
    }
}

void winograd_convolve(const convolution *conv, const float *filters, target to)
{
    const int most = (long)POSITIONS * conv->depth * conv->columns > CACHED_FLOATS ? MANY_TILES : FEW_TILES;
    const division cut = divide_work(conv, FEW_TILES);
    const int size = even_part(divide_up(cut.tiles, cut.shares), most, TILE_ROWS);
#pragma omp parallel for collapse(2) schedule(guided) num_threads(kino_threads())
    for (int left = 0; left < conv->columns; left += cut.width)
        for (int first = 0; first < cut.tiles; first += size)
            convolve_tiles(
                conv, filters,
                (task){first, KINO_MIN(first + size, cut.tiles), left, KINO_MIN(left + cut.width, conv->columns)}, to);
}

/* A task's part of the filters' gradient, still transformed. With no tiles it is zero. */
static void correlate_tiles(const convolution *conv, task own, spectrum sums)
{
    const int depth = round_up(conv->depth, LANES), panel = panel_for(conv->columns);
    const int size = even_part(own.end - own.first, CORRELATED_TILES, 1),
              columns = round_up(own.right - own.left, panel);
    spectrum inputs = spectrum_for(size, depth, depth), gradients = spectrum_for(size, columns, panel);
    inputs.data = kino_cpu_workspace(KINO_OWN, spectrum_size(inputs) + spectrum_size(gradients));
    gradients.data = inputs.data + spectrum_size(inputs);
    for (int first = own.first; first == own.first || first < own.end; first += size) {
        const int count = KINO_MIN(size, own.end - first);
        tile tiles[CORRELATED_TILES];
        find_tiles(conv->window.to, first, count, tiles);
        spread_inputs(conv, tiles, count, inputs);
        spread_tiles(spread_output, 0, conv->out, own.left, conv->window.to, tiles, count, gradients);
        for (int p = 0; p < POSITIONS; p++)
            multiply_block(&(block){
                .rows = conv->depth,
                .columns = columns,
                .depth = count,
                .taps = 1,
                .a = {.data = inputs.data + p * inputs.position_step, .row_step = 1, .depth_step = depth},
                .b = {gradients.data + p * gradients.position_step, panel, .panel_step = gradients.panel_step},
                .to = {.data = spectrum_at(sums, 0, own.left) + p * sums.position_step, .row_step = sums.panel},
                .accumulate = first > own.first,
            });
    }
}

static void gather_filters(const convolution *conv, spectrum sums, int shares, int row, int column, const kino_view *to)
{
    vector spread[POSITIONS] = {0}, filter[TAPS];
    for (int share = 0; share < shares; share++)
        UNROLLED_FOR(p, POSITIONS)
            spread[p] += load(spectrum_at(sums, row, column) + share * spectrum_size(sums) + p * sums.position_step);
    both_ways(gather_filter, PATCH, 3, spread, filter);
    for (int tap = 0; tap < TAPS; tap++)
        store_some(row_of(to, tap * conv->depth + row) + column, filter[tap], conv->columns - column);
}

/* Each share of the tiles has sums of its own, and they are added in order. */
void winograd_correlate(const convolution *conv, const kino_view *gradient)
{
    const division cut = divide_work(conv, 4 * CORRELATED_TILES);
    spectrum sums = spectrum_for(conv->depth, round_up(conv->columns, cut.width), cut.width);
    sums.data = kino_cpu_workspace(KINO_TEAM, cut.shares * spectrum_size(sums));
#pragma omp parallel num_threads(kino_threads())
    {
#pragma omp for collapse(2) schedule(static)
        for (int left = 0; left < conv->columns; left += cut.width)
            for (long share = 0; share < cut.shares; share++) {
                const task part = {cut.tiles * share / cut.shares, cut.tiles * (share + 1) / cut.shares, left,
                                   KINO_MIN(left + cut.width, conv->columns)};
                spectrum own = sums;
                own.data += share * spectrum_size(sums);
                correlate_tiles(conv, part, own);
            }
#pragma omp for collapse(2) schedule(static)
        for (int left = 0; left < conv->columns; left += cut.width)
            for (int row = 0; row < conv->depth; row++)
                for (int column = left; column < KINO_MIN(left + cut.width, conv->columns); column += LANES)
                    gather_filters(conv, sums, cut.shares, row, column, gradient);
    }
}
