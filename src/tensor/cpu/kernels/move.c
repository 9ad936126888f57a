/* Kernels that choose or move values and compute nothing. */
#include "tensor/cpu/kernels/kernels.h"

#include <string.h>

void cpu_columns(const kino_call *call)
{
    const kino_view *in = &call->in[0], *out = &call->out;
    const int rows = kino_used_rows(out), shift = call->settings.first_column;
    const int first = KINO_MAX(0, -shift), end = KINO_MIN(out->width, in->width - shift);
    enum { BLOCK_ROWS = 256 };
#pragma omp parallel for schedule(static) num_threads(team_for((size_t)rows * out->width))
    for (int top = 0; top < rows; top += BLOCK_ROWS) {
        const size_t count = KINO_MIN(BLOCK_ROWS, rows - top);
        float *to = row_of(out, top) + first;
        const float *from = row_of(in, top) + first + shift;
        if (end - first < out->width)
            memset(row_of(out, top), 0, count * out->width * sizeof(float));
        for (size_t row = 0; row < count; row++)
            if (end - first == 1)
                to[row * out->width] = from[row * in->width];
            else
                memcpy(to + row * out->width, from + row * in->width, (end - first) * sizeof(float));
    }
}

void cpu_tally(const kino_call *call)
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

void cpu_take(const kino_call *call)
{
    const kino_view *in = &call->in[0], *out = &call->out;
    const int *chosen = call->in[1].data, items = kino_used_items(out);
    const size_t size = (size_t)out->length * out->width;
#pragma omp parallel for schedule(static) num_threads(team_for(items *size))
    for (int item = 0; item < items; item++)
        memcpy(row_of(out, item * out->length), row_of(in, chosen[item] * in->length), size * sizeof(float));
}

/* Threads share out the targets, since several items may go to one. */
void cpu_put(const kino_call *call)
{
    const kino_view *in = &call->in[0], *out = &call->out;
    const int *chosen = call->in[1].data, targets = kino_used_items(out);
    const size_t size = (size_t)out->length * out->width;
    const int team = team_for(targets * size), share = divide_up(targets, team);
#pragma omp parallel for schedule(static) num_threads(team)
    for (int first = 0; first < targets; first += share) {
        const int end = KINO_MIN(first + share, targets);
        memset(row_of(out, first * out->length), 0, (end - first) * size * sizeof(float));
        for (int item = 0; item < kino_used_items(in); item++) {
            if (chosen[item] < first || chosen[item] >= end)
                continue;
            float *to = row_of(out, chosen[item] * out->length);
            const float *from = row_of(in, item * in->length);
            for (size_t i = 0; i < size; i++)
                to[i] += from[i];
        }
    }
}
