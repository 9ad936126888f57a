#include "support/twins.h"

#include "autograd/node.h"
#include "support/graphs.h"

#include <math.h>

static twin laid_out(kino_tensor *tensor, int items, const int *starts)
{
    const int rows = starts[items], width = kino_width(tensor);
    return (twin){tensor, items, rows, width, starts, KINO_NEW(arena, plain, (size_t)rows * width + 1)};
}

static twin one_row_each(kino_tensor *tensor, int items)
{
    int *starts = KINO_NEW(arena, int, items + 1);
    for (int item = 0; item <= items; item++)
        starts[item] = item;
    return laid_out(tensor, items, starts);
}

twin twin_of(kino_tensor *tensor, twin like) { return laid_out(tensor, like.items, like.starts); }
twin twin_per_item(kino_tensor *tensor, twin like) { return one_row_each(tensor, like.items); }
twin twin_matrix(kino_tensor *tensor) { return one_row_each(tensor, (int)kino_shape_of(tensor).rows); }
plain *cell_at(twin x, int row, int column) { return &x.cells[(size_t)row * x.width + column]; }

static plain_run along(twin x, int row, int column) { return (plain_run){cell_at(x, row, column), 1}; }
static plain_run down(twin x, int row, int column) { return (plain_run){cell_at(x, row, column), x.width}; }
static int length_of(twin x, int item) { return x.starts[item + 1] - x.starts[item]; }

#define FOR_EACH_ROW(x, item, row)                    \
    for (int(item) = 0; (item) < (x).items; (item)++) \
        for (int(row) = (x).starts[item]; (row) < (x).starts[(item) + 1]; (row)++)

static double relu(double x) { return fmax(x, 0); }
static double elu(double x) { return x > 0 ? x : expm1(x); }
static double gelu(double x) { return x * erfc(-x / sqrt(2)) / 2; }
static double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static double inverse(double x) { return 1 / x; }
static double inverse_root(double x) { return 1 / sqrt(x); }

const twin_function twin_relu = {kino_relu, relu}, twin_elu = {kino_elu, elu}, twin_gelu = {kino_gelu, gelu},
                    twin_sigmoid = {kino_sigmoid, sigmoid}, twin_tanh = {kino_tanh, tanh}, twin_sin = {kino_sin, sin},
                    twin_cos = {kino_cos, cos};

twin twin_apply(twin_function f, twin x)
{
    const twin y = twin_of(f.record(x.tensor), x);
    for (int i = 0; i < x.rows * x.width; i++)
        if (f.formula != relu || x.cells[i].value > 0) /* its slope at zero is zero */
            plain_add_scaled(&y.cells[i], 1, plain_apply(f.formula, &x.cells[i]));
    return y;
}

twin twin_scale(twin x, float factor, float amount)
{
    kino_tensor *scaled = kino_scale(x.tensor, factor);
    const twin y = twin_of(amount ? kino_plus(scaled, amount) : scaled, x);
    for (int i = 0; i < x.rows * x.width; i++) {
        y.cells[i].value = amount;
        plain_add_scaled(&y.cells[i], factor, &x.cells[i]);
    }
    return y;
}

static kino_tensor *record_combination(kino_tensor *a, char operation, kino_tensor *b, bool swapped)
{
    if (operation == '-' || operation == '/')
        return (operation == '-' ? kino_subtract : kino_divide)(a, b);
    return (operation == '+' ? kino_add : kino_multiply)(swapped ? b : a, swapped ? a : b);
}

twin twin_combine(twin a, char operation, twin b, bool swapped)
{
    const twin y = twin_of(record_combination(a.tensor, operation, b.tensor, swapped), a);
    const kino_shape theirs = kino_shape_of(b.tensor);
    const bool same_rows = kino_same_rows(kino_shape_of(a.tensor), theirs);
    FOR_EACH_ROW(a, item, row)
        for (int column = 0; column < a.width; column++) {
            plain *out = cell_at(y, row, column), *own = cell_at(a, row, column);
            plain *other = cell_at(b, same_rows ? row : theirs.rows == 1 ? 0 : item, b.width == 1 ? 0 : column);
            if (operation == '*' || operation == '/') {
                plain_add_product(out, own, operation == '*' ? other : plain_apply(inverse, other));
            } else {
                plain_add_scaled(out, 1, own);
                plain_add_scaled(out, operation == '+' ? 1 : -1, other);
            }
        }
    return y;
}

