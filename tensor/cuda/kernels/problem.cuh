/* One of the products that a launch of the product kernel is made of, as the rows in use make it. */
#pragma once /* private to tensor/cuda/kernels */

#include "launch.cuh"

/* What it reads of a factor: `lines` from row `first` on, and `columns` of them from column `left` on. */
struct region {
    int first, lines, left, columns;
    const int *table;
};

struct problem {
    region a, b;
    int rows, columns;          /* of the result; no rows if there is nothing to do */
    int first_depth, end_depth; /* of the sum */
    int top, left;              /* of the result, in the output */
    const int *out_rows;
    int unfilled; /* the columns from this one on have no key, and take the fill */
    bool adds;    /* the bias and the addend, which only one slice of a sum may */
};

/* One of `shares` of the sum, in whole steps. */
DEVICE void take_share(problem &it, int number, int shares)
{
    const int share = divide_up(divide_up(it.end_depth, shares), DEEPEST_STEP) * DEEPEST_STEP;
    it.first_depth = min(number * share, it.end_depth);
    it.end_depth = min(it.first_depth + share, it.end_depth);
}

DEVICE void set_rows(const gpu_product &p, problem &it)
{
    it.rows = it.a.lines = kino_used_rows(&p.call.out);
    it.a.columns = p.depth;
    it.b.lines = p.b.along_depth ? p.columns : p.depth;
    it.b.columns = p.b.along_depth ? p.depth : p.columns;
}

DEVICE void set_sums(const gpu_product &p, int slice, problem &it)
{
    it.end_depth = kino_used_rows(&p.call.in[1]);
    take_share(it, slice, p.items);
    it.a.lines = it.b.lines = it.end_depth;
    it.a.columns = p.rows;
    it.adds = slice == 0;
    it.top = slice * (p.call.out.rows / p.items);
}

DEVICE void set_attention(const gpu_product &p, int item, problem &it)
{
    it.a.first = kino_item_start(&p.call.in[0], item);
    it.a.lines = kino_item_length(&p.call.in[0], item);
    it.b.first = kino_item_start(&p.call.in[1], item);
    it.b.lines = kino_item_length(&p.call.in[1], item);
    it.top = kino_item_start(&p.call.out, item);
    it.rows = kino_item_length(&p.call.out, item);
    if (p.form == GPU_PAIRS) {
        it.a.columns = it.b.columns = p.depth;
        it.unfilled = it.b.lines;
    } else {
        it.a.columns = p.form == GPU_MIXES ? it.b.lines : it.rows;
        it.end_depth = it.b.lines;
    }
}

DEVICE void set_band(const gpu_product &p, int item, int band, problem &it)
{
    it.end_depth = p.depths[band];
    it.a = {band * BAND_ROWS, BAND_ROWS, 0, it.end_depth, nullptr};
    it.b = {item * p.call.in[0].length, it.end_depth, 0, p.columns, p.b.table + (long)band * p.depth};
    it.top = item * p.call.out.length;
    it.left = 0;
    it.out_rows += band * BAND_ROWS;
}

DEVICE problem problem_of(const gpu_product &p, int item, int part)
{
    problem it = {};
    it.a = {0, 0, part * p.a.step, 0, p.a.table};
    it.b = {0, 0, part * p.b.step, p.columns, p.b.table};
    it.rows = p.rows;
    it.columns = it.unfilled = p.columns;
    it.end_depth = p.depth;
    it.left = part * p.columns;
    it.out_rows = p.out_rows;
    it.adds = true;
    if (p.form == GPU_ROWS)
        set_rows(p, it);
    else if (p.form == GPU_SUMS)
        set_sums(p, item, it);
    else if (item >= kino_used_items(&p.call.out))
        it.rows = 0;
    else if (p.form == GPU_BANDS)
        set_band(p, item, part, it);
    else
        set_attention(p, item, it);
    return it;
}
