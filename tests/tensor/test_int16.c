/* precision=int16 against sums in double: it rounds no worse than tf32, whatever the values are. */
#include "support/graphs.h"

#include "kino/layers.h"
#include "tensor/device.h"

#include <math.h>
#include <string.h>

enum { ROWS = 150, DEPTH = 600, COLUMNS = 140 };

/* Each kind that this machine runs, and then NULL. */
static const kino_device *const *int16_devices(void)
{
    const kino_device **devices = KINO_NEW(arena, const kino_device *, 5), **next = devices;
    for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++)
        for (int vnni = 0; vnni < 2; vnni++)
            if (kino_cpu_in_int16(isa, vnni))
                *next++ = kino_cpu_in_int16(isa, vnni);
    if (next == devices)
        skip_on_this_machine();
    return devices;
}

static kino_graph *graph_on(const kino_device *device)
{
    return kino_graph_new(arena, kino_weights_new(arena, device, 0), KINO_TRAINING);
}

/* A factor [lines, DEPTH], which the graph may hold either way round. */
static kino_tensor *factor(kino_graph *graph, const float *values, int lines, bool transposed)
{
    float *stored = KINO_NEW(arena, float, (size_t)lines *DEPTH);
    for (int i = 0; i < lines * DEPTH; i++)
        stored[transposed ? i % DEPTH * lines + i / DEPTH : i] = values[i];
    return kino_constant(graph, transposed ? kino_matrix(DEPTH, lines) : kino_matrix(lines, DEPTH), stored);
}

/* [ROWS, COLUMNS] = a [ROWS, DEPTH] b' [COLUMNS, DEPTH], in one of three layouts. */
static const float *product_on(const kino_device *device, const float *a, const float *b, int layout)
{
    kino_graph *graph = graph_on(device);
    const bool flips_a = layout == 1, flips_b = layout == 2;
    return value_of(kino_matmul(factor(graph, a, ROWS, flips_a), factor(graph, b, COLUMNS, !flips_b),
                                .transpose_a = flips_a, .transpose_b = flips_b))
        .values;
}

static double in_tf32(float value)
{
    int exponent;
    const double fraction = frexpf(value, &exponent);
    return ldexp(nearbyint(2048 * fraction), exponent - 11);
}

/* The sums [ROWS, COLUMNS], and the squared error that rounding their factors to tf32 gives them all. */
static const double *exact_product(const float *a, const float *b, double *tf32_error)
{
    double *sums = KINO_NEW(arena, double, (size_t)ROWS *COLUMNS);
    double *rounded_a = KINO_NEW(arena, double, (size_t)ROWS *DEPTH),
           *rounded_b = KINO_NEW(arena, double, (size_t)COLUMNS *DEPTH);
    for (int i = 0; i < ROWS * DEPTH; i++)
        rounded_a[i] = in_tf32(a[i]);
    for (int i = 0; i < COLUMNS * DEPTH; i++)
        rounded_b[i] = in_tf32(b[i]);
    *tf32_error = 0;
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        const int row = i / COLUMNS * DEPTH, column = i % COLUMNS * DEPTH;
        double rounded = 0;
        for (int k = 0; k < DEPTH; k++) {
            sums[i] += (double)a[row + k] * b[column + k];
            rounded += rounded_a[row + k] * rounded_b[column + k];
        }
        *tf32_error += pow(rounded - sums[i], 2);
    }
    return sums;
}

typedef enum { EVEN, HEAVY_TAILS, SPARSE_AND_TINY, ONE_LARGE_CHANNEL, UNEVEN_ROWS, KINDS } kind;

/* The third is like a gradient behind a ReLU. The fourth is large where the other factor is small. The last is like
 * the gradient of a batch whose rows differ a thousandfold, or have none. */
static float *values_of(kind which, int lines, bool is_left)
{
    float *values = random_floats(is_left ? "a" : "b", (size_t)lines * DEPTH);
    for (int i = 0; i < lines * DEPTH; i++)
        if (which == HEAVY_TAILS)
            values[i] = tanf(1.5707F * values[i]);
        else if (which == SPARSE_AND_TINY && is_left)
            values[i] = values[i] > 0.5F && i / DEPTH % 7 ? 1e-9F * values[i] : 0;
        else if (which == ONE_LARGE_CHANNEL && i % DEPTH == 17)
            values[i] *= is_left ? 1e3F : 1e-3F;
        else if (which == UNEVEN_ROWS && is_left)
            values[i] *= i % DEPTH % 100 == 3 ? 1 : i % DEPTH % 5 ? 1e-3F : 0;
    return values;
}

