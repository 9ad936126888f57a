/* Scalar maths, written once for every device and instruction set. It has no branches or libm calls that would keep a
 * loop from vectorising, and a NaN always comes out as a NaN. */
#pragma once /* private to tensor */

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifndef KINO_MATH
#define KINO_MATH static inline __attribute__((always_inline))
#endif

typedef union {
    float value;
    int32_t integer;
    uint32_t bits;
} kino_word;

/* The Taylor series of e^r - 1, for |r| <= ln(2) / 2. */
KINO_MATH float kino_small_expm1f(float r)
{
    const float tail = 1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040))));
    return r * (1 + r * (0.5F + r * tail));
}

/* e^x = 2^n e^r */
KINO_MATH float kino_expf(float x)
{
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    const kino_word shifted = {x * 1.44269504F + rounder};
    const float n = shifted.value - rounder;
    const float r = (x - n * 0.693359375F) + n * 2.12194440e-4F;
    const kino_word half_power = {.bits = (shifted.bits + 126) << 23};
    const float y = (1 + kino_small_expm1f(r)) * half_power.value * 2;
    return x < -86.5F ? 0 : x > 89 ? INFINITY : y;
}

/* e^x - 1, which keeps its digits near zero. */
KINO_MATH float kino_expm1f(float x) { return fabsf(x) < 0.34F ? kino_small_expm1f(x) : kino_expf(x) - 1; }

KINO_MATH float kino_tanhf(float x)
{
    const float e = kino_expm1f(x > 10 ? 20 : 2 * x);
    return e / (e + 2);
}

KINO_MATH float kino_normal_density(float x) { return 0.398942280F * kino_expf(-0.5F * x * x); }

/* Phi(x), to 7.5e-8 (Abramowitz and Stegun, 26.2.17). */
KINO_MATH float kino_normal_below(float x)
{
    const float t = 1 / (1 + 0.2316419F * fabsf(x));
    const float series =
        t * (0.319381530F + t * (-0.356563782F + t * (1.781477937F + t * (-1.821255978F + t * 1.330274429F))));
    const float tail = kino_normal_density(x) * series;
    return x < 0 ? tail : 1 - tail;
}

KINO_MATH float kino_sigmoidf(float x) { return 1 / (1 + kino_expf(-x)); }

/* CLIP's stand-in for Phi(x), and the derivative of x times it. */
#define KINO_QUICK_GAIN 1.702F
KINO_MATH float kino_quick_below(float x) { return kino_sigmoidf(KINO_QUICK_GAIN * x); }
KINO_MATH float kino_quick_gelu_derivative(float x)
{
    const float below = kino_quick_below(x);
    return below * (1 + KINO_QUICK_GAIN * x * (1 - below));
}

/* ln x = e ln 2 + 2 atanh((m - 1) / (m + 1)), where x = 2^e m and m is within a factor sqrt(2) of 1. */
KINO_MATH float kino_logf(float x)
{
    const kino_word given = {x}, offset = {.bits = given.bits - 0x3F3504F3};
    const kino_word m = {.bits = (offset.bits & 0x7FFFFF) + 0x3F3504F3};
    const float s = (m.value - 1) / (m.value + 1), t = s * s;
    const float series = 2 * s + 2 * s * t * (1.0F / 3 + t * (1.0F / 5 + t * (1.0F / 7 + t * (1.0F / 9))));
    const float y = (float)(offset.integer >> 23) * 0.693147181F + series;
    return x > 0 ? (x < INFINITY ? y : x) : x == 0 ? -INFINITY : NAN;
}

/* sin(x + pi `turn`) = (-1)^n sin r, with |r| <= pi / 2. In doubles, r keeps its digits for angles up to 1e8. */
KINO_MATH float kino_turned_sinf(float x, double turn)
{
    const double pi = 3.14159265358979323846, rounder = 0x1.8p52; /* adding it rounds to a whole number */
    const double n = (x * (1 / pi) + turn + rounder) - rounder, nearest_even = 2 * ((n / 2 + rounder) - rounder);
    const float reduced = (float)(x - (n - turn) * pi), signed_r = n == nearest_even ? reduced : -reduced;
    const float r = signed_r > 1.6F ? 1.6F : signed_r < -1.6F ? -1.6F : signed_r, t = r * r; /* for larger angles */
    const float tail = 1.0F / 362880 + t * (-1.0F / 39916800 + t * (1.0F / 6227020800.0F));
    return r + r * t * (-1.0F / 6 + t * (1.0F / 120 + t * (-1.0F / 5040 + t * tail)));
}

/* The formulas of KINO_MAP, over the operands a, b, c and the constants k0, k1. A backward one takes the gradient as a
 * and the op's output as b, so that the op's input can be freed; the GELUs' must take the input. */
