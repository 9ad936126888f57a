/* A dense product on one thread. It is cut into blocks of rows and of depth. For each, a block of b is packed into
 * panels that stay in the second cache while strips of a pass by. */
#include "tensor/cpu/kernels/product.h"

/* The depth and the panels' size count words, which are as large as floats. */
enum { BLOCK_ROWS = 1536, BLOCK_DEPTH = 512, BLOCK_WORDS = 64 << 10 };
/* b is narrowed so many columns at a time, so that its copy shares the cache with its panels. */
enum { NARROWED_COLUMNS = 128 };

/* Up to so many rows, packing would cost more than the product. b is then read where it lies, a few rows at a time. */
enum { FEW_ROWS = 12, STREAMS = 16, DOT_ROWS = 3, DOT_COLUMNS = 4 };

/* A product with a shorter side would not repay the narrowing of its factors, and stays exact. */
enum { LEAST_FOR_NARROWING = 48 };
_Static_assert(+LEAST_FOR_NARROWING > +FEW_ROWS, "a factor that is read where it lies is not narrowed");

/* Another format needs a row here, a case in format_for, and its multiply-add in block.c. */
static const struct {
    int values_per_word;
    narrowing *narrow; /* NULL where the factors are read as they are */
} formats[] = {
    [FP32_FACTORS] = {1, NULL},
#ifdef __AVX512F__
    [BF16_FACTORS] = {2, narrow_to_bf16},
#endif
};

static factor_format format_for(const product *job)
{
    const bool large = KINO_MIN(job->depth, KINO_MIN(job->rows, job->columns)) >= LEAST_FOR_NARROWING;
    return large && job->precision == KINO_BF16 && HAS_BF16 ? BF16_FACTORS : FP32_FACTORS;
}

/* Rows and columns past the end repeat the last. */
INLINE void dot_tile(const product *job, int top, int left)
{
    const float *a[DOT_ROWS], *b[DOT_COLUMNS];
    vector sum[DOT_ROWS][DOT_COLUMNS] = {0};
    UNROLLED_FOR(i, DOT_ROWS)
        a[i] = job->a.data + KINO_MIN(top + i, job->rows - 1) * job->a.stride;
    UNROLLED_FOR(j, DOT_COLUMNS)
        b[j] = job->b.data + KINO_MIN(left + j, job->columns - 1) * job->b.stride;
    int k = 0;
    for (; k + LANES <= job->depth; k += LANES)
        UNROLLED_FOR(j, DOT_COLUMNS)
            UNROLLED_FOR(i, DOT_ROWS)
                sum[i][j] += load(a[i] + k) * load(b[j] + k);
    UNROLLED_FOR(i, DOT_ROWS) {
        if (top + i >= job->rows)
            break;
        const int columns = KINO_MIN(job->columns, left + DOT_COLUMNS);
        vector dots = {0};
        UNROLLED_FOR(j, DOT_COLUMNS)
            dots[j] =
                sum_of_lanes(sum[i][j] + load_some(a[i] + k, job->depth - k) * load_some(b[j] + k, job->depth - k));
        if (job->accumulate)
            dots += load_some(target_from(job->to, top + i, left).data, columns - left);
        finish_one(job->to, top + i, left, dots, columns);
    }
}

static void multiply_by_dots(const product *job)
{
    for (int left = 0; left < job->columns; left += DOT_COLUMNS)
        for (int top = 0; top < job->rows; top += DOT_ROWS)
            dot_tile(job, top, left);
}

/* A stride for rows of that width that is odd in vectors, so that they spread over the cache's sets. */
static int spread_stride(int width) { return round_up(width, 2 * LANES) + LANES; }

/* The words that a copy of [lines, words] takes, stored either way round. */
static size_t copy_size(int lines, int words) { return (size_t)spread_stride(lines) * spread_stride(words); }

static kino_factor transpose_of(kino_factor x) { return (kino_factor){x.data, x.stride, !x.transposed}; }