twin twin_matmul(twin x, twin weights, bool transposed)
{
    const twin y = twin_of(kino_matmul(x.tensor, weights.tensor, .transpose_b = transposed), x);
    for (int row = 0; row < y.rows; row++)
        for (int column = 0; column < y.width; column++)
            plain_add_dot(cell_at(y, row, column), along(x, row, 0),
                          transposed ? along(weights, column, 0) : down(weights, 0, column), x.width);
    return y;
}

/* An item's cells: a whole grid, or its steps as one line. */
typedef struct {
    int height, width;
} plane;

static plane plane_of(twin x, int item)
{
    const kino_grid *grid = kino_shape_of(x.tensor).grid;
    return grid ? (plane){grid->height, grid->width} : (plane){1, length_of(x, item)};
}

/* The row of the cell (top, left) in an item, or -1. */
static int row_in(twin x, int item, int top, int left)
{
    const plane own = plane_of(x, item);
    return top >= 0 && top < own.height && left >= 0 && left < own.width ? x.starts[item] + top * own.width + left : -1;
}

/* The windows that fit a padded axis; rounding up, also one that is cut short, if it starts before the padding. */
static int windows_along(int length, kino_max_pool_args how)
{
    int count = 0;
    for (int start = -how.padding; length && start < length; start += how.stride) {
        const int overhang = start + how.size - length - how.padding;
        count += overhang <= 0 || (how.round_up && overhang < how.stride);
    }
    return count;
}

/* Zeros with a row for each window of x. */
static twin windowed(kino_tensor *tensor, twin x, kino_max_pool_args how)
{
    int *starts = KINO_NEW(arena, int, x.items + 1);
    for (int item = 0; item < x.items; item++) {
        const plane own = plane_of(x, item);
        const int lines = kino_shape_of(x.tensor).grid ? windows_along(own.height, how) : 1;
        starts[item + 1] = starts[item] + lines * windows_along(own.width, how);
    }
    return laid_out(tensor, x.items, starts);
}

twin twin_convolve(twin x, twin filters, kino_convolve_args args)
{
    const int stride = KINO_MAX(args.stride, 1), dilation = KINO_MAX(args.dilation, 1);
    const twin y =
        windowed(kino_convolve_with(x.tensor, filters.tensor, args), x, (kino_max_pool_args){1, .stride = stride});
    const int tall = kino_shape_of(x.tensor).grid ? args.size : 1;
    const int depth = x.width / args.groups, columns = y.width / args.groups;
    FOR_EACH_ROW(y, item, row)
        for (int tap = 0; tap < tall * args.size; tap++) {
            const int line = plane_of(y, item).width, at = row - y.starts[item];
            const int source = row_in(x, item, at / line * stride + (tap / args.size - tall / 2) * dilation,
                                      at % line * stride + (tap % args.size - args.size / 2) * dilation);
            for (int column = 0; source >= 0 && column < y.width; column++)
                plain_add_dot(cell_at(y, row, column), along(x, source, column / columns * depth),
                              down(filters, tap * depth, column), depth);
        }
    return y;
}

/* The mean or the first largest of one column in some rows. */
static void pool_rows(twin x, const int *rows, int count, int column, bool mean, plain *y, double *least_gap)
{
    plain *best = cell_at(x, rows[0], column);
    for (int i = 0; i < count; i++) {
        plain *own = cell_at(x, rows[i], column);
        if (mean)
            plain_add_scaled(y, 1.0 / count, own);
        best = own->value > best->value ? own : best;
    }
    if (mean)
        return;
    plain_add_scaled(y, 1, best);
    for (int i = 0; i < count; i++) {
        const plain *own = cell_at(x, rows[i], column);
        if (own != best && (own->value || best->value))
            *least_gap = fmin(*least_gap, best->value - own->value);
    }
}

twin twin_pool(twin x, kino_max_pool_args args, bool mean, double *least_gap)
{
    const twin y = windowed((mean ? kino_mean_pool_with : kino_max_pool_with)(x.tensor, args), x, args);
    int *rows = KINO_NEW(arena, int, (size_t)args.size *args.size);
    FOR_EACH_ROW(y, item, row) {
        const int line = plane_of(y, item).width, at = row - y.starts[item];
        const int top = at / line * args.stride - args.padding, left = at % line * args.stride - args.padding;
        int count = 0;
        for (int tap = 0; tap < args.size * args.size; tap++) {
            rows[count] = row_in(x, item, top + tap / args.size, left + tap % args.size);
            count += rows[count] >= 0;
        }
        for (int column = 0; column < y.width; column++)
            pool_rows(x, rows, count, column, mean, cell_at(y, row, column), least_gap);
    }
    return y;
}