/* clang-format off */
#define KINO_FORMULAS(FORMULA) \
    FORMULA(KINO_AFFINE,              k0 * a + k1) \
    FORMULA(KINO_ADD,                 a + b) \
    FORMULA(KINO_SUBTRACT,            a - b) \
    FORMULA(KINO_MULTIPLY,            a * b) \
    FORMULA(KINO_DIVIDE,              a / b) \
    FORMULA(KINO_BLEND,               a + c * (b - a)) \
    FORMULA(KINO_ACCUMULATE,          c != 0 ? b : a + b) \
    FORMULA(KINO_GREATER,             a > b ? 1.0F : 0.0F) \
    FORMULA(KINO_WHERE,               a != 0 ? b : c) \
    FORMULA(KINO_FLOOR,               floorf(a)) \
    FORMULA(KINO_SQRT,                sqrtf(a)) \
    FORMULA(KINO_EXP,                 kino_expf(a)) \
    FORMULA(KINO_LOG,                 kino_logf(a)) \
    FORMULA(KINO_SIN,                 kino_turned_sinf(a, 0)) \
    FORMULA(KINO_COS,                 kino_turned_sinf(a, 0.5)) \
    FORMULA(KINO_PRELU,               b > 0 ? a : a * c) \
    FORMULA(KINO_PRELU_BACKWARD,      b > 0 ? 0 : a * b) \
    FORMULA(KINO_RELU,                a < 0 ? 0 : a) \
    FORMULA(KINO_RELU_BACKWARD,       b > 0 ? a : 0) \
    FORMULA(KINO_ELU,                 a > 0 ? a : kino_expm1f(a)) \
    FORMULA(KINO_ELU_BACKWARD,        b > 0 ? a : a * (b + 1)) \
    FORMULA(KINO_GELU,                a * kino_normal_below(a)) \
    FORMULA(KINO_GELU_BACKWARD,       a * (kino_normal_below(b) + b * kino_normal_density(b))) \
    FORMULA(KINO_QUICK_GELU,          a * kino_quick_below(a)) \
    FORMULA(KINO_QUICK_GELU_BACKWARD, a * kino_quick_gelu_derivative(b)) \
    FORMULA(KINO_SIGMOID,             kino_sigmoidf(a)) \
    FORMULA(KINO_SIGMOID_BACKWARD,    a * b * (1 - b)) \
    FORMULA(KINO_TANH,                kino_tanhf(a)) \
    FORMULA(KINO_TANH_BACKWARD,       a * (1 - b * b))
/* clang-format on */

#define KINO_FORMULA_NAME(name, expression) name,
typedef enum { KINO_FORMULAS(KINO_FORMULA_NAME) } kino_formula;

/* What a normalisation multiplies a row's deviations by, given the sum of their squares; and how that factor falls as
 * a deviation c grows: d factor / dc = -pull c. */
typedef struct {
    float factor, pull;
} kino_norm_terms;

KINO_MATH kino_norm_terms kino_norm_terms_of(float squares, int n, float eps, bool by_deviation)
{
    const float freedom = by_deviation && n > 1 ? n - 1 : n;
    const float root = sqrtf(squares / freedom + (by_deviation ? 0 : eps)),
                factor = 1 / (root + (by_deviation ? eps : 0));
    const kino_norm_terms terms = {factor, root > 0 ? factor * factor / (freedom * root) : 0};
    return terms;
}

KINO_MATH float kino_drop(float x, uint32_t random_bits, float rate)
{
    const float uniform = (float)(int32_t)(random_bits >> 8) * 0x1p-24F;
    return x * (uniform >= rate ? 1 / (1 - rate) : 0);
}

typedef struct {
    float mean_rate, square_rate; /* 1 - beta1, 1 - beta2 */
    float eps;
    float coupled_decay, decoupled_decay; /* Adam's, added to the gradient; AdamW's */
} kino_adam_constants;

/* What changes with the step t. */
typedef struct {
    float lr, mean_correction, root_correction; /* 1 / (1 - beta1^t), 1 / sqrt(1 - beta2^t) */
} kino_adam_rates;

KINO_MATH void kino_adam_step(float *weight, float gradient, float *mean, float *square, kino_adam_constants k,
                              kino_adam_rates now)
{
    const float g = gradient + k.coupled_decay * *weight;
    *mean += k.mean_rate * (g - *mean);
    *square += k.square_rate * (g * g - *square);
    const float direction = *mean * now.mean_correction / (sqrtf(*square) * now.root_correction + k.eps);
    *weight -= now.lr * (direction + k.decoupled_decay * *weight);
}

typedef struct {
    float momentum, decay;
    bool nesterov;
} kino_sgd_constants;

KINO_MATH void kino_sgd_step(float *weight, float gradient, float *velocity, kino_sgd_constants k, float lr)
{
    const float g = gradient + k.decay * *weight;
    *velocity = k.momentum * *velocity + g;
    *weight -= lr * (k.nesterov ? g + k.momentum * *velocity : *velocity);
}