TEST(products_round_no_worse_than_tf32)
{
    for (kind which = 0; which < KINDS; which++) {
        const float *a = values_of(which, ROWS, true), *b = values_of(which, COLUMNS, false);
        double allowed;
        const double *exact = exact_product(a, b, &allowed);
        for (const kino_device *const *device = int16_devices(); *device; device++)
            for (int layout = 0; layout < 3; layout++) {
                const float *got = product_on(*device, a, b, layout);
                double error = 0;
                for (int i = 0; i < ROWS * COLUMNS; i++)
                    error += pow(got[i] - exact[i], 2);
                assert_true(error <= allowed);
                const bool in_integers = which == EVEN || (which == UNEVEN_ROWS && layout == 1);
                assert_true(!in_integers || error > allowed / (which == EVEN ? 100 : 1000)); /* fp32 has far less */
            }
    }
}

TEST(zeros_stay_zeros_and_a_nan_spoils_only_its_own_row)
{
    float *a = values_of(EVEN, ROWS, true), *b = values_of(EVEN, COLUMNS, false);
    memset(a, 0, sizeof *a * 50 * DEPTH);
    a[60 * DEPTH + 5] = NAN;
    a[120 * DEPTH + 599] = INFINITY;
    for (const kino_device *const *device = int16_devices(); *device; device++)
        for (int layout = 0; layout < 3; layout++) {
            const float *got = product_on(*device, a, b, layout);
            for (int i = 0; i < ROWS * COLUMNS; i++) {
                const int row = i / COLUMNS;
                assert_true(row < 50     ? got[i] == 0
                            : row == 60  ? isnan(got[i])
                            : row == 120 ? isinf(got[i])
                                         : isfinite(got[i]));
            }
        }
    b[(size_t)7 * DEPTH] = INFINITY; /* which the zeros must not skip */
    for (int layout = 0; layout < 3; layout++)
        assert_true(isnan(product_on(*int16_devices(), a, b, layout)[7]));
}

TEST(the_largest_sums_do_not_overflow_and_threads_change_no_bit)
{
    float *ones = KINO_NEW(arena, float, (size_t)ROWS *DEPTH);
    for (int i = 0; i < ROWS * DEPTH; i++)
        ones[i] = -3;
    const float *a = values_of(HEAVY_TAILS, ROWS, true), *b = values_of(EVEN, COLUMNS, false);
    for (const kino_device *const *device = int16_devices(); *device; device++) {
        assert_near(product_on(*device, ones, ones, 0)[7], 9 * DEPTH, 9 * DEPTH * 5e-4);
        for (int layout = 0; layout < 2; layout++) {
            kino_set_threads(1);
            const float *alone = product_on(*device, a, b, layout);
            kino_set_threads(3);
            assert_memory_equal(product_on(*device, a, b, layout), alone, sizeof(float) * ROWS * COLUMNS);
        }
    }
    kino_set_threads(0);
}

/* The output of a convolution and of attention after it, and the gradients of its input and its filters. */
static const result *layers_on(const kino_device *device, int stride)
{
    kino_graph *graph = graph_on(device);
    const kino_shape video = {.items = 2, .length = 300, .rows = 600, .longest = 300, .width = 160};
    kino_tensor *h = kino_conv(learned(graph, "x", video), "conv", .out = 176, .size = 3, .stride = stride);
    kino_tensor *y = kino_attention(h, h, h);
    const kino_tensors parameters = kino_backward(kino_sum_of_squares(y));
    return compute(
        false, (kino_tensor *[]){h, y, kino_gradient(parameters.items[0]), kino_gradient(parameters.items[1]), NULL});
}

TEST(convolutions_attention_and_their_gradients_follow_fp32)
{
    for (int stride = 1; stride <= 2; stride++) {
        const result *exact = layers_on(kino_cpu(kino_widest_isa()), stride);
        for (const kino_device *const *device = int16_devices(); *device; device++) {
            const result *got = layers_on(*device, stride);
            for (int r = 0; r < 4; r++) {
                double error = 0, size = 0;
                for (int i = 0; i < exact[r].rows * exact[r].width; i++) {
                    error += pow(got[r].values[i] - exact[r].values[i], 2);
                    size += pow(exact[r].values[i], 2);
                }
                /* tf32 has 3e-4 for each product, and a gradient here has passed through six. */
                assert_true(sqrt(error / size) > 1e-6 && sqrt(error / size) < (r ? 1e-3 : 3e-4));
            }
        }
    }
}

RUN_TESTS(CASE(products_round_no_worse_than_tf32), CASE(zeros_stay_zeros_and_a_nan_spoils_only_its_own_row),
          CASE(the_largest_sums_do_not_overflow_and_threads_change_no_bit),
          CASE(convolutions_attention_and_their_gradients_follow_fp32))
