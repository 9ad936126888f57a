/* A twin is a tensor of a graph together with its values in plain doubles. Each op here records the engine's op and
 * works out the same by its definition. */
#pragma once

#include "kino/layers.h"
#include "support/plain.h"

typedef struct {
    kino_tensor *tensor;
    int items, rows, width; /* in use */
    const int *starts;      /* [items + 1] */
    plain *cells;           /* [rows, width] */
} twin;

/* Zeros for the rows of `like`, as wide as the tensor. */
twin twin_of(kino_tensor *tensor, twin like);
/* The same for one row of each item, and for the rows of a fixed matrix. */
twin twin_per_item(kino_tensor *tensor, twin like);
twin twin_matrix(kino_tensor *tensor);
plain *cell_at(twin x, int row, int column);

typedef struct {
    kino_tensor *(*record)(kino_tensor *);
    double (*formula)(double);
} twin_function;
extern const twin_function twin_relu, twin_elu, twin_gelu, twin_sigmoid, twin_tanh, twin_sin, twin_cos;
twin twin_apply(twin_function f, twin x);
twin twin_scale(twin x, float factor, float amount);

/* a + b, a - b, a b or a / b, by that character. `b` is broadcast, and may be recorded as the first operand of + and *.
 */
twin twin_combine(twin a, char operation, twin b, bool swapped);
twin twin_matmul(twin x, twin weights, bool transposed);
twin twin_convolve(twin x, twin filters, kino_convolve_args args);
/* Lowers `*least_gap` to the least by which a window's largest value leads another, unless both are zero. */
twin twin_pool(twin x, kino_max_pool_args args, bool mean, double *least_gap);
twin twin_prelu(twin x, twin slope);
twin twin_softmax(twin x, int parts, float scale);
twin twin_normalize(twin x, float eps);
twin twin_attention(twin q, twin k, twin v, kino_pairing pairs);
twin twin_dropout(twin x, float rate);

twin twin_item_means(twin x);
twin twin_columns(twin x, int first, int count);
twin twin_join_columns(twin a, twin b);
twin twin_join_rows(twin a, twin b);
/* The items whose `condition` is not zero; and the reverse, into the layout of `whole`. */
twin twin_take(twin x, twin condition, kino_tensor *numbers);
twin twin_put(twin x, twin condition, kino_tensor *numbers, twin whole);
/* A shift ('>') or a roll ('o') by so many steps, or the reversal ('<'). */
twin twin_move_time(twin x, char move, int by);
twin twin_join_items(twin a, twin b);
/* The items from `first` on must be as long as those of `like`. */
twin twin_items_like(twin x, int first, twin like);
