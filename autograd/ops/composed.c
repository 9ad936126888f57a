/* Ops that are made of others, which give them their gradients. */
#include "autograd/node.h"

#include <math.h>

kino_tensor *kino_clamp(kino_tensor *x, float least, float most)
{
    return kino_minimum(kino_at_least(x, least), kino_scalar(x->graph, most));
}

/* The logarithm never sees a zero, so neither does the gradient. */
kino_tensor *kino_power(kino_tensor *x, float exponent)
{
    kino_tensor *nonzero = kino_above(kino_abs(x), 0);
    kino_tensor *logarithm = kino_log(kino_where(nonzero, x, kino_scalar(x->graph, 1)));
    return kino_where(nonzero, kino_exp(kino_scale(logarithm, exponent)), kino_scalar(x->graph, powf(0, exponent)));
}

/* m + ln(e^-m + e^(x - m)) with m = max(x, 0), which cannot overflow. */
kino_tensor *kino_softplus(kino_tensor *x)
{
    kino_tensor *m = kino_detach(kino_relu(x));
    return kino_add(m, kino_log(kino_add(kino_exp(kino_scale(m, -1)), kino_exp(kino_subtract(x, m)))));
}

kino_tensor *kino_log_softmax(kino_tensor *x)
{
    x = kino_subtract(x, kino_detach(kino_max_to(x, kino_per_row(x))));
    return kino_subtract(x, kino_log(kino_sum_to(kino_exp(x), kino_per_row(x))));
}
