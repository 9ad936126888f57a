/* Kernels that choose or move values and compute nothing. */
#include "tensor/cpu/kernels/kernels.h"

#include <string.h>

/* Column c of some rows of `out` from column c + shift of `in`, where there is one. */
static void copy_columns(const kino_view *in, int shift, const kino_view *out, int top, size_t rows)
{
    const int first = KINO_MAX(0, -shift), end = KINO_MIN(out->width, in->width - shift);
    float *to = row_of(out, top) + first;
    const float *from = row_of(in, top) + first + shift;
    for (size_t row = 0; row < rows; row++)
        if (end - first == 1)
            to[row * out->width] = from[row * in->width];
        else
            memcpy(to + row * out->width, from + row * in->width, (end - first) * sizeof(float));
}

void cpu_columns(const kino_call *call)
{
    const kino_view *in = call->in, *out = &call->out;
    const int rows = kino_used_rows(out), shift = call->settings.first_column, block = divide_up(4096, out->width);
#pragma omp parallel for schedule(static) num_threads(team_for((size_t)rows * out->width))
    for (int top = 0; top < rows; top += block) {
        const size_t count = KINO_MIN(block, rows - top);
        if (out->width > in[0].width + in[1].width)
            memset(row_of(out, top), 0, count * out->width * sizeof(float));
        copy_columns(&in[0], shift, out, top, count);
        if (in[1].data)
            copy_columns(&in[1], shift - in[0].width, out, top, count);
    }
}

void cpu_count_nonzero(const kino_call *call)
{
    const float *keep = call->in[0].data;
    int count = 0;
    for (int item = 0; item < kino_used_items(&call->in[0]); item++)
        count += keep[item] != 0;
    *(int *)call->out.data = count;
}

void cpu_select(const kino_call *call)
{
    const float *keep = call->in[0].data;
    int *chosen = call->out.data;
    for (int item = 0; item < kino_used_items(&call->in[0]); item++)
        if (keep[item] != 0)
            *chosen++ = item;
}

void cpu_offsets(const kino_call *call) { kino_find_offsets(call, call->in[2].data, call->in[3].data, call->out.data); }

void cpu_locate(const kino_call *call)
{
    const float *places = call->in[0].data;
    int *rows = call->out.data;
    for (int item = 0; item < kino_used_items(&call->out); item++)
        for (int row = kino_item_start(&call->out, item); row < kino_item_start(&call->out, item + 1); row++)
            rows[row] = kino_row_at(&call->in[1], item, places[row]);
}

static kino_view items_of(const kino_call *call, const kino_view *view)
{
    return call->settings.take.by_row ? (kino_view){view->data, kino_used_rows(view), 1, .width = view->width} : *view;
}

/* The values that two items have in common, laid start to start or end to end. */
typedef struct {
    float *to;
    const float *from;
    size_t size;
} overlap;

static overlap overlap_of(const kino_call *call, const kino_view *out, int to, const kino_view *in, int from)
{
    const int rows = KINO_MIN(kino_item_length(out, to), kino_item_length(in, from));
    const bool from_end = call->settings.take.from_end;
    return (overlap){row_of(out, kino_anchored_start(out, to, rows, from_end)),
                     row_of(in, kino_anchored_start(in, from, rows, from_end)), (size_t)rows * out->width};
}

static void clear_items(const kino_view *view, int first, int end)
{
    const int top = kino_item_start(view, first);
    memset(row_of(view, top), 0, sizeof(float) * (kino_item_start(view, end) - top) * view->width);
}

void cpu_take(const kino_call *call)
{
    const kino_view in = items_of(call, &call->in[0]), out = items_of(call, &call->out);
    const int *chosen = call->in[1].data, items = kino_used_items(&out);
#pragma omp parallel for schedule(static) num_threads(team_for((size_t)kino_used_rows(&out) * out.width))
    for (int item = 0; item < items; item++) {
        const int source = chosen ? chosen[item] : item;
        if (source < 0 || kino_item_length(&in, source) < kino_item_length(&out, item))
            clear_items(&out, item, item + 1);
        if (source >= 0) {
            const overlap both = overlap_of(call, &out, item, &in, source);
            memcpy(both.to, both.from, both.size * sizeof(float));
        }
    }
}

/* Threads share out the targets, since several items may go to one. */
void cpu_put(const kino_call *call)
{
    const bool in_place = call->in[2].data;
    const kino_view in = items_of(call, &call->in[in_place ? 2 : 0]), out = items_of(call, &call->out);
    const int *chosen = call->in[1].data, targets = kino_used_items(&out);
    const int team = team_for((size_t)kino_used_rows(&out) * out.width), share = divide_up(targets, team);
#pragma omp parallel for schedule(static) num_threads(team)
    for (int first = 0; first < targets; first += share) {
        const int end = KINO_MIN(first + share, targets);
        if (!in_place)
            clear_items(&out, first, end);
        for (int item = 0; item < kino_used_items(&in); item++) {
            if (chosen[item] < first || chosen[item] >= end)
                continue;
            const overlap both = overlap_of(call, &out, chosen[item], &in, item);
            for (size_t i = 0; i < both.size; i++)
                both.to[i] += both.from[i];
        }
    }
}
