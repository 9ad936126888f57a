/* The ops. Each has its gradient unless it says otherwise. In named arguments, zero is always the default. */
#pragma once

#include "kino/graph.h"

/* Value by value. An operand is broadcast if it has one row, one row per item, or one column. */
kino_tensor *kino_add(kino_tensor *a, kino_tensor *b);
kino_tensor *kino_subtract(kino_tensor *a, kino_tensor *b);
kino_tensor *kino_multiply(kino_tensor *a, kino_tensor *b);
kino_tensor *kino_divide(kino_tensor *a, kino_tensor *b);
kino_tensor *kino_maximum(kino_tensor *a, kino_tensor *b);
kino_tensor *kino_minimum(kino_tensor *a, kino_tensor *b);
kino_tensor *kino_where(kino_tensor *condition, kino_tensor *then, kino_tensor *otherwise); /* `then` where it is 1 */

kino_tensor *kino_broadcast(kino_tensor *x, kino_shape shape);            /* x, repeated until it has that shape */
kino_tensor *kino_full(kino_graph *graph, kino_shape shape, float value); /* that value everywhere */

kino_tensor *kino_scale(kino_tensor *x, float factor);
kino_tensor *kino_plus(kino_tensor *x, float amount);
kino_tensor *kino_one_minus(kino_tensor *x); /* also the negation of a condition */
kino_tensor *kino_at_least(kino_tensor *x, float floor);
kino_tensor *kino_clamp(kino_tensor *x, float least, float most);
kino_tensor *kino_floor(kino_tensor *x); /* no gradient */
kino_tensor *kino_abs(kino_tensor *x);
kino_tensor *kino_square(kino_tensor *x);
kino_tensor *kino_sqrt(kino_tensor *x);
kino_tensor *kino_power(kino_tensor *x, float exponent); /* of x >= 0; the derivative at 0 is taken as 0 */
kino_tensor *kino_exp(kino_tensor *x);
kino_tensor *kino_log(kino_tensor *x);
kino_tensor *kino_sin(kino_tensor *x);
kino_tensor *kino_cos(kino_tensor *x);
kino_tensor *kino_relu(kino_tensor *x);
kino_tensor *kino_prelu(kino_tensor *x, kino_tensor *slope); /* x where it is positive, and else slope x */
kino_tensor *kino_elu(kino_tensor *x);
kino_tensor *kino_gelu(kino_tensor *x);       /* the exact one, x Phi(x) */
kino_tensor *kino_quick_gelu(kino_tensor *x); /* CLIP's, x sigmoid(1.702 x) */
kino_tensor *kino_sigmoid(kino_tensor *x);
kino_tensor *kino_softplus(kino_tensor *x); /* ln(1 + e^x) */
kino_tensor *kino_tanh(kino_tensor *x);

/* Conditions are 1 or 0 and have no gradient. All are strict. */
kino_tensor *kino_greater(kino_tensor *a, kino_tensor *b);
kino_tensor *kino_above(kino_tensor *x, float threshold);
kino_tensor *kino_below(kino_tensor *x, float threshold);

/* Reductions to a shape that would broadcast back to x. */
kino_tensor *kino_sum_to(kino_tensor *x, kino_shape shape);
kino_tensor *kino_max_to(kino_tensor *x, kino_shape shape);
kino_tensor *kino_mean_to(kino_tensor *x, kino_shape shape); /* the mean of nothing is 0 */
/* Such shapes. */
kino_shape kino_per_row(const kino_tensor *x);  /* [rows, 1] */
kino_shape kino_per_item(const kino_tensor *x); /* [items, 1] */
/* Reductions of all values to one. */
kino_tensor *kino_sum(kino_tensor *x);
kino_tensor *kino_mean(kino_tensor *x);
kino_tensor *kino_sum_of_squares(kino_tensor *x);

/* softmax(scale x) over each row, or over each of its `parts` equal pieces. */
typedef struct {
    int parts;
    float scale;
} kino_softmax_args;
#define kino_softmax(x, ...) kino_softmax_with(x, (kino_softmax_args){__VA_ARGS__})
kino_tensor *kino_softmax_with(kino_tensor *x, kino_softmax_args args);
/* The logarithm of the softmax over each row. */
kino_tensor *kino_log_softmax(kino_tensor *x);

