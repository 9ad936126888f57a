/* Rounds the factors of products to bf16, or to 16-bit integers with a scale for each line.
 *
 * An int16 line is scaled to the length LONGEST. By Cauchy and Schwarz no dot product of two such lines then leaves 32
 * bits, so a tile sums integers all along the depth and converts once. Each value is off by up to half a step, which
 * over 512 values is two thirds of tf32's error. But tf32's error follows each value's own size, so it does better
 * where a line's small values are those that matter. The lines are therefore measured first, and a product leaves to
 * fp32 what int16 would round worse. */
#include "tensor/cpu/kernels/narrow.h"

#include <limits.h>

#ifdef __AVX2__
/* Rounding lengthens a line by 12 at most, and 46,312 squared is below 2^31. */
static const float LONGEST = 46300;
/* Beside its largest value, a line's other nonzero values must average so many steps. */
static const float FEWEST_STEPS = 256;
/* A line's largest magnitude must lie between these, so that its squares stay within a float's range. */
static const float SMALLEST_PEAK = 0x1p-50F, LARGEST_PEAK = 0x1p50F;
/* The root mean square of tf32's relative error, over values whose logarithms are evenly spread. */
static const float TF32_ERROR = 2.07e-4F;

/* The stored rows are too short for the processor to foresee, so those this far on are prefetched. */
enum { LINES_AHEAD = 4, ROWS_AHEAD = 16 };

/* Lines with their stored rows in a table, so that the inner loops have nothing to test. Past the last row the table
 * repeats it, for the prefetches. */
typedef struct {
    const float *rows[MOST_DEPTH + ROWS_AHEAD];
    float balance[MOST_DEPTH];
    bool across;
    int count, depth;
} source;

static void tabulate(const lines *given, source *from)
{
    const int rows = given->across ? given->depth : given->count;
    for (int row = 0; row < rows + ROWS_AHEAD; row++)
        from->rows[row] = row < rows ? stored_row(given->rows, row) : row ? from->rows[row - 1] : NULL;
    for (int k = 0; given->across && k < rows; k++)
        from->balance[k] = given->balance ? given->balance[k] : 1;
    from->across = given->across;
    from->count = given->count;
    from->depth = given->depth;
}

/* Of one line in each lane. */
typedef struct {
    vector peak, magnitudes, squares, nonzeros;
} measures;

INLINE void measure(measures *so_far, vector x)
{
    const vector magnitude = magnitude_of(x);
    so_far->peak = maximum(so_far->peak, magnitude);
    so_far->magnitudes += magnitude;
    so_far->squares += x * x;
    so_far->nonzeros += only(x != 0, broadcast(1));
}

INLINE void measure_and_add(measures *so_far, vector x, float *squares)
{
    measure(so_far, x);
    store(squares, load(squares) + x * x);
}

INLINE vector plus(vector a, vector b) { return a + b; }

/* Lane i of the result joins all the lanes of parts[i]. */
INLINE vector join_lanes(vector (*join)(vector, vector), vector parts[LANES])
{
    UNROLLED_FOR(round, __builtin_ctz(LANES)) {
        const int half = LANES / 2 >> round;
        UNROLLED_FOR(i, half)
            parts[i] = join(__builtin_shufflevector(parts[i], parts[i + half], ZIP(0)),
                            __builtin_shufflevector(parts[i], parts[i + half], ZIP(LANES / 2)));
    }
    return parts[0];
}

/* Measures LANES lines from `first` that are stored rows, and adds their squares to `squares` [depth]. */
static measures measure_along(const source *from, int first, float *squares)
{
    vector peak[LANES], magnitudes[LANES], sums[LANES], nonzeros[LANES];
    const int depth = from->depth;
    for (int i = 0; i < LANES; i++) {
        measures line = {0};
        if (first + i < from->count) {
            const float *values = from->rows[first + i];
            const float *ahead = from->rows[first + i + LINES_AHEAD];
            int k = 0;
            for (; k + CACHE_LINE <= depth; k += CACHE_LINE) {
                __builtin_prefetch(ahead + k, 0, 2);
                UNROLLED_FOR(v, CACHE_LINE / LANES)
                    measure_and_add(&line, load(values + k + v * LANES), squares + k + v * LANES);
            }
            for (; k < depth; k += LANES)
                measure_and_add(&line, load_some(values + k, depth - k), squares + k);
        }
        peak[i] = line.peak;
        magnitudes[i] = line.magnitudes;
        sums[i] = line.squares;
        nonzeros[i] = line.nonzeros;
    }
    return (measures){join_lanes(maximum, peak), join_lanes(plus, magnitudes), join_lanes(plus, sums),
                      join_lanes(plus, nonzeros)};
}

