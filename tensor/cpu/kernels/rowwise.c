/* The softmax and the normalisation of each row, and their gradients. */
#include "tensor/cpu/kernels/kernels.h"

enum { SOFTMAX_BLOCK = 512 }; /* values */

static float sum_of(const float *x, int n)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += x[i];
    return sum;
}

/* sum (a - center) (b - other_center) */
static float dot_about(const float *a, float center, const float *b, float other_center, int n)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += (a[i] - center) * (b[i] - other_center);
    return sum;
}

/* Over each run of n of the `size` values. The powers are taken of all at once, so short runs fill whole vectors too.
 */
static void softmax(const float *restrict x, float scale, float *restrict y, int n, size_t size)
{
    for (size_t at = 0; at < size; at += n) {
        float largest = x[at];
#pragma omp simd reduction(max : largest)
        for (int i = 0; i < n; i++)
            largest = x[at + i] > largest ? x[at + i] : largest;
        for (int i = 0; i < n; i++)
            y[at + i] = x[at + i] - largest;
    }
    for (size_t i = 0; i < size; i++)
        y[i] = kino_expf(scale * y[i]);
    for (size_t at = 0; at < size; at += n) {
        const float share = 1 / sum_of(y + at, n);
        for (int i = 0; i < n; i++)
            y[at + i] *= share;
    }
}

static void softmax_backward(const float *y, const float *dy, float scale, float *restrict dx, int n)
{
    const float expected = dot_about(y, 0, dy, 0, n);
    for (int i = 0; i < n; i++)
        dx[i] = scale * y[i] * (dy[i] - expected);
}

/* The norm of x; or, given dy, the gradient of x. */
static void norm(const kino_settings *settings, const float *x, const float *dy, float *restrict out, int n)
{
    const float mean = sum_of(x, n) / (float)n;
    const kino_norm_terms terms =
        kino_norm_terms_of(dot_about(x, mean, x, mean, n), n, settings->rowwise.eps, settings->rowwise.by_deviation);
    if (!dy) {
        for (int i = 0; i < n; i++)
            out[i] = (x[i] - mean) * terms.factor;
        return;
    }
    const float mean_dy = sum_of(dy, n) / (float)n, pull = terms.pull * dot_about(x, mean, dy, 0, n);
    for (int i = 0; i < n; i++)
        out[i] = (dy[i] - mean_dy) * terms.factor - (x[i] - mean) * pull;
}

void cpu_rowwise(const kino_call *call)
{
    const kino_settings *settings = &call->settings;
    const int n = call->out.width / settings->rowwise.parts;
    const size_t size = (size_t)kino_used_rows(&call->out) * call->out.width;
    const float *in = call->in[0].data, *dy = call->in[1].data;
    float *out = call->out.data;
    const size_t block = (size_t)n * (settings->rowwise.function == KINO_SOFTMAX ? divide_up(SOFTMAX_BLOCK, n) : 1);
#pragma omp parallel for schedule(static) num_threads(team_for(4 * size))
    for (size_t at = 0; at < size; at += block)
        if (settings->rowwise.function == KINO_SOFTMAX)
            softmax(in + at, settings->rowwise.scale, out + at, n, KINO_MIN(block, size - at));
        else if (settings->rowwise.function == KINO_SOFTMAX_BACKWARD)
            softmax_backward(in + at, dy + at, settings->rowwise.scale, out + at, n);
        else
            norm(settings, in + at, dy ? dy + at : NULL, out + at, n);
}
