/* Ops that work value by value, with broadcasting. Their formulas are in tensor/formulas.h. */
#include "autograd/node.h"

/* The operands, up to the first NULL, are broadcast to `shape`. */
static kino_tensor *map_to(kino_shape shape, const kino_op *op, kino_settings settings, kino_tensor *const in[3])
{
    for (int i = 0; i < 3 && in[i]; i++)
        if (in[i]->op->integers || !kino_spreads_over(in[i]->shape, shape, &settings.map.spans[i]))
            return kino_reject(in[0]->graph, "%s cannot broadcast %s%s to %s", op->name,
                               in[i]->op->integers ? "the integers " : "", kino_describe(in[i]),
                               kino_describe_shape(in[0]->graph, shape));
    return kino_record(in[0]->graph, op, shape, .input = {in[0], in[1], in[2]}, .settings = settings);
}

/* The result has the most rows and the most columns that any operand has. */
static kino_tensor *map(const kino_op *op, kino_formula formula, kino_tensor *a, kino_tensor *b, kino_tensor *c)
{
    kino_tensor *const in[3] = {a, b, c};
    kino_shape shape = a->shape;
    for (int i = 1; i < 3 && in[i]; i++) {
        const int width = KINO_MAX(shape.width, in[i]->shape.width);
        kino_span span;
        if (kino_spreads_over(kino_with_width(shape, 1), in[i]->shape, &span) && !shape.grid)
            shape = in[i]->shape;
        shape.width = width;
    }
    return map_to(shape, op, (kino_settings){.map.formula = formula}, in);
}

static void affine_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_scale(dy, y->settings.map.k[0]));
}

static const kino_op affine_op = {"affine", KINO_MAP, .gradient = affine_gradient};

static kino_tensor *affine_to(kino_shape shape, kino_tensor *x, float factor, float amount)
{
    const kino_settings settings = {.map = {KINO_AFFINE, .k = {factor, amount}}};
    return map_to(shape, &affine_op, settings, (kino_tensor *[3]){x});
}

kino_tensor *kino_broadcast(kino_tensor *x, kino_shape shape)
{
    return kino_same_shape(x->shape, shape) ? x : affine_to(shape, x, 1, 0);
}

kino_tensor *kino_full(kino_graph *graph, kino_shape shape, float value)
{
    return kino_broadcast(kino_scalar(graph, value), shape);
}

kino_tensor *kino_scale(kino_tensor *x, float factor) { return factor == 1 ? x : affine_to(x->shape, x, factor, 0); }
kino_tensor *kino_plus(kino_tensor *x, float amount) { return affine_to(x->shape, x, 1, amount); }
kino_tensor *kino_one_minus(kino_tensor *x) { return affine_to(x->shape, x, -1, 1); }

static void add_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], dy);
    kino_add_gradient(y->input[1], dy);
}

static const kino_op add_op = {"add", KINO_MAP, .gradient = add_gradient};

kino_tensor *kino_add(kino_tensor *a, kino_tensor *b) { return map(&add_op, KINO_ADD, a, b, NULL); }

static void subtract_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], dy);
    kino_add_gradient(y->input[1], kino_scale(dy, -1));
}

static const kino_op subtract_op = {"subtract", KINO_MAP, .gradient = subtract_gradient};

kino_tensor *kino_subtract(kino_tensor *a, kino_tensor *b) { return map(&subtract_op, KINO_SUBTRACT, a, b, NULL); }

static void multiply_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_multiply(dy, y->input[1]));
    kino_add_gradient(y->input[1], kino_multiply(dy, y->input[0]));
}

static const kino_op multiply_op = {"multiply", KINO_MAP, .gradient = multiply_gradient};

kino_tensor *kino_multiply(kino_tensor *a, kino_tensor *b) { return map(&multiply_op, KINO_MULTIPLY, a, b, NULL); }
kino_tensor *kino_square(kino_tensor *x) { return kino_multiply(x, x); }

/* y = a / b, so da = dy / b and db = -da y. */
static void divide_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *da = kino_divide(dy, y->input[1]);
    kino_add_gradient(y->input[0], da);
    kino_add_gradient(y->input[1], kino_scale(kino_multiply(da, y), -1));
}

static const kino_op divide_op = {"divide", KINO_MAP, .gradient = divide_gradient};

kino_tensor *kino_divide(kino_tensor *a, kino_tensor *b) { return map(&divide_op, KINO_DIVIDE, a, b, NULL); }

static const kino_op greater_op = {"greater", .kernel = KINO_MAP};

kino_tensor *kino_greater(kino_tensor *a, kino_tensor *b) { return map(&greater_op, KINO_GREATER, a, b, NULL); }
kino_tensor *kino_above(kino_tensor *x, float threshold) { return kino_greater(x, kino_scalar(x->graph, threshold)); }
kino_tensor *kino_below(kino_tensor *x, float threshold) { return kino_greater(kino_scalar(x->graph, threshold), x); }

