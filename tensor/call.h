/* The contract between the planner and the devices: what each kernel reads and writes.
 *
 * A tensor is a row-major matrix of 4-byte values whose rows belong to items (videos). How many items and rows are in
 * use may itself be data, which kernels read as they run. Rows past that are never read or written. */
#pragma once

#include "tensor/device.h"
#include "tensor/formulas.h"

#include <stdint.h>

typedef enum {
    KINO_MAP,           /* formula(in[0], in[1], in[2]), each broadcast to the output */
    KINO_REDUCE,        /* in[0] folded to the output's shape */
    KINO_DROPOUT,       /* of in[0], with the mask of the step in[1] */
    KINO_GEMM,          /* in[0] in[1], either of them transposed; finished */
    KINO_CONVOLVE,      /* in[0] under the filters in[1], which are [taps x inputs / groups, outputs]; finished */
    KINO_CORRELATE,     /* the filters' gradient, from the convolution's input in[0] and its output's gradient in[1] */
    KINO_SAMPLE,        /* each item of in[0] times a sparse matrix: row starts in[1], entries in[2]; finished */
    KINO_ROWWISE,       /* a kino_row_function of each row of in[0]; a backward one also reads the gradient in[1] */
    KINO_PAIR,          /* the dot products of the queries in[0] with their keys in in[1] */
    KINO_MIX,           /* the weights in[0], laid out like those, times the values in[1]; or transposed */
    KINO_COLUMNS,       /* column c is column c + first_column of in[0] and in[1] side by side, or else zero */
    KINO_COUNT_NONZERO, /* how many items of in[0] are not zero */
    KINO_SELECT,        /* their numbers */
    KINO_OFFSETS,       /* where each item of a new layout starts; see kino_find_offsets */
    KINO_LOCATE,        /* the number of the row of in[1] at the place in[0] of the same item, or -1; see kino_row_at */
    KINO_TAKE,          /* item i is item in[1][i] of in[0], or item i if there is no in[1], cut or padded to fit */
    KINO_PUT,           /* its adjoint: item i of in[0] is added to item in[1][i] of zeros; or in[2] to in[0] */
    KINO_NEAREST,       /* for each row of in[0], the numbers of as many nearest rows of its item as `out` holds */
    KINO_OPTIMIZE, /* updates in[0] from the gradient in[1], moments in[2] and in[3], rates in[4] and factor in[5] */

    KINO_PREPACK, /* the weights in[0] in a kino_prepacking; only for a device that asks for them */
    KINO_AVERAGE, /* the mean of in[0] over a team of ranks; only for a device with a queue */

    KINO_POOL,          /* for each channel, the mean or the largest value of in[0] in each window; a NaN wins */
    KINO_POOL_BACKWARD, /* zeros like in[0], with each window's gradient in[1] added evenly, or at its first largest */

    /* Additive attention, over t[i, j, d] = tanh(in[0][i, d] + in[1][j, d]) for the rows i and j of one item. */
    KINO_ADDITIVE,          /* sum_d in[2][d] t, laid out as KINO_PAIR's */
    KINO_ADDITIVE_BACKWARD, /* with g = in[2][i, j], side by side: sum_j g (1 - t^2), sum_i g (1 - t^2), sum_j g t */
    KINO_KERNELS
} kino_kernel;

/* A finished kernel has an epilogue: it adds the row in[KINO_BIAS] and the tensor in[KINO_ADDEND], applies ReLU if
 * asked, and zeroes its output wherever in[KINO_MASK] is not positive. The planner folds these ops into it. */
enum { KINO_ADDEND = 3, KINO_BIAS = 4, KINO_MASK = 5 };

/* KINO_OPTIMIZE is Adam; or, without a second moment, SGD, whose velocity is in[2] and whose in[4] is one rate.
 * On a device that `updates_from_factors` it may have this input too. Its gradient is then in[1]' times it. */
enum { KINO_RIGHT_FACTOR = 6, KINO_MAX_INPUTS };