/* Each row as (x - mean) / sqrt(variance + eps); or, `by_deviation`, over (unbiased deviation + eps). */
typedef struct {
    float eps;
    bool by_deviation;
} kino_normalize_args;
#define kino_normalize(x, ...) kino_normalize_with(x, (kino_normalize_args){__VA_ARGS__})
kino_tensor *kino_normalize_with(kino_tensor *x, kino_normalize_args args);

/* Which keys of its own item a query meets, for each of `heads` equal pieces of the width: all of them; or, with rows
 * in blocks of `block`, those of its own block and of the `reach` blocks on each side. A block of 1 gives a
 * sliding window of 2 reach + 1 steps, which has kernels of its own. */
typedef struct {
    int heads, block, reach;
} kino_pairing;

/* q . k for every pair, as [queries, heads x span]. The span is the keys' `longest`, or the band's (2 reach + 1) block.
 * Where there is no key the score is KINO_NO_SCORE, to which a softmax gives no weight. */
#define KINO_NO_SCORE (-1e30F)
kino_tensor *kino_pair_scores(kino_tensor *queries, kino_tensor *keys, kino_pairing pairing);
/* m . tanh(q + k) for every pair of rows in an item, in the same layout with one head. m is one row. */
kino_tensor *kino_additive_scores(kino_tensor *queries, kino_tensor *keys, kino_tensor *m);
/* For weights laid out like those scores: each query's sum over its keys of weight x value. */
kino_tensor *kino_mix(kino_tensor *weights, kino_tensor *values, kino_pairing pairing);
/* Each key's sum over its queries, whose rows the values have. The result has the rows of `keys`. */
kino_tensor *kino_mix_transposed(kino_tensor *weights, kino_tensor *values, kino_shape keys, kino_pairing pairing);

/* The matrix product a b, of all rows at once. */
typedef struct {
    bool transpose_a, transpose_b; /* not both */
} kino_matmul_args;
#define kino_matmul(a, b, ...) kino_matmul_with(a, b, (kino_matmul_args){__VA_ARGS__})
kino_tensor *kino_matmul_with(kino_tensor *a, kino_tensor *b, kino_matmul_args args);

/* Convolution with zero "same" padding inside each item: along time, or over its grid. `size` is odd, and the filters
 * are [taps x inputs / groups, outputs]. The result has the shape kino_strided(x, stride); or, on a partial grid, which
 * takes no stride, the grid's interior. With a group for each channel it is depthwise, which has kernels of its own. */
typedef struct {
    int size, groups, stride, dilation;
} kino_convolve_args;
#define kino_convolve(x, filters, ...) kino_convolve_with(x, filters, (kino_convolve_args){__VA_ARGS__})
kino_tensor *kino_convolve_with(kino_tensor *x, kino_tensor *filters, kino_convolve_args args);

/* PyTorch's MaxPool and AvgPool inside each item: along time, or over a whole grid. The stride is the size by default.
 * Padding takes no part, in a mean either. `round_up` keeps a last window that is cut short; without it, an item that
 * is shorter than a window gets no rows. An odd size with size / 2 of padding gives the shape kino_strided(x, stride).
 */
typedef struct {
    int size, stride, padding;
    bool round_up;
} kino_max_pool_args, kino_mean_pool_args;
#define kino_max_pool(x, ...) kino_max_pool_with(x, (kino_max_pool_args){__VA_ARGS__})
#define kino_mean_pool(x, ...) kino_mean_pool_with(x, (kino_mean_pool_args){__VA_ARGS__})
kino_tensor *kino_max_pool_with(kino_tensor *x, kino_max_pool_args args);
kino_tensor *kino_mean_pool_with(kino_tensor *x, kino_mean_pool_args args);

/* In each item, row `row` of the result gets `weight` times row `source` of x. Repeated taps add up. */
typedef struct {
    int row, source;
    float weight;
} kino_tap;
typedef KINO_LIST(kino_tap) kino_taps;
/* `shape` has x's items and width. */
kino_tensor *kino_sample(kino_tensor *x, kino_shape shape, kino_taps taps);

/* The same values in each item, as rows of another width. */
kino_tensor *kino_reshape(kino_tensor *x, int width);
/* The same values, with no gradient. */
kino_tensor *kino_detach(kino_tensor *x);
/* `count` columns of x, from `first` on. */
kino_tensor *kino_columns(kino_tensor *x, int first, int count);
/* In each row, a's columns and then b's. */
kino_tensor *kino_join_columns(kino_tensor *a, kino_tensor *b);