/* Of lines that run across the stored rows: the values at k of `count` lines from `first`. */
INLINE vector load_across(const source *from, int k, int first, int count)
{
    return load_some(from->rows[k] + first, count) * from->balance[k];
}

/* The same as measure_along for the lines [first, end) that are stored columns, over LANES stored rows from k. Returns
 * each row's sum of squares. If the piece is `whole`, all those rows and whole vectors of columns exist. */
INLINE vector measure_across(const source *from, int first, int end, int k, measures *so_far, const bool whole)
{
    const int rows = from->depth - k;
    vector squares[LANES] = {0};
    for (int line = first; line < end; line += LANES) {
        measures sums = so_far[line / LANES];
        UNROLLED_FOR(i, LANES) {
            if (!whole && i >= rows)
                break;
            const vector x = load_across(from, k + i, line, whole ? LANES : end - line);
            if (whole && line % CACHE_LINE == 0)
                __builtin_prefetch(from->rows[k + ROWS_AHEAD + i] + line, 0, 2);
            measure(&sums, x);
            squares[i] += x * x;
        }
        so_far[line / LANES] = sums;
    }
    return join_lanes(plus, squares);
}

static int band_size(const narrowed *to) { return to->in_panels ? CELL_COLUMNS : CELL_ROWS; }

/* Leaves each band's sums of squares in its `shares`. */
static void measure_lines(const source *from, const narrowed *to, measures *all)
{
    const int size = band_size(to);
    if (!from->across) {
        for (int first = 0; first < from->count; first += LANES) {
            float *squares = to->bands[first / size].shares;
            if (first % size == 0)
                memset(squares, 0, sizeof(float) * round_up(from->depth, LANES));
            all[first / LANES] = measure_along(from, first, squares);
        }
        return;
    }
    memset(all, 0, divide_up(from->count, LANES) * sizeof *all);
    for (int k = 0; k < from->depth; k += LANES)
        for (int first = 0, number = 0; first < from->count; first += size, number++) {
            const int end = KINO_MIN(first + size, from->count);
            const bool whole = k + LANES <= from->depth && end % LANES == 0;
            store(to->bands[number].shares + k, whole ? measure_across(from, first, end, k, all, true)
                                                      : measure_across(from, first, end, k, all, false));
        }
}

/* Sets the steps of one band's `count` lines and their inverses, the scales; and completes the band. */
static void choose_steps(const measures *all, int count, int depth, float *steps, float *scales, band *summary)
{
    float squares = 0, squared_lengths = 0;
    int unfit = 0;
    for (int first = 0; first < count; first += LANES) {
        const measures line = all[first / LANES];
#pragma omp simd reduction(+ : squares, squared_lengths, unfit)
        for (int i = 0; i < LANES; i++) {
            const float peak = line.peak[i], by_length = sqrtf(line.squares[i]), by_peak = peak * (LONGEST / SHRT_MAX);
            const float length = by_length > by_peak ? by_length : by_peak, step = length / LONGEST;
            const bool in_range = peak >= SMALLEST_PEAK && by_length <= LARGEST_PEAK;
            const bool keeps_small_values = line.magnitudes[i] - peak >= FEWEST_STEPS * step * (line.nonzeros[i] - 1);
            unfit += line.nonzeros[i] > 0 && !(in_range && keeps_small_values);
            steps[first + i] = step;
            scales[first + i] = in_range ? LONGEST / length : 0;
            squares += line.squares[i];
            squared_lengths += length * length;
        }
    }
    /* A band of zeros is exact, and so goes with any other that int16 can hold. */
    const float share = squares > 0 ? 1 / squares : 0, least = squares > 0 ? 0 : 1;
    for (int k = 0; k < round_up(depth, LANES); k++)
        summary->shares[k] = summary->shares[k] * share + least;
    summary->squared_steps = unfit ? NAN : squared_lengths * share / (LONGEST * LONGEST);
}

