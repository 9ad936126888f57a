/* A dense product on one thread, with its factors in 16 bits. It is cut into blocks of rows and of depth, as in fp32.
 * In int16 a block is judged in cells, and those that int16 would round worse than tf32 are computed in fp32. */
#include "tensor/cpu/kernels/narrow.h"

#ifdef __AVX2__
/* A block of b, BLOCK_WORDS large, stays in the second cache while strips of a pass by. */
enum { BLOCK_ROWS = 32 * CELL_ROWS, BLOCK_WORDS = 64 << 10, BLOCK_COLUMNS = 256 };
enum { MOST_RUNS = 2048 }; /* that one strip prefetches */

typedef struct {
    int rows, columns, depth;
} piece_size;

/* Some rows and columns of a product over some of its depth, with the room that their factors take. */
typedef struct {
    const product *job;
    int top, rows, left, columns, k, depth;
    narrowed a, b;
    float *exact_a, *exact_b; /* a strip of a and the panels of b in fp32, for the cells that need them */
    bool has_exact_b;
    float *sums;        /* [CELL_ROWS, spread_stride(columns)] for a consumer */
    const float **runs; /* [MOST_RUNS] */
    prefetches prefetch;
} piece;

static lines lines_of(stored_rows rows, bool across, const float *balance, int first, int count, const piece *part)
{
    return (lines){across ? stored_from(rows, part->k, first) : stored_from(rows, first, part->k), across, count,
                   part->depth, balance ? balance + part->k : NULL};
}

static lines rows_of_a(const piece *part, int first, int count)
{
    const product *job = part->job;
    return lines_of(rows_of_left(job), job->a.transposed, job->balance[0], part->top + first, count, part);
}

static lines columns_of_b(const piece *part, int first, int count)
{
    const kino_factor b = part->job->b;
    const stored_rows rows = {b.data, .stride = b.stride};
    return lines_of(rows, !b.transposed, part->job->balance[1], part->left + first, count, part);
}

static narrowed narrowed_from(narrowed all, int first)
{
    all.words += (all.in_panels ? first / WIDEST_PANEL : first) * all.step;
    all.steps += first;
    all.bands += first / (all.in_panels ? CELL_COLUMNS : CELL_ROWS);
    return all;
}

/* The block for some rows and columns of a piece, without its factors. */
static block block_at(piece *part, int top, int rows, int left, int columns)
{
    const product *job = part->job;
    target to = target_from(job->to, part->top + top, part->left + left);
    if (job->consumer)
        to = (target){part->sums + left, .row_step = spread_stride(part->columns)};
    else if (part->k + part->depth < job->depth)
        to = unfinished(to);
    return (block){
        rows, columns, .taps = 1, .to = to, .accumulate = part->k > 0 || job->accumulate, .prefetch = &part->prefetch};
}

static void multiply_cells(piece *part, int top, int rows, int left, int columns)
{
    const narrowed a = narrowed_from(part->a, top), b = narrowed_from(part->b, left);
    block cells = block_at(part, top, rows, left, columns);
    /* Zeros need no products: behind a hinge that is met, a whole backward pass has nothing else. */
    cells.depth = is_scaled(part->job->format) && a.bands->squared_steps == 0 ? 0 : words_for(part->depth);
    cells.a = (left_factor){.data = a.words, .row_step = a.step, .depth_step = 1, .steps = a.steps};
    cells.b = (right_factor){b.words, WIDEST_PANEL, .panel_step = b.step, .steps = b.steps};
    cells.format = part->job->format;
    multiply_block(&cells);
}

static void multiply_cells_exactly(piece *part, int top, int rows, int left, int columns)
{
    const ptrdiff_t panel_step = (ptrdiff_t)part->depth * WIDEST_PANEL;
    if (!part->has_exact_b) {
        const kino_factor b = factor_from(part->job->b, part->k, part->left);
        pack_panels(b.data, b.transposed ? 1 : b.stride, b.transposed ? b.stride : 1, part->depth, part->columns,
                    part->exact_b, WIDEST_PANEL, panel_step);
        part->has_exact_b = true;
    }
    const lines a = rows_of_a(part, top, rows);
    const int height = a.across ? a.depth : rows, width = a.across ? rows : a.depth, step = spread_stride(width);
    for (ptrdiff_t row = 0; row < height; row++)
        copy_padded(part->exact_a + row * step, stored_row(a.rows, row), width, round_up(width, LANES));

    block cells = block_at(part, top, rows, left, columns);
    cells.depth = part->depth;
    cells.a = (left_factor){.data = part->exact_a, .row_step = a.across ? 1 : step, .depth_step = a.across ? step : 1};
    cells.b = (right_factor){part->exact_b + left / WIDEST_PANEL * panel_step, WIDEST_PANEL, .panel_step = panel_step};
    multiply_block(&cells);
}

