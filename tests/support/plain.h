/* Arithmetic in doubles with a tape for gradients, as plain as it can be: the reference for tests of whole graphs.
 * It shares nothing with the engine. */
#pragma once

typedef struct {
    double value, slope;
} plain;

/* `count` numbers, `step` apart. */
typedef struct {
    plain *first;
    int step;
} plain_run;

/* Starts an empty tape in the test's arena. */
void plain_begin(void);
plain *plain_constant(double value);

/* y += the sum of a[i] b[i] */
void plain_add_dot(plain *y, plain_run a, plain_run b, int count);
/* y += a b */
void plain_add_product(plain *y, plain *a, plain *b);
/* y += factor x */
void plain_add_scaled(plain *y, double factor, plain *x);
/* f(x), whose slope is taken as a narrow central difference. */
plain *plain_apply(double (*f)(double), plain *x);

/* Gives every number on the tape the slope of `loss`. */
void plain_backward(plain *loss);