/* What one row of a smaller tensor stands for in a larger one. A width of 1 likewise stands for every column. */
typedef enum { KINO_ONE_ROW, KINO_ONE_ITEM, KINO_ALL_ROWS } kino_span;

typedef enum { KINO_SUM, KINO_SUM_OF_SQUARES, KINO_LARGEST } kino_fold;

/* The softmax's backward function reads its output, and the norm's its input. */
typedef enum { KINO_SOFTMAX, KINO_SOFTMAX_BACKWARD, KINO_NORM, KINO_NORM_BACKWARD } kino_row_function;

typedef struct {
    int source; /* a row of the item */
    float weight;
} kino_entry;

/* A convolution's geometry. Without grids, each item is one line of rows. */
typedef struct {
    int height, width, groups, stride, dilation;
    const kino_grid *from, *to;
    bool transposed; /* apply the filters mirrored, from their outputs to their inputs */
} kino_window;

/* The input's coordinate under the tap at an offset from an output's, or -1 where a transposed stride falls between
 * two. */
KINO_MATH int kino_under(const kino_window *window, int at, int offset)
{
    offset *= window->dilation;
    if (window->stride == 1 || !window->transposed)
        return at * window->stride + offset;
    return (at + offset) % window->stride ? -1 : (at + offset) / window->stride;
}

/* The form in which a device would have the weights in[1] of a convolution or of a matrix product. */
typedef struct kino_prepacking {
    int form;                     /* the device's own number for it, from 1; or 0 to leave the weights as they are */
    int taps, groups, transposed; /* of the weights, as the product would read them */
    int rows, width;              /* of the result */
} kino_prepacking;

/* A pool's windows: squares on whole grids, or without grids along time. Each covers at least one cell, and padding
 * takes no part. */
typedef struct {
    int size, stride, padding;
    const kino_grid *from, *to;
    bool mean;
} kino_pooling;

typedef struct {
    int first, end;
} kino_extent;

/* What window number `at` covers of an axis of `length` cells. */
KINO_MATH kino_extent kino_pooled_extent(const kino_pooling *pool, int at, int length)
{
    const int start = at * pool->stride - pool->padding;
    const kino_extent extent = {KINO_MAX(start, 0), KINO_MIN(start + pool->size, length)};
    return extent;
}

/* How many windows lie `stride` apart along an axis. `extra` is what their padding adds to it, less their overlap. */
KINO_MATH int kino_count_windows(int length, int extra, int stride)
{
    return length > 0 ? KINO_MAX(length + extra, 0) / stride : 0;
}

typedef struct {
    int extra, stride; /* each item gets a row for each such window */
    int longest, rows; /* the capacities, which lengths that are data are cut to */
} kino_offsets_rule;

typedef struct {
    union {
        struct {
            kino_formula formula;
            kino_span spans[3];
            float k[2];
        } map;
        struct {
            kino_fold fold;
            kino_span span;
        } reduce;
        struct {
            uint32_t key[2];
            float rate;
            size_t first; /* the number of in[0]'s first value, if it is a chunk of a tensor */
        } dropout;
        struct {
            bool transpose_a, transpose_b;
        } gemm;
        struct {
            kino_row_function function;
            int parts;
            float scale, eps;
            bool by_deviation;
        } rowwise;
        struct {
            int heads, block, reach;
            bool transposed;
            float fill;      /* the score where there is no key */
            int first_query; /* of a chunk of an item; a sum over the queries is then added to that of the chunks before
                              */
        } pairs;
        struct {
            bool by_row, from_end; /* every row counts as an item; an item keeps its end */
        } take;
        kino_offsets_rule offsets;
        kino_window window;
        kino_pooling pool;
        kino_prepacking prepacking;
        int first_column;
        kino_adam_constants adam;
        kino_sgd_constants sgd;
    };
    bool relu;
    kino_precision precision; /* this and `vnni` are the device's, filled in as the CPU runs the call */
    bool vnni;
    int form; /* of a product's in[1], if that is prepacked */
} kino_settings;