/* Each item cut, or padded with zeros, to the rows that it has in `shape`. It keeps its start, or its end. */
typedef enum { KINO_FROM_START, KINO_FROM_END } kino_anchor;
kino_tensor *kino_fit_rows(kino_tensor *x, kino_shape shape, kino_anchor anchor);
/* In each item, a's rows and then b's. kino_fit_rows takes them apart. */
kino_tensor *kino_join_rows(kino_tensor *a, kino_tensor *b);

/* The shape that a stride makes of x: an item of n rows has ceil(n / stride), and so has each side of a grid. */
kino_shape kino_strided(kino_tensor *x, int stride);
/* Items as long as the whole numbers `lengths` [items, 1] say. `longest` and `rows` are the capacities of an item and
 * of all, and what would pass them is cut off. */
kino_shape kino_with_lengths(kino_tensor *lengths, int rows, int longest, int width);

/* Each row's place in its item, from 0, as [rows, 1]. */
kino_tensor *kino_row_places(kino_graph *graph, kino_shape shape);
/* The number of rows in each item, as [items, 1]. */
kino_tensor *kino_item_lengths(kino_graph *graph, kino_shape shape);
/* For each row of `places`, a column of whole numbers with x's items: the row of x at that place in the same item, or
 * zeros if there is none. The places get no gradient. */
kino_tensor *kino_rows_at(kino_tensor *x, kino_tensor *places);

/* The numbers of the items whose condition [items, 1] holds; there may be none. No gradient. */
kino_tensor *kino_select(kino_tensor *condition);
/* The items of x that the integers `numbers` [items, 1] list. Work on the result costs only what was taken. */
kino_tensor *kino_take(kino_tensor *x, kino_tensor *numbers);
/* Undoes a take from a tensor of that shape, with zeros for the items that were not taken. */
kino_tensor *kino_put(kino_tensor *x, kino_tensor *numbers, kino_shape shape);
/* `count` items of x, from `first` on. */
kino_tensor *kino_items(kino_tensor *x, int first, int count);
/* The items of x from `first` on, each cut or padded with zeros to the rows that it has in `shape`. */
kino_tensor *kino_items_like(kino_tensor *x, int first, kino_shape shape);
/* The items of each part in turn, such as the levels of a pyramid for a head that they share. A part's items that are
 * not in use become items of no rows. kino_items_like takes a part out again. Each call makes a shape of its own, to
 * which kino_fit_rows brings the result of another. */
kino_tensor *kino_join_items(kino_graph *graph, kino_tensors parts);
/* For each of the integers `rows`, a column of any layout, that row of x; zeros for -1. */
kino_tensor *kino_gather(kino_tensor *x, kino_tensor *rows);
/* Such integers on a grid [length, count]: the rows of its item that are nearest to each row, in Euclidean distance
 * and nearest first. The earlier wins a tie. No gradient. */
kino_tensor *kino_nearest_rows(kino_tensor *x, int count);

/* A function of plain arrays in mid-step, such as a matching. The device waits for it. No gradient. */
typedef struct {
    const void *values;     /* floats or integers */
    int items, rows, width; /* in use */
    const int *starts;      /* [items + 1] */
} kino_host_input;
typedef struct {
    void (*compute)(void *context, const kino_host_input *inputs, void *out); /* `out` arrives zeroed */
    void *context;
    kino_tensor *inputs[4];
    bool integers;
} kino_host_args;
#define kino_on_host(shape, ...) kino_on_host_with(shape, (kino_host_args){__VA_ARGS__})
kino_tensor *kino_on_host_with(kino_shape shape, kino_host_args args);

/* Scales what it keeps by 1 / (1 - rate). The mask is a function of the seed, the step and its place in the graph. */
kino_tensor *kino_dropout(kino_tensor *x, float rate);

/* Overwrites a parameter with state + rate (goal - state), and returns its new value: a moving average, such as a
 * loss's running normaliser. Nothing recorded later may need the old value. No gradient. */
kino_tensor *kino_blend_update(kino_tensor *state, kino_tensor *goal, kino_tensor *rate);