static bool may_round(const piece *part, int top, int left)
{
    return !is_scaled(part->job->format) ||
           rounds_as_well_as_tf32(&part->a.bands[top / CELL_ROWS], &part->b.bands[left / CELL_COLUMNS], part->depth);
}

/* Lists one of `shares` equal parts of some lines' stored rows, to be prefetched. */
static void list_runs(piece *part, lines wanted, int share, int shares)
{
    const int height = wanted.across ? wanted.depth : wanted.count, width = wanted.across ? wanted.count : wanted.depth;
    for (int row = height * share / shares; row < height * (share + 1) / shares; row++)
        for (int at = 0; at < width && part->prefetch.end < part->runs + MOST_RUNS; at += RUN_FLOATS)
            *part->prefetch.end++ = stored_row(wanted.rows, row) + at;
}

static int a_batch_of(const product *job) { return job->a.transposed ? BANDS_ACROSS * CELL_ROWS : CELL_ROWS; }

/* The place of one of a piece's values, for a consumer. */
static ptrdiff_t place_of(const piece *part, int row)
{
    return target_from(part->job->to, part->top + row, part->left).data - part->job->consumer->reads[0];
}

/* A strip brings in its share of a's next batch and of b's next piece, and what its consumer will read. */
static void plan_prefetches(piece *part, const piece *next, int top, int rows)
{
    const product *job = part->job;
    const int batch = a_batch_of(job), next_batch = top / batch * batch + batch;
    part->prefetch.next = part->prefetch.end = part->runs;
    if (part->left == 0 && next_batch < part->rows)
        list_runs(part, rows_of_a(part, next_batch, KINO_MIN(batch, part->rows - next_batch)), top % batch / CELL_ROWS,
                  batch / CELL_ROWS);
    if (next->rows > 0)
        list_runs(part, columns_of_b(next, 0, next->columns), top / CELL_ROWS, divide_up(part->rows, CELL_ROWS));
    for (size_t i = 0; job->consumer && i < KINO_COUNT(job->consumer->reads) && job->consumer->reads[i]; i++) {
        const stored_rows read = {job->consumer->reads[i] + place_of(part, top), .stride = job->to.row_step};
        list_runs(part, (lines){read, .count = rows, .depth = part->columns}, 0, 1);
    }
    const int tiles = divide_up(rows, TILE_ROWS) * divide_up(part->columns, WIDEST_PANEL);
    const int bursts = tiles * divide_up(words_for(part->depth), BURST_STEPS);
    part->prefetch.burst = divide_up(part->prefetch.end - part->runs, KINO_MAX(bursts, 1));
}

static void consume_strip(const piece *part, int top, int rows)
{
    const consumer *taker = part->job->consumer;
    const ptrdiff_t step = spread_stride(part->columns);
    for (int row = 0; row < rows; row++)
        taker->take(taker->call, place_of(part, top + row), part->sums + row * step, part->columns);
}

/* One row of cells, in runs that are computed alike. */
static void multiply_strip(piece *part, int top, int rows)
{
    for (int left = 0, end; left < part->columns; left = end) {
        const bool rounds = may_round(part, top, left);
        end = left + CELL_COLUMNS;
        while (end < part->columns && may_round(part, top, end) == rounds)
            end += CELL_COLUMNS;
        const int columns = KINO_MIN(end, part->columns) - left;
        if (rounds)
            multiply_cells(part, top, rows, left, columns);
        else
            multiply_cells_exactly(part, top, rows, left, columns);
    }
}