typedef struct {
    void *data; /* NULL for an absent input */
    int items, length, longest, width;
    const int *count;   /* the items in use, if fewer than `items` can be */
    const int *offsets; /* [items + 1] where each item starts, if they are not all `length` rows */
    int rows;           /* its capacity */
} kino_view;

typedef struct kino_call {
    kino_kernel kernel;
    kino_view out, in[KINO_MAX_INPUTS];
    kino_settings settings;
    bool on_host; /* the host computes it, and `kernel` means nothing */
    bool kept;    /* its result is read after the run, and not only by later calls */
} kino_call;

KINO_MATH int kino_used_items(const kino_view *view) { return view->count ? *view->count : view->items; }
KINO_MATH int kino_item_start(const kino_view *view, int item)
{
    return view->offsets ? view->offsets[item] : item * view->length;
}
KINO_MATH int kino_item_length(const kino_view *view, int item)
{
    return kino_item_start(view, item + 1) - kino_item_start(view, item);
}
KINO_MATH int kino_used_rows(const kino_view *view) { return kino_item_start(view, kino_used_items(view)); }

/* Where the first `rows` rows of an item start, or its last. */
KINO_MATH int kino_anchored_start(const kino_view *view, int item, int rows, bool from_end)
{
    return from_end ? kino_item_start(view, item + 1) - rows : kino_item_start(view, item);
}

/* The last of `count` rising starts that is at most `place`. */
KINO_MATH int kino_last_at_most(const int *starts, int count, int place)
{
    int low = 0;
    for (int high = count; high - low > 1;) {
        const int middle = (low + high) / 2;
        if (starts[middle] <= place)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* The item that a row in use belongs to. */
KINO_MATH int kino_item_of(const kino_view *view, int row)
{
    return view->offsets ? kino_last_at_most(view->offsets, kino_used_items(view), row) : row / view->length;
}

/* The row at a place in an item, or -1 if the item has none there. */
KINO_MATH int kino_row_at(const kino_view *view, int item, float place)
{
    return place >= 0 && place < (float)kino_item_length(view, item) ? kino_item_start(view, item) + (int)place : -1;
}

/* The cells of one item, line by line from the row `start`: those of a whole grid, or its steps as one line. */
typedef struct {
    int start, height, width;
} kino_plane;

KINO_MATH kino_plane kino_plane_of(const kino_view *view, const kino_grid *grid, int item)
{
    const kino_plane plane = {kino_item_start(view, item), grid ? grid->height : 1,
                              grid ? grid->width : kino_item_length(view, item)};
    return plane;
}

/* Whether each channel of a KINO_CONVOLVE or a KINO_CORRELATE is a group of its own. */
KINO_MATH bool kino_is_depthwise(const kino_call *call)
{
    const int groups = call->kernel == KINO_GEMM ? 1 : call->settings.window.groups;
    return groups > 1 && call->in[0].width == groups && call->out.width == groups;
}

/* KINO_OFFSETS. Item i is as long as `lengths[i]` says, which is in[3]. Without that it follows from in[0]'s item
 * `chosen[i]`, which is in[2], or else from its item i: by the rule's windows, and with the rows of in[1]'s item i. */
KINO_MATH void kino_find_offsets(const kino_call *call, const int *chosen, const float *lengths, int *starts)
{
    const kino_offsets_rule rule = call->settings.offsets;
    const int items = kino_used_items(&call->in[chosen ? 2 : 0]);
    int total = 0;
    for (int i = 0; i < items; i++) {
        starts[i] = total;
        if (lengths) {
            const int most = KINO_MIN(rule.longest, rule.rows - total);
            if (lengths[i] > 0)
                total += lengths[i] < (float)most ? (int)lengths[i] : most;
            continue;
        }
        total += kino_count_windows(kino_item_length(&call->in[0], chosen ? chosen[i] : i), rule.extra, rule.stride);
        if (call->in[1].data)
            total += kino_item_length(&call->in[1], i);
    }
    starts[items] = total;
}