static const kino_op floor_op = {"floor", .kernel = KINO_MAP};

kino_tensor *kino_floor(kino_tensor *x) { return map(&floor_op, KINO_FLOOR, x, NULL, NULL); }

static void where_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *zero = kino_scalar(y->graph, 0);
    kino_add_gradient(y->input[1], kino_where(y->input[0], dy, zero));
    kino_add_gradient(y->input[2], kino_where(y->input[0], zero, dy));
}

static const kino_op where_op = {"where", KINO_MAP, .gradient = where_gradient};

kino_tensor *kino_where(kino_tensor *condition, kino_tensor *then, kino_tensor *otherwise)
{
    return map(&where_op, KINO_WHERE, condition, then, otherwise);
}

kino_tensor *kino_maximum(kino_tensor *a, kino_tensor *b) { return kino_where(kino_greater(b, a), b, a); }
kino_tensor *kino_minimum(kino_tensor *a, kino_tensor *b) { return kino_where(kino_greater(a, b), b, a); }
/* x sign(x), whose derivative at zero is zero. */
kino_tensor *kino_abs(kino_tensor *x) { return kino_multiply(x, kino_subtract(kino_above(x, 0), kino_below(x, 0))); }
kino_tensor *kino_at_least(kino_tensor *x, float floor) { return kino_maximum(x, kino_scalar(x->graph, floor)); }

static void sqrt_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_divide(dy, kino_scale(y, 2)));
}

static const kino_op sqrt_op = {"sqrt", KINO_MAP, .gradient = sqrt_gradient};

kino_tensor *kino_sqrt(kino_tensor *x) { return map(&sqrt_op, KINO_SQRT, x, NULL, NULL); }

static void exp_gradient(kino_tensor *y, kino_tensor *dy) { kino_add_gradient(y->input[0], kino_multiply(dy, y)); }

static const kino_op exp_op = {"exp", KINO_MAP, .gradient = exp_gradient};

kino_tensor *kino_exp(kino_tensor *x) { return map(&exp_op, KINO_EXP, x, NULL, NULL); }

static void log_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_divide(dy, y->input[0]));
}

static const kino_op log_op = {"log", KINO_MAP, .gradient = log_gradient};

kino_tensor *kino_log(kino_tensor *x) { return map(&log_op, KINO_LOG, x, NULL, NULL); }

static void sin_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_multiply(dy, kino_cos(y->input[0])));
}

static void cos_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_multiply(dy, kino_scale(kino_sin(y->input[0]), -1)));
}

static const kino_op sin_op = {"sin", KINO_MAP, .gradient = sin_gradient};
static const kino_op cos_op = {"cos", KINO_MAP, .gradient = cos_gradient};

kino_tensor *kino_sin(kino_tensor *x) { return map(&sin_op, KINO_SIN, x, NULL, NULL); }
kino_tensor *kino_cos(kino_tensor *x) { return map(&cos_op, KINO_COS, x, NULL, NULL); }

static const kino_op backward_op = {"activation backward", .kernel = KINO_MAP};

/* KINO_PRELU scales its first operand where its second is not positive, so it also gives x's gradient. */
static void prelu_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *x = y->input[0], *slope = y->input[2];
    kino_add_gradient(slope, map(&backward_op, KINO_PRELU_BACKWARD, dy, x, NULL));
    kino_add_gradient(x, map(&backward_op, KINO_PRELU, dy, x, slope));
}

static const kino_op prelu_op = {"PReLU", KINO_MAP, .gradient = prelu_gradient};

kino_tensor *kino_prelu(kino_tensor *x, kino_tensor *slope) { return map(&prelu_op, KINO_PRELU, x, x, slope); }

/* In KINO_FORMULAS each activation is followed by its backward formula. */
static void activation_gradient(kino_tensor *y, kino_tensor *dy)
{
    const kino_formula formula = y->settings.map.formula;
    const bool from_input = formula == KINO_GELU || formula == KINO_QUICK_GELU;
    kino_add_gradient(y->input[0], map(&backward_op, formula + 1, dy, from_input ? y->input[0] : y, NULL));
}

static const kino_op activation_op = {"activation", KINO_MAP, .gradient = activation_gradient};

kino_tensor *kino_relu(kino_tensor *x) { return map(&activation_op, KINO_RELU, x, NULL, NULL); }
kino_tensor *kino_elu(kino_tensor *x) { return map(&activation_op, KINO_ELU, x, NULL, NULL); }
kino_tensor *kino_gelu(kino_tensor *x) { return map(&activation_op, KINO_GELU, x, NULL, NULL); }
kino_tensor *kino_quick_gelu(kino_tensor *x) { return map(&activation_op, KINO_QUICK_GELU, x, NULL, NULL); }
kino_tensor *kino_sigmoid(kino_tensor *x) { return map(&activation_op, KINO_SIGMOID, x, NULL, NULL); }
kino_tensor *kino_tanh(kino_tensor *x) { return map(&activation_op, KINO_TANH, x, NULL, NULL); }
