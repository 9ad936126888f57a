/* Dense products against plain loops in double, on every instruction set that this machine runs. */
#include "support/graphs.h"

#include "autograd/plan.h"
#include "autograd/update.h"
#include "kino/base.h"
#include "kino/layers.h"
#include "tensor/device.h"

#include <math.h>

typedef struct {
    int rows, depth, columns;
} sizes;
typedef enum { NEITHER, FIRST, SECOND } flipped;

/* Ragged edges; several blocks of rows, depth and columns; few rows; few columns; one value. */
static const sizes SIZES[] = {{203, 67, 51}, {35, 90, 310}, {19, 1100, 200}, {4700, 3, 5},
                              {3, 75, 333},  {12, 33, 64},  {41, 130, 2},    {1, 1, 1}};

static const double *plain_product(sizes n, flipped stored, const result *given)
{
    double *sums = KINO_NEW(arena, double, (size_t)n.rows *n.columns);
    for (int i = 0; i < n.rows; i++)
        for (int j = 0; j < n.columns; j++) {
            double sum = (double)given[2].values[j] + given[3].values[i * n.columns + j];
            for (int k = 0; k < n.depth; k++)
                sum += (double)given[0].values[stored == FIRST ? k * n.rows + i : i * n.depth + k] *
                       given[1].values[stored == SECOND ? j * n.depth + k : k * n.columns + j];
            sums[i * n.columns + j] = fmax(sum, 0);
        }
    return sums;
}

/* a, b, bias, residual and relu(a b + bias + residual) */
static result *product_of(kino_graph *graph, sizes n, flipped stored)
{
    kino_tensor *a =
        constant_of(graph, stored == FIRST ? kino_matrix(n.depth, n.rows) : kino_matrix(n.rows, n.depth), "a");
    kino_tensor *b =
        constant_of(graph, stored == SECOND ? kino_matrix(n.columns, n.depth) : kino_matrix(n.depth, n.columns), "b");
    kino_tensor *bias = constant_of(graph, kino_matrix(1, n.columns), "bias");
    kino_tensor *residual = constant_of(graph, kino_matrix(n.rows, n.columns), "residual");
    kino_tensor *c = kino_matmul(a, b, .transpose_a = stored == FIRST, .transpose_b = stored == SECOND);
    c = kino_relu(kino_add(residual, kino_add(c, bias)));
    return compute(false, (kino_tensor *[]){a, b, bias, residual, c, NULL});
}

TEST(products_match_plain_loops)
{
    for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++)
        for (size_t i = 0; i < KINO_COUNT(SIZES); i++)
            for (flipped stored = NEITHER; stored <= SECOND; stored++) {
                kino_set_threads(1 + (int)(isa + i + stored) % 4);
                const result *r = product_of(new_graph(isa), SIZES[i], stored);
                assert_values(r[4], plain_product(SIZES[i], stored, r), (size_t)r[4].rows * r[4].width, 2e-6);
            }
    kino_set_threads(0);
}

/* To the nearest bf16, ties to even. */
static float *rounded(const float *values, size_t count)
{
    float *copy = kino_copy(arena, values, count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        int exponent;
        const float fraction = frexpf(copy[i], &exponent);
        copy[i] = ldexpf(nearbyintf(256 * fraction), exponent - 8);
    }
    return copy;
}

TEST(products_in_bf16_are_those_of_the_rounded_factors)
{
    const sizes large[] = {{203, 67, 51}, {49, 2101, 150}, {3100, 48, 49}};
    if (!kino_cpu_in_bf16())
        skip_on_this_machine();
    for (size_t i = 0; i < KINO_COUNT(large); i++)
        for (flipped stored = NEITHER; stored <= SECOND; stored++) {
            const sizes n = large[i];
            kino_set_threads(1);
            result *r = product_of(
                kino_graph_new(arena, kino_weights_new(arena, kino_cpu_in_bf16(), 0), KINO_INFERENCE), n, stored);
            r[0].values = rounded(r[0].values, (size_t)n.rows * n.depth);
            r[1].values = rounded(r[1].values, (size_t)n.depth * n.columns);
            assert_values(r[4], plain_product(n, stored, r), (size_t)n.rows * n.columns, 2e-6);
        }
    kino_set_threads(0);
}

/* A layer's weights after one step of Adam. Its large eps leaves the step proportional to the gradient. */
static kino_tensor *updated_layer(kino_graph *graph, sizes n)
{
    kino_tensor *weight = kino_parameter(graph, "w", .dims = {n.columns, n.depth}, .init.bound = 0.1F);
    kino_tensor *x = constant_of(graph, kino_matrix(n.rows, n.depth), "x");
    kino_backward(kino_sum_of_squares(kino_matmul(x, weight, .transpose_b = true)));
    const kino_adam_args adam = {0.9,
                                 0.999,
                                 .eps = 100,
                                 .coupled_decay = 0.1,
                                 .rates = kino_constant(graph, kino_matrix(1, 3), (float[]){10, 10, 31.6F}),
                                 .factor = kino_scalar(graph, 0.5F)};
    return kino_adam_update(weight, kino_gradient(weight), kino_companion(weight, "mean.", true),
                            kino_companion(weight, "square.", true), adam);
}

TEST(adam_from_factors_matches_the_stored_gradient_and_stores_none)
{
    const sizes layers[] = {{3, 2900, 101}, {70, 411, 530}};
    for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++)
        for (size_t i = 0; i < KINO_COUNT(layers); i++) {
            const result fused = value_of(updated_layer(new_graph(isa), layers[i]));
            const result plain = *compute(true, (kino_tensor *[]){updated_layer(new_graph(isa), layers[i]), NULL});
            for (int at = 0; at < plain.rows * plain.width; at++)
                assert_near(fused.values[at], plain.values[at], 1e-6);

            kino_graph *graph = new_graph(isa);
            updated_layer(graph, layers[i]);
            assert_true(kino_plan_bytes(kino_compile(graph, &err)) < sizeof(float) * plain.rows * plain.width);
        }
}

RUN_TESTS(CASE(products_match_plain_loops), CASE(products_in_bf16_are_those_of_the_rounded_factors),
          CASE(adam_from_factors_matches_the_stored_gradient_and_stores_none))