/* As shares of |a|^2 |b|^2: int16 adds a step's square over 12 for each value of either factor, times the square of
 * what that is multiplied by; and tf32 adds its relative error twice to each term a b. */
bool rounds_as_well_as_tf32(const band *a, const band *b, int depth)
{
    vector terms = {0};
    for (int k = 0; k < depth; k += LANES)
        terms += load(a->shares + k) * load(b->shares + k);
    return (a->squared_steps + b->squared_steps) / 12 <= 2 * TF32_ERROR * TF32_ERROR * sum_of_lanes(terms);
}

/* A word in each lane, from the values of `low` and `high` there. */
INLINE vector pair_up(vector low, vector high, vector scale, const bool scaled __attribute__((unused)))
{
#ifdef __AVX512F__
    if (!scaled) {
        const lane_mask lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        __m512i both;
        __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both) : "v"(low), "v"(high));
        return (vector)_mm512_permutexvar_epi16((__m512i)(lanes | (lanes + LANES) << 16), both);
    }
#endif
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    return (vector)(((lane_bits)(low * scale + rounder) & 0xFFFF) | (lane_bits)(high * scale + rounder) << 16);
}

/* LANES words of LANES lines from `first`. Word w holds the values k + w and k + LANES + w, which takes no shuffle
 * whichever way the lines are stored. */
INLINE void narrow_square(const source *from, int first, int k, const float *scales, const narrowed *to,
                          const bool scaled, const bool across, const bool whole)
{
    const int count = whole ? LANES : from->count - first, depth = whole ? 2 * LANES : from->depth - k;
    vector square[LANES];
    UNROLLED_FOR(i, LANES) {
        vector low = {0}, high = {0}, scale = {0};
        if (across && i < depth)
            low = load_across(from, k + i, first, count);
        if (across && i + LANES < depth)
            high = load_across(from, k + LANES + i, first, count);
        if (!across && i < count) {
            low = load_some(from->rows[first + i] + k, depth);
            high = load_some(from->rows[first + i] + k + LANES, depth - LANES);
        }
        if (scaled)
            scale = across ? load(scales + first) : broadcast(scales[first + i]);
        square[i] = pair_up(low, high, scale, scaled);
    }
    if (across != to->in_panels)
        transpose_square(square);
    const ptrdiff_t step = to->in_panels ? WIDEST_PANEL : to->step;
    float *words = to->in_panels ? to->words + first / WIDEST_PANEL * to->step + first % WIDEST_PANEL + k / 2 * step
                                 : to->words + first * step + k / 2;
    UNROLLED_FOR(i, LANES)
        store(words + i * step, square[i]);
}

/* The squares are taken along the stored rows. */
INLINE void narrow_squares(const source *from, const float *scales, const narrowed *to, const bool scaled,
                           const bool across)
{
    const int rows = across ? from->depth : from->count, columns = across ? from->count : from->depth;
    const int height = across ? 2 * LANES : LANES, width = across ? LANES : 2 * LANES;
    for (int top = 0; top < rows; top += height)
        for (int left = 0; left < columns; left += width) {
            const int first = across ? left : top, k = across ? top : left;
            if (top + height <= rows && left + width <= columns)
                narrow_square(from, first, k, scales, to, scaled, across, true);
            else
                narrow_square(from, first, k, scales, to, scaled, across, false);
        }
}

static void narrow_to_int16(const source *restrict from, narrowed to)
{
    measures all[MOST_NARROWED / LANES];
    float scales[MOST_NARROWED];
    measure_lines(from, &to, all);
    for (int first = 0, size = band_size(&to); first < from->count; first += size)
        choose_steps(all + first / LANES, KINO_MIN(size, from->count - first), from->depth, to.steps + first,
                     scales + first, to.bands + first / size);
    if (from->across)
        narrow_squares(from, scales, &to, true, true);
    else
        narrow_squares(from, scales, &to, true, false);
}

void narrow(factor_format format, const lines *given, const narrowed *to)
{
    source from;
    tabulate(given, &from);
    if (!HAS_BF16 || format != BF16_FACTORS)
        narrow_to_int16(&from, *to);
    else if (from.across)
        narrow_squares(&from, NULL, to, false, true);
    else
        narrow_squares(&from, NULL, to, false, false);
}
#endif