/* The rows of a are narrowed as the first piece of b meets them, and kept for the others. */
static void multiply_piece(piece *part, const piece *next)
{
    const product *job = part->job;
    const int b_batch = job->b.transposed ? CELL_COLUMNS : BANDS_ACROSS * CELL_COLUMNS;
    const int a_batch = a_batch_of(job);
    for (int left = 0; left < part->columns; left += b_batch) {
        const lines from = columns_of_b(part, left, KINO_MIN(b_batch, part->columns - left));
        const narrowed to = narrowed_from(part->b, left);
        narrow(job->format, &from, &to);
    }
    part->has_exact_b = false;
    for (int top = 0; top < part->rows; top += CELL_ROWS) {
        if (part->left == 0 && top % a_batch == 0) {
            const lines from = rows_of_a(part, top, KINO_MIN(a_batch, part->rows - top));
            const narrowed to = narrowed_from(part->a, top);
            narrow(job->format, &from, &to);
        }
        const int rows = KINO_MIN(CELL_ROWS, part->rows - top);
        plan_prefetches(part, next, top, rows);
        multiply_strip(part, top, rows);
        if (job->consumer)
            consume_strip(part, top, rows);
    }
}

static float *take(float **space, size_t floats)
{
    *space += floats;
    return *space - floats;
}

/* A piece with room for the factors of one that size, which is whole cells. */
static piece piece_with_room(const product *job, piece_size size)
{
    const size_t rows = size.rows, columns = size.columns, words = words_for(size.depth);
    const size_t row_step = spread_stride((int)words), runs = MOST_RUNS * sizeof(float *) / sizeof(float);
    const size_t bands = (rows / CELL_ROWS + columns / CELL_COLUMNS) * (sizeof(band) / sizeof(float));
    const size_t sums = job->consumer ? (size_t)CELL_ROWS * spread_stride(size.columns) : 0;
    const size_t exact_depth = is_scaled(job->format) ? spread_stride(size.depth) : 0;
    const size_t exact_a = exact_depth * spread_stride(CELL_ROWS), exact_b = exact_depth * columns;
    float *space = kino_cpu_workspace(KINO_OWN, bands + runs + sums + rows * (row_step + 1) + columns * (words + 1) +
                                                    exact_a + exact_b);
    piece part = {job, .a = {.step = (ptrdiff_t)row_step}, .b = {.step = (ptrdiff_t)words * WIDEST_PANEL, true}};
    part.a.bands = (band *)take(&space, bands);
    part.b.bands = part.a.bands + rows / CELL_ROWS;
    part.runs = (const float **)take(&space, runs);
    part.sums = take(&space, sums);
    part.a.steps = take(&space, rows);
    part.b.steps = take(&space, columns);
    part.a.words = take(&space, rows * row_step);
    part.b.words = take(&space, columns * words);
    part.exact_a = take(&space, exact_a);
    part.exact_b = take(&space, exact_b);
    return part;
}

/* Pieces are counted along the columns, then the depth, then the rows. One past the last has no rows. */
static piece piece_number(piece part, piece_size size, int number)
{
    const product *job = part.job;
    const int across = KINO_MAX(divide_up(job->columns, size.columns), 1);
    const int deep = KINO_MAX(divide_up(job->depth, size.depth), 1); /* a product of no depth still writes its zeros */
    part.left = number % across * size.columns;
    part.k = number / across % deep * size.depth;
    part.top = number / across / deep * size.rows;
    part.rows = KINO_MIN(size.rows, job->rows - part.top);
    part.columns = KINO_MIN(size.columns, job->columns - part.left);
    part.depth = KINO_MIN(size.depth, job->depth - part.k);
    return part;
}

void multiply_narrowed(const product *job)
{
    const int depth = even_part(job->depth, is_scaled(job->format) ? SCALED_DEPTH : MOST_DEPTH, 2 * LANES);
    const int widest = KINO_MIN(BLOCK_WORDS / words_for(depth), BLOCK_COLUMNS);
    const piece_size size = {even_part(job->rows, BLOCK_ROWS, CELL_ROWS), even_part(job->columns, widest, CELL_COLUMNS),
                             depth};
    piece part = piece_number(piece_with_room(job, size), size, 0);
    for (int number = 1; part.rows > 0; number++) {
        const piece next = piece_number(part, size, number);
        multiply_piece(&part, &next);
        part = next;
    }
}
#endif