/* x [lines, depth] in a format, as [lines, words]: x itself, or a copy in `space`. */
static kino_factor in_format(factor_format format, kino_factor x, int lines, int depth, float *space)
{
    if (!formats[format].narrow)
        return x;
    const int stride = spread_stride(x.transposed ? lines : divide_up(depth, formats[format].values_per_word));
    formats[format].narrow(x, lines, depth, space, stride);
    return (kino_factor){space, stride, x.transposed};
}

/* A transposed factor [rows, words] as a plain one in `space`. */
static kino_factor untransposed(kino_factor a, int rows, int words, float *space)
{
    transpose(a.data, a.stride, words, rows, space, spread_stride(words), round_up(words, LANES));
    return (kino_factor){space, spread_stride(words), false};
}

/* The product's `rows` rows from `top`, over the depth [k, k + depth). */
static void multiply_slice(const product *job, factor_format format, int top, int rows, int k, int depth)
{
    const bool narrows = formats[format].narrow;
    const int words = divide_up(depth, formats[format].values_per_word);
    const int panel = narrows ? WIDEST_PANEL : panel_for(job->columns);
    const int width = even_part(job->columns, narrows ? NARROWED_COLUMNS : BLOCK_WORDS / KINO_MAX(words, 1), panel);

    /* The workspace has b's panels, a's rows if they are copied, and a narrowed factor on its way to either. */
    const size_t panels_size = (size_t)words * width;
    const size_t a_size = narrows || job->a.transposed ? copy_size(rows, words) : 0;
    const size_t passing_size = narrows ? copy_size(KINO_MAX(rows, width), words) : 0;
    float *panels = kino_cpu_workspace(KINO_OWN, panels_size + a_size + passing_size);
    float *a_space = panels + panels_size, *passing = a_space + a_size;

    kino_factor a = in_format(format, factor_from(job->a, top, k), rows, depth, job->a.transposed ? passing : a_space);
    if (a.transposed)
        a = untransposed(a, rows, words, a_space);
    for (int left = 0, columns; left < job->columns; left += columns) {
        kino_factor b = factor_from(job->b, k, left);
        right_factor panels_of_b = {panels, panel, .panel_step = (ptrdiff_t)words * panel};
        if (job->rows <= FEW_ROWS && !b.transposed && left + panel <= job->columns) {
            columns = (job->columns - left) / panel * panel;
            panels_of_b = (right_factor){b.data, panel, .panel_step = panel, .depth_step = b.stride};
        } else {
            columns = KINO_MIN(width, job->columns - left);
            b = transpose_of(in_format(format, transpose_of(b), columns, depth, passing));
            pack_panels(b.data, b.transposed ? 1 : b.stride, b.transposed ? b.stride : 1, words, columns, panels, panel,
                        panels_of_b.panel_step);
        }
        const target to = target_from(job->to, top, left);
        multiply_block(&(block){
            .rows = rows,
            .columns = columns,
            .depth = words,
            .taps = 1,
            .a = {.data = a.data, .row_step = a.stride, .depth_step = 1},
            .b = panels_of_b,
            .to = k + depth == job->depth ? to : unfinished(to),
            .accumulate = k > 0 || job->accumulate,
            .format = format,
        });
    }
}

void multiply(const product *job)
{
    const bool few_rows = job->rows <= FEW_ROWS;
    if (!job->a.transposed && job->b.transposed && (few_rows || job->columns <= DOT_COLUMNS)) {
        multiply_by_dots(job);
        return;
    }
    const factor_format format = format_for(job);
    const int per_word = formats[format].values_per_word;
    const int height = even_part(job->rows, BLOCK_ROWS, STRIP_ROWS);
    int depth = even_part(job->depth, BLOCK_DEPTH * per_word, LANES * per_word);
    if (few_rows && job->depth > 2 * STREAMS)
        depth = STREAMS;
    /* A product of no depth still writes its zeros. */
    for (int top = 0; top < job->rows; top += height)
        for (int k = 0; k == 0 || k < job->depth; k += depth)
            multiply_slice(job, format, top, KINO_MIN(height, job->rows - top), k, KINO_MIN(depth, job->depth - k));
}