twin twin_prelu(twin x, twin slope)
{
    const twin y = twin_of(kino_prelu(x.tensor, slope.tensor), x);
    for (int i = 0; i < x.rows * x.width; i++)
        plain_add_product(&y.cells[i], &x.cells[i],
                          x.cells[i].value > 0 ? plain_constant(1) : &slope.cells[i % slope.width]);
    return y;
}

static void softmax(plain *x, double scale, int count, plain *y)
{
    double largest = -INFINITY;
    for (int i = 0; i < count; i++)
        largest = fmax(largest, scale * x[i].value);
    plain *total = plain_constant(0), **powers = KINO_NEW(arena, plain *, count);
    for (int i = 0; i < count; i++) {
        plain *exponent = plain_constant(-largest);
        plain_add_scaled(exponent, scale, &x[i]);
        powers[i] = plain_apply(exp, exponent);
        plain_add_scaled(total, 1, powers[i]);
    }
    plain *share = plain_apply(inverse, total);
    for (int i = 0; i < count; i++)
        plain_add_product(&y[i], powers[i], share);
}

twin twin_softmax(twin x, int parts, float scale)
{
    const twin y = twin_of(kino_softmax(x.tensor, .parts = parts, .scale = scale), x);
    for (int at = 0; at < x.rows * x.width; at += x.width / parts)
        softmax(x.cells + at, scale, x.width / parts, y.cells + at);
    return y;
}

twin twin_normalize(twin x, float eps)
{
    const twin y = twin_of(kino_normalize(x.tensor, .eps = eps), x), centred = twin_of(x.tensor, x);
    for (int row = 0; row < x.rows; row++) {
        plain *mean = plain_constant(0), *squares = plain_constant(0), *variance = plain_constant(eps);
        plain_add_dot(mean, along(x, row, 0), (plain_run){plain_constant(1.0 / x.width), 0}, x.width);
        for (int column = 0; column < x.width; column++) {
            plain_add_scaled(cell_at(centred, row, column), 1, cell_at(x, row, column));
            plain_add_scaled(cell_at(centred, row, column), -1, mean);
        }
        plain_add_dot(squares, along(centred, row, 0), along(centred, row, 0), x.width);
        plain_add_scaled(variance, 1.0 / x.width, squares);
        plain *factor = plain_apply(inverse_root, variance);
        for (int column = 0; column < x.width; column++)
            plain_add_product(cell_at(y, row, column), cell_at(centred, row, column), factor);
    }
    return y;
}

twin twin_attention(twin q, twin k, twin v, kino_pairing pairs)
{
    const twin y = twin_of(kino_attention(q.tensor, k.tensor, v.tensor, .pairs = pairs), q);
    const int depth = q.width / pairs.heads, columns = v.width / pairs.heads;
    FOR_EACH_ROW(q, item, row) {
        const int block = pairs.block ? (row - q.starts[item]) / pairs.block : 0;
        const int skipped = KINO_MAX(block - pairs.reach, 0) * pairs.block, first = k.starts[item] + skipped;
        const int end = pairs.block ? (block + pairs.reach + 1) * pairs.block : length_of(k, item);
        const int keys = KINO_MIN(end, length_of(k, item)) - skipped;
        for (int head = 0; keys > 0 && head < pairs.heads; head++) {
            plain *scores = KINO_NEW(arena, plain, keys), *weights = KINO_NEW(arena, plain, keys);
            for (int key = 0; key < keys; key++)
                plain_add_dot(&scores[key], along(q, row, head * depth), along(k, first + key, head * depth), depth);
            softmax(scores, 1 / sqrt(depth), keys, weights);
            for (int column = head * columns; column < (head + 1) * columns; column++)
                plain_add_dot(cell_at(y, row, column), (plain_run){weights, 1}, down(v, first, column), keys);
        }
    }
    return y;
}

/* The mask is what the same dropout makes of ones, in a graph with nothing else. */
twin twin_dropout(twin x, float rate)
{
    kino_graph *alone = new_graph(KINO_BASELINE);
    alone->dropouts = kino_graph_of(x.tensor)->dropouts;
    const result mask = value_of(kino_dropout(kino_full(alone, kino_matrix(KINO_MAX(x.rows, 1), x.width), 1), rate));
    const twin y = twin_of(kino_dropout(x.tensor, rate), x);
    for (int i = 0; i < x.rows * x.width; i++)
        plain_add_scaled(&y.cells[i], mask.values[i] ? 1 / (1.0 - rate) : 0, &x.cells[i]);
    return y;
}

twin twin_item_means(twin x)
{
    const twin y = twin_per_item(kino_mean_to(x.tensor, kino_with_width(kino_per_item(x.tensor), x.width)), x);
    FOR_EACH_ROW(x, item, row)
        for (int column = 0; column < x.width; column++)
            plain_add_scaled(cell_at(y, item, column), 1.0 / length_of(x, item), cell_at(x, row, column));
    return y;
}

static void copy_cells(plain *to, plain *from, int count)
{
    for (int i = 0; i < count; i++)
        plain_add_scaled(&to[i], 1, &from[i]);
}

twin twin_columns(twin x, int first, int count)
{
    const twin y = twin_of(kino_columns(x.tensor, first, count), x);
    for (int row = 0; row < x.rows; row++)
        copy_cells(cell_at(y, row, 0), cell_at(x, row, first), count);
    return y;
}

twin twin_join_columns(twin a, twin b)
{
    const twin y = twin_of(kino_join_columns(a.tensor, b.tensor), a);
    for (int row = 0; row < a.rows; row++) {
        copy_cells(cell_at(y, row, 0), cell_at(a, row, 0), a.width);
        copy_cells(cell_at(y, row, a.width), cell_at(b, row, 0), b.width);
    }
    return y;
}

static void copy_item(twin to, int row, twin from, int item)
{
    copy_cells(cell_at(to, row, 0), cell_at(from, from.starts[item], 0), length_of(from, item) * from.width);
}

twin twin_join_rows(twin a, twin b)
{
    int *starts = KINO_NEW(arena, int, a.items + 1);
    for (int item = 0; item <= a.items; item++)
        starts[item] = a.starts[item] + b.starts[item];
    const twin y = laid_out(kino_join_rows(a.tensor, b.tensor), a.items, starts);
    for (int item = 0; item < a.items; item++) {
        copy_item(y, starts[item], a, item);
        copy_item(y, starts[item] + length_of(a, item), b, item);
    }
    return y;
}

twin twin_take(twin x, twin condition, kino_tensor *numbers)
{
    int *starts = KINO_NEW(arena, int, x.items + 1), taken = 0;
    for (int item = 0; item < x.items; item++)
        if (condition.cells[item].value) {
            starts[taken + 1] = starts[taken] + length_of(x, item);
            taken++;
        }
    const twin y = laid_out(kino_take(x.tensor, numbers), taken, starts);
    for (int item = 0, place = 0; item < x.items; item++)
        if (condition.cells[item].value)
            copy_item(y, starts[place++], x, item);
    return y;
}

twin twin_put(twin x, twin condition, kino_tensor *numbers, twin whole)
{
    const twin y = twin_of(kino_put(x.tensor, numbers, kino_shape_of(whole.tensor)), whole);
    for (int item = 0, place = 0; item < whole.items; item++)
        if (condition.cells[item].value)
            copy_item(y, whole.starts[item], x, place++);
    return y;
}

twin twin_move_time(twin x, char move, int by)
{
    kino_tensor *(*const shift)(kino_tensor *, int) = move == 'o' ? kino_roll_time : kino_shift_time;
    const twin y = twin_of(move == '<' ? kino_reverse_time(x.tensor) : shift(x.tensor, by), x);
    FOR_EACH_ROW(x, item, row) {
        const int length = length_of(x, item), step = row - x.starts[item];
        int source = move == '<' ? length - 1 - step : step + by;
        if (move == 'o')
            source = (source % length + length) % length;
        if (source >= 0 && source < length)
            copy_cells(cell_at(y, row, 0), cell_at(x, x.starts[item] + source, 0), x.width);
    }
    return y;
}

twin twin_join_items(twin a, twin b)
{
    const int before = kino_shape_of(a.tensor).items, items = before + kino_shape_of(b.tensor).items;
    int *starts = KINO_NEW(arena, int, items + 1);
    for (int item = 0; item <= items; item++)
        starts[item] = a.starts[KINO_MIN(item, a.items)] + b.starts[KINO_MIN(KINO_MAX(item - before, 0), b.items)];
    kino_tensor *parts[] = {a.tensor, b.tensor};
    const twin y = laid_out(kino_join_items(kino_graph_of(a.tensor), (kino_tensors){parts, 2, 2}), items, starts);
    copy_cells(y.cells, a.cells, a.rows * a.width);
    copy_cells(cell_at(y, a.rows, 0), b.cells, b.rows * b.width);
    return y;
}

twin twin_items_like(twin x, int first, twin like)
{
    const twin y = twin_of(kino_items_like(x.tensor, first, kino_shape_of(like.tensor)), like);
    for (int item = 0; item < y.items; item++)
        copy_item(y, y.starts[item], x, first + item);
    return y;
}
